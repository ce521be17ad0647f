"""The loop that the checking gates share: evidence, one round, and a park when tries run out."""

from gddc.model.plan import Gate, Role, is_builder
from gddc.model.text import plural
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call, Decision, Evidence, Record, Step, wait
from gddc.state.ledger.events import Checked, Parked

_HIDDEN = "It fails with the hidden examples present. Its output is kept from agents."
_MOST_PAID_OUTAGES = 5


def call(
    facts: Facts, gate: Gate, role: Role | None = None, evidence: Evidence | None = None
) -> Call | Record:
    """An agent call, if the node's budget has room. The role defaults to its Builder's."""
    is_spike = facts.node.kind == "Spike"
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


def evidence_of(check: Checked) -> Evidence:
    return Evidence(
        check.gate, check.name, check.command, _HIDDEN if check.secret else check.output
    )


def rounds_allowed(facts: Facts) -> int:
    return facts.rules.limits.builder_retries + facts.history.attempt.tries("replan")


def repair(facts: Facts, evidence: Evidence, detail: str) -> Step | Record:
    """`detail` is the evidence as a person may see it."""
    gate, tries, limits = evidence.gate, facts.history.attempt.tries, facts.rules.limits
    if facts.recipe.staff.by_person:
        cause = detail.strip().splitlines()[-1] if detail.strip() else "no output"
        return wait(
            gate,
            f"`{evidence.name}` is red ({cause}). Mend it, and hand it in again",
            f"gddc submit {facts.node.key}",
        )
    if gate == "g2":
        return _repair_g2(facts, evidence, detail)
    allowed = limits.reviewer_fixes if gate == "agent-review" else 1
    if tries(gate) < allowed:
        return call(facts, gate, evidence=evidence)
    what = "the Reviewer still says no" if gate == "agent-review" else f"{gate.upper()} still red"
    return Record(
        Parked(gate, f"{what} after {allowed} {'fix' if allowed == 1 else 'fixes'}", detail)
    )


def _repair_g2(facts: Facts, evidence: Evidence, detail: str) -> Step | Record:
    history, limits = facts.history, facts.rules.limits
    if history.attempt.replan and history.attempt.replan.result.next == "human":
        return Record(
            Parked(
                "g2", "the Orchestrator asks for a person", history.attempt.replan.result.summary
            )
        )
    if history.attempt.tries("g2") < rounds_allowed(facts):
        return call(facts, "g2", evidence=evidence)
    can_replan = facts.node.kind != "Spike" and not facts.rules.label(
        facts.recipe.staff.orchestrator.executor
    )
    if can_replan and history.attempt.tries("replan") < limits.replans:
        return call(facts, "g2", "orchestrator", evidence)
    retries = f"{limits.builder_retries} {'retry' if limits.builder_retries == 1 else 'retries'}"
    replans = (
        f" and {plural(history.attempt.tries('replan'), 'replan')}"
        if history.attempt.tries("replan")
        else ""
    )
    return Record(Parked("g2", f"G2 still red after {retries}{replans}", detail))


def first_round(facts: Facts, gate: Gate, role: Role | None, tries: int, allowed: int) -> Decision:
    """Only a Builder that exits with an error needs more than one try here."""
    history = facts.history
    last = history.calls.ended[-1] if history.calls.ended else None
    evidence = (
        evidence_of(history.checks.last_red)
        if history.attempt.replan and history.checks.last_red
        else None
    )
    if tries and last and is_builder(last.role) and last.how == "exited" and last.code:
        evidence = Evidence(gate, f"the last round exited with {last.code}", output=last.tail)
    if tries < allowed:
        return call(facts, gate, role, evidence)
    reason = f"the Builder exited with an error in {plural(tries, 'round')}"
    return Record(Parked(gate, reason, last.tail if last else ""))
