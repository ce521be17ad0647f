"""Tells which values are secrets, finds them in a text, and masks them."""

import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from gddc.host.files import is_plain_file, read_if_there, write_atomically
from gddc.host.supervisor import masked

_SECRET_NAME = re.compile(
    r"SECRET|PASSWORD|^(ACCESS|REFRESH)$"
    r"|(KEYS?|KEY_ID|TOKENS?|PASS|PASSWD|PWD|_PAT|CREDENTIALS?|AUTH|COOKIE|DSN)$",
    re.IGNORECASE,
)
_PUBLIC_NAME = re.compile(r"REGION|MODEL|VERSION|HOST|PROFILE|PROJECT|USER|NAME|BUCKET|ENV$|_ID$")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=/-]{12,}")
_NO_SECRET = re.compile(r".{0,7}|\d+|[a-z]{0,11}|[.~]?/.*|-----.*", re.DOTALL)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_SETTING = re.compile(r"""(?<!\w)(\w+)["']?[ \t]*[=:][ \t]*["']?([^\s"',]+)""")
_LARGEST_SETTINGS_FILE = 100_000


class Secrets:
    """Those in this process's variables, and in some files of settings.

    A variable counts by its name. One that is `passed` to jobs also counts if it looks random.
    """

    def __init__(self, passed: Collection[str] = (), files: Iterable[Path] = ()) -> None:
        self.names: dict[bytes, str] = {}
        """What each value is called."""
        for name, value in os.environ.items():
            may_be_any = name in passed and not _PUBLIC_NAME.search(name)
            is_random = may_be_any and bool(_LOOKS_RANDOM.fullmatch(value))
            self._add(name, value, is_random or bool(_SECRET_NAME.search(name)))
        for path in files:
            if os.access(path, os.R_OK) and path.is_file():
                text = os.fsdecode(read_if_there(path, _LARGEST_SETTINGS_FILE) or b"")
                for name, value in _SETTING.findall(text):
                    self._add(f"{name} in {path.name}", value, bool(_SECRET_NAME.search(name)))

    def _add(self, name: str, value: str, is_secret: bool) -> None:
        parts = [*value.splitlines() * is_secret, *_PASSWORD_IN_URL.findall(value)]
        for part in (part.strip() for part in parts if not _NO_SECRET.fullmatch(part.strip())):
            for spelling in (part, json.dumps(part)[1:-1]):
                self.names[os.fsencode(spelling)] = name

    @property
    def values(self) -> list[bytes]:
        """The longest first, since one may hold another."""
        return sorted(self.names, key=len, reverse=True)

    def masked(self, data: bytes) -> bytes:
        return masked(data, self.values)

    def mask_file(self, path: Path) -> None:
        if self.names and is_plain_file(path):
            data = path.read_bytes()
            if (clean := self.masked(data)) != data:
                write_atomically(path, clean)


def copied_files(top: Path, patterns: Iterable[str]) -> list[Path]:
    """What these patterns of `[worktree] copy` name in the owner's checkout."""
    return [path for text in patterns for path in sorted(top.glob(text.removesuffix("/**")))]
