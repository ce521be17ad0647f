"""Whether the tests test the work: runs `[g2]` on the base with only the test side of the work."""

from collections.abc import Sequence

from gddc.host import trees
from gddc.host.jobs import log_tail
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.evidence import Proof
from gddc.model.node import Check
from gddc.model.patterns import matches
from gddc.model.plan import Gate
from gddc.runtime.checks.checking import run_on
from gddc.runtime.jobs.job import CheckOutcome
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import SETUP
from gddc.state.decide.checks import check_key
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query import probes
from gddc.state.query.progress import history_of

_LAST_LINES = 12


def proof_of(turn: Turn, facts: Facts) -> Proof | None:
    """None if there is no check to prove anything with."""
    return _trial(turn, facts, facts.head) if facts.recipe.g2 else None


def held_after_test_mode(turn: Turn, facts: Facts) -> bool:
    """Whether the tests, as test mode last left them, fail without the work."""
    heads = [after for _, after in facts.history.findings.test_rounds[-1:]]
    return any(turn.repo.has(h.commit) and _trial(turn, facts, h).outcome == "fails" for h in heads)


def _test_side(turn: Turn, facts: Facts, head: ev.Head) -> str:
    """The base with the work's test files, and with what test mode wrote in other files."""
    repo, patterns, tree = turn.repo, facts.rules.acceptance.test_patterns, head.base
    for before, after in facts.history.findings.test_rounds:
        if repo.has(before.commit) and repo.has(after.commit):
            written = trees.changes(repo, before.commit, after.commit)
            inline = [each for each in written if not matches(patterns, each.path)]
            only_those = trees.with_changes(repo, before.commit, inline)
            applied, conflicts = trees.apply(repo, before.commit, only_those, onto=tree)
            tree = tree if conflicts else applied
    work = trees.changes(repo, head.base, head.commit)
    kept = {each.path for each in work}
    taken_back = [each for each in trees.changes(repo, tree, head.base) if each.path not in kept]
    tests = [each for each in work if matches(patterns, each.path)]
    return trees.with_changes(repo, tree, [*taken_back, *tests])


def _trial(turn: Turn, facts: Facts, head: ev.Head) -> Proof:
    tree, checks = _test_side(turn, facts, head), facts.recipe.g2
    if tree == turn.repo.tree_of(head.base):
        return Proof("no-test")
    key = digest(tree, checks)
    if known := history_of(turn.project, facts.node.subject).findings.trials.get(key):
        return known
    proof = Proof("passes")
    commit = turn.repo.scaffold(tree, head.base)
    if red := _first_red(turn, commit, head.base, checks, f"tests-alone-{key[:12]}"):
        name = SETUP if red.folder == SETUP else red.order.check.name
        proof = Proof("fails", name, log_tail(turn.folder(red.folder), _LAST_LINES))
        if name == SETUP or _is_red_on(turn, head.base, red.order.check):
            proof = Proof("red-base", name)
    turn.record(ev.TriedTests(key, proof))
    return proof


def _is_red_on(turn: Turn, base: str, check: Check) -> bool:
    """Nodes on one base share a pass."""
    checks, key = turn.recipe.g2, check_key("g2", check, turn.repo.tree_of(base))
    if probes.has_passed(turn.project, key):
        return False
    with turn.wait_for(LockKind.G0, f"{turn.node.graph}-{key[:2]}"):
        if probes.has_passed(turn.project, key):
            return False
        due = checks[: checks.index(check) + 1]  # it may need what an earlier one builds
        rows = history_of(turn.project, turn.node.subject).length
        return bool(_first_red(turn, base, base, due, f"g0-base-{rows}-{key[:12]}"))


def _first_red(
    turn: Turn, commit: str, base: str, checks: Sequence[Check], name: str
) -> CheckOutcome | None:
    """A check that is known to flake must be red twice."""
    listed: list[tuple[Gate, Check]] = [("g2", check) for check in checks]
    for folder in (name, f"{name}-again"):
        last = run_on(turn, commit, listed, folder, base=base, stops_at_red=True)[-1]
        if last.exit.ok or not probes.has_flaked(turn.project, last.order.check):
            break
    return None if last.exit.ok else last
