"""Takes a blocked or rolled-back node's work off main, through the merge queue."""

from gddc.host.both_added.applying import apply_work
from gddc.model.plan import Gate
from gddc.model.text import indented, one_line, some
from gddc.runtime.branch import changelog, keeping
from gddc.runtime.checks.checking import first_red
from gddc.runtime.merge import queue
from gddc.runtime.merge.drafts import Draft
from gddc.runtime.merge.routes import route_of
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.steps import Revert, SettleMove
from gddc.state.ledger import events as ev
from gddc.state.query.main_log import REVERTS
from gddc.state.query.progress import progress_of


def open_on_main(turn: Turn) -> list[Progress]:
    """The nodes of this repo that have landed, or are landing, and are not closed. Oldest first."""
    newest_first = dict(reversed(turn.ledger.of_kind(ev.Landing)))
    closed, project, found = turn.ledger.closed(), turn.project, []
    for key in reversed(newest_first):
        node = None if key in closed else turn.plan.nodes.get(key)
        work = node and project.find_work_repo(node.graph)
        if node and work and work.subject == turn.work.subject:
            found.append(progress_of(project, node))
    return [each for each in found if each.history.main.landings or each.history.main.moving]


def revert(turn: Turn) -> None:
    """Reverts all that is due, as after a failed release. Newest first, so none conflicts."""
    if queue.take_in_pushes(turn):
        return
    for progress in reversed(open_on_main(turn)):
        if isinstance(progress.step, SettleMove):
            queue.settle(turn, progress.facts)
            return
        if isinstance(progress.step, Revert):
            if progress.unrecorded:
                turn.ledger.append(progress.node.key, *progress.unrecorded, after=progress.recorded)
            _revert(turn, progress.facts, progress.step.gate)


def _revert(turn: Turn, facts: Facts, gate: Gate) -> None:
    repo, key, main = turn.repo, facts.node.key, turn.work.main_tip()
    landings = facts.history.main.landings
    by_hand = f"Revert {landings[-1].commit[:10]} yourself, then launch the node again."
    heads = [landing.instead or landing.head for landing in landings]
    tree, undone = main, [(head.base, head.commit) for head in heads]
    for landed in reversed(heads):
        applied = apply_work(repo, landed.commit, landed.base, onto=tree, withdrawn=undone.copy)
        if conflicts := applied.conflicts:
            reason = f"its revert conflicts with {turn.work.main} in {some(conflicts)}"
            turn.ledger.append(key, ev.Parked(gate, reason, by_hand))
            return
        tree = changelog.without_line(repo, applied.tree, landed)
    if tree == repo.tree_of(main):
        turn.ledger.append(key, ev.Reverted(""))
        return
    if (route := route_of(turn)).has_news(facts):
        return
    rolled_back = facts.history.release.rolled_back
    why = rolled_back.reason if rolled_back else "It was blocked at review."
    message = f'Revert "{one_line(facts.node.title)}"\n\n{indented(why)}\n\n{REVERTS}: {key}\n'
    commit = repo.commit(tree, [main], message, for_main=True)
    keeping.hold(turn.project, facts.node, [commit])
    head = ev.Head(commit, main, tree, tree)
    if red := first_red(turn, facts, head):
        reason = f"with its revert, `{red.name}` is red on {turn.work.main}"
        turn.ledger.append(key, ev.Parked(gate, reason, f"{red.output}\n\n{by_hand}"))
        return
    turn.require_fresh_plan()
    if isinstance((now := progress_of(turn.project, facts.node)).step, Revert):
        route.revert(now, Draft(head, main, message), why)
