"""Reads the checks that GitHub has for a pull request, and tells whose fault a red one is."""

from gddc.model.base import Frozen
from gddc.model.text import some
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
lazy from gddc.host.github.checks import HostedCheck
lazy from gddc.host.github.repo import GitHub

_SECONDS_TO_APPEAR = 300
"""How long after a push a check may take to be reported at all."""
_MOST_EXPLAINED = 5


class Verdict(Frozen):
    """What the checks mean for a merge. With neither field set, nothing stands in its way."""

    red: ev.CheckedOnGitHub | None = None
    """What the work is to blame for."""
    wait: str = ""


class PullChecks:
    """The checks of the pull request that a node has out."""

    def __init__(self, turn: Turn, facts: Facts, github: GitHub) -> None:
        self._turn, self._facts, self._github = turn, facts, github
        self._pull, self._intent = facts.history.proposal.offered

    def take_in(self) -> None:
        """Records a red check before the review, or that it was run again and is red no longer."""
        known, commit = self._facts.history.proposal.red, self._pull.commit
        if known and known.commit != commit:
            return
        red = self._once_complete(self._github.checks_on(commit)).red
        if red and not known:
            self._turn.record(red)
            self._turn.say("human-review", f"red on GitHub in {some(red.names)}")
        elif known and not red:
            self._turn.record(ev.CheckedOnGitHub(commit, ()))

    def before_merge(self) -> Verdict:
        github, pull = self._github, self._pull
        if (verdict := self._once_complete(checks := github.checks_on(pull.commit))) != Verdict():
            return verdict
        if pending := _names(checks, "pending"):
            return Verdict(wait=f"it waits for {some(pending)}")
        if stopped := _names(checks, "stopped"):
            return Verdict(wait=f"no verdict came from {some(stopped)}. Run that again on GitHub")
        if github.has_unfinished_workflow(pull.commit):
            return Verdict(wait="it waits for a workflow")
        if github.now() < pull.at + _SECONDS_TO_APPEAR and self._expects_more(checks):
            return Verdict(wait="it waits for its checks to be reported")
        return Verdict()

    def _once_complete(self, checks: list[HostedCheck]) -> Verdict:
        """One round should see all that is red, but a check that never ends must not hold it."""
        is_early = self._github.now() < self._pull.at + self._facts.rules.limits.command_seconds
        if is_early and (pending := _names(checks, "pending")):
            return Verdict(wait=f"it waits for {some(pending)}")
        return self.blame(self._pull.commit, checks)

    def blame(self, commit: str, checks: list[HostedCheck]) -> Verdict:
        """Compares with main. CI may have run it on its own base, or merged with today's main."""
        github, intent, main = self._github, self._intent, self._turn.work.main
        if not (red := [check for check in checks if check.outcome == "red"]):
            return Verdict()
        is_the_mend = self._facts.node.kind == "Hotfix" and not intent.reverts
        bases = () if is_the_mend else dict.fromkeys((intent.base, self._turn.work.main_tip()))
        on_main = [check for base in bases for check in github.checks_on(base)]
        broken, unknown = _names(on_main, "red"), _names(on_main, "pending")
        if own := [check for check in red if check.name not in (*broken, *unknown)]:
            pages = "\n\n".join(f"{c.name}\n{github.explanation(c)}" for c in own[:_MOST_EXPLAINED])
            is_secret = bool(self._turn.site.terms.hidden)
            return Verdict(ev.CheckedOnGitHub(commit, tuple(_names(own, "red")), pages, is_secret))
        if intent.reverts:  # which may be what main is waiting for
            return Verdict()
        names, why = _names(red, "red"), f"so is {main}. Mend {main}, or merge it yourself"
        if undecided := [name for name in names if name not in broken]:
            names, why = undecided, f"waits for the result on {main}"
        return Verdict(wait=f"it is red in {some(names)}, and {why}")

    def _expects_more(self, checks: list[HostedCheck]) -> bool:
        """Whether the repo is known to run a check that is not among these."""
        github, earlier = self._github, self._facts.history.proposal.earlier_push
        if not checks and self._turn.repo.has(f"{self._intent.commit}:.github/workflows"):
            return True
        others = filter(None, (earlier, github.last_merged_head() or self._intent.base))
        expected = {check.name for other in others for check in github.checks_on(other)}
        return bool(expected - {check.name for check in checks})


def _names(checks: list[HostedCheck], outcome: str) -> list[str]:
    return sorted({check.name for check in checks if check.outcome == outcome})
