"""Lands a node's work on main as one commit."""

from gddc.host import trees
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.runtime.branch import node_branch
from gddc.runtime.github import merging, pull_requests
from gddc.runtime.jobs import workspace
from gddc.runtime.merge import pushes, queue, remotes
from gddc.runtime.turn import Turn
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Situation, Standing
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


def merge(turn: Turn, s: Situation) -> None:
    """On an older main the node only moves. Its checks are then the next steps, in the queue."""
    if turn.work.by_pull_request:
        remotes.fetch_main(turn.run, turn.work)
        if merging.follow_queue(turn, s):
            return
    elif not turn.moves and queue.take_in_pushes(turn):  # later, a refused push tells of them
        queue.count_a_move(turn)
        return
    stays = turn.work.by_pull_request and merging.leaves_the_move_to_the_queue(turn, s)
    main = s.head.base if stays else turn.work.main_tip()
    if s.node.kind == "Spike" or (s.head.base == main and not s.history.landed_work):
        turn.confirm()
        if candidate := _candidate(turn, s, main):
            (_land_on_github if turn.work.by_pull_request else _land)(turn, s, candidate)
    else:
        queue.count_a_move(turn)
        node_branch.take_main(turn, s, "merge")


def propose(turn: Turn, s: Situation) -> None:
    turn.confirm()
    if candidate := _candidate(turn, s, s.head.base):
        _propose(turn, s, candidate)


def _propose(turn: Turn, s: Situation, candidate: _Candidate) -> None:
    body = pull_request_body(turn.project, Standing(s, Merge("merge")))
    pull_requests.propose(turn, s, candidate.head, candidate.base, candidate.message, body)


def _land(turn: Turn, s: Situation, candidate: _Candidate) -> None:
    head, main = candidate.head, candidate.base
    is_there = head.landing == turn.repo.tree_of(main)
    commit = (
        main
        if is_there
        else turn.repo.commit(head.landing, [main], candidate.message, for_main=True)
    )
    if s.node.kind == "Spike" and turn.work.pushes:
        pushes.require_green(turn, s, commit)
    final = "human-review" not in s.gates[s.gates.index("merge") :]
    intent = ev.Landing(commit, head, s.history.rounds, final, candidate.variant)
    if queue.move_main(turn, s.node, intent, main, s.history.length):
        pushed = f", and pushed it to {turn.work.remote}" * turn.work.pushes
        turn.say("merge", f"landed on {turn.work.main} as {commit[:10]}{pushed}")
        _tidy_up(turn)
    elif s.node.kind == "Spike":  # which has no move of its own to count
        queue.count_a_move(turn)


def _land_on_github(turn: Turn, s: Situation, candidate: _Candidate) -> None:
    _propose(turn, s, candidate)
    now = turn.look()
    is_still_due = isinstance(now.step, Merge) and now.situation.receipt == s.receipt
    if is_still_due and (merged := merging.merge(turn, now.situation, candidate.message)):
        pull_requests.record_own_merge(turn, s, merged)
        _tidy_up(turn)


def _tidy_up(turn: Turn) -> None:
    """In a large repo this takes long, and the next node need not wait for it."""
    turn.leave_queue()
    workspace.clear(turn)


def _candidate(turn: Turn, s: Situation, base: str) -> _Candidate | None:
    source, subject = s, one_line(s.node.title)
    if s.node.kind == "Spike":
        source = s.variants[s.answer.variant - 1].situation if s.variants and s.answer else s
        subject = f"gddc({s.node.id}): Spike ADR · {subject}"
    head = _decision_only(turn, s, source, base) if s.node.kind == "Spike" else s.head
    message = render(
        "commit.txt",
        subject=subject,
        s=s,
        source=source,
        review=current_review(s),
        checks=[check for _, check in checks_of(s)],
        trailer=f"{LANDS}: {s.node.key}",
    )
    return _Candidate(head, base, message, source.node.variant) if head else None


def _decision_only(turn: Turn, s: Situation, chosen: Situation, base: str) -> ev.Head | None:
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
        if s.variants and s.answer:
            text = f"{text.rstrip()}\n{_variants_section(s, s.answer)}"
        tree = trees.with_entry(repo, tree, record.path, trees.store(repo, text.encode()))
    return ev.Head(chosen.head.commit, chosen.head.base, chosen.head.tree, tree)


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
