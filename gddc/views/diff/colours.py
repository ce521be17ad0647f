"""Splits source text into lines of pieces, each with the class of its syntax."""

from functools import cache, lru_cache
from itertools import groupby

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

Piece = tuple[str, str]
"""Some text, and its CSS classes."""

_CLASSES = (
    (token.Comment, "comment"), (token.String, "string"), (token.Number, "number"),
    (token.Keyword, "keyword"), (token.Operator.Word, "keyword"), (token.Name.Function, "name"),
    (token.Name.Class, "name"), (token.Name.Decorator, "name"), (token.Name.Tag, "keyword"),
    (token.Name.Builtin, "number"), (token.Name.Attribute, "name"), (token.Generic.Heading, "name"),
    (token.Generic.Subheading, "name"),
)  # fmt: skip
_WHOLE_NAMES = ("CMakeLists.txt", "Cargo.lock", "nginx.conf")
_LONGEST_FILE, _LONGEST_LINE = 150_000, 1_000
"""Past these, a lexer would hold up the page."""


@lru_cache(maxsize=32)
def coloured(path: str, text: str) -> list[list[Piece]]:
    plain = text.split("\n")
    is_small = len(text) <= _LONGEST_FILE and max(map(len, plain)) <= _LONGEST_LINE
    if is_small and (lexer := _lexer_for(path.rpartition("/")[2])):
        lines: list[list[Piece]] = [[]]
        tokens = lexer().get_tokens_unprocessed(f"{text}\n")
        for name, alike in groupby(tokens, lambda each: _class_of(each[1])):
            first, *more = "".join(each[2] for each in alike).split("\n")
            lines[-1].append((first, name))
            lines += ([(part, name)] for part in more)
        if ["".join(part for part, _ in line) for line in lines[:-1]] == plain:
            return lines  # a lexer that drops or adds text must not decide what a person sees
    return [[(line, "")] for line in plain]


@lru_cache(maxsize=256)
def _lexer_for(name: str) -> type[Lexer] | None:
    """It is slow to find, so files with one ending share the answer."""
    stem, dot, ending = name.rpartition(".")
    if stem not in ("", "any") and name not in _WHOLE_NAMES:
        return _lexer_for(f"any{dot}{ending}")
    return find_lexer_class_for_filename(name)


@cache
def _class_of(kind: tuple[str, ...]) -> str:
    return next((name for parent, name in _CLASSES if kind[: len(parent)] == parent), "")
