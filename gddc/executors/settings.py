"""Reads an agent program's own settings, and copies the little of them that a call needs."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gddc.host.files import copy_if_plain, read_if_there, write_atomically
from gddc.model.errors import GddcError
from gddc.model.text import decode

IMPORT = re.compile(r"(?<![^\s(])@([\w.~/-]*\w)")
"""How an instruction file takes in another."""

_STRING_OR_EXTRA = re.compile(
    r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n)*[}\]])', re.DOTALL
)
_GOOGLE_LOGIN = "GOOGLE_APPLICATION_CREDENTIALS"


def read_json(path: Path) -> dict[str, Any]:
    """Reads a settings file, in which these programs allow comments and a last comma."""
    text = decode(read_if_there(path) or b"{}", "replace")
    try:
        values = json.loads(_STRING_OR_EXTRA.sub(lambda found: found[1] or "", text))
    except ValueError as error:
        raise GddcError(f"{path} is not valid JSON: {error}. Mend it.") from None
    return table(values)


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def texts(value: object) -> list[str]:
    """A setting that is one text, or a list of them."""
    listed = value if isinstance(value, list) else [value]
    return [each for each in listed if isinstance(each, str)]


def copy_instructions(own: Path, home: Path, *patterns: str) -> None:
    """Copies instruction files from `own`, which the sandbox hides, with those that they import."""
    todo = [path for pattern in patterns for path in own.glob(pattern)]
    while todo:
        source = todo.pop()
        target = home / source.relative_to(own)
        if target.exists() or not source.is_file():
            continue

        def moved(found: re.Match[str], folder: Path = source.parent) -> str:
            path = Path(os.path.normpath(folder / os.path.expanduser(found[1])))
            if not (path.suffix == ".md" and path.is_file()):
                return found[0]
            if path.is_relative_to(own):
                todo.append(path)
                return f"@./{os.path.relpath(path, folder)}"
            return f"@{copy_of(str(path), own, home)}"

        write_atomically(target, IMPORT.sub(moved, decode(source.read_bytes(), "replace")).encode())


def copy_of(named: str, own: Path, home: Path) -> str:
    """A copy of a file that a setting names. A relative path starts at the program's folder."""
    source = own / os.path.expanduser(named)
    if not source.is_file():
        raise GddcError(f"the settings in {own} name {source}, which is not a file. Mend them.")
    target = home / "named" / f"{len(list(home.glob('named/*')))}-{source.name}"
    copy_if_plain(source.resolve(), target)
    return str(target)


def google_login(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    """The variable that gives a call on Vertex its credentials file."""
    gcloud = Path(os.environ.get("CLOUDSDK_CONFIG") or Path.home() / ".config/gcloud")
    usual = gcloud / "application_default_credentials.json"
    named = variables.get(_GOOGLE_LOGIN) or (str(usual) if usual.is_file() else "")
    return {_GOOGLE_LOGIN: copy_of(named, Path.cwd(), home)} if named else {}
