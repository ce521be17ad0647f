"""Has the checks of g2 and g3 run, and records their results."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from gddc.host import trees
from gddc.host.files import remove
from gddc.host.jobs import log_tail
from gddc.host.locks import InterruptedRunError
from gddc.host.sandbox.policy import is_network_waived
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.model.text import plural
from gddc.runtime.checks.scope import objections
from gddc.runtime.jobs.job import CheckOrder, CheckOutcome, Job
from gddc.runtime.jobs.runners import LocalRunner, Runner, runner_of
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.hindrances import FenceError
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import SETUP
from gddc.state.decide.checks import check_key, checks_of, sees_hidden
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import RunCheck
from gddc.state.ledger.events import Checked, Head, PassedOnBase
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.probes import has_flaked, probes_of
from gddc.state.query.progress import history_of

_MOST_OBJECTIONS = 100
_MOST_RERUNS = 3
"""For a known flake. One in ten is red twice running about once in a night of a hundred checks."""


def check_scope(turn: Turn, facts: Facts, key: str) -> None:
    found = objections(turn, facts)
    if len(found) > _MOST_OBJECTIONS:
        found[_MOST_OBJECTIONS:] = [f"and {plural(len(found) - _MOST_OBJECTIONS, 'more')}"]
    turn.record(Checked("g2", "scope", key, not found, output="\n".join(found)))
    turn.say("g2", f"scope is red: {found[0]}" if found else "scope passed")


def check_command(turn: Turn, facts: Facts, step: RunCheck) -> None:
    listed = checks_of(facts)
    _run(turn, runner_of(turn), facts.head, listed, listed.index((step.gate, step.check)))


def first_red(turn: Turn, facts: Facts, head: Head) -> Checked | None:
    """Judges a tree for main that is no node's work, by `[g2]` and `[g3]`."""
    g2, g3 = facts.recipe.g2, facts.recipe.g3
    if facts.node.kind == "Spike" and turn.work.pushes:  # it has no checks, but what is pushed does
        g2 = tuple(Check(*each) for each in facts.rules.g2.items())
        g3 = tuple(Check(n, c) for n, c in facts.rules.g3.items() if not n.startswith("mutation"))
    listed: list[tuple[Gate, Check]] = [("g2", check) for check in g2]
    listed += [("g3", check) for check in g3]
    return until_red(turn, LocalRunner(turn), head, listed)


def until_red(
    turn: Turn, runner: Runner, head: Head, listed: list[tuple[Gate, Check]], where: str = ""
) -> Checked | None:
    """Runs those of the checks that have not passed on the tree, and gives the first red one."""
    keys = [check_key(gate, check, head.landing) for gate, check in listed]
    tried: set[int] = set()  # a red result from an earlier run may have had a passing cause
    while not turn.run.jobs.stop.is_set():
        results = history_of(turn.project, turn.node.subject).checks.results
        due = [at for at, key in enumerate(keys) if not (key in results and results[key].ok)]
        if not due:
            return None
        if due[0] in tried and keys[due[0]] in results:
            return results[keys[due[0]]]
        tried.add(due[0])
        _run(turn, runner, head, listed, due[0], where)
    raise InterruptedRunError


def _run(
    turn: Turn,
    runner: Runner,
    head: Head,
    listed: list[tuple[Gate, Check]],
    wanted: int,
    where: str = "",
) -> None:
    """Runs one listed check, and what the runner must run around it."""
    site, fenced = turn.site, None
    orders = [order_for(site, gate, check, head) for gate, check in listed]
    # A job's name follows from the ledger, so a run finds the check that a killed one began.
    first = history_of(turn.project, turn.node.subject).checks.count + 1
    due = enumerate(runner.checks_due(orders, head, wanted), first)
    named = tuple(replace(order, folder=f"check-{n:03}-{order.key[:12]}") for n, order in due)
    for outcomes in run_checks(turn, runner, Job(site.terms, head, checks=named)):
        if fenced := next(filter(None, (fence_error(turn, each) for each in outcomes)), None):
            outcomes = [each for each in outcomes if each.exit.ok]
        results = [_result(turn, outcome) for outcome in outcomes]
        turn.record(*results)
        for result, outcome in zip(results, outcomes, strict=True):
            how = "ran out of time" if result.timed_out else f"is red (exit {outcome.exit.code})"
            how = f"passed{' when run again' * result.flaked}" if result.ok else how
            turn.say(result.gate, f"{result.name} {how}{where}")
    if fenced:
        raise fenced


def run_on(
    turn: Turn,
    commit: str,
    listed: list[tuple[Gate, Check]],
    name: str,
    *,
    base: str = "",
    stops_at_red: bool = False,
) -> list[CheckOutcome]:
    """Runs checks on a commit that is not the node's work, so the node gets no row for them."""
    site, tree = turn.site, turn.repo.tree_of(commit)
    head = Head(commit, base or commit, tree, tree)
    orders = (order_for(site, gate, check, head) for gate, check in listed)
    named = tuple(replace(order, folder=f"{name}-{at}") for at, order in enumerate(orders))
    try:
        job = Job(site.terms, head, checks=named, stops_at_red=stops_at_red)
        outcomes = [each for some in run_checks(turn, runner_of(turn), job) for each in some]
    finally:
        site.for_checks().delete()
    if not outcomes:  # it was lost or stopped, so the next step must be asked for anew
        raise OvertakenError(turn.node.key)
    if passes := [PassedOnBase(o.order.key) for o in outcomes if o.exit.ok and head.base == commit]:
        turn.ledger.append(turn.node.graph, *passes)
    return outcomes


def run_checks(turn: Turn, runner: Runner, job: Job) -> Iterator[Sequence[CheckOutcome]]:
    """Has the runner run them, once `[parallel] checks` has room."""
    size = turn.rules.check_slots(is_shared_here=is_network_waived() and not runner.is_remote)
    with turn.check_slot(size):
        yield from runner.run_checks(job)


def fence_error(turn: Turn, outcome: CheckOutcome) -> FenceError | None:
    """Blames the sandbox for a red check, unless the same was withheld from one that passed."""
    if outcome.exit.ok or outcome.exit.how != "exited" or not outcome.fence.hindrances:
        return None
    probes = probes_of(turn.project, turn.node.graph).values()
    harmless = {each for probe in probes if probe.ok for each in probe.hindrances}
    harmless.update(history_of(turn.project, turn.node.subject).checks.harmless)
    if not (wanted := [each for each in outcome.fence.hindrances if each not in harmless]):
        return None
    folder = turn.folder(outcome.folder)
    said = "" if outcome.order.is_secret else log_tail(folder, 3)
    if outcome.folder != SETUP and folder.exists():  # or the next run would adopt its result
        remove(aside := folder.with_name(f"{folder.name}-fenced"))
        folder.rename(aside)
    what = (
        "[worktree] setup" if outcome.folder == SETUP else f"the check `{outcome.order.check.name}`"
    )
    return FenceError(turn.site, f"{what} failed", said, wanted)


def order_for(site: Site, gate: Gate, check: Check, head: Head) -> CheckOrder:
    hidden = site.terms.hidden
    is_secret = hidden and sees_hidden(gate, check) and trees.entry(site.repo, head.landing, hidden)
    return CheckOrder(gate, check, check_key(gate, check, head.landing), bool(is_secret))


def _result(turn: Turn, outcome: CheckOutcome) -> Checked:
    order, ended, ran = outcome.order, outcome.exit, outcome.folder != SETUP
    check = order.check if ran else Check(SETUP, turn.rules.worktree.setup)
    output = "" if ended.ok else log_tail(turn.folder(outcome.folder))
    row = Checked(order.gate, check.name, order.key, ended.ok, check.command, output)
    is_late, is_secret = ended.how == "timeout", ran and order.is_secret
    row = replace(row, **asdict(outcome.fence))
    if reds := history_of(turn.project, turn.node.subject).checks.reds.count(order.key):
        may_flake = reds < _MOST_RERUNS and has_flaked(turn.project, check)
        row = replace(row, flaked=ended.ok, is_doubted=may_flake and not ended.ok)
    return replace(row, job=outcome.folder, timed_out=is_late, secret=is_secret)
