"""Carries out one effect that `next_step` has asked for."""

from typing import assert_never

from gddc.runtime.agents import calls
from gddc.runtime.branch import node_branch, recovery
from gddc.runtime.checks import checking
from gddc.runtime.checks.on_base import try_on_base
from gddc.runtime.evidence.examining import examine
from gddc.runtime.github import issue_agents
from gddc.runtime.github.route import PullRequestRoute
from gddc.runtime.merge import pushes, queue, reverts
from gddc.runtime.release import releases
from gddc.runtime.turn import Turn
from gddc.state.decide import steps
from gddc.state.decide.facts import Facts


def perform(turn: Turn, facts: Facts, step: steps.Effect) -> None:
    match step:
        case steps.Publish():
            node_branch.publish(turn, facts, step.gate)
        case steps.Sync():
            if not recovery.recovered(turn, facts):
                node_branch.sync(turn, facts)
        case steps.TakeMain():
            node_branch.take_main(turn, facts, step.gate)
        case steps.Inspect():
            node_branch.inspect_scenarios(turn, facts, step.key)
        case steps.AskByIssue():
            issue_agents.begin(turn, facts, step)
        case steps.PostIssue():
            issue_agents.post(turn, facts)
        case steps.CloseTicket():
            issue_agents.close(turn, facts)
        case steps.Propose():
            PullRequestRoute(turn).show_receipt(facts)
        case steps.Call():
            calls.make(turn, facts, step)
        case steps.Adopt():
            calls.adopt(turn, facts)
        case steps.CheckScope():
            checking.check_scope(turn, facts, step.key)
        case steps.RunCheck():
            checking.check_command(turn, facts, step)
        case steps.TryOnBase():
            try_on_base(turn, facts, step)
        case steps.Examine():
            examine(turn, facts, step.key)
        case steps.DeployPre():
            releases.deploy_pre(turn, facts)
        case steps.SettleMove():
            queue.settle(turn, facts)
        case steps.Revert():
            reverts.revert(turn)
        case steps.Push():
            pushes.push(turn, facts, step.gate)
        case steps.Release():
            releases.release(turn)
        case _:
            assert_never(step)
