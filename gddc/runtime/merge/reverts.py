"""Takes a blocked or rolled-back node's work off main, through the merge queue."""

from gddc.host import trees
from gddc.model.plan import Gate
from gddc.model.text import indented, markdown, one_line, some
from gddc.runtime.branch import changelog, keeping
from gddc.runtime.checks.checking import first_red
from gddc.runtime.github import merging, pull_requests
from gddc.runtime.merge import queue
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.steps import Revert, SettleMove
from gddc.state.ledger import events as ev
from gddc.state.query.main_log import REVERTS
from gddc.state.query.progress import progress_of


def open_on_main(turn: Turn) -> list[Progress]:
    """The nodes of this repo that have landed, or are landing, and are not closed. Oldest first."""
    closed = turn.ledger.closed()
    keys = {key: order for order, (key, _) in enumerate(turn.ledger.of_kind(ev.Landing))}
    nodes = [
        turn.plan.nodes[k]
        for k in sorted(keys, key=keys.__getitem__)
        if k in turn.plan.nodes and k not in closed
    ]
    repos = (turn.project.find_work_repo(node.graph) for node in nodes)
    same = [
        n
        for n, repo in zip(nodes, repos, strict=True)
        if repo and repo.subject == turn.work.subject
    ]
    all_progress = (progress_of(turn.project, node) for node in same)
    return [each for each in all_progress if each.history.main.landings or each.history.main.moving]


def revert(turn: Turn) -> None:
    """A failed release takes back several nodes. The newest goes first, so that none conflicts."""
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
    tree = main
    for landing in reversed(landings):
        landed = landing.instead or landing.head
        tree, conflicts = trees.apply(repo, landed.commit, landed.base, onto=tree)
        if conflicts:
            reason = f"its revert conflicts with {turn.work.main} in {some(conflicts)}"
            turn.ledger.append(key, ev.Parked(gate, reason, by_hand))
            return
        tree = changelog.without_line(repo, tree, landed)
    if tree == repo.tree_of(main):
        turn.ledger.append(key, ev.Reverted(""))
        return
    if merging.follow_queue(turn, facts):
        return
    why = (
        facts.history.release.rolled_back.reason
        if facts.history.release.rolled_back
        else "It was blocked at review."
    )
    message = f'Revert "{one_line(facts.node.title)}"\n\n{indented(why)}\n\n{REVERTS}: {key}\n'
    commit = repo.commit(tree, [main], message, for_main=True)
    keeping.hold(turn.project, facts.node, [commit])
    head = ev.Head(commit, main, tree, tree)
    if red := first_red(turn, facts, head):
        reason = f"with its revert, `{red.name}` is red on {turn.work.main}"
        turn.ledger.append(key, ev.Parked(gate, reason, f"{red.output}\n\n{by_hand}"))
        return
    turn.require_fresh_plan()
    now = progress_of(turn.project, facts.node)
    if not isinstance(now.step, Revert):
        return
    if turn.work.by_pull_request:
        body = (
            f"{markdown(why)}\n\ngddc merges this as soon as its checks and the protections allow."
        )
        pull_requests.propose(turn, now.facts, head, main, message, body, reverts=True)
        if merged := merging.merge(turn, progress_of(turn.project, facts.node).facts, message):
            turn.ledger.append(key, ev.Reverted(merged))
    elif queue.move_main(turn, facts.node, ev.Reverting(commit), main, now.recorded):
        turn.run.say(f"{key}:{gate}", f"reverted on {turn.work.main} as {commit[:10]}")
    else:
        queue.count_a_move(turn)
