"""The route to main on which GitHub merges a pull request, and the remote's main is the truth."""

from gddc.model.text import markdown
from gddc.runtime.github import merging, pull_requests
from gddc.runtime.merge import remotes
from gddc.runtime.merge.drafts import Draft, draft_for
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.steps import Merge
from gddc.state.ledger import events as ev
from gddc.state.query.progress import progress_of
from gddc.views.pull_request import pull_request_body


class PullRequestRoute:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn

    def base_for(self, facts: Facts) -> str | None:
        remotes.fetch_main(self._turn.run, self._turn.work)
        if self.has_news(facts):
            return None
        stays = merging.leaves_the_move_to_the_queue(self._turn, facts)
        return facts.head.base if stays else self._turn.work.main_tip()

    def land(self, facts: Facts, draft: Draft) -> None:
        self._propose(facts, draft)
        now = self._turn.progress()
        is_still_due = isinstance(now.step, Merge) and now.facts.receipt == facts.receipt
        if merged := is_still_due and merging.merge(self._turn, now.facts, draft.message):
            pull_requests.record_own_merge(self._turn, facts, merged)

    def has_news(self, facts: Facts) -> bool:
        return merging.follow_queue(self._turn, facts)

    def revert(self, now: Progress, draft: Draft, why: str) -> None:
        turn, then = self._turn, "gddc merges this as soon as its checks and the protections allow."
        pull_requests.propose(turn, now.facts, draft, f"{markdown(why)}\n\n{then}", reverts=True)
        facts = progress_of(turn.project, now.node).facts
        if merged := merging.merge(turn, facts, draft.message):
            turn.ledger.append(now.node.key, ev.Reverted(merged))

    def show_receipt(self, facts: Facts) -> None:
        if draft := draft_for(self._turn, facts, facts.head.base):
            self._propose(facts, draft)

    def _propose(self, facts: Facts, draft: Draft) -> None:
        body = pull_request_body(self._turn.project, Progress(facts, Merge("merge")))
        pull_requests.propose(self._turn, facts, draft, body)
