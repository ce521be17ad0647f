"""What `next_step` is given about a node, and what it gives back."""

from gddc.model.base import Frozen, digest
from gddc.model.plan import Gate, Plan, PlannedNode, Recipe
from gddc.model.result import Ask
from gddc.model.rules import Agent, Rules
from gddc.model.text import one_line
from gddc.state.decide.history import History
from gddc.state.decide.steps import Call, Step
from gddc.state.decide.stops import Cause, Stop
from gddc.state.ledger.events import Answered, Event, Head, LeftMain, Opened


class Departure(Frozen):
    """How a node's landing has left main."""

    reason: str
    row: LeftMain
    """What opens the node again."""


class Facts(Frozen, gc=True):
    """All that bears on a node's next step."""

    plan: Plan
    node: PlannedNode
    history: History
    tip: str | None = None
    """Where the node's branch is."""
    open_dependencies: tuple[str, ...] = ()
    zones: Answered | None = None
    variants: tuple[Progress, ...] = ()
    ahead_of: tuple[tuple[str, Head], ...] = ()
    """The open nodes upstream, dependencies first, if it may be built on their work now."""
    departure: Departure | None = None

    @property
    def recipe(self) -> Recipe:
        return self.plan.recipe(self.node)

    @property
    def rules(self) -> Rules:
        return self.plan.rules(self.node)

    @property
    def head(self) -> Head:
        assert self.history.work.head, "only gates after the first round ask for the work"
        return self.history.work.head

    @property
    def gates(self) -> tuple[Gate, ...]:
        history = self.history
        if self.node.variant:
            return ("build", "g2")
        if history.issue.merged_outside:
            return ("human-review",)
        is_built_anew = history.answers.retries or history.calls.submission
        if self.node.status == "provisional" and not is_built_anew:
            return self.recipe.gates
        if history.calls.submission and not history.work.head:
            return ("build", "human-review")  # a person's node that needed no repo
        gates = self.recipe.built_gates
        if not self.needs_a_person or "merge" not in gates:
            return gates
        at, later = gates.index("merge"), [gate for gate in gates if gate != "human-review"]
        return gates if "human-review" in gates[:at] else (*later[:at], "human-review", *later[at:])

    @property
    def needs_a_person(self) -> bool:
        """Whether one must see it before the merge, whatever the rules say."""
        return bool(self.history.findings.flags or self.asks)

    @property
    def asks(self) -> tuple[Ask, ...]:
        """Those that stand."""
        if (head := self.history.work.head) is None or not head.asks:
            return ()
        scope, frozen = self.plan.scope(self.node), {breach.path for breach in head.breaches}
        return tuple(ask for ask in head.asks if ask.path in frozen or scope.objection(ask.path))

    def agent_for(self, call: Call) -> Agent:
        staff, has_repaired = self.recipe.staff, self.history.attempt.tries("repair")
        is_repair = call.role == "builder-build" and call.evidence
        return staff.repairer if is_repair and has_repaired else staff.of(call.role)

    @property
    def receipt(self) -> str:
        """Names the text and the work that an answer would be about."""
        variants = [(each.is_closed, each.facts.receipt) for each in self.variants]
        work = (self.history.work.rounds, self.history.work.round_commit, variants)
        return digest(self.node.subject, self.node.contract, work)[:8]

    @property
    def answer(self) -> Answered | None:
        return self.history.answers.given.get(("human-review", self.receipt))

    @property
    def is_accepted(self) -> bool:
        return self.answer is not None and self.answer.answer == "accept"

    @property
    def has_branch_moved(self) -> bool:
        head = self.history.work.head
        return head is not None and self.tip not in (None, head.commit)

    @property
    def stacked_commits(self) -> tuple[tuple[str, str], ...]:
        return tuple((key, head.commit) for key, head in self.ahead_of)

    @property
    def changelog(self) -> tuple[str, str] | None:
        """The file that gets this node's line, and the line."""
        file = self.rules.versions.changelog
        line = one_line(self.node.changelog or self.node.title)
        return (file, line) if file and self.node.kind != "Spike" else None


class Progress(Frozen, gc=True):
    """How far a node has come: its facts, and its next step."""

    facts: Facts
    step: Step
    unrecorded: tuple[Event, ...] = ()
    """Rows that the step takes for granted. Readers assume them, and writers append them."""

    @property
    def node(self) -> PlannedNode:
        return self.facts.node

    @property
    def history(self) -> History:
        return self.facts.history

    @property
    def recorded(self) -> int:
        return self.history.length - len(self.unrecorded)

    @property
    def stop(self) -> Stop | None:
        return self.step if isinstance(self.step, Stop) else None

    @property
    def cause(self) -> Cause | None:
        return self.step.cause if isinstance(self.step, Stop) else None

    @property
    def is_closed(self) -> bool:
        return self.cause == "closed"

    @property
    def units(self) -> tuple[Progress, ...]:
        """All that has rows and jobs of its own: the node, and then its variants."""
        return (self, *self.facts.variants)

    @property
    def active_units(self) -> tuple[Progress, ...]:
        return (self, *(variant for variant in self.facts.variants if variant.can_move))

    @property
    def can_move(self) -> bool:
        has_news = any(not isinstance(event, Opened) for event in self.unrecorded)
        return has_news or not isinstance(self.step, Stop)

    def has_passed(self, gate: Gate) -> bool:
        """The last of a node's tasks stands for the whole node."""
        return self.is_closed or (gate != self.facts.recipe.gates[-1] and self.is_beyond(gate))

    def is_beyond(self, gate: Gate) -> bool:
        at = (self.stop and self.stop.short_of) or self.step.gate
        order = self.facts.gates if self.facts.needs_a_person else self.facts.recipe.built_gates
        return gate in order and at in order and order.index(gate) < order.index(at)
