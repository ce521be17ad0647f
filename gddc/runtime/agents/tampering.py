"""With the sandbox off, compares what an agent must not touch before and after its call."""

import os
from pathlib import Path

import msgspec

from gddc.host.files import is_plain_file, read_if_there, write_atomically
from gddc.host.layout import DODO, STATE, contract_file
from gddc.host.sources import source_digests
from gddc.model.base import digest_bytes
from gddc.model.text import one_line, some
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import MainMoving

_MAIN = "the main branch"
_OWN_STATE = (
    ".gitignore", "cache", "locks", "nodes", "plan", "stamps", "board.html", "desk.html",
    "ledger.sqlite",
)  # fmt: skip


def remember(turn: Turn, job: Path) -> None:
    if turn.rules.sandbox.mode == "off":
        write_atomically(job / "before.json", msgspec.json.encode(_fingerprints(turn)))


def found(turn: Turn, job: Path) -> str | None:
    """What has changed that the ledger does not explain."""
    saved = read_if_there(job / "before.json")
    if saved is None:
        return "the record of its call" if turn.rules.sandbox.mode == "off" else None
    before, now = msgspec.json.decode(saved, type=dict[str, str]), _fingerprints(turn)
    tip = before[_MAIN]
    for _, move in turn.ledger.of_kind(MainMoving, turn.work.subject):
        if move.old == tip != now[_MAIN] and turn.repo.is_ancestor(move.new, now[_MAIN]):
            tip = move.new
    before[_MAIN] = tip
    return some(sorted(name for name in before | now if before.get(name) != now.get(name))) or None


def _fingerprints(turn: Turn) -> dict[str, str]:
    layout, git_dir = turn.layout, turn.repo.git_dir
    files = [layout.root / DODO, layout.index, layout.root / contract_file(turn.node.key)]
    files += [git_dir / "config", *(git_dir / "hooks").glob("*")]
    prints = source_digests(layout.root)
    for path in files:
        content = read_if_there(path) if is_plain_file(path) else None
        prints[one_line(os.path.relpath(path, layout.root))] = digest_bytes(content or b"")
    names = {name.removesuffix("-wal").removesuffix("-shm") for name in os.listdir(layout.state)}
    prints |= {one_line(f"{STATE}/{name}"): "" for name in names.difference(_OWN_STATE)}
    prints[_MAIN] = turn.repo.tip(turn.work.main) or ""
    return prints | {"the ledger": turn.ledger.fingerprint()}
