"""Starts a project in an existing repo. It overwrites nothing."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from gddc.authoring import folders
from gddc.authoring.hooks import hooks_of
from gddc.authoring.new_change import only_graph
from gddc.authoring.toolchains.files import Files
from gddc.authoring.toolchains.finding import toolchain_of
from gddc.authoring.toolchains.machine import this_machine
from gddc.authoring.toolchains.toolchain import Machine, Toolchain
from gddc.host import trees
from gddc.host.files import is_plain_file, read_if_there, write_atomically
from gddc.host.layout import DODO, Layout
from gddc.host.programs import is_runnable
from gddc.host.repo import NoRepoError, Repo
from gddc.host.shipped import render
from gddc.model.errors import GddcError
from gddc.model.rules import PROGRAMS
from gddc.model.sources import RULES, is_graph
from gddc.model.text import quoted


class Start:
    """A repo, and the files that it lacks to be a project."""

    def __init__(self, folder: Path) -> None:
        try:
            self.repo = Repo(folder.resolve(), must_be_top=False)
        except NoRepoError as error:
            raise GddcError(f"{error}. Run `git init` and commit first.") from None
        self.layout = Layout(self.repo.top)
        self.has_rules = os.path.lexists(self.layout.root / RULES)
        self.has_a_graph = any(is_graph(p.name) for p in (self.layout.root / "graphs").glob("*/"))
        usual = next((name for name in ("main", "master") if self.repo.tip(name)), None)
        self._main = usual or self.repo.current_branch()
        self._installed = [name for name in PROGRAMS if is_runnable(name)]
        # A program with no family needs a model, which only its owner can choose.
        self._agents = [name for name in self._installed if PROGRAMS[name]]

    def close(self) -> None:
        self.repo.close()

    @cached_property
    def _in_the_folder(self) -> Files:
        top = self.repo.top
        paths = self.repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return Files(
            paths, lambda path: (top / path).read_bytes() if is_plain_file(top / path) else b""
        )

    @cached_property
    def _on_main(self) -> Files:
        tip = self.repo.tip(self._main) if self._main else None
        entries = trees.listing(self.repo, tip, recursive=True) if tip else {}
        return Files(entries, lambda path: trees.read(self.repo, entries[path]))

    @cached_property
    def _machine(self) -> Machine:
        return this_machine(self.repo.top, self._in_the_folder)

    @cached_property
    def _toolchain_of_main(self) -> Toolchain:
        return toolchain_of(self._on_main, self._machine)

    @cached_property
    def toolchain(self) -> Toolchain:
        """Main's, since a job has nothing else. In a new project, that of the files at hand."""
        found = self._toolchain_of_main
        return found if found.checks else toolchain_of(self._in_the_folder, self._machine)

    @property
    def is_ahead_of_main(self) -> bool:
        """Whether the new rules come from files that main does not have yet."""
        return not self.has_rules and self.toolchain != self._toolchain_of_main

    def missing_files(self, left_out: Mapping[str, str]) -> dict[str, bytes]:
        """By path. `left_out` gives the reason for each check that is to be only a comment."""
        files = {} if self.has_rules else {RULES: self._rules(left_out).encode(errors="replace")}
        if not self.has_a_graph:
            project = f"graphs/{only_graph(self.layout)}/project.yaml"
            files[project] = b"# The nodes in nodes/ work on this repo.\n"
        return files

    def _rules(self, left_out: Mapping[str, str]) -> str:
        return render(
            "rules.toml",
            toolchain=self.toolchain,
            left_out=left_out,
            agents=self._agents,
            main=None if self._main in ("main", "master") else self._main,
            documentation=folders.documentation(self._in_the_folder.paths),
            zones=folders.risky_folders(self._in_the_folder.paths),
            toml=quoted,
        )

    def write(self, left_out: Mapping[str, str]) -> list[str]:
        """Gives the paths that it wrote. One that has appeared meanwhile is kept."""
        root, files = self.layout.root, self.missing_files(left_out)
        written = [path for path in files if not os.path.lexists(root / path)]
        for path in written:
            write_atomically(root / path, files[path])
        exclude = self.repo.git_dir / "info/exclude"
        listed = read_if_there(exclude) or b""
        if f"/{DODO}\n".encode() not in listed and not (root / DODO).exists():
            write_atomically(exclude, listed + f"\n/{DODO}\n/__pycache__/dodo.*\n".encode())
        return written

    def staffing(self) -> str:
        """Who the new rules have build and review."""
        agents, installed = self._agents, self._installed
        if len(agents) > 1:
            return f"{agents[0]} builds, and {agents[1]} reviews."
        if agents:
            return (
                f"{agents[0]} builds and reviews, so same_family_accepted is set. A Reviewer of "
                "another family catches more."
            )
        other = f"{installed[0]} needs a model" if installed else "It found no agent program"
        return f"{other}. Fill in [builder] and [reviewer]."

    def hooks(self) -> list[str]:
        return hooks_of(self.repo, self._in_the_folder)

    def usual_scope(self) -> list[str]:
        """Patterns for the repo's source and tests."""
        paths = self._in_the_folder.paths
        return folders.source_paths(paths) + folders.test_paths(paths)
