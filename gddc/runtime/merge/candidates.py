"""What would land for a node, and the message of its commit."""

from gddc.host import trees
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.runtime.turn import Turn
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.gates.agent_review import current_review
from gddc.state.ledger import events as ev
from gddc.state.query.decisions import decision_records
from gddc.state.query.main_log import LANDS


class Candidate(Frozen):
    """A commit for main that is not made yet: the tree `head.landing`, on top of `base`."""

    head: ev.Head
    base: str
    message: str
    variant: int = 0


def candidate_for(turn: Turn, facts: Facts, base: str) -> Candidate | None:
    """What would land on `base`. None if the node has been parked instead."""
    turn.require_fresh_plan()
    node, source, subject = facts.node, facts, one_line(facts.node.title)
    if node.kind == "Spike":
        picked = facts.answer.variant if facts.answer else 0
        source = facts.variants[picked - 1].facts if picked else facts
        subject = f"gddc({node.id}): Spike ADR · {subject}"
    head = _decision_only(turn, facts, source, base) if node.kind == "Spike" else facts.head
    message = render(
        "commit.txt",
        subject=subject,
        facts=facts,
        source=source,
        review=current_review(facts),
        checks=[check for _, check in checks_of(facts)],
        trailer=f"{LANDS}: {node.key}",
    )
    return Candidate(head, base, message, source.node.variant) if head else None


def _decision_only(turn: Turn, facts: Facts, chosen: Facts, base: str) -> ev.Head | None:
    """`base` with a Spike's decision records. Its code stays on its branch."""
    repo, tree = turn.repo, turn.repo.tree_of(base)
    for record in decision_records(repo, chosen.head):
        if trees.entry(repo, base, record.path):
            if trees.read_path(repo, base, record.path).startswith(record.text.rstrip().encode()):
                continue  # a person has merged it
            reason = f"{turn.work.main} has gained its own {record.path}"
            turn.record(ev.Parked("merge", reason, f"Rename the ADR on {chosen.node.branch}."))
            return None
        text = record.text
        if facts.variants and facts.answer:
            text = f"{text.rstrip()}\n{_variants_section(facts, facts.answer)}"
        tree = trees.with_entry(repo, tree, record.path, trees.store(repo, text.encode()))
    return ev.Head(chosen.head.commit, chosen.head.base, chosen.head.tree, tree)


def _variants_section(facts: Facts, answer: ev.Answered) -> str:
    lines: list[str] = []
    for variant, option in zip(facts.node.each_variant(), facts.node.variants, strict=True):
        name = f"{variant.variant} ({one_line(option)})" if option else str(variant.variant)
        if variant.variant == answer.variant:
            chosen = f"Chosen: variant {name}, branch {variant.branch}. {one_line(answer.note)}"
            lines.insert(0, chosen.rstrip())
        else:
            lines.append(f"Variant {name}: not chosen, branch {variant.branch}")
    return "\n".join(["", "## Variants", *lines, ""])
