"""The pattern automaton, against a matcher that tries every way, on every short path."""

from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gddc.model.patterns import PatternError, PatternIndex, contains, matches, normalize, overlaps

# `c` stands for the letters that no pattern names. Four tokens never need a longer witness.
PATHS = [
    path
    for length in range(1, 8)
    for path in map("".join, product("abc/", repeat=length))
    if all(path.split("/"))
]
TOKENS = st.sampled_from(["a", "b", "/", "*", "?", "**", "**/"])
PATTERNS = (
    st.lists(TOKENS, min_size=1, max_size=4)
    .map("".join)
    .filter(lambda p: p[0] != "/")
    .map(normalize)
)


def naive(pattern, path, at_segment=True):
    if at_segment and pattern.startswith("**/"):
        cuts = [0, *(i + 1 for i, char in enumerate(path) if char == "/")]
        return any(naive(pattern[3:], path[cut:]) for cut in cuts)
    if pattern.startswith("**"):
        return any(naive(pattern[2:], path[cut:], False) for cut in range(len(path) + 1))
    if pattern.startswith("*"):
        cuts = range(len(path.split("/")[0]) + 1)
        return any(naive(pattern[1:], path[cut:], False) for cut in cuts)
    if not pattern or not path:
        return pattern == path
    fits = path[0] != "/" if pattern[0] == "?" else path[0] == pattern[0]
    return fits and naive(pattern[1:], path[1:], pattern[0] == "/")


@cache
def language(pattern):
    return frozenset(path for path in PATHS if naive(pattern, path))


@given(PATTERNS)
@settings(max_examples=60)
def test_matching_agrees_with_brute_force(pattern):
    assert {path for path in PATHS if matches([pattern], path)} == language(pattern)


@given(PATTERNS, PATTERNS)
@settings(max_examples=200)
def test_overlap_agrees_with_brute_force(first, second):
    assert overlaps(first, second) == bool(language(first) & language(second))


@given(st.lists(PATTERNS, max_size=3), PATTERNS)
@settings(max_examples=200)
def test_containment_in_a_union_agrees_with_brute_force(outers, inner):
    assert contains(outers, inner) == (language(inner) <= set().union(*map(language, outers)))


@given(st.lists(PATTERNS, max_size=8), PATTERNS)
def test_the_index_finds_what_comparing_each_pattern_finds(texts, text):
    assert PatternIndex(texts).overlapping(text) == [each for each in texts if overlaps(each, text)]


@given(st.text(max_size=30), st.text(max_size=30))
def test_any_text_is_refused_or_has_one_spelling(text, path):
    try:
        pattern = normalize(text)
    except PatternError as error:
        assert error.help
        return
    assert normalize(pattern) == pattern
    assert matches([pattern], path) == naive(pattern, path) or not all(path.split("/"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("./src/x", "src/x"),
        ("src/", "src/**"),
        (" src//a ", "src/a"),
        (".", "**"),
        ("a/**/**/b", "a/**/b"),
    ],
)
def test_spellings_of_one_pattern(typed, meant):
    assert normalize(typed) == meant


def test_a_pattern_that_would_backtrack_is_matched_in_one_pass():
    assert not matches(["*a" * 15 + "*b*"], "a" * 5_000)


def test_a_search_too_large_to_finish_takes_the_riskier_reading():
    assert not contains(["x*a" + "?" * 14, "x*b" + "?" * 14], "x*" + "?" * 15)
