"""The architecture decision records that a Spike has written."""

import re

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.base import Frozen
from gddc.model.node import ADR_PATTERN
from gddc.model.patterns import matches
from gddc.model.text import decode
from gddc.state.ledger.events import Head

_DECISION = re.compile(r"^## +Decision[ \t:]*\r?$\s*(.*)", re.MULTILINE | re.IGNORECASE)


class DecisionRecord(Frozen):
    path: str
    text: str
    decision: str
    """The first line of its decision."""


def decision_records(repo: Repo, head: Head) -> list[DecisionRecord]:
    found = []
    for change in trees.changes(repo, head.base, head.commit):
        is_new_file = not change.old and change.new and change.new.mode != trees.SYMLINK
        if is_new_file and matches([ADR_PATTERN], change.path):
            text = decode(trees.read(repo, change.new), "replace")
            if section := _DECISION.search(text):
                found.append(DecisionRecord(change.path, text, section[1].strip()))
    return found
