"""The repo that holds the root. A run obeys only the graphs, rules and briefs of its main."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.host.sources import prefix_in
from gddc.model.errors import GddcError
from gddc.model.sources import OWN_TEMPLATES, RULES, is_brief, is_source
from gddc.model.text import one_line, some
from gddc.state.query.work_repo import WorkRepo, find_main


class RootRepo:
    def __init__(self, root: Path, work: WorkRepo | None) -> None:
        """`work` is the work repo that holds the root, if one does."""
        self.repo = work.repo if work else Repo(root, must_be_top=False)
        self.main = work.main if work else find_main(self.repo, "")
        self.prefix = prefix_in(self.repo.top, root) or ""
        self._root, self._work = root, work
        self._places = (f"{self.prefix}graphs", f"{self.prefix}{RULES}")
        self.changed_sources = lru_cache(16)(self._changed_sources)

    def ruling(self) -> tuple[str, str]:
        """The name and the tip of main. The remote's rules, where it has changed the sources."""
        work, tip = self._work, self.repo.tip(self.main) or ""
        theirs = work and work.uses_a_remote and self.repo.ref(work.remote_main)
        shared = theirs and tip and self.repo.merge_base(tip, theirs)
        if work and theirs and shared and self.changed_sources(shared, theirs):
            return f"{work.remote}/{self.main}", theirs
        return self.main, tip

    def objection(self) -> str | None:
        """Why no node may move with what is checked out now."""
        (name, tip), head = self.ruling(), self.repo.ref("HEAD")
        if not (head and tip and (differing := self.changed_sources(head, tip))):
            return None
        remedy = f"git switch {self.main}" if name == self.main else f"git pull, on {self.main}"
        return (
            f"gddc runs under the graphs and rules of {name}, and what is checked out differs in "
            f"{one_line(some(differing))}.\nIn {self.repo.top}, run: {remedy}"
        )

    def require_committed(self, sources: Iterable[str]) -> None:
        """Refuses a half-written node or brief, for a run that nobody watches."""
        self._require_committed([*sources, *self._templates()], *self._places)

    def require_committed_briefs(self) -> None:
        if templates := self._templates():
            self._require_committed(templates, self.prefix + OWN_TEMPLATES)

    def _require_committed(self, present: list[str], *places: str) -> None:
        tip = (self._work and self._work.find_main_tip()) or self.ruling()[1]
        committed = trees.listing(self.repo, tip, *places, recursive=True)
        edited = self.repo.git.fields(
            "--no-optional-locks", "diff", "--name-only", "-z", "--no-renames", tip, "--", *places
        )
        new = [path for path in present if self.prefix + path not in committed]
        if differing := self._steering([*new, *(p.removeprefix(self.prefix) for p in edited)]):
            raise GddcError(
                f"the heartbeat runs only what is committed on {self.main}, and this differs: "
                f"{one_line(some(differing))}. Commit it there, or use --pull."
            )

    def _templates(self) -> list[str]:
        walk = os.walk(self._root / OWN_TEMPLATES, followlinks=True)
        return [os.path.relpath(f"{at}/{name}", self._root) for at, _, all in walk for name in all]

    def _changed_sources(self, old: str, new: str) -> list[str]:
        if old == new:
            return []
        changes = trees.changes(self.repo, old, new, *self._places)
        return self._steering(change.path.removeprefix(self.prefix) for change in changes)

    @staticmethod
    def _steering(paths: Iterable[str]) -> list[str]:
        return sorted({path for path in paths if is_source(path) or is_brief(path)})
