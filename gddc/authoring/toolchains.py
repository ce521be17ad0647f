"""Finds how a repo installs what it needs, and how it tests itself."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from typing import Any

from gddc.host.files import read_if_there
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.text import decode

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = (
    "requirements.txt",
    "*test*requirements*.txt",
    "requirements[-_/]*test*.txt",
    "requirements/test*.txt",
    "requirements[-_]dev.txt",
)
_CHECKS_BY_MARKER = {"Cargo.toml": {"rust": "cargo test"}, "go.mod": {"go": "go test ./..."}}


class Toolchain(Frozen):
    setup: str
    checks: dict[str, str]


def toolchains(top: Path) -> list[Toolchain]:
    found = list(filter(None, (_python(top), _node(top))))
    for marker, checks in _CHECKS_BY_MARKER.items():
        if (top / marker).is_file():
            found.append(Toolchain("", checks))
    if not found and re.search(r"^test *:", _text(top / "Makefile"), re.MULTILINE):
        found.append(Toolchain("", {"tests": "make test"}))
    return found


def _python(top: Path) -> Toolchain | None:
    is_package = (top / "setup.py").is_file()
    project = _parsed(top / "pyproject.toml")
    is_package |= bool({"project", "build-system"} & project.keys())
    requirements = {str(p.relative_to(top)) for each in _REQUIREMENTS for p in top.glob(each)}
    if not (is_package or requirements or any(top.glob("test*/test_*.py"))):
        return None
    if (top / "uv.lock").is_file() and shutil.which("uv"):
        setup = "uv sync --frozen --all-extras"
        return Toolchain(setup, {"pytest": "uv run --frozen --with pytest pytest -q"})
    extras = project.get("project", {}).get("optional-dependencies", {})
    extra = next((f"[{name}]" for name in _TEST_GROUPS if name in extras), "")
    groups = project.get("dependency-groups", {})
    group: list[object] = next((groups[name] for name in _TEST_GROUPS if name in groups), [])
    wanted = ["-e", f".{extra}"] if is_package else []
    wanted += [word for path in sorted(requirements) for word in ("-r", path)]
    wanted += [each for each in group if isinstance(each, str) and each != "pytest"]
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {shlex.join([*wanted, 'pytest'])}"
    return Toolchain(setup, {"pytest": ".venv/bin/python -m pytest -q"})


def _node(top: Path) -> Toolchain | None:
    scripts = _parsed(top / "package.json").get("scripts") or {}
    if "no test specified" in scripts.get("test", "no test specified"):
        return None
    is_locked = (top / "package-lock.json").is_file()
    tool, setup = "npm", "npm ci" if is_locked else "npm install --no-package-lock"
    for lock, other in (("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")):
        if (top / lock).is_file() and shutil.which(other):
            tool, setup = other, f"{other} install --frozen-lockfile"
    checks = {name: f"{tool} run {name}" for name in ("typecheck", "test") if name in scripts}
    return Toolchain(setup, checks)


def _text(path: Path) -> str:
    return decode(read_if_there(path) or b"", "replace")


def _parsed(path: Path) -> dict[str, Any]:
    loads = tomllib.loads if path.suffix == ".toml" else json.loads
    try:
        values = loads(_text(path)) if path.is_file() else {}
    except ValueError as error:
        message = f"{path} cannot be read: {error}. Mend it, then run `gddc init` again."
        raise GddcError(message) from None
    return values if isinstance(values, dict) else {}
