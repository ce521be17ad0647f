"""Lands a node's work on main as one commit."""

from gddc.host import trees
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.runtime.branch import node_branch, rescue
from gddc.runtime.github import merging, pull_requests
from gddc.runtime.merge import pushes, queue, remotes
from gddc.runtime.turn import Turn
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gates.agent_review import current_review
from gddc.state.decide.steps import Merge
from gddc.state.ledger import events as ev
from gddc.state.query.decisions import decision_records
from gddc.state.query.main_log import LANDS
from gddc.views.pull_request import pull_request_body


class _Candidate(Frozen):
    """What would land on `base`."""

    head: ev.Head
    base: str
    message: str
    variant: int


def merge(turn: Turn, facts: Facts) -> None:
    """On an older main the node only moves. Its checks are then the next steps, in the queue."""
    if turn.work.by_pull_request:
        remotes.fetch_main(turn.run, turn.work)
        if merging.follow_queue(turn, facts):
            return
    elif not turn.moves and queue.take_in_pushes(turn):  # later, a refused push tells of them
        queue.count_a_move(turn)
        return
    stays = turn.work.by_pull_request and merging.leaves_the_move_to_the_queue(turn, facts)
    main = facts.head.base if stays else turn.work.main_tip()
    if facts.node.kind == "Spike" or (
        facts.head.base == main and not facts.history.main.landed_work
    ):
        turn.require_fresh_plan()
        if candidate := _candidate(turn, facts, main):
            (_land_on_github if turn.work.by_pull_request else _land)(turn, facts, candidate)
    else:
        queue.count_a_move(turn)
        node_branch.take_main(turn, facts, "merge")


def propose(turn: Turn, facts: Facts) -> None:
    turn.require_fresh_plan()
    if candidate := _candidate(turn, facts, facts.head.base):
        _propose(turn, facts, candidate)


def _propose(turn: Turn, facts: Facts, candidate: _Candidate) -> None:
    body = pull_request_body(turn.project, Progress(facts, Merge("merge")))
    pull_requests.propose(turn, facts, candidate.head, candidate.base, candidate.message, body)


def _land(turn: Turn, facts: Facts, candidate: _Candidate) -> None:
    head, main = candidate.head, candidate.base
    is_there = head.landing == turn.repo.tree_of(main)
    commit = (
        main
        if is_there
        else turn.repo.commit(head.landing, [main], candidate.message, for_main=True)
    )
    if facts.node.kind == "Spike" and turn.work.pushes:
        pushes.require_green(turn, facts, commit)
    final = "human-review" not in facts.gates[facts.gates.index("merge") :]
    intent = ev.Landing(commit, head, facts.history.work.rounds, final, candidate.variant)
    if queue.move_main(turn, facts.node, intent, main, facts.history.length):
        pushed = f", and pushed it to {turn.work.remote}" * turn.work.pushes
        turn.say("merge", f"landed on {turn.work.main} as {commit[:10]}{pushed}")
        _tidy_up(turn)
    elif facts.node.kind == "Spike":  # which has no move of its own to count
        queue.count_a_move(turn)


def _land_on_github(turn: Turn, facts: Facts, candidate: _Candidate) -> None:
    _propose(turn, facts, candidate)
    now = turn.progress()
    is_still_due = isinstance(now.step, Merge) and now.facts.receipt == facts.receipt
    if is_still_due and (merged := merging.merge(turn, now.facts, candidate.message)):
        pull_requests.record_own_merge(turn, facts, merged)
        _tidy_up(turn)


def _tidy_up(turn: Turn) -> None:
    """In a large repo this takes long, and the next node need not wait for it."""
    turn.leave_queue()
    rescue.clear(turn)


def _candidate(turn: Turn, facts: Facts, base: str) -> _Candidate | None:
    source, subject = facts, one_line(facts.node.title)
    if facts.node.kind == "Spike":
        source = (
            facts.variants[facts.answer.variant - 1].facts
            if facts.variants and facts.answer
            else facts
        )
        subject = f"gddc({facts.node.id}): Spike ADR · {subject}"
    head = _decision_only(turn, facts, source, base) if facts.node.kind == "Spike" else facts.head
    message = render(
        "commit.txt",
        subject=subject,
        facts=facts,
        source=source,
        review=current_review(facts),
        checks=[check for _, check in checks_of(facts)],
        trailer=f"{LANDS}: {facts.node.key}",
    )
    return _Candidate(head, base, message, source.node.variant) if head else None


def _decision_only(turn: Turn, facts: Facts, chosen: Facts, base: str) -> ev.Head | None:
    """A Spike's code stays on its branch."""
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
