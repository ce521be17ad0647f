"""Gathers what an agent needs to know into its packet."""

from gddc.executors.packet import Dependency, EarlierRound, Packet, PacketScope, spelled_out
from gddc.host import diffs
from gddc.host.plan_store import contract_of
from gddc.model.evidence import ProofLine
from gddc.model.plan import is_builder
from gddc.model.text import shortened
from gddc.runtime.agents import budget
from gddc.runtime.checks.scope import scope_of
from gddc.runtime.turn import Turn
from gddc.state.decide.builders.choice import freezes_tests, may_change_tests
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call
from gddc.state.ledger.events import CallEnded
from gddc.state.query.probes import red_on_main
from gddc.state.query.progress import history_of

_MOST_ROUNDS = 8


def packet_for(turn: Turn, facts: Facts, step: Call) -> Packet:
    node, history, rules = facts.node, facts.history, facts.rules
    agent, scope = facts.agent_for(step), scope_of(turn)
    protected = rules.protected
    by_role = {"builder-test": protected.builder_test, "builder-build": protected.builder_build}
    excluded = (*scope.protected, *scope.cut, *(scope.unbounded_except or ()))
    features = {text for text in node.features if text.endswith(".feature")}
    paths = tuple(text for text in scope.patterns if text not in features)
    hidden = f"{rules.acceptance.hidden}/"
    scenarios = history.work.inspected.files if history.work.inspected else ()
    replan = history.attempt.replan.result if history.attempt.replan else None
    never_green = (each.name for each in history.checks.on_base.values() if each.verdict != "green")
    rounds = [
        call for call in history.calls.ended if is_builder(call.role) and call.how == "exited"
    ]
    return Packet(
        graph=node.graph,
        node=node.id,
        variant=node.variant or None,
        option=node.variants[node.variant - 1] if node.variant else "",
        role=step.role,
        model=agent.model,
        effort=agent.effort,
        budget_usd=budget.room(turn, history),
        round=history.work.rounds + is_builder(step.role),
        contract=spelled_out(contract_of(turn.layout, node)),
        scope=PacketScope(paths, node.unbounded, (*excluded, *by_role.get(step.role, ()))),
        main_branch=turn.work.main,
        checks=tuple(check for _, check in checks_of(facts)),
        red_on_main=tuple(dict.fromkeys((*red_on_main(turn.project, node), *never_green))),
        scenarios=tuple(path for path in scenarios if not path.startswith(hidden)),
        tests_frozen=step.role == "builder-build"
        and freezes_tests(facts)
        and not may_change_tests(facts, step),
        receipt_artifacts=node.receipt_artifacts,
        evidence=step.evidence,
        replan="\n".join((replan.summary, *replan.findings)).strip() if replan else "",
        notes=history.answers.requests,
        dependencies=tuple(
            _dependency(turn, key) for key in node.depends_on if key not in node.constrained_by
        ),
        review=facts.recipe.risk.review,
        claim=history.calls.claim.summary,
        earlier_rounds=tuple(map(_earlier_round, rounds[-_MOST_ROUNDS:])),
        asks=facts.asks,
        questions=history.answers.questions,
        proof=ProofLine.of(history.findings.proof, node.kind),
        flags=history.findings.flags,
        unseen=_unseen(turn, facts) if step.role == "reviewer" else (),
    )


def _unseen(turn: Turn, facts: Facts) -> tuple[str, ...]:
    summary = diffs.summary(turn.repo, facts.head.base, facts.head.commit)
    return tuple(p for p in summary.unseen if not p.startswith(f"{facts.rules.acceptance.hidden}/"))


def _earlier_round(call: CallEnded) -> EarlierRound:
    said = shortened(call.result.summary or call.result.blocked, 600) or "It gave no summary."
    ending = " It changed nothing." * call.changed_nothing + f" It exited with {call.code}." * bool(
        call.code
    )
    return EarlierRound(call.role, call.mends, said + ending, call.result.needs)


def _dependency(turn: Turn, key: str) -> Dependency:
    node = turn.plan.nodes[key]
    history = history_of(turn.project, key)
    if history.main.landings and (variant := history.main.landings[-1].variant):
        history = history_of(turn.project, node.each_variant()[variant - 1].subject)
    return Dependency(key, node.title, history.calls.claim.summary, node.resolution)
