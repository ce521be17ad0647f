"""The lists of requirements that a Python project keeps, in all the places where it may."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from gddc.authoring.toolchains.files import Files, Table, table_at, texts_at
from gddc.model.base import Frozen

_FILES = r"[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt|tests?/requirements\.txt"
_FOR_RUNNING = re.compile(r"requirements(/base|/common)?\.txt")
_FOR_TESTS = re.compile(r"(requirements\W|hatch-)?test(s|ing)?(\Wrequirements)?(\.txt)?")
_FOR_DEVELOPERS = re.compile(r"(requirements\W)?dev(elop(ment)?)?(\Wrequirements)?(\.txt)?")


class Needs(Frozen):
    """One list of requirements."""

    kind: Literal["extra", "group", "poetry-group", "file", "list"]
    """No installer knows a `list` by its name, so its requirements are spelled out."""
    name: str
    requirements: tuple[str, ...]

    def has(self, package: str) -> bool:
        return any(re.match(rf"(?i){package}(?![\w.-])", each) for each in self.requirements)

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(self.name.replace("_", "-")))


def all_needs(files: Files, project: Table) -> list[Needs]:
    found = [Needs("extra", name, tuple(each)) for name, each in _extras(files, project).items()]
    groups = table_at(project, "dependency-groups")
    found += (Needs("group", name, tuple(_in_group(groups, name))) for name in groups)
    found += _poetry_groups(table_at(project, "tool", "poetry"))
    found += (Needs("file", path, _lines(files.text(path))) for path in files.matching(_FILES))
    return found + [Needs("list", name, tuple(each)) for name, each in _lists(files, project)]


def for_tests(listed: Sequence[Needs]) -> list[Needs]:
    """Those that the tests need: the lists named for them, or else the best guess."""
    named = [each for each in listed if each.is_named(_FOR_TESTS)]
    if not any(each.has("pytest") for each in named):
        usual = [each for each in listed if each.is_named(_FOR_DEVELOPERS)]
        with_pytest = [each for each in (*usual, *listed) if each.has("pytest")]
        of_tox = [each for each in listed if each.name == "tox" and each.requirements]
        named += with_pytest[:1] or ([] if named else of_tox or usual)
    return [each for each in listed if each in named or each.is_named(_FOR_RUNNING)]


def ini(files: Files, path: str) -> dict[str, dict[str, str]]:
    """The sections of setup.cfg or tox.ini, as far as they can be read."""
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(files.text(path))
    return {name: dict(parser[name]) for name in parser.sections()}


def _lines(text: str) -> tuple[str, ...]:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return tuple(filter(None, lines))


def _extras(files: Files, project: Table) -> dict[str, Sequence[str]]:
    in_cfg = ini(files, "setup.cfg").get("options.extras_require", {})
    found: dict[str, Sequence[str]] = {name: _lines(text) for name, text in in_cfg.items()}
    for table in (
        _extras_of_setup_py(files),
        table_at(project, "project", "optional-dependencies"),
    ):
        found |= {name: texts_at(table, name) for name in table}
    return found


def _extras_of_setup_py(files: Files) -> Table:
    """As far as its text shows them. It is not run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            code = ast.parse(files.text("setup.py"))
    except SyntaxError, ValueError:
        return {}
    for node in ast.walk(code):
        match node:
            case ast.keyword("extras_require", ast.Dict(keys, values)) | ast.Assign(
                [ast.Name("extras_require" | "extras" | "EXTRAS_REQUIRE" | "EXTRAS")],
                ast.Dict(keys, values),
            ):
                return {
                    str(key.value): [
                        str(x.value) for x in ast.walk(value) if isinstance(x, ast.Constant)
                    ]
                    for key, value in zip(keys, values, strict=True)
                    if isinstance(key, ast.Constant)
                }
    return {}


def _in_group(groups: Table, name: str, outer: tuple[str, ...] = ()) -> Iterator[str]:
    for entry in entries if isinstance(entries := groups.get(name), list) else ():
        match entry:
            case str():
                yield entry
            case {"include-group": str(inner)} if inner not in outer:
                yield from _in_group(groups, inner, (*outer, name))


def _poetry_groups(poetry: Table) -> Iterator[Needs]:
    """Only Poetry reads their versions, so another installer gets the bare names."""
    groups = {n: table_at(poetry, "group", n, "dependencies") for n in table_at(poetry, "group")}
    groups["dev"] = groups.get("dev", {}) | table_at(poetry, "dev-dependencies")
    return (Needs("poetry-group", name, tuple(each)) for name, each in groups.items() if each)


def _lists(files: Files, project: Table) -> Iterator[tuple[str, Sequence[str]]]:
    tools = table_at(project, "tool")
    if of_uv := texts_at(tools, "uv", "dev-dependencies"):
        yield "dev", of_uv
    for name in table_at(tools, "pdm", "dev-dependencies"):
        yield name, texts_at(tools, "pdm", "dev-dependencies", name)
    for name, env in table_at(tools, "hatch", "envs").items():
        yield name, texts_at(env, "dependencies") + texts_at(env, "extra-dependencies")
    of_tox = _lines(ini(files, "tox.ini").get("testenv", {}).get("deps", ""))
    yield "tox", [line for line in of_tox if re.fullmatch(r"\w[^:{]*", line)]  # for every env
