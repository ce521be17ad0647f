"""Takes a node's next steps, one effect at a time, until a gate has passed or the node stops."""

from collections.abc import Iterator
from contextlib import contextmanager

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, NotYetError, RedBaseError, StalePlanError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.runtime.branch import keeping, rescue
from gddc.runtime.checks.g0 import NotReadyError
from gddc.runtime.effects import perform
from gddc.runtime.merge import queue
from gddc.runtime.run import Run
from gddc.runtime.sandbox.hindrances import FenceError
from gddc.runtime.train.conductor import Ending
from gddc.runtime.train.tasks import carry_out
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide import idle_builders, steps
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop, after_waiting
from gddc.state.decide.train.orders import Task
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import LedgerError, OvertakenError
from gddc.state.query.progress import history_of, progress_of, with_history
from gddc.views.inbox import save_inbox

_NEEDS_QUEUE = steps.SettleMove | steps.Revert | steps.Push | steps.Release
_NEEDS_A_SLOT = (
    steps.TakeMain | steps.Call | steps.Adopt | steps.RunCheck | steps.TryOnBase | steps.Examine
)


def advance(run: Run, node: PlannedNode, gate: Gate) -> Progress | None:
    """Gives where the node then stands, or None if `run.troubles` says what went wrong."""
    with _noting_troubles(run, node), take_turn(run, node) as turn:
        if turn is None:
            return progress_of(run.project, node)
        progress = _take_steps(turn, gate)
        if not node.variant and (progress.is_closed or not progress.has_passed(gate)):
            save_inbox(run.project, with_history(run.project, progress))
        return progress
    return None


def ride(run: Run, node: PlannedNode, task: Task, rows: int) -> Ending:
    """Carries out a task of the node's train, for which the node had that many `rows`."""
    with _noting_troubles(run, node), take_turn(run, node) as turn:
        if turn is None:
            return "elsewhere"
        try:
            carry_out(turn, task, rows)
        except OvertakenError:
            pass
        except StalePlanError, LedgerError:
            raise
        except (GddcError, OSError) as error:
            waited = _waited(error, turn.progress().step.gate or "merge")
            save_inbox(run.project, _wait(turn, waited))
            return waited
        return "done"
    return "failed"


@contextmanager
def _noting_troubles(run: Run, node: PlannedNode) -> Iterator[None]:
    try:
        yield
    except InterruptedRunError:
        run.troubles[node.key] = "the run was interrupted"
    except (GddcError, OSError) as error:
        run.troubles[node.key] = explained(error)


def _take_steps(turn: Turn, gate: Gate) -> Progress:
    while True:
        if turn.run.jobs.stop.is_set():
            raise InterruptedRunError
        progress = turn.progress()
        step = progress.step
        try:
            _record_consequences(turn, progress)
            if progress.has_passed(gate) or isinstance(
                step, Stop | steps.BuildVariants | steps.Ride
            ):
                return progress
            if not _took_a_lock(turn, step):
                keeping.secure_head(turn.project, progress.facts)
                perform(turn, progress.facts, step)
        except OvertakenError:
            continue
        except StalePlanError, LedgerError:
            raise
        except (GddcError, OSError) as error:
            return _wait(turn, _waited(error, step.gate or gate))


def _waited(error: GddcError | OSError, gate: Gate) -> ev.Waited:
    at = "g0" if isinstance(error, NotReadyError) else gate
    cause, failed = error.__cause__ or error, not isinstance(error, NotYetError)
    wanted = cause.hindrances if isinstance(cause, FenceError) else ()
    return ev.Waited(at, explained(error), failed, wanted, isinstance(error, RedBaseError))


def _record_consequences(turn: Turn, progress: Progress) -> None:
    if not progress.unrecorded:
        return
    turn.require_fresh_plan()
    history = progress.history
    # An answer may close what has landed or is empty, with no run to clear up after it.
    awaits_an_answer = progress.cause == "receipt" and (
        history.main.landings or idle_builders.has_no_work(progress.facts)
    )
    if awaits_an_answer or (progress.is_closed and (history.work.head or progress.facts.variants)):
        rescue.clear(turn)
        if progress.is_closed and not turn.node.variant:
            keeping.let_go(turn.project, turn.node)
    turn.record(*progress.unrecorded, after=progress.recorded)
    for event in progress.unrecorded:
        if isinstance(event, ev.Parked):
            turn.say(event.gate, f"parked: {event.reason}")
        elif isinstance(event, ev.ReceiptIssued):
            turn.say("human-review", f"receipt {event.receipt} waits for you")


def _took_a_lock(turn: Turn, step: steps.Effect) -> bool:
    """Takes a lock that the step needs. That can take long, so the step is then asked for anew."""
    if not isinstance(step, _NEEDS_QUEUE):
        turn.leave_queue()
    is_first = turn.wait_for_earlier_jobs()
    if isinstance(step, _NEEDS_A_SLOT) and not turn.slots:
        turn.take_slots()
        return True
    if isinstance(step, _NEEDS_QUEUE) and not turn.in_queue:
        queue.enter(turn)
        return True
    return is_first


def _wait(turn: Turn, waited: ev.Waited) -> Progress:
    if history_of(turn.project, turn.node.subject).waited != waited:
        turn.record(waited)
    return Progress(turn.progress().facts, after_waiting(waited))
