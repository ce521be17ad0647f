"""Turns what a person decides into rows, or refuses it with the reason."""

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.errors import GddcError, UsageError
from gddc.model.plan import Gate, Plan, PlannedNode
from gddc.state.decide import idle_builders
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gate import Documents, approval_of
from gddc.state.decide.gates.human_review import replaced_unanswered
from gddc.state.decide.history import History
from gddc.state.ledger import events as ev

Rows = list[tuple[str, ev.Event]]
"""Each with its subject."""


class Reply(Frozen):
    gate: Gate
    answer: ev.Answer
    by: str
    note: str = ""
    receipt: str = ""
    """What the person saw: a receipt's id, or the digest of what they approve."""
    variant: int = 0
    reviews: tuple[int, ...] = ()
    comments: tuple[ev.Comment, ...] = ()

    @property
    def has_words(self) -> bool:
        return bool(self.note or self.comments)

    def about(self, key: str) -> ev.Answered:
        return ev.Answered(
            self.gate,
            key,
            self.answer,
            self.by,
            self.note,
            self.variant,
            self.reviews,
            self.comments,
        )


def zones_rows(plan: Plan, node: PlannedNode | None, reply: Reply) -> Rows:
    """The rows of a reply about the red zones: a node's, or with no node those of every graph."""
    recipes = [plan.recipe(node)] if node else plan.recipes
    if not (keys := sorted({recipe.zones for recipe in recipes if recipe.zones})):
        raise GddcError("no red zone waits for approval: the rules have none that apply")
    _require_seen(reply, keys[0])
    return [(ev.ROOT, reply.about(key)) for key in keys]


def reply_rows(progress: Progress, reply: Reply, documents: Documents) -> Rows:
    key = progress.node.key
    is_asked = reply.gate == "human-review" and progress.cause in ("receipt", "blocked")
    if reply.gate not in progress.facts.gates and not (is_asked or _is_stuck(progress)):
        raise GddcError(f"{key} has no {reply.gate} gate. `gddc classify {key}` lists its gates.")
    if reply.gate != "human-review":
        subject = approval_of(reply.gate).subject(documents, progress.facts)
        _require_seen(reply, subject)
        return [(key, reply.about(subject))]
    if progress.cause == "left-main" and (departure := progress.facts.departure):
        if reply.answer != "retry":
            raise GddcError(f"{departure.reason}. Bring it back: gddc review {key} retry")
        return [(key, departure.row), *(_review(progress, reply) if reply.has_words else ())]
    return _review(progress, reply)


def park_rows(progress: Progress, reason: str) -> Rows:
    gate = progress.step.gate or next(iter(progress.facts.gates), "build")
    rows: Rows = []
    for unit in progress.active_units:
        subject = unit.node.subject
        rows += [(subject, ev.Opened.of(progress.node))] * (not unit.history.opened.contract)
        rows += [(subject, row) for row in unit.unrecorded if isinstance(row, ev.Opened)]
        rows.append((subject, ev.Parked(gate, reason)))
    return rows


def relaunch_rows(progress: Progress, by: str) -> Rows:
    held = (unit for unit in progress.units if _needs_a_launch(unit.history))
    return [(unit.node.subject, ev.Relaunched(by)) for unit in held]


def _needs_a_launch(history: History) -> bool:
    is_hindered = history.waited and (history.waited.hindrances or history.waited.on_main)
    return bool(history.attempt.parked or is_hindered)


def _require_seen(reply: Reply, current: str) -> None:
    if reply.receipt not in ("", current):
        raise GddcError("it has changed since it was shown. Look at it again.")


def _is_stuck(progress: Progress) -> bool:
    history = progress.history
    is_held = history.attempt.parked or history.release.rolled_back
    return bool(is_held) or progress.cause == "left-main"


def _review(progress: Progress, reply: Reply) -> Rows:
    facts, history, node = progress.facts, progress.history, progress.node
    if reply.answer == "retry" and node.type != "capability":
        raise GddcError(f"{node.key} is a {node.type}, so there is nothing to build again")
    if reply.variant and not 1 <= reply.variant <= len(facts.variants):
        raise UsageError(f"{node.key} has no variant {reply.variant}")
    if _is_stuck(progress) or progress.cause == "blocked":
        _require_seen(reply, facts.receipt)
    if reply.answer == "retry":
        if history.attempt.parked and (history.main.final or not reply.has_words):
            return relaunch_rows(progress, reply.by)
        if history.release.rolled_back and history.main.landings:
            raise GddcError(f"{node.key} is still being reverted. Run `doit` first.")
    starts_over = reply.answer == "retry" and (_is_stuck(progress) or progress.cause == "blocked")
    if not starts_over:
        _require_receipt(progress, reply)
    answer = _without_hidden_quotes(reply, facts).about(facts.receipt)
    also = builder_of(facts).passes_on(facts, answer, starts_over)
    return [(subject, answer) for subject in (node.key, *also)]


def _without_hidden_quotes(reply: Reply, facts: Facts) -> Reply:
    """Comments go to a Builder, which must never see the hidden examples."""
    hidden = f"{facts.rules.acceptance.hidden}/"
    kept = (replace(c, quote="") if c.path.startswith(hidden) else c for c in reply.comments)
    return replace(reply, comments=tuple(kept))


def _require_receipt(progress: Progress, reply: Reply) -> None:
    """Refuses an answer, unless it is about the receipt of the text and the commit there now."""
    facts, history, key, stop = progress.facts, progress.history, progress.node.key, progress.stop
    if history.main.final:
        raise GddcError(f"{key} is already on main")
    has_moved = facts.has_branch_moved and not history.work.unpublished
    is_current = history.answers.last_receipt == facts.receipt and not (
        (has_moved and not history.issue.merged_outside)
        or history.calls.running
        or history.main.moving
        or history.release.rolled_back
        or progress.active_units[1:]
    )
    if not is_current and stop:
        then = f" Next: {stop.command}" if stop.command else ""
        raise GddcError(f"{key} has no receipt to answer. It is {stop.state}: {stop.reason}.{then}")
    if not is_current:
        raise GddcError(f"{key} has no receipt for its current text and work. Run `doit` first.")
    if (
        reply.answer == "accept"
        and stop
        and not idle_builders.may_be_accepted(progress.facts, stop)
    ):
        raise GddcError(f"{key} cannot land: {stop.reason}. Next: {stop.command}")
    if reply.answer == "accept" and history.seat.left:
        raise GddcError(
            f"{key} has left the train since that receipt, and its work will change. "
            f"Next: {stop.command if stop and stop.command else 'doit'}"
        )
    if reply.receipt and reply.receipt != facts.receipt:
        raise GddcError(
            f"receipt {reply.receipt} is not the current one. Read {facts.receipt} with "
            f"`gddc review {key}`."
        )
    if not reply.receipt and not facts.answer and replaced_unanswered(facts):
        raise GddcError(
            f"the receipt of {key} was replaced before it was answered. Read the new one with "
            f"`gddc review {key}`, then answer with --receipt {facts.receipt}."
        )
