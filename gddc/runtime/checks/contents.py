"""Judges what the work's files hold, where that can never be right."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from gddc.host import trees
from gddc.model import limits
from gddc.runtime.sandbox.credentials import secrets_of
from gddc.runtime.turn import Turn

CONFLICT_MARKER = re.compile(rb"^(<{7,}|>{7,}) ", re.MULTILINE)
_LARGEST_READ = 20 * limits.LARGE_FILE_BYTES  # such a file is flagged whatever it holds


def objections_to_contents(turn: Turn, base: str, work: Iterable[trees.Change]) -> Iterator[str]:
    repo, secrets = turn.repo, secrets_of(turn.site)

    @cache
    def is_public(value: bytes) -> bool:
        """Such as a password for local tests, which the repo has already."""
        return not repo.git.attempt("grep", "-qFf", "-", base, "--", stdin=value).returncode

    for change in (each for each in work if 0 < trees.size(repo, each.new) <= _LARGEST_READ):
        new = trees.read(repo, change.new)
        if _has_markers(new) and not _has_markers(trees.read(repo, change.old)):
            yield f"{change.path} has conflict markers: keep what is right, and delete them"
        found = (
            name for value, name in secrets.names.items() if value in new and not is_public(value)
        )
        for name in dict.fromkeys(found):
            yield f"{change.path} has the value of {name}, which is a secret: take it out"


def _has_markers(data: bytes) -> bool:
    may_have = (b"<" * 7 in data or b">" * 7 in data) and b"\0" not in data
    return may_have and any(len(sign) == 7 for sign in CONFLICT_MARKER.findall(data))
