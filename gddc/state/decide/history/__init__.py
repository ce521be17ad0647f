"""What a node's rows add up to."""

from collections import Counter
from collections.abc import Iterable

from gddc.model.plan import Gate
from gddc.model.result import Result
from gddc.state.ledger import events as ev


class History:
    """Tries count per attempt: from an opening, a relaunch or a retry to the next."""

    length = attempts = 0
    contract = wording = work_name = branched_at = ""

    head: ev.Head | None = None
    unpublished: ev.Round | ev.Moved | None = None
    rounds = 0
    round_commit = ""
    by_person = False
    """A person has committed on its branch."""
    touched = ""
    """The last commit that could have brought scenarios: a person's, or a move."""
    behind = True
    """It must take main before it goes on."""
    conflict: ev.Conflicted | None = None
    inspected: ev.Inspected | None = None

    tested_for = built_for = ""
    owes_round = False
    retried = False
    call: ev.CallStarted | None = None
    timed_out: ev.CallEnded | None = None
    review: ev.CallEnded | None = None
    replan: ev.CallEnded | None = None
    last_red: ev.Checked | None = None
    checks_run = 0
    submission: ev.Submitted | None = None
    claim = Result()
    """What its builder last said of the work."""

    parked: ev.Parked | None = None
    waited: ev.Waited | None = None

    moving_main: ev.Landing | ev.Reverting | None = None
    abandoned: ev.Landing | None = None
    """The last landing that was given up. A push that seemed to fail may yet have arrived."""
    has_landed = False
    """The ledger knows of a landing, whether or not main still has it."""
    landed_round: int | None = None
    landed_work = ""
    """The branch's commit that last landed. Only what follows it is new to main."""
    final = False
    """It is on main to stay: nothing that is edited or committed now reopens it."""
    revert = ""
    """The commit that took its work off main, until the work is back on the branch's base."""
    unpushed = False
    pre: ev.InPre | None = None
    released: ev.Released | None = None
    rolled_back: ev.RolledBack | None = None

    proposal: ev.Proposing | None = None
    pull: ev.Proposed | None = None
    earlier_push = ""
    """The head that its pull request had before this one."""
    was_proposed_again = False
    """The same receipt's work has been pushed once more, on a newer main."""
    _enqueuing: ev.Enqueuing | None = None
    red_on_github: ev.CheckedOnGitHub | None = None
    """It stands until the next round, through a move onto main."""
    ticket: ev.Asked | None = None
    delivery: ev.Delivered | None = None
    outside: ev.MergedOutside | None = None

    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.tries: Counter[str] = Counter()
        self.checks: dict[str, ev.Checked] = {}
        self.calls: list[ev.CallEnded] = []
        self.receipts: list[str] = []
        self.answers: dict[tuple[Gate, str], ev.Answered] = {}
        self.reviews_taken: set[int] = set()
        self.requests: list[str] = []
        self.notes: list[ev.Noted] = []
        self.artifacts: dict[str, str] = {}
        """The job that last gave each receipt artifact."""
        self.on_main: list[ev.Landing] = []
        self.lost: list[ev.Landing] = []
        """Landings that have left main, until their work is back on the branch."""
        self.stamps: dict[Gate, ev.Stamped] = {}
        self._stacks: dict[str, tuple[tuple[str, str], ...]] = {}
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        self.length += 1
        if not isinstance(event, ev.Noted | ev.Stamped):
            self.waited = None
        match event:
            case ev.Stamped():
                self.stamps[event.gate] = event
            case ev.Checked():
                self.checks[event.key] = event
                self.checks_run += 1
                self.last_red = self.last_red if event.ok else event
            case ev.Opened():
                self._open(event)
            case ev.Relaunched():
                self._new_attempt()
            case ev.CallStarted():
                self.call = event
            case ev.CallEnded():
                self._end_call(event)
            case ev.Round():
                self._add_round(event)
            case ev.Moved():
                self._set_head(event)
                self.behind = self.behind and not event.took_main
            case ev.Stacked():
                self._stacks[event.base] = event.on
            case ev.Published():
                self.unpublished = None
            case ev.Conflicted():
                self.conflict, self.behind = event, False
            case ev.Inspected():
                self.inspected = event
            case ev.Submitted():
                self._submit(event)
            case ev.ReceiptIssued():
                self.receipts.append(event.receipt)
            case ev.Answered():
                self._answer(event)
            case ev.Noted():
                self.notes.append(event)
            case ev.Parked():
                self.parked = event
            case ev.Waited():
                self.waited = event
            case _:
                self._add_delivery(event)

    def _add_delivery(self, event: ev.Event) -> None:
        match event:
            case ev.Landing() | ev.Reverting():
                self.moving_main = event
            case ev.Landed() if isinstance(landing := self.moving_main, ev.Landing):
                self.on_main.append(landing)
                self.landed_round, self.landed_work = landing.round, landing.head.commit
                self.final, self.unpushed, self.moving_main = landing.final, True, None
                self.proposal = self.pull = self.parked = self.abandoned = None
                self.red_on_github = None
                self.has_landed, self.lost, self.revert = True, [], ""
            case ev.Reverted():
                self.on_main, self.landed_round, self.revert = [], None, event.commit
                self.final, self.unpushed, self.moving_main = False, True, None
                self.behind, self.pre = True, None
                self.proposal = self.pull = None
                self.landed_work = self.landed_work if event.commit else ""
            case ev.LeftMain():
                self._leave_main(event)
            case ev.Abandoned():
                if isinstance(self.moving_main, ev.Landing):
                    self.abandoned = self.moving_main
                self.moving_main = None
            case ev.Pushed():
                self.unpushed = False
            case ev.InPre():
                self.pre = event
            case ev.LeftPre():
                self.pre = None
            case ev.Released():
                self.released, self.parked = event, None
                self.unpushed = self.unpushed or bool(event.version)
            case ev.RolledBack():
                self.rolled_back, self.parked = event, None
            case _:
                self._add_remote(event)

    def _add_remote(self, event: ev.Event) -> None:
        match event:
            case ev.Proposing():
                earlier, self.proposal = self.proposal, event
                self.was_proposed_again = bool(earlier and earlier.receipt == event.receipt)
            case ev.Enqueuing():
                self._enqueuing = event
            case ev.Dequeued():
                self._enqueuing, self.behind = None, True
            case ev.Proposed():
                self.earlier_push, self.pull = self.pull.commit if self.pull else "", event
            case ev.CheckedOnGitHub():
                self.red_on_github = event if event.names else None
            case ev.ProposalEnded():
                self.proposal = self.pull = self._enqueuing = None
            case ev.Asked():
                self.ticket = event
            case ev.Delivered():
                self.delivery = event if event.number else None
                self.claim = Result(event.summary) if event.summary else self.claim
                self.artifacts |= dict.fromkeys(event.artifacts, event.job)
            case ev.MergedOutside():
                self._new_attempt()
                self.outside, self.round_commit = event, event.head.commit
                self.rounds += 1
            case ev.TicketClosed():
                self.ticket = self.delivery = None

    def _leave_main(self, event: ev.LeftMain) -> None:
        """The work comes back for a new answer, since a person has had second thoughts."""
        self._new_attempt()
        self.lost, self.on_main, self.revert = self.on_main, [], event.revert
        self.has_landed, self.final, self.unpushed = True, False, False
        self.landed_round = self.pre = self.released = self.proposal = self.pull = None
        self.answers = {
            key: each
            for key, each in self.answers.items()
            if (each.gate, each.answer) != ("human-review", "accept")
        }

    def _new_attempt(self) -> None:
        self.tries.clear()
        self.attempts += 1
        self.behind = True
        self.parked = self.timed_out = self.replan = self.conflict = self.last_red = None
        self.red_on_github = None
        self.review = self.review if self.review and self.review.approved else None
        self._forget_red()

    def _forget_red(self) -> None:
        """A pass holds for its tree. A red result holds only until someone has tried again."""
        self.checks = {key: check for key, check in self.checks.items() if check.ok}

    def _open(self, event: ev.Opened) -> None:
        parked = self.parked
        if parked and event.wording == self.wording:
            # Only its scope or edges were mended, so the checks say whether more work is needed.
            self.tested_for = event.contract if self.tested_for == self.contract else ""
            self.built_for = event.contract if self.built_for == self.contract else ""
        if self.contract:
            self._new_attempt()
            self.parked = parked if parked and parked.only_by_person else None
            self.rolled_back = None
        else:
            self.work_name, self.branched_at = event.work_name, event.branched_at
        self.contract, self.wording = event.contract, event.wording

    def _end_call(self, event: ev.CallEnded) -> None:
        self.call = None
        if event.how != "unstarted":
            self.calls.append(event)
        self.artifacts |= dict.fromkeys(event.artifacts, event.job)
        if event.how == "timeout":
            self.timed_out = event
        if event.how == "unavailable":  # only those in a row count, and only if they cost money
            self.tries["paid-outage"] += event.result.cost_usd != 0
        elif event.how == "exited":
            del self.tries["paid-outage"]
        if event.how != "exited":
            return
        if event.role == "reviewer":
            self.review = event
            self.tries["no-verdict"] += not event.approved and event.result.verdict != "ko"
        elif event.role == "orchestrator":
            self.replan = event
            self.tries["replan"] += 1
            if event.result.next == "test":
                self.tested_for, self.owes_round = "", True
                self.tries["tests"] = 0
        else:
            self.tries[self._try_spent_by(event.gate)] += 1
            self.claim = event.result if event.result.summary else self.claim

    def _try_spent_by(self, gate: Gate) -> str:
        if gate in ("human-review", "merge") and self.red_on_github and not self.conflict:
            return "github"
        return "g2" if gate == "build" else gate

    def _add_round(self, event: ev.Round) -> None:
        self._set_head(event)
        self.red_on_github = None
        self.rounds += 1
        self.round_commit = event.head.commit
        if event.author == "person":
            self.touched, self.by_person = event.head.commit, True
        elif event.completes and event.author == "builder-test":
            self.tested_for = event.completes
        elif event.completes:
            self.built_for, self.owes_round = event.completes, False

    def _set_head(self, event: ev.Round | ev.Moved) -> None:
        if event.took_main:
            self.landed_work, self.revert, self.lost = "", "", []
            self.touched = event.head.commit
        self.head, self.conflict = event.head, None
        self.unpublished = event if event.was != event.head.commit else None
        self._forget_red()

    def _submit(self, event: ev.Submitted) -> None:
        self._new_attempt()
        self.submission, self.claim, self.rolled_back = event, Result(event.note), None
        self.rounds += 1
        self.tested_for = self.built_for = event.contract
        self.owes_round = False
        self.artifacts |= dict.fromkeys(event.artifacts, event.job)

    def _answer(self, event: ev.Answered) -> None:
        self.answers[event.gate, event.key] = event
        if event.gate != "human-review":
            return
        self.owes_round = event.answer == "retry"
        self.reviews_taken.update(event.reviews)
        if event.answer == "retry":
            if self.outside:  # it starts anew, from a main that has the merged work
                self.outside = self.ticket = self.delivery = self.conflict = None
                self.landed_work = self.head.commit if self.head else ""
            self._new_attempt()
            self.retried, self.rolled_back = True, None
            self.requests += [event.note] if event.note else []
        self.final = event.answer == "accept" and self.landed_round == self.rounds

    @property
    def queued(self) -> ev.Enqueuing | None:
        """Its pull request may be in GitHub's merge queue. A push takes it out."""
        intent = self._enqueuing
        return intent if intent and self.pull and self.pull.commit == intent.commit else None

    @property
    def stacked_on(self) -> tuple[tuple[str, str], ...]:
        """The work of other nodes that its base holds, and main did not."""
        return self._stacks.get(self.head.base, ()) if self.head else ()

    def spent(self, unknown_call_usd: float) -> float:
        costs = (call.result.cost_usd for call in self.calls)
        return sum(unknown_call_usd if cost is None else cost for cost in costs)
