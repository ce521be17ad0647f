"""Lands a node's work on main as one commit."""

from gddc.host import trees
from gddc.host.shipped import render
from gddc.model.errors import GddcError
from gddc.model.text import one_line
from gddc.runtime import heads, queue, workspace
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state.decisions import decision_records
from gddc.state.gates.reviews import current_review
from gddc.state.situation import Situation
from gddc.state.work_repo import LANDS

_MOST_MOVES = 3


def merge(turn: Turn, s: Situation) -> None:
    """On an older main the node only moves. Its checks are then the next steps, in the queue."""
    main, history = turn.work.main_tip(), s.history
    if s.node.kind == "Spike":
        _land_decision(turn, s, main)
    elif s.head.base == main and not history.landed_work:
        _land(turn, s, s.head, main, one_line(s.node.title))
    elif turn.moves < _MOST_MOVES:
        turn.moves += 1
        heads.take_main(turn, s, "merge")
    else:
        raise GddcError(
            f"{turn.work.main} moved {turn.moves} times while the node was checked. The next run "
            "tries again."
        )


def _land(
    turn: Turn,
    s: Situation,
    head: ev.Head,
    main: str,
    subject: str,
    source: Situation | None = None,
) -> None:
    turn.confirm()
    source = source or s
    message = render(
        "commit.txt",
        subject=subject,
        s=s,
        source=source,
        review=current_review(s),
        checks=(*s.recipe.g2, *s.node.checks, *s.recipe.g3),
        trailer=f"{LANDS}: {s.node.key}",
    )
    is_there = s.history.on_main and head.landing == turn.repo.tree_of(main)
    commit = main if is_there else turn.repo.commit(head.landing, [main], message, for_main=True)
    final = "human-review" not in s.gates[s.gates.index("merge") :]
    intent = ev.Landing(commit, head, s.history.rounds, final, source.node.variant)
    if queue.move_main(turn, s.node.key, intent, main, s.history.length):
        turn.say("merge", f"landed on {turn.work.main} as {commit[:10]}")
        workspace.clear(turn)


def _land_decision(turn: Turn, s: Situation, main: str) -> None:
    """A Spike's code stays on its branch."""
    repo, answer = turn.repo, s.answer
    assert answer
    chosen = s.variants[answer.variant - 1].situation if s.variants else s
    tree = main
    for record in decision_records(repo, chosen.head):
        if trees.entry(repo, main, record.path):
            reason = f"{turn.work.main} has gained its own {record.path}"
            turn.record(ev.Parked("merge", reason, f"Rename the ADR on {chosen.node.branch}."))
            return
        text = (
            record.text.rstrip() + "\n" + _variants_section(s, answer)
            if s.variants
            else record.text
        )
        tree = trees.with_entry(repo, tree, record.path, trees.store(repo, text.encode()))
    subject = f"gddc({s.node.id}): Spike ADR · {one_line(s.node.title)}"
    _land(
        turn,
        s,
        ev.Head(chosen.head.commit, chosen.head.base, chosen.head.tree, tree),
        main,
        subject,
        chosen,
    )


def _variants_section(s: Situation, answer: ev.Answered) -> str:
    lines: list[str] = []
    for variant, option in zip(s.node.each_variant(), s.node.variants, strict=True):
        name = f"{variant.variant} ({one_line(option)})" if option else str(variant.variant)
        if variant.variant == answer.variant:
            chosen = f"Chosen: variant {name}, branch {variant.branch}. {one_line(answer.note)}"
            lines.insert(0, chosen.rstrip())
        else:
            lines.append(f"Variant {name}: not chosen, branch {variant.branch}")
    return "\n".join(["", "## Variants", *lines, ""])
