"""Records what a person decides. Every way of deciding comes through here."""

from contextlib import suppress

from gddc.model.base import Frozen
from gddc.model.errors import GddcError, UsageError
from gddc.model.plan import Gate, PlannedNode
from gddc.state.decide.facts import Departure, Progress
from gddc.state.decide.gate import approval_of
from gddc.state.decide.gates.human_review import replaced_unanswered
from gddc.state.decide.steps import Stop
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import OvertakenError
from gddc.state.parking import relaunch_rows
from gddc.state.query.progress import progress_of, progress_of_open
from gddc.state.query.project import Project


class Reply(Frozen):
    gate: Gate
    answer: ev.Answer
    by: str
    note: str = ""
    receipt: str = ""
    """What the person saw: a receipt's id, or the digest of what they approve."""
    variant: int = 0
    reviews: tuple[int, ...] = ()

    def about(self, key: str) -> ev.Answered:
        return ev.Answered(
            self.gate, key, self.answer, self.by, self.note, self.variant, self.reviews
        )


def decide(project: Project, node: PlannedNode | None, reply: Reply) -> None:
    """Only `zones` may come with no node: it then covers the red zones of every graph."""
    if reply.gate == "zones":
        recipes = [project.plan.recipe(node)] if node else project.plan.recipes
        if not (keys := sorted({recipe.zones for recipe in recipes if recipe.zones})):
            raise GddcError("no red zone waits for approval: the rules have none that apply")
        _require_seen(reply, keys[0])
        project.ledger.append(ev.ROOT, *map(reply.about, keys))
        return
    if node is None:
        raise UsageError(f"name the node whose {reply.gate} this is about")
    progress = progress_of_open(project, node)
    if reply.gate not in progress.facts.gates and not _is_stuck(progress):
        raise GddcError(
            f"{node.key} has no {reply.gate} gate. `gddc classify {node.key}` lists its gates."
        )
    rows: list[tuple[str, ev.Event]]
    if reply.gate == "human-review" and (departure := _departure(progress)):
        if reply.answer != "retry":
            raise GddcError(f"{departure.reason}. Bring it back: gddc review {node.key} retry")
        rows = [(node.key, departure.row), *(_review(progress, reply) if reply.note else ())]
    elif reply.gate == "human-review":
        rows = _review(progress, reply)
    else:
        subject = approval_of(reply.gate).subject(project, progress.facts)
        _require_seen(reply, subject)
        rows = [(node.key, reply.about(subject))]
    record(project, progress, rows)


def record(project: Project, progress: Progress, rows: list[tuple[str, ev.Event]]) -> None:
    """Appends a person's rows unless the node has moved, and then what follows from them."""
    key = progress.node.key
    assumed = [(key, event) for event in progress.unrecorded]
    project.ledger.append_all([*assumed, *rows], after={key: progress.recorded})
    now = progress_of(project, progress.node)
    if now.unrecorded:
        with suppress(OvertakenError):  # a run got there first
            project.ledger.append(key, *now.unrecorded, after=now.recorded)


def _require_seen(reply: Reply, current: str) -> None:
    if reply.receipt not in ("", current):
        raise GddcError("it has changed since it was shown. Look at it again.")


def _departure(progress: Progress) -> Departure | None:
    """If that is what the node has stopped for."""
    facts, step = progress.facts, progress.step
    is_shown = isinstance(step, Stop) and (step.state, step.gate) == ("rolled-back", "merge")
    return facts.departure if is_shown else None


def _is_stuck(progress: Progress) -> bool:
    return bool(
        progress.history.attempt.parked
        or progress.history.release.rolled_back
        or _departure(progress)
    )


def _review(progress: Progress, reply: Reply) -> list[tuple[str, ev.Event]]:
    facts, history, key = progress.facts, progress.history, progress.node.key
    answer = reply.about(facts.receipt)
    if reply.variant and not 1 <= reply.variant <= len(facts.variants):
        raise UsageError(f"{key} has no variant {reply.variant}")
    if reply.answer == "retry":
        if facts.node.type != "capability":
            raise GddcError(f"{key} is a {facts.node.type}, so there is nothing to build again")
        if history.attempt.parked and (history.main.final or not reply.note):
            return relaunch_rows(progress, reply.by)
        if history.release.rolled_back and history.main.landings:
            raise GddcError(f"{key} is still being reverted. Run `doit` first.")
    is_rejected = isinstance(progress.step, Stop) and progress.step.state == "rejected"
    starts_over = reply.answer == "retry" and (_is_stuck(progress) or is_rejected)
    if not starts_over:
        _require_receipt(progress, reply)
    if not facts.variants or reply.answer == "block":
        return [(key, answer)]
    ready = [variant.node.variant for variant in facts.variants if variant.is_closed]
    if not reply.variant and not starts_over:
        choices = "|".join(
            map(str, ready if reply.answer == "accept" else range(1, len(facts.variants) + 1))
        )
        raise UsageError(f"pick a variant: gddc review {key} {reply.answer} --variant {choices}")
    if reply.answer == "accept":
        if reply.variant not in ready:
            raise GddcError(
                f"variant {reply.variant} did not pass its gate, so it cannot be picked"
            )
        return [(key, answer)]
    again = [v for v in facts.variants if reply.variant in (0, v.node.variant)]
    return [(key, answer), *((variant.node.subject, answer) for variant in again)]


def _require_receipt(progress: Progress, reply: Reply) -> None:
    """An answer is about the receipt of the text and the commit that are there now."""
    facts, history, step, key = progress.facts, progress.history, progress.step, progress.node.key
    if history.main.final:
        raise GddcError(f"{key} is already on main")
    branch_moved = (
        history.work.head
        and not history.work.unpublished
        and facts.tip not in (None, history.work.head.commit)
    )
    branch_moved = branch_moved and not history.issue.merged_outside
    is_busy = history.calls.running or history.main.moving or history.release.rolled_back
    is_current = history.answers.last_receipt == facts.receipt and not branch_moved and not is_busy
    if not is_current or (facts.variants and any(variant.can_move for variant in facts.variants)):
        if isinstance(step, Stop):
            then = f" Next: {step.command}" if step.command else ""
            raise GddcError(
                f"{key} has no receipt to answer. It is {step.state}: {step.reason}.{then}"
            )
        raise GddcError(f"{key} has no receipt for its current text and work. Run `doit` first.")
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
