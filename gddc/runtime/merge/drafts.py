"""What would land for a node, and the message of its commit."""

from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.runtime.branch.spikes import chosen_of, with_decision
from gddc.runtime.turn import Turn
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.gates.agent_review import current_review
from gddc.state.decide.train.misfits import adr_in_the_way
from gddc.state.ledger import events as ev
from gddc.state.query.main_log import LANDS


class Draft(Frozen):
    """A commit for main that is not made yet: the tree `head.landing`, on top of `base`."""

    head: ev.Head
    base: str
    message: str
    variant: int = 0


def draft_for(turn: Turn, facts: Facts, base: str) -> Draft | None:
    """What would land on `base`. None if the node has been parked instead."""
    turn.require_fresh_plan()
    node, source, subject = facts.node, chosen_of(facts), one_line(facts.node.title)
    head = source.head
    if node.kind == "Spike":
        subject, applied = (
            f"gddc({node.id}): Spike ADR · {subject}",
            with_decision(turn.repo, facts, base),
        )
        if applied.conflicts:
            turn.record(adr_in_the_way(applied.conflicts))
            return None
        head = ev.Head(head.commit, head.base, head.tree, applied.tree)
    message = render(
        "commit.txt",
        subject=subject,
        facts=facts,
        source=source,
        review=current_review(facts),
        checks=[check for _, check in checks_of(facts)],
        trailer=f"{LANDS}: {node.key}",
    )
    return Draft(head, base, message, source.node.variant)
