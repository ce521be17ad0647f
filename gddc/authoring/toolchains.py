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


class Toolchain(Frozen):
    name: str
    setup: str
    checks: dict[str, str]


def toolchains(top: Path) -> list[Toolchain]:
    found = list(filter(None, (_python(top), _node(top))))
    for marker, name, command in (
        ("Cargo.toml", "Rust", "cargo test"),
        ("go.mod", "Go", "go test ./..."),
    ):
        if (top / marker).is_file():
            found.append(Toolchain(name, "", {name.lower(): command}))
    if not found and re.search(r"^test *:", _text(top / "Makefile"), re.MULTILINE):
        found.append(Toolchain("make", "", {"tests": "make test"}))
    return found


def _python(top: Path) -> Toolchain | None:
    is_package = (top / "setup.py").is_file()
    project = _parsed(top / "pyproject.toml")
    is_package |= bool({"project", "build-system"} & project.keys())
    patterns = (
        "requirements.txt",
        "*test*requirements*.txt",
        "requirements[-_/]*test*.txt",
        "requirements/test*.txt",
        "requirements[-_]dev.txt",
    )
    requirements = sorted(
        {str(path.relative_to(top)) for pattern in patterns for path in top.glob(pattern)}
    )
    if not (is_package or requirements or any(top.glob("test*/test_*.py"))):
        return None
    if (top / "uv.lock").is_file() and shutil.which("uv"):
        return Toolchain(
            "Python",
            "uv sync --frozen --all-extras",
            {"pytest": "uv run --frozen --with pytest pytest -q"},
        )
    extras = project.get("project", {}).get("optional-dependencies", {})
    extra = next((f"[{name}]" for name in _TEST_GROUPS if name in extras), "")
    groups = project.get("dependency-groups", {})
    group: list[object] = next((groups[name] for name in _TEST_GROUPS if name in groups), [])
    wanted = ["-e", f".{extra}"] * is_package + [
        word for path in requirements for word in ("-r", path)
    ]
    wanted += [each for each in group if isinstance(each, str) and each != "pytest"]
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {shlex.join([*wanted, 'pytest'])}"
    return Toolchain("Python", setup, {"pytest": ".venv/bin/python -m pytest -q"})


def _node(top: Path) -> Toolchain | None:
    scripts = _parsed(top / "package.json").get("scripts") or {}
    if "no test specified" in scripts.get("test", "no test specified"):
        return None
    tool, setup = (
        "npm",
        "npm ci" if (top / "package-lock.json").is_file() else "npm install --no-package-lock",
    )
    for lock, other in (("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")):
        if (top / lock).is_file() and shutil.which(other):
            tool, setup = other, f"{other} install --frozen-lockfile"
    return Toolchain(
        "Node",
        setup,
        {name: f"{tool} run {name}" for name in ("typecheck", "test") if name in scripts},
    )


def _text(path: Path) -> str:
    return decode(read_if_there(path) or b"", "replace")


def _parsed(path: Path) -> dict[str, Any]:
    try:
        values = (
            (tomllib.loads if path.suffix == ".toml" else json.loads)(_text(path))
            if path.is_file()
            else {}
        )
    except ValueError as error:
        raise GddcError(
            f"{path} cannot be read: {error}. Mend it, then run `gddc init` again."
        ) from None
    return values if isinstance(values, dict) else {}
