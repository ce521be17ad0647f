"""The flags that follow from a diff alone."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model import limits
from gddc.model.evidence import Flag
from gddc.runtime.evidence.judges import Judges

_LEFTOVER = re.compile(
    r"(\.(orig|rej|bak|sw[op]|pyc|tmp)|~)$|(^|/)(\.DS_Store|Thumbs\.db|nohup\.out)$"
    r"|(^|/)(__pycache__|node_modules|\.venv|\.(pytest|mypy|ruff)_cache)/"
)
_KEYS = {
    "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*\S{0,64}",
    "an AWS key": rb"A[KS]IA(?![0-9A-Z]{9}EXAMPLE)[0-9A-Z]{16}\b",
    "a GitHub token": rb"g(?:h[pousr]_[A-Za-z0-9]{36}|ithub_pat_\w{22,})",
    "a GitLab token": rb"glpat-[\w-]{20}",
    "an API key": rb"sk(?<!\wsk)(?:-(?:ant|proj)-[\w-]{20,}|-[A-Za-z0-9]{48}\b|_live_\w{20,})",
    "a Google key": rb"AIza[\w-]{35}(?![\w-])",
    "a Slack token": rb"xox[abprs]-\d{6,}-[\w-]{10,}",
    "an npm token": rb"npm_[A-Za-z0-9]{36}\b",
    "a PyPI token": rb"pypi-AgE[\w-]{50,}",
}
_SKIP = re.compile(
    rb"mark\.(?:skip|xfail)|pytest\.(?:skip|xfail|importorskip)\(|@(?:unittest\.)?skip(?:If|Unless)?\b"
    rb"|\.skipTest\(|\bSkipTest\b|expectedFailure|collect_ignore|__test__ *= *False"
    rb"|\b(?:it|test|describe|suite|context|this)\.(?:skip|skipIf|only|todo|fixme|failing)\b"
    rb"|(?<![\w.])[xf](?:it|describe|test)[ (]['\"`]|\bskip: *true|#\[ignore\b"
    rb"|\bt\.Skip(?:f|Now)?\(|@(?:Disabled|Ignore)\b|markTestSkipped"
)
_PROSE = (".md", ".rst", ".adoc")


def flags_of(
    repo: Repo, base: str, commit: str, commands: Sequence[str], patterns: Collection[str]
) -> list[Flag]:
    """`commands` judge the work, and `patterns` are its scope."""
    work, judges, flags = trees.changes(repo, base, commit), Judges(repo, base, commands), []
    skips: dict[str, Counter[bytes]] = {}
    moved: Counter[bytes] = Counter()
    for change in work:
        path, size = change.path, trees.size(repo, change.new)
        if path not in patterns and (why := judges.touched_by(change)):
            flags.append(Flag("judge", path, why))
        if not change.old and _LEFTOVER.search(path):
            flags.append(Flag("leftover", path, "looks like a leftover"))
        was_large = trees.size(repo, change.old) > limits.LARGE_FILE_BYTES
        if size > limits.LARGE_FILE_BYTES:
            flags.append(Flag("large", path, f"is {size / 1e6:,.1f} MB"))
            continue
        old, new = b"" if was_large else trees.read(repo, change.old), trees.read(repo, change.new)
        flags += (Flag("secret", path, f"adds {what}") for what in _keys_added(old, new))
        if not path.endswith(_PROSE):
            before, after = Counter(_SKIP.findall(old)), Counter(_SKIP.findall(new))
            skips[path] = after - before
            moved += before - after
    for path, added in skips.items():
        if markers := added - moved:
            marker = next(iter(markers)).decode().rstrip("('\"` ")
            flags.append(Flag("tests", path, f"adds a marker that skips tests: {marker}"))
        moved -= added
    return flags


def _keys_added(old: bytes, new: bytes) -> Iterator[str]:
    for what, shape in _KEYS.items():
        if any(found not in old for found in re.findall(shape, new)):
            yield what
