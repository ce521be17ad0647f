"""Examines the work of a round, once its checks are green."""

from collections.abc import Iterator
from typing import get_args

from gddc.model.evidence import Flag, FlagKind
from gddc.model.text import plural
from gddc.runtime.evidence import proof, written_tests
from gddc.runtime.evidence.flags import flags_of
from gddc.runtime.turn import Turn
from gddc.state.decide.builders.choice import freezes_tests
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev

_MOST_OF_A_KIND = 20


def examine(turn: Turn, facts: Facts, key: str) -> None:
    head, repo = facts.head, turn.repo
    commands = [check.command for _, check in checks_of(facts)]
    commands.append(facts.rules.worktree.setup)
    flags, shown = flags_of(repo, head.base, head.commit, commands, facts.node.patterns), None
    if freezes_tests(facts):
        shown = proof.proof_of(turn, facts)
        if shown and shown.outcome != "fails" and proof.held_after_test_mode(turn, facts):
            why = "its tests failed without the work after test mode, and no longer do"
            flags.append(Flag("tests", "", why))
        flags += written_tests.removals(turn, facts)
    turn.record(ev.Examined(key, tuple(_at_most(flags)), shown))
    for line in (*([shown.says] if shown else []), *(f"flag: {f.line}" for f in flags[:3])):
        turn.say("g3", line)


def _at_most(flags: list[Flag]) -> Iterator[Flag]:
    """A flood of one kind must not bury another."""
    for kind in get_args(FlagKind):
        alike = [flag for flag in flags if flag.kind == kind]
        yield from alike[:_MOST_OF_A_KIND]
        if more := alike[_MOST_OF_A_KIND:]:
            yield Flag(kind, "", f"and {plural(len(more), 'more file')} of that kind")
