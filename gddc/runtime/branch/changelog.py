"""A node's line in the changelog. It is added to the tree that is checked, never to the branch."""

import re

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.state.ledger.events import Head

Line = tuple[str, str] | None
"""The file and the text."""

_UNRELEASED = re.compile(rb"^(#+) *\[?unreleased\]?[^\n]*\n(\r?\n)?", re.IGNORECASE | re.MULTILINE)
_FIRST_SECTION = re.compile(rb"^## |\Z", re.MULTILINE)


def with_line(repo: Repo, tree: str, line: Line) -> str:
    """The line goes first under an `Unreleased` heading, or else above the sections."""
    if line is None:
        return tree
    text = trees.read_path(repo, tree, line[0]) or b"# Changelog\n\n"
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    text += b"" if text.endswith(b"\n") else newline
    if heading := _UNRELEASED.search(text):
        at = heading.end()
        next_release = re.compile(rb"^#{1,%d} |\Z" % max(len(heading[1]), 2), re.MULTILINE)
        unreleased = text[at : next(next_release.finditer(text, at)).start()]
    else:
        at = next(_FIRST_SECTION.finditer(text)).start()
        unreleased = text[:at]
    if _entries(unreleased, line[1]):
        return tree
    entry = b"- " + line[1].encode() + newline
    entry += newline if text.startswith(b"#", at) else b""
    return trees.with_entry(repo, tree, line[0], trees.store(repo, text[:at] + entry + text[at:]))


def without_line(repo: Repo, tree: str, landed: Head) -> str:
    """Takes out the line that a landing added. Older lines that read the same stay."""
    if landed.changelog is None or landed.landing == landed.tree:
        return tree
    file, line = landed.changelog
    text, before = (trees.read_path(repo, each, file) for each in (tree, landed.tree))
    found = _entries(text, line)
    if len(found) <= len(_entries(before, line)):
        return tree
    rest = text[: found[0].start()] + text[found[0].end() :]
    return trees.with_entry(repo, tree, file, trees.store(repo, rest))


def without_edits(repo: Repo, tree: str, like: str, line: Line) -> str:
    """The tree with the changelog that `like` has."""
    return trees.with_entry_of(repo, tree, line[0], like) if line else tree


def _entries(text: bytes, line: str) -> list[re.Match[bytes]]:
    return list(re.finditer(rb"^- " + re.escape(line.encode()) + rb"\r?\n", text, re.MULTILINE))
