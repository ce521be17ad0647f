"""The risk table: from a colour and a lane to a plan of gates."""

from msgspec.structs import asdict, replace

from gddc.model.node import Color, Kind
from gddc.model.plan import Gate, Risk
from gddc.model.rules import Cells, Rules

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
    rules: Rules, color: Color, kind: Kind, *, g1: bool, resumable: bool, by_person: bool
) -> Risk:
    fast = resumable and color != "red" and not g1
    row = _LIGHT if kind == "Spike" else _row(rules, color, fast, g1)
    return Risk(
        color=color,
        lane="fast" if fast else "full",
        g1=g1,
        tests_first=bool(row.tests_first) and kind != "No-code" and not by_person,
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


def gates_of(risk: Risk, rules: Rules, kind: Kind, *, human_gate: bool) -> tuple[Gate, ...]:
    if kind == "Spike":
        return ("build", "g2", "human-review", "merge")
    reviewed = rules.review.always or risk.g4 or human_gate
    wanted: dict[Gate, bool] = {
        "g1": risk.g1,
        "plan": risk.human_plan,
        "tests": risk.tests_first,
        "build": True,
        "g2": True,
        "g3": True,
        "agent-review": risk.reviewer,
    }
    if rules.review.after_merge:
        wanted["merge"] = True
    wanted |= {"pre": rules.releases, "human-review": reviewed}
    wanted |= {"merge": True, "release": rules.releases}
    return tuple(gate for gate, is_wanted in wanted.items() if is_wanted)
