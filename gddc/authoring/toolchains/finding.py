"""Joins the toolchains of a repo's languages, at its top and in its folders, into one."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from msgspec.structs import replace

from gddc.authoring.folders import is_aside, is_test
from gddc.authoring.toolchains import go, node, python, rust
from gddc.authoring.toolchains.files import Files
from gddc.authoring.toolchains.toolchain import Candidate, Machine, Toolchain, in_turn
from gddc.model.errors import GddcError
from gddc.model.node import slug


class Language(Protocol):
    MANIFESTS: str
    """Matches the names of the files that make a folder a project."""

    def toolchain(self, files: Files, machine: Machine, /) -> Toolchain | None: ...


_LANGUAGES: tuple[Language, ...] = (python, node, rust, go)


def toolchain_of(files: Files, machine: Machine) -> Toolchain:
    found: list[Toolchain] = []
    for language in _LANGUAGES:
        at_the_top = language.toolchain(files, machine)
        found += [at_the_top] if at_the_top else []
        if not (at_the_top and at_the_top.has_tests):
            found += _in_folders(language, files, machine)
    if not any(each.has_tests for each in found):
        found.append(_make(files))
    checks: dict[str, Candidate] = {}
    for check in (check for each in found for check in each.checks):
        name = f"{check.name}-{len(checks)}" if check.name in checks else check.name
        checks[name] = replace(check, name=name)
    return Toolchain(in_turn(*(each.setup for each in found)), tuple(checks.values()))


def _in_folders(language: Language, files: Files, machine: Machine) -> Iterator[Toolchain]:
    """The projects of a monorepo, such as `backend/` and `apps/web/`."""
    manifests = files.matching(rf"([^/]+/){{1,2}}({language.MANIFESTS})")
    taken: list[str] = []
    for folder in sorted({path.rpartition("/")[0] for path in manifests}):
        inside, found = files.inside(folder), None
        if is_aside(f"{folder}/") or is_test(f"{folder}/") or folder.split("/")[0] in taken:
            continue
        if language is python and not any(map(is_test, inside.paths)):
            continue  # pytest is red where it finds no test
        with suppress(GddcError):  # a template of a project has no readable manifest
            found = language.toolchain(inside, machine)
        if found and found.has_tests:
            taken.append(folder)
            yield _moved(found, folder)


def _moved(toolchain: Toolchain, folder: str) -> Toolchain:
    enter = f"cd {shlex.quote(f'./{folder}')}"
    checks = (
        Candidate(slug(f"{folder}-{each.name}"), in_turn(enter, each.command), each.is_optional)
        for each in toolchain.checks
    )
    return Toolchain(toolchain.setup and f"({in_turn(enter, toolchain.setup)})", tuple(checks))


def _make(files: Files) -> Toolchain:
    has_tests = re.search(r"(?m)^test *:", files.text("Makefile"))
    return Toolchain("", (Candidate("tests", "make test"),) if has_tests else ())
