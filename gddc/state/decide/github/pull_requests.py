"""What `human-review` and `merge` do about a check that is red on GitHub."""

from gddc.model.plan import Gate
from gddc.model.text import plural, some
from gddc.state.decide.facts import Facts
from gddc.state.decide.repair import call
from gddc.state.decide.steps import Decision, Evidence, Record, wait
from gddc.state.ledger.events import Parked

_HIDDEN = "Their output is kept from agents, since the repo has hidden examples."


def repair_if_red(facts: Facts, gate: Gate) -> Decision:
    red = facts.history.proposal.red
    if red is None:
        return None
    reason = f"it is red on GitHub in {some(red.names)}"
    if facts.recipe.staff.by_person:
        return wait(
            gate, f"{reason}. Mend it, and hand it in again", f"gddc submit {facts.node.key}"
        )
    if facts.variants:  # the node itself has no Builder
        return Record(Parked(gate, reason, red.output))
    if (
        tries := facts.history.attempt.tries("hosted-checks")
    ) >= facts.rules.limits.builder_retries:
        return Record(Parked(gate, f"{reason} after {plural(tries, 'round')}", red.output))
    output = "\n".join((*red.names, _HIDDEN)) if red.secret else red.output
    return call(facts, gate, evidence=Evidence(gate, "github-checks", output=output))
