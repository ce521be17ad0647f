"""The append-only record of everything that happened. All state is derived from it."""

import atexit
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import msgspec

from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.state.ledger.events import Closed, Event, LeftMain
from gddc.state.ledger.schema import FORMAT, SCHEMA

_KINDS = {kind.__name__: kind for kind in get_args(Event)}


class LedgerError(GddcError):
    pass


class OvertakenError(GddcError):
    def __init__(self, subject: str) -> None:
        super().__init__(f"{subject} changed meanwhile. Look at it again with `gddc status`.")


class Ledger:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._path = layout, layout.ledger
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def events(self, subject: str) -> list[Event]:
        rows = self._query("SELECT kind, data FROM events WHERE subject = ? ORDER BY id", subject)
        return [self._decode(kind, data) for kind, data in rows]

    def events_after(self, subject: str, after: int) -> list[tuple[int, Event]]:
        """The subject's rows whose ids are above `after`, each with its id."""
        query = "SELECT id, kind, data FROM events WHERE subject = ? AND id > ? ORDER BY id"
        return [(at, self._decode(*row)) for at, *row in self._query(query, subject, after)]

    def timed_events(self, subject: str) -> list[tuple[float, Event]]:
        query = "SELECT at, kind, data FROM events WHERE subject = ? ORDER BY id"
        rows = self._query(query, subject)
        return [(datetime.fromisoformat(at).timestamp(), self._decode(*row)) for at, *row in rows]

    def of_kind[E: Event](
        self, kind: type[E], subject: str | None = None, since: str = ""
    ) -> list[tuple[str, E]]:
        """The (subject, event) of each such row, oldest first."""
        where, values = ("", ()) if subject is None else ("AND subject = ?", (subject,))
        query = (
            "SELECT subject, data FROM events INDEXED BY by_kind WHERE kind = ? AND at >= ? "
            f"{where} ORDER BY id"
        )
        rows = self._query(query, kind.__name__, since, *values)
        return [(name, self._decode(kind.__name__, data)) for name, data in rows]

    def latest(self, subject: str, *kinds: type[Event]) -> Event | None:
        marks = ",".join("?" * len(kinds))
        query = (
            f"SELECT kind, data FROM events WHERE subject = ? AND kind IN ({marks}) ORDER BY id "
            "DESC LIMIT 1"
        )
        rows = self._query(query, subject, *(kind.__name__ for kind in kinds))
        return self._decode(*rows[0]) if rows else None

    def subjects(self, *kinds: type[Event]) -> set[str]:
        """Those that have a row of one of these kinds. With none, those that have any row."""
        where = f"WHERE kind IN ({','.join('?' * len(kinds))})" if kinds else ""
        query = f"SELECT DISTINCT subject FROM events {where}"
        return {row[0] for row in self._query(query, *(kind.__name__ for kind in kinds))}

    def closed(self) -> set[str]:
        """The nodes that have closed, and have not been opened again since."""
        again = {key for key in self.subjects(LeftMain) if not self.is_closed(key)}
        return self.subjects(Closed) - again

    def is_closed(self, key: str) -> bool:
        return isinstance(self.latest(key, Closed, LeftMain), Closed)

    def last_id(self) -> int:
        return max(self._query("SELECT coalesce(max(id), 0) FROM events"), default=(0,))[0]

    def last_ids(self, kind: type[Event], after: int = 0) -> dict[str, int]:
        """The id of each subject's last row of this kind, where that is above `after`."""
        query = "SELECT subject, id FROM events WHERE kind = ? AND id > ? ORDER BY id"
        return dict(self._query(query, kind.__name__, after))

    def between(self, after: int, last: int) -> list[tuple[str, type[Event] | None]]:
        """The subject and the kind of each row whose id is above `after` and at most `last`."""
        rows = self._query("SELECT subject, kind FROM events WHERE id > ? AND id <= ?", after, last)
        return [(subject, _KINDS.get(kind)) for subject, kind in rows]

    def append(self, subject: str, *events: Event, after: int | None = None) -> None:
        """Adds rows. With `after`, only if the subject still has just that many."""
        counts = {} if after is None else {subject: after}
        self.append_all([(subject, event) for event in events], counts)

    def append_all(
        self, rows: Sequence[tuple[str, Event]], after: dict[str, int] | None = None
    ) -> None:
        """Adds the rows of several subjects, all or none."""
        values = [(name, type(e).__name__, msgspec.json.encode(e).decode()) for name, e in rows]
        with self._open() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            for subject, count in (after or {}).items():
                [(now,)] = self._query("SELECT count(*) FROM events WHERE subject = ?", subject)
                if now != count:
                    raise OvertakenError(subject)
            connection.executemany(
                "INSERT INTO events (subject, kind, data) VALUES (?, ?, ?)", values
            )

    def fingerprint(self) -> str:
        """What no write by gddc changes. Others must change it before they can touch a row."""
        with self._open():
            [(page,)] = self._query("PRAGMA page_size")
            asked = ("SELECT sql FROM sqlite_master", "PRAGMA schema_version")
            shape = list(map(self._query, asked))
            file = self._path.stat() if self._path.exists() else None
            return digest(shape, file and (file.st_ino, file.st_size > 0, file.st_size % page))

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
            self._connection = None
            atexit.unregister(self.close)

    def select(self, sql: str, values: Sequence[object] | dict[str, str]) -> list[Any]:
        """Runs a query. It gives no rows if there is no ledger yet."""
        if self._connection is None and not os.path.exists(self._path):
            return []
        with self._open() as connection:
            return connection.execute(sql, values).fetchall()

    def _query(self, sql: str, *values: object) -> list[Any]:
        return self.select(sql, values)

    def _decode(self, kind: str, data: str) -> Any:
        try:
            return msgspec.json.decode(data, type=_KINDS[kind])
        except (KeyError, msgspec.DecodeError) as error:
            raise self._unusable(
                f"has a `{kind}` row that this gddc cannot read ({error})"
            ) from None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except sqlite3.OperationalError as error:
                raise LedgerError(f"{self._path}: {error}. Mend that, then run again.") from None
            except sqlite3.DatabaseError as error:
                raise self._unusable(f"is damaged ({error})") from None

    def _connect(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._create()
        connection = sqlite3.connect(
            self._path, timeout=60, isolation_level=None, check_same_thread=False
        )
        connection.create_function("only_gddc_writes_here", 0, lambda: None)
        [(version,)] = connection.execute("PRAGMA user_version")
        if version > FORMAT:
            raise LedgerError(
                f"{self._path} has format {version}, from a newer gddc. Upgrade gddc."
            )
        if version < 1:
            raise self._unusable("is damaged (it has no format version)")
        connection.executescript("PRAGMA trusted_schema = ON; PRAGMA synchronous = FULL")
        atexit.register(self.close)  # which folds the write-ahead log into the one file
        return connection

    def _create(self) -> None:
        with self._layout.locks.wait_for(LockKind.LEDGER):
            if self._path.exists():
                return
            fresh = self._path.with_name("ledger.new")
            for leftover in (fresh, f"{fresh}-journal", f"{self._path}-wal", f"{self._path}-shm"):
                Path(leftover).unlink(missing_ok=True)
            with closing(sqlite3.connect(fresh)) as connection:
                connection.executescript(SCHEMA)
            fresh.replace(self._path)

    def _unusable(self, why: str) -> LedgerError:
        return LedgerError(
            f"the ledger {self._path} {why}. Restore it from a copy, or move it away: "
            "what has landed is known from main, and open nodes go on from their branches."
        )
