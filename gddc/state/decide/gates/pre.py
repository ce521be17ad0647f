"""pre: the work is deployed to the pre environment, and its steps have passed."""

from gddc.model.base import digest
from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import Decision, DeployPre


def _decide(s: Situation) -> Decision:
    """A clean move onto a newer main does not repeat it: `release` does, for main's tip."""
    done = s.history.pre
    if done and (done.steps, done.round) == (pre_steps(s), s.history.rounds):
        return None
    return DeployPre("pre")


def pre_steps(s: Situation) -> str:
    steps = s.rules.release
    return digest(steps.build, steps.deploy_pre, steps.tests_pre, steps.demo)


GATE = Definition(lambda case: case.rules.releases, _decide, rule_tables=("release",))
