"""A graph's work repo: its main branch, and what has landed on it."""

import os
import threading
from functools import cached_property
from pathlib import Path

import msgspec

from gddc.host.files import read_if_there, write_atomically
from gddc.host.filters import files_named_by
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError, Repo
from gddc.model.base import digest
from gddc.model.plan import PlannedGraph
from gddc.state.query.main_log import MainLog, read_log


class WorkRepo:
    def __init__(self, layout: Layout, graph: PlannedGraph) -> None:
        self.repo = _open(layout, graph)
        rules = graph.rules
        self.main = find_main(self.repo, rules.main_branch)
        self.main_is_remote = rules.merge.via == "pull-request"
        self.pushes = rules.push_main and not self.main_is_remote
        self.uses_a_remote, self.limits = rules.uses_a_remote, rules.limits
        self._remote = rules.github.remote
        self.subject = subject_of(layout, self.repo)
        self.lock_name = digest(self.subject)
        top, folder = self.repo.top, graph.rules.parallel.folder
        if folder:
            shared = (layout.root / Path(folder).expanduser()).resolve()
            self.folder = shared / top.name if graph.repo else shared
        else:
            self.folder = top.with_name(f"{top.name}.worktrees")
        self._cache = layout.cache / f"main-{self.lock_name}.json"
        self._log: MainLog | None = None
        self._reading = threading.Lock()
        self._was_rewound: dict[tuple[str, str], bool] = {}

    @cached_property
    def remote(self) -> str:
        return self._remote or self.repo.remote_of(self.main)

    @cached_property
    def filter_files(self) -> list[str]:
        return files_named_by(self.repo)

    @property
    def remote_main(self) -> str:
        return f"refs/remotes/{self.remote}/{self.main}"

    @property
    def main_names(self) -> tuple[str, ...]:
        """The refs by which a check may know main."""
        folders = ("refs/remotes/origin", f"refs/remotes/{self.remote}")
        tracking = (f"{folder}/{name}" for folder in folders for name in (self.main, "HEAD"))
        return (f"refs/heads/{self.main}", *tracking)

    @property
    def main_ref(self) -> str:
        return self.remote_main if self.main_is_remote else f"refs/heads/{self.main}"

    @property
    def train(self) -> str:
        """The name of its train, which graphs with other rules may share."""
        return f"train:{self.subject}:{self.main_ref}"

    def find_main_tip(self) -> str | None:
        return self.repo.ref(self.main_ref)

    def main_tip(self) -> str:
        if (tip := self.find_main_tip()) is None:
            raise NoRepoError(f"{self.repo.top} has no {self.main_ref}")
        return tip

    def log(self) -> MainLog | None:
        """What main's commits say now. None if there is no main."""
        with self._reading:  # after a landing, every thread asks at once
            if (tip := self.find_main_tip()) is None:
                return None
            log = self._log or self._saved_log()
            if log is None or log.tip != tip:
                log = read_log(self.repo, tip, log)
                if self._cache.parent.is_dir():  # `graph` writes nothing under a root with no state
                    write_atomically(self._cache, msgspec.json.encode(log))
            self._log = log
            return log

    def _saved_log(self) -> MainLog | None:
        try:
            return msgspec.json.decode(read_if_there(self._cache) or b"", type=MainLog)
        except msgspec.DecodeError:
            return None

    def has_diverged(self) -> bool:
        """Whether a push of main would be refused, or would bring back what the remote dropped."""
        ours, theirs = self.repo.tip(self.main), self.repo.ref(self.remote_main)
        if not (ours and theirs) or self.repo.is_ancestor(ours, theirs):
            return False
        if not self.repo.is_ancestor(theirs, ours):
            return True
        if (ours, theirs) not in self._was_rewound:
            once_there = self.repo.git.answer("merge-base", "--fork-point", self.remote_main, ours)
            self._was_rewound[ours, theirs] = once_there not in (None, theirs)
        return self._was_rewound[ours, theirs]


def subject_of(layout: Layout, repo: Repo) -> str:
    return f"repo:{os.path.relpath(repo.git_dir, layout.root)}"


def find_main(repo: Repo, named: str) -> str:
    candidates = (named,) if named else ("main", "master")
    for name in candidates:
        if repo.tip(name):
            return name
    if not repo.branches():
        raise NoRepoError(f"{repo.top} has no commit yet. Make one with `git commit`.")
    raise NoRepoError(
        f"{repo.top} has no branch `{candidates[0]}`. Name the main branch in "
        'rules.toml: main_branch = "..."'
    )


def _open(layout: Layout, graph: PlannedGraph) -> Repo:
    folder = Path(os.path.normpath(layout.root / Path(graph.repo).expanduser()))
    try:
        return Repo(folder, must_be_top=not layout.root.is_relative_to(folder))
    except NoRepoError as error:
        if graph.repo:
            remedy = (
                f'Put the repo there, or add to rules.toml:\n[repos]\n"{graph.repo_name}" = "PATH"'
            )
        else:
            remedy = (
                f"Run `git init` and commit, or set `repo:` in graphs/{graph.name}/project.yaml."
            )
        raise NoRepoError(f"the work repo is missing: {error}. {remedy}") from None
