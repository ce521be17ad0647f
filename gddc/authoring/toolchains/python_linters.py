"""The linters and type checkers that a Python project has configured."""

import re
import shlex
from collections.abc import Iterator

from gddc.authoring.folders import source_paths, test_paths
from gddc.authoring.toolchains.files import Files, Table, table_at, value_at
from gddc.authoring.toolchains.python_needs import ini
from gddc.model.base import Frozen


class Linter(Frozen):
    name: str
    command: str
    """It changes no file, whatever the settings say. Its first word is its package."""
    own_files: str = ""

    @property
    def package(self) -> str:
        return self.command.split()[0]


_LINTERS = (
    Linter("ruff", "ruff check --no-fix .", r"\.?ruff\.toml"),
    Linter("ruff-format", "ruff format --check ."),
    Linter("black", "black --check {all}"),
    Linter("isort", "isort --check-only {all}", r"\.isort\.cfg"),
    Linter("flake8", "flake8 {all}", r"\.flake8"),
    Linter("pylint", "pylint {sources}", r"\.?pylintrc(\.toml)?"),
    Linter("mypy", "mypy {for_mypy}", r"\.?mypy\.ini"),
    Linter("pyright", "pyright", r"pyrightconfig\.json"),
    Linter("basedpyright", "basedpyright"),
    Linter("ty", "ty check", r"ty\.toml"),
)


def linters(files: Files, project: Table) -> Iterator[Linter]:
    """Each with the project's own folders in its command."""
    sections = ini(files, "setup.cfg") | ini(files, "tox.ini") | ini(files, "mypy.ini")
    configured = {*table_at(project, "tool"), *(name.removeprefix("tool:") for name in sections)}
    configured |= set(re.findall(r"\bid: *([\w-]+)", files.automation))
    if "ruff-check" in configured or "ruff check" in files.automation:
        configured.add("ruff")
    if "ruff format" in files.automation or value_at(project, "tool", "ruff", "format"):
        configured.add("ruff-format")
    code = files.matching(r".*\.pyi?")
    sources, tests = source_paths(code), test_paths(code)
    of_mypy = table_at(project, "tool", "mypy") | sections.get("mypy", {})
    places = {
        "sources": _joined(sources),
        "all": _joined(sources + tests),
        "for_mypy": "" if {"files", "packages", "modules"} & set(of_mypy) else _joined(sources),
    }
    for each in _LINTERS:
        if each.name in configured or files.matching(each.own_files):
            yield Linter(each.name, each.command.format_map(places).strip())


def pinned_by_pre_commit(files: Files, package: str) -> str:
    """The package, at the version of its hook if it has one. Another would find other faults."""
    for source in re.split(r"- +repo:", files.text(".pre-commit-config.yaml")):
        version = re.search(r"""rev: *(?:\w{40} *# *(?:frozen: *)?)?['"]?v?(\d+(\.\d+)+)""", source)
        if version and re.match(rf"(?i).*[/-]{package}\b", source):
            return f"{package}=={version[1]}"
    return package


def _joined(patterns: list[str]) -> str:
    paths = (each.removesuffix("/**") for each in patterns)
    return shlex.join(f"./{path}" if path.startswith("-") else path for path in paths) or "."
