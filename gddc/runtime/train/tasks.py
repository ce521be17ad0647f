"""Carries out what a train asks for, in the turn of the node that it concerns."""

from gddc.model.text import one_line
from gddc.runtime.branch import node_branch
from gddc.runtime.checks import checking
from gddc.runtime.jobs.runners import runner_of
from gddc.runtime.merge import landing, queue
from gddc.runtime.turn import Turn
from gddc.state.decide import steps
from gddc.state.decide.train.orders import Land, Task, Unstack, Verify
from gddc.state.ledger import events as ev


def carry_out(turn: Turn, task: Task, rows: int) -> None:
    """It does nothing if the node no longer has just as many `rows` as the train saw."""
    turn.wait_for_earlier_jobs()
    if isinstance(task, Land):
        queue.enter(turn)
    now = turn.progress()
    if now.recorded != rows or now.cause == "not-ready":
        return
    match task:
        case Verify():
            _verify(turn, task)
        case Land() if isinstance(now.step, steps.Merge) and not now.unrecorded:
            landing.land(turn, now.facts, task.under)
        case Unstack() if isinstance(now.step, steps.Ride):
            node_branch.move(turn, now.facts, "human-review", turn.work.main_tip())


def _verify(turn: Turn, task: Verify) -> None:
    """To its checks, the train ahead of the candidate is main."""
    repo, candidate, base = turn.repo, task.candidate, turn.work.main_tip()
    if repo.tree_of(base) != candidate.under:
        base = repo.commit(candidate.under, [base], "The train ahead")
    commit = repo.commit(candidate.tree, [base], one_line(turn.plan.nodes[candidate.key].title))
    head = ev.Head(commit, base, candidate.tree, candidate.tree)
    checking.until_red(turn, runner_of(turn), head, list(task.checks), " in the train")
