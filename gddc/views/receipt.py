"""The receipt: what was asked, what the builder claims, and the evidence."""

import msgspec
from msgspec.structs import replace

from gddc.host.plan_store import contract_of
from gddc.host.shipped import render
from gddc.model.node import Check, Contract
from gddc.model.plan import Gate, is_builder
from gddc.model.result import Judgement, Result
from gddc.state.decide.checks import check_key, checks_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gates.agent_review import current_review
from gddc.state.decide.stops import Remedy
from gddc.state.query.activity import condition
from gddc.state.query.project import Project
from gddc.state.query.release_log import replaced_in_pre
from gddc.views.cost import cost_of
from gddc.views.work import Diff, decisions_of, diff_of, heads_of, variant_line


class CheckLine(msgspec.Struct, frozen=True):
    gate: Gate
    name: str
    command: str
    passed: bool | None


class CriterionLine(msgspec.Struct, frozen=True):
    text: str
    claim: Judgement | None
    check: CheckLine | None
    review: Judgement | None


class Receipt(msgspec.Struct, frozen=True):
    node: str
    receipt: str | None
    state: str
    reason: str
    command: str
    awaits_answer: bool
    answers: dict[str, str]
    """The command for each answer, while it awaits one."""
    color: str
    contract: Contract
    criteria: list[CriterionLine]
    claim: str
    built_by: str
    work: list[Diff]
    checks: list[CheckLine]
    review: Result | None
    artifacts: dict[str, str]
    missing_artifacts: list[str]
    decisions: list[str]
    variants: list[str]
    notes: list[str]
    demo: str
    warnings: list[str]
    cost: str


def receipt_of(project: Project, progress: Progress) -> Receipt:
    facts, history, node = progress.facts, progress.history, progress.node
    stop, review = condition(project.layout, progress), current_review(facts)
    contract = contract_of(project.layout, node)
    builders = [call.executor for call in history.calls.ended if is_builder(call.role)]
    by = [*builders, *([history.calls.submission.by] if history.calls.submission else [])]
    is_issued = facts.receipt in history.answers.receipts[-1:] or (
        progress.is_closed and history.answers.receipts
    )
    return Receipt(
        node=node.key,
        receipt=history.answers.receipts[-1] if is_issued else None,
        state=stop.state,
        reason=stop.reason,
        command=stop.command,
        awaits_answer=stop.awaits_answer,
        answers=_answers(stop.remedy) if stop.awaits_answer and stop.remedy else {},
        color=facts.recipe.risk.color,
        contract=contract,
        criteria=_criteria(facts, contract, review.result if review else Result()),
        claim=history.calls.claim.summary,
        built_by=", ".join(dict.fromkeys(by)),
        work=[diff_of(project, facts, head) for head in heads_of(project, facts)],
        checks=_checks(facts),
        review=review.result if review else None,
        artifacts={
            n: project.layout.shown(project.layout.artifact(node.key, job, n))
            for n, job in history.calls.artifacts.items()
        },
        missing_artifacts=[
            name
            for name in node.receipt_artifacts
            if name not in history.calls.artifacts and not node.variants
        ],
        decisions=decisions_of(project, facts),
        variants=[variant_line(project, variant) for variant in facts.variants],
        notes=[f"{note.topic} ({note.by}): {note.text}" for note in history.answers.notes]
        + [f"asked for: {text}" for text in history.answers.requests],
        demo=history.release.pre.demo if history.release.pre else "",
        warnings=_warnings(project, facts),
        cost=cost_of([call for each in progress.units for call in each.history.calls.ended]),
    )


def _answers(accept: Remedy) -> dict[str, str]:
    notes = {"accept": "", "retry": "what to change", "block": ""}
    return {word: str(replace(accept, word=word, note=note)) for word, note in notes.items()}


def as_text(receipt: Receipt, *, with_commands: bool = True) -> str:
    return render("receipt.txt", r=receipt, c=receipt.contract, with_commands=with_commands)


def _criteria(facts: Facts, contract: Contract, review: Result) -> list[CriterionLine]:
    checks = {
        line.name: line
        for line in _checks(facts)
        if Check(line.name, line.command) in facts.node.checks
    }
    claims, verdicts = (
        {each.number: each for each in said.criteria}
        for said in (facts.history.calls.claim, review)
    )
    return [
        CriterionLine(
            criterion.text, claims.get(n), checks.get(criterion.check_name(n)), verdicts.get(n)
        )
        for n, criterion in enumerate(contract.criteria, 1)
    ]


def _checks(facts: Facts) -> list[CheckLine]:
    """The results for the tree that lands, or that has landed."""
    history, lines = facts.history, []
    instead = history.main.landings[-1].instead if history.main.landings else None
    for gate, check in checks_of(facts) if history.work.head else ():
        result = history.checks.results.get(check_key(gate, check, (instead or facts.head).landing))
        lines.append(CheckLine(gate, check.name, check.command, result.ok if result else None))
    return lines


def _warnings(project: Project, facts: Facts) -> list[str]:
    history, found = facts.history, []
    if (
        facts.node.type == "capability"
        and history.answers.receipts
        and not (history.work.head or facts.variants)
    ):
        found.append(
            "gddc saw no commit for this node and ran no check. Accepting it lands nothing."
        )
    found += [f"{landing.doubt}." for landing in history.main.landings if landing.doubt]
    if outside := history.issue.merged_outside:
        found.append(
            f"{outside.by} merged {outside.url}, past gddc's gates. A block does not revert it."
        )
    if not history.main.final and (other := replaced_in_pre(project, facts)):
        found.append(
            f"{other} has since replaced it in pre. `gddc launch {facts.node.key}` puts it back."
        )
    if (
        history.work.head
        and facts.tip not in (None, history.work.head.commit)
        and not history.main.final
    ):
        found.append(f"{facts.node.branch} has moved since. Run `doit` for a new receipt.")
    found += [
        call.result.problem
        for call in history.calls.ended[-3:]
        if call.result.problem and call.role != "reviewer"
    ]
    return found
