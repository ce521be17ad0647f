"""Decides who builds, replans and reviews a node."""

from gddc.compiler.settings import Settings
from gddc.model.diagnostics import Report
from gddc.model.node import Color
from gddc.model.plan import Risk, Staff
from gddc.model.rules import Agent, Builder, Rules

_RULES_BUILDER = ("agent", "local_subprocess")
_ALIASES = {"jules_api": "jules"}


def staff_for(rules: Rules, color: Color, modes: tuple[str, ...]) -> Staff:
    usual = _by_color(rules.builder, color, Agent())
    builder = _builder_for(rules, usual, modes)
    # A node that names its own executor keeps it for test mode too.
    tester = _by_color(rules.builder_test, color, builder) if builder == usual else builder
    wanted = () if builder.executor or set(modes) & set(_RULES_BUILDER) else modes
    is_relieved = (
        builder == usual and builder.executor != "human" and not rules.label(builder.executor)
    )
    repairer = _overlaid(builder, rules.builder.repair) if is_relieved else builder
    planner = _overlaid(builder, rules.orchestrator)
    return Staff(builder, tester, planner, rules.reviewer, wanted, repairer)


def _builder_for(rules: Rules, usual: Agent, modes: tuple[str, ...]) -> Agent:
    for place, typed in enumerate(modes):
        mode = typed if typed in rules.executors else _ALIASES.get(typed.lower(), typed.lower())
        if mode == "human" and place > 0:
            continue
        if rules.defines(mode):
            return usual if mode == usual.executor else Agent(mode)
        if mode in _RULES_BUILDER and usual.executor:
            return usual
    return Agent() if modes else usual


def _by_color(table: Builder, color: Color, default: Agent) -> Agent:
    return _overlaid(_overlaid(default, table), getattr(table, color))


def _overlaid(default: Agent, given: Agent) -> Agent:
    """Lays `given` over `default`. A new executor inherits nothing, since models differ."""
    if given.executor not in ("", default.executor):
        default = Agent()
    return Agent(
        given.executor or default.executor,
        given.model or default.model,
        given.effort or default.effort,
    )


def check_families(staff: Staff, risk: Risk, settings: Settings, report: Report) -> None:
    rules = settings.graph.rules
    if not risk.reviewer or not staff.reviewer.executor or rules.same_family_accepted:
        return
    family = rules.family(staff.reviewer)
    for builder in dict.fromkeys(
        (staff.builder, *[staff.tester] * risk.tests_first, staff.repairer)
    ):
        if builder.executor and rules.family(builder) == family:
            report.error(
                "same-family",
                settings.span("reviewer", "executor"),
                f"the Reviewer is of the same family, `{family}`, as the Builder "
                f"`{builder.executor}`",
                "name a Reviewer of another family, or put `same_family_accepted = true` "
                "at the top of the rules",
            )
