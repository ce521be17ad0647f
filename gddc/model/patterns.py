"""Path patterns: matching, overlap and containment, all on one small automaton.

`*` and `?` stay in a segment, `**` crosses, and `**/` at the start of a segment is any number of
folders, none included. Nothing backtracks, so no pattern can make a match slow.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from gddc.model import limits

_TOKEN = re.compile(r"(?<![^/])\*\*/|\*\*|.", re.DOTALL)
_WILDCARD = re.compile(r"\*+|\?")
_PLAIN = re.compile(r"(?:\w[\w.-]*/)*(?:\w[\w.-]*|\*\*)")
"""Most patterns are like this, and need no closer look."""
_OPTIONAL_FOLDERS = "**/"
_OTHER = "\0"  # stands for each character that no pattern names
_MOST_STATES = 20_000


class PatternError(ValueError):
    def __init__(self, code: str, message: str, help: str) -> None:
        super().__init__(message)
        self.code, self.help = code, help


def normalize(text: str) -> str:
    """The one spelling of a pattern that the rest of gddc uses."""
    if len(text) <= limits.PATTERN_LENGTH and _PLAIN.fullmatch(text):
        return text
    text = text.strip()
    _refuse_malformed(text)
    segments = [segment for segment in text.split("/") if segment not in ("", ".")]
    if text.endswith("/") or not segments:
        segments.append("**")
    text = re.sub(r"\*{3,}", "**", "/".join(segments))
    return re.sub(r"(?<![^/])(\*\*/)+\*\*(?![^/])", "**", text)


def _refuse_malformed(text: str) -> None:
    if len(text) > limits.PATTERN_LENGTH or len(_WILDCARD.findall(text)) > limits.PATTERN_WILDCARDS:
        raise PatternError(
            "limit",
            f"a pattern is past the limit of {limits.PATTERN_LENGTH:,} characters "
            f"and {limits.PATTERN_WILDCARDS} wildcards",
            "write several simpler patterns",
        )
    from_the_top = "write it from the top of the repo"
    if text.startswith(("/", "~/")) or re.match(r"[A-Za-z]:[/\\]", text):
        raise PatternError("absolute-path", f"`{text}` is an absolute path", from_the_top)
    if "\\" in text:
        forward = text.replace("\\", "/")
        raise PatternError("bad-pattern", f"`{text}` has a backslash", f"write `{forward}`")
    if ".." in text.split("/"):
        raise PatternError("parent-path", f"`{text}` has a `..` segment", from_the_top)
    if not text or re.search(r"[\x00-\x1f]|, ", text):
        remedy = "write a list, with one pattern to an item"
        raise PatternError("bad-pattern", f"{text!r} is not one path", remedy)
    if text.startswith("!") or re.search(r"\{[^{}]*,[^{}]*\}", text):
        raise PatternError(
            "bad-pattern",
            f"`{text}` uses `!` or `{{a,b}}`, which patterns do not have",
            "list each pattern that is meant; the wildcards are `*`, `?` and `**`",
        )


class Pattern:
    """A normalized pattern. A set of states is a bit mask; state i stands before token i."""

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = _WILDCARD.split(text)
        self.prefix, self.suffix = pieces[0], pieces[-1].lstrip("/")
        self._words = pieces[1:-1]
        self.is_literal = len(pieces) == 1
        self.is_subtree = text == self.prefix + "**"

    @cached_property
    def _tokens(self) -> list[str]:
        tokens: list[str] = []
        for token in _TOKEN.findall(self.text):
            tokens += [token, "**", "/"] if token == _OPTIONAL_FOLDERS else [token]
        return tokens

    @cached_property
    def _closures(self) -> list[int]:
        """For each state, those that it reaches without reading a character."""
        closures = [1 << state for state in range(len(self._tokens) + 1)]
        for state, token in reversed(list(enumerate(self._tokens))):
            if token.startswith("*"):
                closures[state] |= closures[state + 1]
            if token == _OPTIONAL_FOLDERS:
                closures[state] |= closures[state + 3]
        return closures

    @cached_property
    def _moves(self) -> dict[tuple[int, str], int]:
        return {}

    @property
    def start(self) -> int:
        return self._closures[0]

    def accepts(self, states: int) -> bool:
        return bool(states >> len(self._tokens))

    def only_char(self, state: int) -> str:
        """The one character that this state reads. It is empty at a wildcard and at the end."""
        token = self._tokens[state] if state < len(self._tokens) else ""
        return "" if token.startswith(("*", "?")) else token

    def step(self, states: int, char: str) -> int:
        after = self._moves.get((states, char))
        if after is None:
            after = 0
            for state in _members(states & ~(1 << len(self._tokens))):
                token = self._tokens[state]
                if token == "**" or (token == "*" and char != "/"):
                    after |= self._closures[state]
                elif token == char or (token == "?" and char != "/"):
                    after |= self._closures[state + 1]
            self._moves[states, char] = after
        return after

    def matches(self, path: str) -> bool:
        if self.is_literal:
            return path == self.text
        if not (path.startswith(self.prefix) and path.endswith(self.suffix)):
            return False
        if self.is_subtree:
            return True
        for word in self._words:  # which rules out most paths at a fraction of the cost
            if word.lstrip("/") not in path:
                return False
        states = self.start
        for char in path:
            states = self.step(states, char)
        return self.accepts(states)


@cache
def pattern(text: str) -> Pattern:
    return Pattern(text)


def matches(patterns: Iterable[str], path: str) -> bool:
    return any(pattern(text).matches(path) for text in patterns)


def with_folders(patterns: Iterable[str]) -> tuple[str, ...]:
    """The patterns, and `NAME/**` for each with no wildcard, since that may name a folder."""
    return tuple(each for text in patterns for each in (text, *as_folder(text)))


def as_folder(text: str) -> tuple[str, ...]:
    return (f"{text}/**",) if pattern(text).is_literal else ()


def overlaps(first: str, second: str) -> bool:
    """Whether some path matches both."""
    a, b = pattern(first), pattern(second)
    if len(a.prefix) > len(b.prefix):
        a, b = b, a
    if not b.prefix.startswith(a.prefix):
        return False
    if not (a.suffix.endswith(b.suffix) or b.suffix.endswith(a.suffix)):
        return False
    if a.is_literal or b.is_literal:
        return b.matches(a.text) if a.is_literal else a.matches(b.text)
    if a.is_subtree or (b.is_subtree and a.text.startswith("**", len(a.prefix))):
        return True  # a `**` takes up the rest of the longer prefix
    return _some_path(b, [a], matched=True)


def contains(outers: Iterable[str], inner: str) -> bool:
    """Whether every path that matches `inner` matches one of `outers`."""
    narrow = pattern(inner)
    if narrow.is_literal:
        return matches(outers, inner)
    wide = [pattern(text) for text in outers if overlaps(text, inner)]
    if any(p is narrow or (p.is_subtree and narrow.prefix.startswith(p.prefix)) for p in wide):
        return True
    return bool(wide) and not _some_path(narrow, wide, matched=False)


class PatternIndex:
    """Many patterns, of which only those that start like a given one need be compared with it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._rows = sorted((pattern(text).prefix, n, text) for n, text in enumerate(texts))
        self._lengths = {len(prefix) for prefix, _, _ in self._rows}
        self._initials = {prefix[:1] for prefix, _, _ in self._rows}

    def overlapping(self, text: str) -> list[str]:
        """The patterns that overlap `text`, in the order that they were given."""
        if not self._rows or (self._initials.isdisjoint((text[0], "")) and text[0] not in "*?"):
            return []
        own = pattern(text).prefix
        rows = self._between(own, f"{own}\U0010ffff")
        for shorter in (own[:length] for length in self._lengths if length < len(own)):
            rows += self._between(shorter, f"{shorter}\0")
        return [each for _, each in sorted(row[1:] for row in rows) if overlaps(each, text)]

    def _between(self, low: str, high: str) -> list[tuple[str, int, str]]:
        return self._rows[bisect_left(self._rows, (low,)) : bisect_left(self._rows, (high,))]


def _some_path(walked: Pattern, others: Sequence[Pattern], *, matched: bool) -> bool:
    """Whether a path of `walked` is matched (or is not) by one of `others`.

    A search too large to finish says yes. Both callers then take the riskier reading: the patterns
    overlap, or the inner one is not contained.
    """
    alphabet = {"/", _OTHER}.union(walked.text, *(p.text for p in others)) - {"*", "?"}
    starts = tuple(p.start for p in others)
    todo = [(state, starts, True) for state in _members(walked.start)]
    seen = set(todo)
    while todo:
        state, theirs, segment_empty = todo.pop()
        ends_here = not segment_empty and walked.accepts(1 << state)
        if ends_here and any(map(Pattern.accepts, others, theirs, strict=True)) == matched:
            return True
        for char in walked.only_char(state) or alphabet:
            mine = walked.step(1 << state, char)
            if not mine or (char == "/" and segment_empty):
                continue
            after = tuple(p.step(states, char) for p, states in zip(others, theirs, strict=True))
            if matched and not any(after):
                continue
            fresh = {(member, after, char == "/") for member in _members(mine)} - seen
            seen |= fresh
            todo += fresh
        if len(seen) > _MOST_STATES:
            return True
    return False


def _members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
