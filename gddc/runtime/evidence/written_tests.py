"""Finds the lines that test mode wrote, and that later rounds have removed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model import limits
from gddc.model.evidence import Flag
from gddc.model.text import plural
from gddc.runtime.checks.scope import scope_of
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts

_WORD = re.compile(rb"\w")
_STUB = re.compile(rb"todo!|unimplemented|not ?(yet )?implemented|^pass$", re.IGNORECASE)
"""Test mode needs one where a test would not compile otherwise. It is there to be replaced."""


def removals(turn: Turn, facts: Facts) -> Iterator[Flag]:
    repo, head, scope = turn.repo, facts.head, scope_of(turn)
    written: dict[str, Counter[bytes]] = defaultdict(Counter)
    for before, after in facts.history.findings.test_rounds:
        if repo.has(before.commit) and repo.has(after.commit):
            for change in trees.changes(repo, before.commit, after.commit):
                old, new = _lines(repo, change.old), _lines(repo, change.new)
                written[change.path] = written[change.path] - (old - new) + (new - old)
    work = trees.changes(repo, head.base, head.commit)
    files = {change.path: change.new for change in work}
    for path, lines in written.items():
        if scope.objection(path) and path not in files:  # it had to be taken back
            continue
        gone = lines - _lines(repo, files.get(path) or trees.entry(repo, head.commit, path))
        for other in (each for each in work if gone and each.path != path):  # they may have moved
            gone -= _lines(repo, other.new) - _lines(repo, other.old)
        if gone:
            why = f"has lost {plural(gone.total(), 'line')} that test mode wrote"
            yield Flag("tests", path, why)


def _lines(repo: Repo, file: trees.Entry | None) -> Counter[bytes]:
    """Those that say something, without their spaces."""
    is_large = trees.size(repo, file) > limits.LARGE_FILE_BYTES
    lines = (line.strip() for line in (b"" if is_large else trees.read(repo, file)).splitlines())
    said = (line for line in lines if _WORD.search(line) and not _STUB.search(line))
    return Counter(b"".join(line.split()) for line in said)
