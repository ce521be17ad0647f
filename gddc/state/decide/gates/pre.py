"""pre: the work is deployed to the pre environment, and its steps have passed."""

from gddc.model.base import digest
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import Decision, DeployPre


def _decide(facts: Facts) -> Decision:
    """Deploys each round once. A clean move onto main does not repeat it, since `release` does."""
    done = facts.history.release.pre
    if done and (done.steps, done.round) == (pre_steps(facts), facts.history.work.rounds):
        return None
    return DeployPre("pre")


def pre_steps(facts: Facts) -> str:
    steps = facts.rules.release
    return digest(steps.build, steps.deploy_pre, steps.tests_pre, steps.demo)


GATE = Definition(lambda case: case.rules.releases, _decide, rule_tables=("release",))
