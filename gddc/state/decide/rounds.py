"""Whether an agent gets another round, or the node parks because tries or money have run out."""

from msgspec.structs import replace

from gddc.model.plan import Gate, Role, is_builder
from gddc.model.text import plural, shortened
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call, Evidence, Record
from gddc.state.ledger.events import CallCause, CallEnded, Checked, Parked

_HIDDEN = "It fails with the hidden examples present. Its output is kept from agents."
_MOST_PAID_OUTAGES = 5


def call(
    facts: Facts, gate: Gate, role: Role | None = None, evidence: Evidence | None = None
) -> Call | Record:
    """An agent call, if the node's budget has room. The role defaults to its Builder's."""
    is_spike, idle = facts.node.kind == "Spike", facts.history.attempt.gave_up
    if evidence and idle and idle.mends == evidence.name:
        return gave_up(gate, evidence, idle)
    spent = facts.history.calls.cost(facts.rules.limits.unknown_call_usd)
    for what, budget, key in (
        ("spike", facts.rules.spike.max_usd if is_spike else None, "[spike] max_usd"),
        ("node", facts.rules.limits.node_usd, "[limits] node_usd"),
    ):
        if budget is not None and spent >= budget - 1e-9:
            reason = f"the {what} spent {spent:.2f} USD of its budget of {budget:.2f} USD"
            return Record(Parked(gate, reason, f"Raise {key} to go on."))
    if (outages := facts.history.attempt.tries("paid-outage")) >= _MOST_PAID_OUTAGES:
        reason = f"{outages} calls in a row cost money and were then cut off by an outage"
        return Record(Parked(gate, reason, facts.history.calls.ended[-1].tail))
    return Call(gate, role or ("builder-spike" if is_spike else "builder-build"), evidence)


def gave_up(gate: Gate, evidence: Evidence, idle: CallEnded) -> Record:
    said = shortened(idle.result.words, 300) or "it did not say why"
    reason = f"its Builder changed nothing to mend `{evidence.name}`: {said}"
    return Record(Parked(gate, reason, f"{idle.result.words}\n\n{evidence.output}".strip()))


def cause_of(facts: Facts, step: Call) -> CallCause:
    history, evidence = facts.history, step.evidence
    if step.role == "reviewer":
        rounds = (each.cause for each in reversed(history.calls.ended) if is_builder(each.role))
        return next(rounds, "") or "first build"
    if evidence and evidence.gate == "agent-review":
        return "Reviewer's finding"
    if evidence and step.gate not in ("tests", "build"):
        return "conflict" if evidence.name == "conflict" else "red check"
    if history.attempt.replan:
        return "red check"
    return "owner's note" if history.attempt.owes_round else "first build"


def evidence_of(check: Checked) -> Evidence:
    output = _HIDDEN if check.secret else check.output
    return Evidence(check.gate, check.name, check.command, output)


def rounds_allowed(facts: Facts) -> int:
    usual = facts.rules.limits.builder_retries + facts.history.attempt.tries("replan")
    return usual + _for_the_train(facts, "g2")


def _for_the_train(facts: Facts, gate: Gate) -> int:
    """Work that was green alone gets a round for being red in the train, whatever it has spent."""
    return min(facts.history.attempt.tries(f"left-at-{gate}"), facts.rules.limits.builder_retries)


def repair_round(facts: Facts, evidence: Evidence, detail: str) -> Call | Record:
    """A round to mend the evidence, or the park. `detail` is what a person may see of it."""
    gate, idle = evidence.gate, facts.history.attempt.gave_up
    if idle and idle.mends == evidence.name:
        return gave_up(gate, replace(evidence, output=detail), idle)
    if gate == "g2":
        return _repair_g2(facts, evidence, detail)
    allowed = facts.rules.limits.reviewer_fixes if gate == "agent-review" else 1
    allowed += _for_the_train(facts, gate)
    if facts.history.attempt.tries(gate) < allowed:
        return call(facts, gate, evidence=evidence)
    what = "the Reviewer still says no" if gate == "agent-review" else f"{gate.upper()} still red"
    fixes = f"{allowed} {'fix' if allowed == 1 else 'fixes'}"
    return Record(Parked(gate, f"{what} after {fixes}", detail))


def _repair_g2(facts: Facts, evidence: Evidence, detail: str) -> Call | Record:
    attempt, limits = facts.history.attempt, facts.rules.limits
    if attempt.replan and (plan := attempt.replan.result).next == "human":
        return Record(Parked("g2", "the Orchestrator asks for a person", plan.summary))
    if attempt.tries("g2") < rounds_allowed(facts):
        return call(facts, "g2", evidence=evidence)
    planner, replans = facts.recipe.staff.orchestrator.executor, attempt.tries("replan")
    if facts.node.kind != "Spike" and not facts.rules.label(planner) and replans < limits.replans:
        return call(facts, "g2", "orchestrator", evidence)
    spent = f"{limits.builder_retries} {'retry' if limits.builder_retries == 1 else 'retries'}"
    spent += f" and {plural(replans, 'replan')}" if replans else ""
    return Record(Parked("g2", f"G2 still red after {spent}", detail))


def first_round(
    facts: Facts, gate: Gate, role: Role | None, tries: int, allowed: int
) -> Call | Record:
    """The round that a mode begins with. Only an exit with an error makes it try again."""
    calls, red = facts.history.calls.ended, facts.history.checks.last_red
    last = calls[-1] if calls else None
    evidence = evidence_of(red) if facts.history.attempt.replan and red else None
    if tries and last and is_builder(last.role) and last.how == "exited" and last.code:
        evidence = Evidence(gate, f"the last round exited with {last.code}", output=last.tail)
    if tries < allowed:
        return call(facts, gate, role, evidence)
    reason = f"the Builder exited with an error in {plural(tries, 'round')}"
    return Record(Parked(gate, reason, last.tail if last else ""))
