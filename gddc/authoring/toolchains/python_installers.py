"""The commands with which uv, Poetry and pip fill a venv."""

import re
import shlex
from collections.abc import Sequence
from typing import Protocol

from gddc.authoring.toolchains.files import Files, Table, table_at, texts_at, value_at
from gddc.authoring.toolchains.python_needs import Needs
from gddc.authoring.toolchains.toolchain import Machine, in_turn


class Installer(Protocol):
    venv: str

    def setup(self, needs: Sequence[Needs]) -> str:
        """Makes the venv, with the project and these in it."""

    def adding(self, needs: Sequence[Needs], packages: Sequence[str] = ()) -> str:
        """Adds to the venv. It is empty if `setup` always installs all of that."""


def installer_for(files: Files, project: Table, machine: Machine) -> Installer:
    """The project's own, since that keeps to its lock file. Otherwise the quickest."""
    if "uv.lock" in files and "uv" in machine.programs:
        return _LockedUv(project)
    if "poetry.lock" in files or table_at(project, "tool", "poetry", "dependencies"):
        if "poetry" in machine.programs:
            return _Poetry("poetry", project)
        if "uv" in machine.programs:
            return _Poetry("uv tool run -q poetry", project)
    return _Pip(files, project, machine)


def _words(needs: Sequence[Needs]) -> list[str]:
    """Spells the lists out for `pip install`."""
    spelled = (("-r", each.name) if each.kind == "file" else each.requirements for each in needs)
    return [word for words in spelled for word in words]


def _options(option: str, needs: Sequence[Needs], *kinds: str) -> list[str]:
    return [word for each in needs if each.kind in kinds for word in (option, each.name)]


def _command(start: str, words: Sequence[str]) -> str:
    return f"{start} {shlex.join(words)}" if words else ""


def _by_uv(venv: str) -> str:
    return f"uv pip install -q -p {venv}/bin/python"


def _by_pip(venv: str) -> str:
    """Most modules are never imported before the venv is thrown away."""
    return f"{venv}/bin/pip install -q --no-compile"


class _Pip:
    """pip, or uv in its place."""

    def __init__(self, files: Files, project: Table, machine: Machine) -> None:
        self.venv, self._has_uv = machine.venv, "uv" in machine.programs
        self._project, self._is_package = project, _is_package(files, project)

    def setup(self, needs: Sequence[Needs]) -> str:
        if self._has_uv:
            return in_turn(f"uv venv -q --allow-existing {self.venv}", self._install(needs, True))
        return in_turn(f"python3 -m venv {self.venv}", self._install(needs, True))

    def adding(self, needs: Sequence[Needs], packages: Sequence[str] = ()) -> str:
        return self._install([*needs, Needs("list", "", tuple(packages))], False)

    def _install(self, needs: Sequence[Needs], with_the_project: bool) -> str:
        extras = [each for each in needs if each.kind == "extra"] * self._is_package
        groups = [each for each in needs if each.kind == "group"] * self._has_uv
        words = _options("--group", groups, "group")
        words += _words([each for each in needs if each not in extras + groups])
        if extras:
            words = ["-e", f".[{','.join(each.name for each in extras)}]", *words]
        elif with_the_project and self._is_package:
            words = ["-e", ".", *words]
        elif with_the_project and (own := texts_at(self._project, "project", "dependencies")):
            words = [*(["-r", "pyproject.toml"] if self._has_uv else own), *words]
        return _command(_by_uv(self.venv) if self._has_uv else _by_pip(self.venv), words)


def _is_package(files: Files, project: Table) -> bool:
    """An application may have a [project] table and nothing that could be built."""
    if "setup.py" in files or "build-system" in project:
        return value_at(project, "tool", "poetry", "package-mode") is not False
    name = str(value_at(project, "project", "name")).lower().replace("-", "_")
    code = files.matching(rf"({re.escape(name)}(/__init__)?|src/.*)\.py")
    return "project" in project and bool(code)


class _LockedUv:
    venv = ".venv"

    def __init__(self, project: Table) -> None:
        self._settings = table_at(project, "tool", "uv")
        self._takes_all_extras = "conflicts" not in self._settings
        self._sync = "uv sync -q --frozen" + " --all-packages" * ("workspace" in self._settings)

    def setup(self, needs: Sequence[Needs]) -> str:
        words = ["--all-extras"] * self._takes_all_extras + self._beyond_the_usual(needs)
        loose = [each for each in needs if each.kind == "list" and each.name != "dev"]
        return in_turn(_command(self._sync, words) or self._sync, self.adding([], _words(loose)))

    def adding(self, needs: Sequence[Needs], packages: Sequence[str] = ()) -> str:
        locked = _command(f"{self._sync} --inexact", self._beyond_the_usual(needs))
        loose = _words([each for each in needs if each.kind == "file"]) + list(packages)
        return in_turn(locked, _command(_by_uv(self.venv), loose))

    def _beyond_the_usual(self, needs: Sequence[Needs]) -> list[str]:
        usual = self._settings.get("default-groups", ["dev"])
        others = [] if usual == "all" else [each for each in needs if each.name not in usual]
        extras = [] if self._takes_all_extras else _options("--extra", needs, "extra")
        return extras + _options("--group", others, "group")


class _Poetry:
    venv = ".venv"

    def __init__(self, program: str, project: Table) -> None:
        # Its own place for a venv is the cache, where one tree's packages would meet the next's.
        self._install = f"POETRY_VIRTUALENVS_IN_PROJECT=true {program} install -n --all-extras"
        self._groups = table_at(project, "tool", "poetry", "group")

    def setup(self, needs: Sequence[Needs]) -> str:
        loose = [each for each in needs if each.kind == "list"]
        return in_turn(self._with_optional(needs) or self._install, self.adding(loose))

    def adding(self, needs: Sequence[Needs], packages: Sequence[str] = ()) -> str:
        loose = _words([each for each in needs if each.kind in ("file", "list")]) + list(packages)
        return in_turn(self._with_optional(needs), _command(_by_pip(self.venv), loose))

    def _with_optional(self, needs: Sequence[Needs]) -> str:
        optional = [each for each in needs if value_at(self._groups, each.name, "optional")]
        return _command(self._install, _options("--with", optional, "group", "poetry-group"))
