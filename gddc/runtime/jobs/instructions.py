"""The work must not instruct or configure its own judge, so a Reviewer gets main's such files."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache

from gddc.executors.program import Program
from gddc.executors.settings import IMPORT
from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.text import decode

_NAMES = (
    "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "CONTEXT.md",
    "QWEN.md", "copilot-instructions.md", "*.instructions.md", ".cursorrules", ".goosehints",
    ".mcp.json", "opencode.json", "opencode.jsonc", ".geminiignore",
    ".agents", ".claude", ".codex", ".gemini", ".opencode", ".cursor", ".qwen", ".goose", ".kiro",
    ".pi", ".github/hooks", ".github/agents", ".env",
)  # fmt: skip
_SETTINGS = ("settings.json", "config.toml", "opencode.json", "opencode.jsonc")
_NAMED_IN_SETTINGS = re.compile(r"""["'](?:\{file:)?(?:\./)?([^"'\s()]+\.(?:mdc?|txt))\}?["']""")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*"}


def as_on_main(repo: Repo, tree: str, main: str, program: Program | None) -> str:
    """The tree with those files as main has them. The diff still shows what the work did."""
    own = [*program.project_settings, *program.instruction_names()] if program else []
    listing = trees.listing(repo, main, recursive=True)
    wanted = [_at_any_depth(name) for name in (*_NAMES, *own)]
    new, unread = wanted, set(listing)
    while new:  # what such a file imports, links to or lists is one too
        found = list(filter(_matcher(new).search, unread))
        unread.difference_update(found)
        new = [each for path in found for each in _named_by(repo, path, listing[path])]
        wanted = [*wanted, *new]
    steers = _matcher(wanted).search
    changes = [change for change in trees.changes(repo, main, tree) if steers(change.path)]
    for change in sorted(changes, key=lambda change: change.old is not None):
        tree = trees.with_entry(repo, tree, change.path, change.old)
    return tree


def is_instructions(path: str) -> bool:
    """Whether agents take such a file as instructions or settings, by its name alone."""
    return bool(_by_name().search(path))


@cache
def _by_name() -> re.Pattern[str]:
    return _matcher(map(_at_any_depth, _NAMES))


def _matcher(expressions: Iterable[str]) -> re.Pattern[str]:
    """Matches a path of such a name, and all that lies in a folder of such a name."""
    return re.compile(f"(?:{'|'.join(expressions)})(?:/|$)", re.IGNORECASE)


def _at_any_depth(pattern: str) -> str:
    parts = re.split(r"(\*\*/|\*)", pattern)
    return "(?<![^/])" + "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)


def _named_by(repo: Repo, path: str, entry: trees.Entry) -> list[str]:
    is_link, is_settings = entry.mode == trees.SYMLINK, path.endswith(_SETTINGS)
    if not (is_link or is_settings or path.lower().endswith(".md")):
        return []
    text, folder = decode(trees.read(repo, entry), "replace"), posixpath.dirname(path)
    if is_settings and not is_link:
        return [_at_any_depth(name) for name in _NAMED_IN_SETTINGS.findall(text)]
    names = [text] if is_link else IMPORT.findall(text)
    targets = (re.escape(posixpath.normpath(posixpath.join(folder, name))) for name in names)
    return [f"^{target}{'' if is_link else '$'}" for target in targets]
