"""How work reaches main: by a move of the branch here, or through the hands of a host."""

from typing import Protocol

from gddc.runtime.github.route import PullRequestRoute
from gddc.runtime.merge import pushes, queue
from gddc.runtime.merge.drafts import Draft
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts, Progress
from gddc.state.ledger import events as ev


class Route(Protocol):
    def base_for(self, facts: Facts) -> str | None:
        """The commit to land on, once the remote's news is in. None if that changes the step."""

    def land(self, facts: Facts, draft: Draft) -> None:
        """Puts it on main, unless main has moved or a new row says what comes instead."""

    def has_news(self, facts: Facts) -> bool:
        """Takes in what became of a commit that was handed over earlier."""

    def revert(self, now: Progress, draft: Draft, why: str) -> None: ...


class DirectRoute:
    def __init__(self, turn: Turn) -> None:
        self._turn, self._work = turn, turn.work

    def base_for(self, facts: Facts) -> str | None:
        return None if queue.take_in_pushes(self._turn) else self._work.main_tip()

    def land(self, facts: Facts, draft: Draft) -> None:
        turn, work, head, commit = self._turn, self._work, draft.head, draft.base
        if head.landing != work.repo.tree_of(commit):
            commit = work.repo.commit(head.landing, [commit], draft.message, for_main=True)
        if facts.node.kind == "Spike" and work.pushes:
            pushes.require_green(turn, facts, commit)
        final = "human-review" not in facts.gates[facts.gates.index("merge") :]
        intent = ev.Landing(commit, head, facts.history.work.rounds, final, draft.variant)
        if queue.move_main(turn, facts.node, intent, draft.base, facts.history.length):
            pushed = f", and pushed it to {work.remote}" * work.pushes
            turn.say("merge", f"landed on {work.main} as {commit[:10]}{pushed}")

    def has_news(self, facts: Facts) -> bool:
        return False

    def revert(self, now: Progress, draft: Draft, why: str) -> None:
        turn, intent = self._turn, ev.Reverting(draft.head.commit)
        if queue.move_main(turn, now.node, intent, draft.base, now.recorded):
            said = f"reverted on {self._work.main} as {intent.commit[:10]}"
            turn.run.say(f"{now.node.key}:{now.step.gate}", said)
        else:
            queue.count_a_move(turn)


def route_of(turn: Turn) -> Route:
    return DirectRoute(turn) if turn.rules.merge.via == "local" else PullRequestRoute(turn)
