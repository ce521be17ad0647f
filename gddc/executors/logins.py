"""Lends the owner's stored login to a call, and never leaves it worse than it was.

A refresh token works once. So a renewal goes to the owner and to the other calls at once,
and nothing else is ever copied back.
"""

import base64
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gddc.host import locks
from gddc.host.files import is_plain_file, read_if_there, write_atomically
from gddc.host.temp import temp_parent
from gddc.model.base import Frozen, digest

_EARLY_SECONDS = 305  # the programs renew five minutes before the end
_MOST_BYTES = 1_000_000
_WRITE_SECONDS = 2
_ACCESS = ("accessToken", "access_token", "access")
_REFRESH = ("refreshToken", "refresh_token", "refresh")
_EXPIRY = ("expiresAt", "expiry_date", "expires")

Login = dict[str, Any]


class Loan(Frozen):
    own: str
    copy: str
    entry: str
    """The key of the login in both files, or empty if it is all of them."""
    program_lock: str
    agreed: str = ""
    """The digest of the login that both files last held."""

    def login_in(self, path: str) -> Login | None:
        whole = _owners_object(path) if path == self.own else _object_in(path)
        found = whole.get(self.entry) if self.entry else whole
        return found if isinstance(found, dict) and found else None

    @property
    def is_renewable(self) -> bool:
        return _has_tokens(self.login_in(self.own))

    @property
    def is_due(self) -> bool:
        login = self.login_in(self.own)
        return _has_tokens(login) and 0 < _expiry(login) < time.time() + _EARLY_SECONDS

    def lock(self, use: str) -> Path:
        """The path of a lock on this login. It is machine-wide, as all projects share that."""
        return temp_parent() / f"login-{use}-{digest(self.own, self.entry * (use == 'turn'))[:12]}"


def lend(job: Path, loans: list[Loan]) -> None:
    given = []
    for loan in loans:
        if (login := loan.login_in(loan.own)) is not None:
            _write(loan.copy, {loan.entry: login} if loan.entry else login)
            given.append(replace(loan, agreed=digest(login)))
        elif not loan.entry:  # it is encrypted, so no renewal of it could be judged
            write_atomically(Path(loan.copy), Path(loan.own).read_bytes(), mode=0o600)
    write_atomically(job / "loans.json", msgspec.json.encode(given))


def loans_of(job: Path) -> list[Loan]:
    return msgspec.json.decode(read_if_there(job / "loans.json") or b"[]", type=list[Loan])


def exchange(job: Path) -> None:
    """Copies a login that the call renewed to its owner, or one that others renewed to the call."""
    loans = loans_of(job)
    if (after := list(map(_exchanged, loans))) != loans:
        write_atomically(job / "loans.json", msgspec.json.encode(after))


def _exchanged(loan: Loan) -> Loan:
    home = Path(loan.copy).parent
    if home.is_symlink() or not home.is_dir():
        return loan
    with locks.wait_for([loan.lock("file")]):
        owners = loan.login_in(loan.own)
        calls = loan.login_in(loan.copy) if is_plain_file(Path(loan.copy)) else None
        if owners is None:  # its owner has logged out
            return loan
        is_untouched = digest(owners) == loan.agreed
        if calls and _is_renewal(calls, owners, loan) and (is_untouched or not _has_tokens(owners)):
            whole = _owners_object(loan.own) | {loan.entry: calls} if loan.entry else calls
            _write(loan.own, whole)
            return replace(loan, agreed=digest(calls))
        if not is_untouched and _has_tokens(owners):
            _write(loan.copy, {loan.entry: owners} if loan.entry else owners)
            return replace(loan, agreed=digest(owners))
    return loan


def _is_renewal(calls: Login, owners: Login, loan: Loan) -> bool:
    is_new = digest(calls) != loan.agreed and _values(calls, _ACCESS) != _values(owners, _ACCESS)
    return is_new and _has_tokens(calls) and _expiry(calls) >= _expiry(owners)


def _has_tokens(login: Login | None) -> bool:
    tokens = [_values(login, names) for names in (_ACCESS, _REFRESH)]
    return all(found and all(isinstance(t, str) and t for t in found) for found in tokens)


def _expiry(login: Login | None) -> float:
    """When the login expires, in seconds since 1970, or 0 if it does not say."""
    for value in _values(login, _EXPIRY):
        if isinstance(value, int | float):
            return value / 1000
    for token in _values(login, _ACCESS):
        with suppress(ValueError, LookupError, TypeError):
            claims = base64.urlsafe_b64decode(f"{token}".split(".")[1] + "==")
            return float(json.loads(claims)["exp"])
    return 0


def _values(login: Login | None, names: tuple[str, ...]) -> list[Any]:
    tables = [each for each in (login, *login.values()) if isinstance(each, dict)] if login else []
    return [table[name] for table in tables for name in names if name in table]


def _owners_object(path: str) -> Login:
    """Their program may write in place. Half a file must not be taken for no login."""
    for _ in range(20 * _WRITE_SECONDS):
        if (found := _object_in(path)) or not _is_being_written(path):
            return found or _object_in(path)
        time.sleep(0.05)
    return {}


def _is_being_written(path: str) -> bool:
    with suppress(FileNotFoundError):
        is_fresh = os.stat(path).st_mtime > time.time() - _WRITE_SECONDS
        return is_fresh and not Path(path).read_bytes().rstrip().endswith(b"}")
    return False


def _object_in(path: str) -> Login:
    try:
        found = json.loads(read_if_there(path, _MOST_BYTES) or b"")
    except ValueError, RecursionError:
        return {}
    return found if isinstance(found, dict) else {}


def _write(path: str, values: Login) -> None:
    write_atomically(Path(path), json.dumps(values).encode(), mode=0o600)
