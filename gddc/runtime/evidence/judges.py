"""Tells whether a change is to what judges the work: a checker's settings, CI, or instructions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.text import decode, some
from gddc.runtime.evidence.scripts import Scripts, table_in
from gddc.runtime.jobs.instructions import is_instructions

_CI = re.compile(
    r"\.github/(workflows|actions)/|\.(circleci|buildkite|woodpecker|gitlab/ci|ci)/"
    r"|(\.gitlab-ci|\.travis|\.?appveyor|\.drone|\.cirrus|azure-pipelines|bitbucket-pipelines)\.ya?ml$"
    r"|Jenkinsfile$"
)
_OWN_FILE = re.compile(
    r"\.?(pytest|mypy|ruff|clippy|rustfmt|nextest|ty)\.(ini|toml)|pyrightconfig\.json"
    r"|\.(flake8|coveragerc|importlinter|rspec|behaverc|(eslint|prettier)ignore)|\.?pylintrc|behave\.ini"
    r"|\.(eslint|mocha|nyc|c8|prettier|tap)rc(\.\w+)?|\.(golangci|rubocop)\.\w+|phpunit\.xml(\.dist)?"
    r"|(eslint|jest|vitest|ava|xo|playwright|karma)\.conf(ig)?\.\w+|biome\.jsonc?|tsconfig\.json"
)
_CHECKERS = frozenset((
    "pytest", "mypy", "ruff", "flake8", "pylint", "pyright", "basedpyright", "ty", "coverage",
    "black", "isort", "importlinter", "mutmut", "behave", "pycodestyle", "bandit",
    "jest", "vitest", "mocha", "ava", "xo", "tap", "c8", "nyc", "eslintConfig", "prettier",
    "lints", "test", "autotests",
))  # fmt: skip
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml")
_SECTION = re.compile(r"^\[(?:tool:)?(\w+)[^\n]*\n((?:(?!\[)[^\n]*\n)*)", re.MULTILINE)
_ACTION_VERSION = re.compile(rb"^([ \t-]*uses: *[\w./-]+)@.*", re.MULTILINE)
_VERSION = rb"""["']?(?:pypy-?)?\d{1,3}\.\d[\w.-]{0,20}["']?"""
_IN_A_LIST, _ON_ITS_LINE, _AS_A_VALUE = (
    rb"(?:(?<=\[)|, ?)%b(?=[,\]])",
    rb"^ *- %b *\n",
    rb"version: %b",
)
_VERSIONS = re.compile(
    b"|".join(place % _VERSION for place in (_IN_A_LIST, _ON_ITS_LINE, _AS_A_VALUE)), re.MULTILINE
)


class Judges:
    def __init__(self, repo: Repo, base: str, commands: Sequence[str]) -> None:
        self._repo, self._scripts = repo, Scripts(repo, base, commands)

    def touched_by(self, change: trees.Change) -> str | None:
        """What the change does to a judge, if it does anything."""
        path, name = change.path, change.path.rpartition("/")[2]
        if path in self._scripts.files:
            return "is a script that a check runs"
        if name == ".gitattributes":
            return "steers how git shows and merges files"
        if is_instructions(path):
            return "instructs or configures agents"
        if _OWN_FILE.fullmatch(name):
            return "has the settings of a checker"
        if not (name in _SHARED_FILES or _CI.match(path)):
            return None
        old, new = (trees.read(self._repo, side) for side in (change.old, change.new))
        if _CI.match(path):
            is_a_bump = _without_versions(old) == _without_versions(new)
            return None if is_a_bump and old != new else "is part of CI"
        before, after = (self._sections(path, data) for data in (old, new))
        changed = sorted(key for key in before | after if before.get(key) != after.get(key))
        return f"changes the settings of {some(changed)}" if changed else None

    def _sections(self, path: str, data: bytes) -> dict[str, object]:
        """Those of a shared file that belong to checkers."""
        name = path.rpartition("/")[2]
        if name.endswith((".cfg", ".ini")):
            sections: dict[str, list[str]] = defaultdict(list)
            for section in _SECTION.finditer(decode(data, "replace") + "\n"):
                sections[section[1]] += section[0].split()
            tables: dict[str, Any] = dict(sections)
        else:
            tables = table_in(name, data)
        if name == "pyproject.toml":
            tables = _inner(tables, "tool")
        elif name == "Cargo.toml":
            tables = _inner(tables, "package") | _inner(tables, "workspace") | tables
        found = {key: value for key, value in tables.items() if key in _CHECKERS}
        scripts = _inner(tables, "scripts")
        return found | {f"the script `{n}`": scripts.get(n) for n in self._scripts.named_in(path)}


def _without_versions(settings: bytes) -> bytes:
    """Which versions of an action or a language CI uses is routine, and switches nothing off."""
    return _VERSIONS.sub(b"", _ACTION_VERSION.sub(rb"\1", settings))


def _inner(table: dict[str, Any], key: str) -> dict[str, Any]:
    return inner if isinstance(inner := table.get(key), dict) else {}
