"""The risk table: from a colour and a lane to a plan of gates."""

from msgspec.structs import asdict, replace

from gddc.model.node import Color, Kind
from gddc.model.plan import NODE_GATES, Gate, Risk
from gddc.model.rules import Cells, Rules
from gddc.state.decide.gate import Case, definition

_LIGHT = Cells(
    tests_first=False,
    reviewer=False,
    mutation=False,
    review="quick",
    g4_if_g1=False,
    human_plan=False,
)
RED_ROW = Cells(
    tests_first=True, reviewer=True, mutation=True, review="deep", g4_if_g1=True, human_plan=True
)


def assess(
    rules: Rules, color: Color, kind: Kind, *, g1: bool, resumable: bool, can_test: bool
) -> Risk:
    fast = resumable and color != "red" and not g1
    row = _LIGHT if kind == "Spike" else _row(rules, color, fast, g1)
    return Risk(
        color=color,
        lane="fast" if fast else "full",
        g1=g1,
        tests_first=bool(row.tests_first) and kind != "No-code" and can_test,
        mutation=bool(row.mutation),
        reviewer=bool(row.reviewer),
        review=row.review or "quick",
        g4=kind == "Spike" or color == "red" or (g1 and bool(row.g4_if_g1)),
        human_plan=bool(row.human_plan),
    )


def _row(rules: Rules, color: Color, fast: bool, g1: bool) -> Cells:
    if color == "red":
        return RED_ROW
    row = _LIGHT
    if color == "yellow" or not fast:
        row = replace(row, tests_first=color == "yellow" or g1, reviewer=True, g4_if_g1=True)
    changes = rules.color.green if color == "green" else rules.color.yellow
    for cells in (changes, changes.fast if fast else changes.full):
        given = {name: getattr(cells, name) for name in asdict(row)}
        row = replace(row, **{name: value for name, value in given.items() if value is not None})
    return row


def gates_of(case: Case, kind: Kind) -> tuple[Gate, ...]:
    order: list[Gate] = list(NODE_GATES)
    if kind == "Spike":
        order = [gate for gate in order if definition(gate).for_spikes]
    elif case.rules.review.after_merge:
        order.remove("merge")
        order.insert(order.index("pre"), "merge")
    return tuple(gate for gate in order if definition(gate).is_wanted(case))
