"""Reads the checks that GitHub has for a pull request, and tells whose fault a red one is."""

from typing import TYPE_CHECKING

from gddc.model.base import Frozen
from gddc.model.text import some
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev

if TYPE_CHECKING:
    from gddc.host.github.checks import HostedCheck
    from gddc.host.github.repo import GitHub

_SECONDS_TO_APPEAR = 300
"""How long after a push a check may take to be reported at all."""
_MOST_EXPLAINED = 5


class Verdict(Frozen):
    """With neither field set, nothing stands in the way of a merge."""

    red: ev.CheckedOnGitHub | None = None
    """What the work is to blame for."""
    wait: str = ""


def take_in(turn: Turn, facts: Facts, github: "GitHub") -> None:
    """A red check need not wait for the review. One that was run again may be red no longer."""
    pull, known = facts.history.proposal.pull, facts.history.proposal.red
    assert pull
    if known and known.commit != pull.commit:
        return
    red = _blame(turn, facts, github, github.checks_on(pull.commit)).red
    if red and not known:
        turn.record(red)
        turn.say("human-review", f"red on GitHub in {some(red.names)}")
    elif known and not red:
        turn.record(ev.CheckedOnGitHub(pull.commit, ()))


def before_merge(turn: Turn, facts: Facts, github: "GitHub") -> Verdict:
    pull = facts.history.proposal.pull
    assert pull
    checks = github.checks_on(pull.commit)
    if (verdict := _blame(turn, facts, github, checks)) != Verdict():
        return verdict
    if pending := _names(checks, "pending"):
        return Verdict(wait=f"it waits for {some(pending)}")
    if stopped := _names(checks, "stopped"):
        return Verdict(wait=f"no verdict came from {some(stopped)}. Run that again on GitHub")
    if github.has_unfinished_workflow(pull.commit):
        return Verdict(wait="it waits for a workflow")
    if github.now() < pull.at + _SECONDS_TO_APPEAR and _expects_more(turn, facts, github, checks):
        return Verdict(wait="it waits for its checks to be reported")
    return Verdict()


def _blame(turn: Turn, facts: Facts, github: "GitHub", checks: list["HostedCheck"]) -> Verdict:
    """One round should see all that is red, but a check that never ends must not hold it."""
    pull = facts.history.proposal.pull
    assert pull
    is_early = github.now() < pull.at + facts.rules.limits.command_seconds
    if is_early and (pending := _names(checks, "pending")):
        return Verdict(wait=f"it waits for {some(pending)}")
    return blame_for(turn, facts, github, pull.commit, checks)


def blame_for(
    turn: Turn, facts: Facts, github: "GitHub", commit: str, checks: list["HostedCheck"]
) -> Verdict:
    """CI may have run it on its own base, or merged with today's main."""
    proposal, main = facts.history.proposal.intent, turn.work.main
    assert proposal
    red = [check for check in checks if check.outcome == "red"]
    if not red:
        return Verdict()
    is_the_mend = facts.node.kind == "Hotfix" and not proposal.reverts
    bases = () if is_the_mend else dict.fromkeys((proposal.base, turn.work.main_tip()))
    on_main = [check for base in bases for check in github.checks_on(base)]
    broken, unknown = _names(on_main, "red"), _names(on_main, "pending")
    if own := [check for check in red if check.name not in (*broken, *unknown)]:
        pages = (f"{c.name}\n{github.explanation(c)}" for c in own[:_MOST_EXPLAINED])
        names = tuple(_names(own, "red"))
        return Verdict(
            ev.CheckedOnGitHub(commit, names, "\n\n".join(pages), bool(turn.site.terms.hidden))
        )
    if proposal.reverts:  # which may be what main is waiting for
        return Verdict()
    if undecided := [name for name in _names(red, "red") if name not in broken]:
        return Verdict(wait=f"it is red in {some(undecided)}, and waits for the result on {main}")
    return Verdict(
        wait=f"it is red in {some(_names(red, 'red'))}, and so is {main}. Mend {main}, or merge "
        "it yourself"
    )


def _expects_more(turn: Turn, facts: Facts, github: "GitHub", checks: list["HostedCheck"]) -> bool:
    """Whether the repo is known to run a check that is not among these."""
    proposal = facts.history.proposal.intent
    assert proposal
    if not checks and turn.repo.has(f"{proposal.commit}:.github/workflows"):
        return True
    others = (facts.history.proposal.earlier_push, github.last_merged_head() or proposal.base)
    expected = {check.name for other in others if other for check in github.checks_on(other)}
    return bool(expected - {check.name for check in checks})


def _names(checks: list["HostedCheck"], outcome: str) -> list[str]:
    return sorted({check.name for check in checks if check.outcome == outcome})
