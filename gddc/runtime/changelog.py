"""A node's line in the changelog. It is added to the tree that is checked, never to the branch."""

import re

from gddc.host import trees
from gddc.host.repo import Repo

Line = tuple[str, str] | None
"""The file and the text."""

_UNRELEASED = re.compile(rb"^#+ *\[?unreleased\]?[^\n]*\n(\r?\n)?", re.IGNORECASE | re.MULTILINE)
_FIRST_SECTION = re.compile(rb"^## |\Z", re.MULTILINE)


def with_line(repo: Repo, tree: str, line: Line) -> str:
    """The line goes first under an `Unreleased` heading, or else above the sections."""
    if line is None:
        return tree
    text = trees.read_path(repo, tree, line[0]) or b"# Changelog\n\n"
    if _existing(text, line[1]):
        return tree
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    text += b"" if text.endswith(b"\n") else newline
    entry = b"- " + line[1].encode() + newline
    if heading := _UNRELEASED.search(text):
        at = heading.end()
    else:
        at = next(_FIRST_SECTION.finditer(text)).start()
    entry += newline if text.startswith(b"#", at) else b""
    return trees.with_entry(repo, tree, line[0], trees.store(repo, text[:at] + entry + text[at:]))


def without_line(repo: Repo, tree: str, line: Line) -> str:
    text = trees.read_path(repo, tree, line[0]) if line else b""
    if line and (found := _existing(text, line[1])):
        rest = text[: found.start()] + text[found.end() :]
        return trees.with_entry(repo, tree, line[0], trees.store(repo, rest))
    return tree


def without_edits(repo: Repo, tree: str, like: str, line: Line) -> str:
    """The tree with the changelog that `like` has."""
    return trees.with_entry_of(repo, tree, line[0], like) if line else tree


def _existing(text: bytes, line: str) -> re.Match[bytes] | None:
    return re.search(rb"^- " + re.escape(line.encode()) + rb"\r?\n", text, re.MULTILINE)
