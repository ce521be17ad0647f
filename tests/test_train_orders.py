"""From a train's riders to its orders, as tables over the pure core.

A node is a letter, and a tree is the letters of the work in it: `ab` is main with a and b.
"""

import pytest

from gddc.model.node import Check
from gddc.state.decide.checks import check_key
from gddc.state.decide.train.assembly import Candidate, assemble
from gddc.state.decide.train.next_orders import next_orders
from gddc.state.decide.train.orders import Verify, Write
from gddc.state.decide.train.riders import Rider, in_order
from gddc.state.decide.train.sweep import last_checks, stale_checks
from gddc.state.ledger import events as ev

UNIT, OWN = ("g2", Check("unit", "unit")), ("g2", Check("own", "own"))
STANDINGS = {"?": "joining", ".": "waiting", "!": "accepted", "-": "away", "^": "unproposed"}


class Letters:
    """`clashes` are pairs that conflict, in a file named after the pair's first. `_` is main."""

    tree, by_people = "", "start"

    def __init__(self, clashes, edits):
        self.clashes, self.edits = clashes.split(), edits.split()

    def candidate(self, rider, under):
        key, there = rider.key, f"_{under}"
        files = [one for one, other in self.clashes if key == other and one in there]
        files += [one for one, other in self.edits if key == other and one not in there]
        return Candidate(rider, under, "".join(sorted(under + key)), tuple(files)).judged()

    def files_of(self, rider):
        return frozenset(pair[0] for pair in (*self.clashes, *self.edits) if rider.key in pair)


def results(green, red, check=UNIT):
    keys = {check_key(*check, tree): tree in green.split() for tree in f"{green} {red}".split()}
    return {key: ev.Checked("g2", check[1].name, key, ok) for key, ok in keys.items()}


def train_of(riders, green="", red="", clashes="", edits="", **more):
    """`edits` are pairs whose second rewrites a line of the first. `more` are riders' fields."""
    made = []
    for place, (key, sign) in enumerate(riders.split(), 1):
        usual = {"place": place, "joined": place, "checks": (UNIT,), "results": results(green, red)}
        made.append(Rider(key, STANDINGS[sign], **usual | more.get(key, {})))
    return assemble(made, Letters(clashes, edits))


def shown(orders):
    def one(order):
        if isinstance(order, Write):
            named = getattr(order.row, "needs", ()) or getattr(order.row, "met", ())
            return f"{type(order.row).__name__} {order.key} {''.join(named)}".strip()
        tree = order.candidate.tree if isinstance(order, Verify) else ""
        return f"{type(order).__name__} {order.key} {tree}".strip()

    return ", ".join(map(one, orders))


def on(keys):
    return {"built_on": frozenset(keys)}


def after(keys):
    return {"dependencies": frozenset(keys), **on(keys)}


def red_without(keys, main="start"):
    return {"held": ev.Held("", tuple(keys), main)}


PERSON = {"is_mendable": False}
AWAY_FOR_A = {"mended_for": ev.LeftTrain("merge", files=("a",))}

AT_NIGHT = {
    "side by side": ("a? b? c?", {"green": "a"}, "Verify b ab, Verify c abc, Cleared a"),
    "no receipt before those ahead": ("a? b?", {"green": "ab"}, "Verify a a"),
    "the first red one leaves": (
        "a. b? c?", {"green": "a", "red": "ab abc"}, "LeftTrain b a, Verify c ac"
    ),
    "a red one may not be the first": ("a? b? c?", {"red": "ab"}, "Verify a a"),
    "a stale one may be the first": ("a. b. c?", {"red": "abc"}, "Verify b ab"),
    "a conflict leaves": ("a. b?", {"green": "a", "clashes": "ab"}, "LeftTrain b a"),
    "but not for one that may leave": ("a? b? c?", {"clashes": "ab"}, "Verify a a, Verify c ac"),
    "nor onto a tree that may be red": ("a. b?", {"clashes": "ab"}, "Verify a a"),
    "one file, one turn": (
        "a. b? c?", {"green": "a", "clashes": "ab ac"}, "LeftTrain b a, Held c"
    ),
    "two files, two turns": (
        "a. b. c? d?", {"green": "ab", "clashes": "ac bd"}, "LeftTrain c a, LeftTrain d b"
    ),
    "a turn lasts for the round": (
        "a. b- c?", {"green": "a", "clashes": "ac", "b": AWAY_FOR_A}, "Held c"
    ),
    "and for the check": (
        "a. c? b?", {"green": "a", "clashes": "ac", "edits": "ab"}, "Held c, Verify b ab"
    ),
    "but not for a node that cannot move": (
        "a. b- c?", {"green": "a", "clashes": "ac", "b": AWAY_FOR_A | after("x")}, "LeftTrain c a"
    ),
    "main moves against a receipt": ("a. b.", {"clashes": "_b", "green": "a"}, "LeftTrain b"),
    "stale is left alone": ("a. b.", {}, ""),
    "more ahead leaves a pass standing": (
        "a. b. c?", {"c": {"passed_behind": frozenset("a")}}, "Cleared c"
    ),
    "less ahead does not": ("a- c?", {"c": {"passed_behind": frozenset("a")}}, "Verify c c"),
    "dependencies come first": ("b? a?", {"b": after("a")}, "Verify a a, Verify b ab"),
    "a person waits for the landing": (
        "a. b?", {"green": "a", "clashes": "ab", "b": PERSON}, "Held b a"
    ),
    "unless main is the cause": ("a. b?", {"clashes": "ab _b", "b": PERSON}, "LeftTrain b"),
}  # fmt: skip
IN_THE_MORNING = {
    "no check": ("a! b! c!", {"green": "a ab abc"}, "Land a"),
    "main has moved": ("a! b! c!", {}, "Verify a a, Verify b ab, Verify c abc"),
    "out of order": ("a. b. c!", {"green": "a ab abc"}, "Verify c c"),
    "and nothing else is checked": ("a. b. c!", {"green": "c"}, "Land c"),
    "it does not apply alone": ("a. b. c!", {"edits": "ac", "c": on("ab")}, "Held c a"),
    "it is red alone": ("a. b!", {"red": "b", "b": on("a")}, "Held b a"),
    "and is not tried after each landing": (
        "a. b! c!", {"green": "c", "b": on("a") | red_without("a")}, "Land c"
    ),
    "but once main has changed": (
        "a. b!", {"b": on("a") | red_without("a", "older")}, "Verify b b"
    ),
    "or what it needs is accepted": (
        "a! b!", {"green": "a", "b": on("a") | red_without("a")}, "Land a, Verify b ab"
    ),
    "main may be the cause": ("a. b!", {"b": red_without("a")}, "Verify b ab"),
    "it waits through a retry": ("a- b!", {"edits": "ab", "b": on("a")}, "Held b a"),
    "a block costs it a round": ("b!", {"edits": "ab", "b": on("a")}, "LeftTrain b"),
    "it waits for one that must leave": (
        "a! b!", {"clashes": "_a", "edits": "ab", "b": on("a")}, "LeftTrain a, Held b a"
    ),
    "and follows it to the back": ("b! a.", {"edits": "ab", "b": on("a")}, "Followed b"),
    "but only once": (
        "b! a.", {"edits": "ab", "b": on("a"), "a": {"joined": 0}, "green": "a"}, "LeftTrain b"
    ),
    "never ahead of a dependency": ("a. b!", {"green": "b", "b": after("a")}, ""),
    "a pull request is checked alone": ("a. b^", {"b": on("a")}, "Verify b b"),
    "and opened if it is green": ("a. b^", {"green": "b", "b": on("a")}, "Unstack b"),
    "or waits": ("a. b^", {"edits": "ab", "b": on("a")}, "Held b a"),
}  # fmt: skip


@pytest.mark.parametrize("case", AT_NIGHT | IN_THE_MORNING)
def test_the_next_orders(case):
    riders, world, expected = (AT_NIGHT | IN_THE_MORNING)[case]
    assert shown(next_orders(train_of(riders, **world))) == expected


def test_a_sweep_checks_only_the_stale():
    assert shown(stale_checks(train_of("a. b. c.", green="ab"))) == "Verify a a, Verify c abc"


@pytest.mark.parametrize(
    ("green", "red", "expected"),
    [
        ("", "", "Verify e abcde"),
        ("abcde", "", ""),
        ("", "abcde", "Verify a abc"),
        ("abc", "abcde", "Verify a abcd"),
        ("abc", "abcd abcde", "LeftTrain d a"),
        ("abc abcd", "abcde", "LeftTrain e a"),
        ("", "ab abc abcde", "LeftTrain b a"),
    ],
)
def test_another_nodes_command_is_red_for_the_first_that_turned_it(green, red, expected):
    trees = "a ab abc abcd abcde"
    known = {"results": results(trees, "") | results(f"a {green}", red, OWN)}
    train = train_of("a. b. c. d. e.", trees, a={"checks": (UNIT, OWN), **known}, e=known)
    assert shown(last_checks(train)) == expected


def test_a_dependent_goes_behind_its_dependency_and_pulls_none_forward():
    riders = train_of("a. b. c. d.", a=after("c")).riders.values()
    assert "".join(rider.key for rider in in_order(riders)) == "bcad"
