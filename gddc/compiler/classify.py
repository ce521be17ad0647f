"""Gives each node its scope, colour and recipe."""

from functools import cache

from gddc.compiler.read_node import NodeSource
from gddc.compiler.risk import assess, gates_of
from gddc.compiler.settings import Settings
from gddc.compiler.staffing import check_families, staff_for
from gddc.compiler.zones import ZoneMap
from gddc.model.base import Frozen, digest
from gddc.model.diagnostics import Report
from gddc.model.node import ADR_PATTERN, COLORS, Check, Color, Kind, NodeType
from gddc.model.patterns import PatternIndex, contains, overlaps
from gddc.model.plan import Gate, Recipe
from gddc.state.decide.gate import Case


class Traits(Frozen):
    """The facts about a node that decide its recipe. Nodes with equal traits share one."""

    color: Color
    g1: bool
    type: NodeType
    kind: Kind
    provisional: bool
    has_work: bool
    resumable: bool
    human_gate: bool
    modes: tuple[str, ...]
    can_hold_a_test: bool


class Classification(Frozen):
    patterns: tuple[str, ...]
    features: tuple[str, ...]
    traits: Traits
    rules: str
    """The digest of the settings that it was made under."""


class Classifier:
    """Classifies the nodes of one graph."""

    def __init__(self, settings: Settings, report: Report) -> None:
        self._settings, self._rules, self._report = settings, settings.graph.rules, report
        self.rules_digest = digest(settings.graph)
        self._zones = ZoneMap(self._rules.zones)
        self._protected = PatternIndex(settings.graph.protected)
        self._recipes: dict[Traits, Recipe] = {}
        tests = self._rules.acceptance.test_patterns
        self._can_be_a_test = cache(lambda text: any(overlaps(text, each) for each in tests))

    def classify(self, source: NodeSource) -> Classification:
        node, contract = source.node, source.node.contract
        patterns = {located.text for located in source.patterns}
        features = set() if contract.kind == "Spike" else self._features(patterns)
        patterns |= features
        if contract.kind == "Spike" and not any(overlaps(ADR_PATTERN, text) for text in patterns):
            patterns.add(ADR_PATTERN)
        colors = [node.min_color, *(self._zones.shade(text).color for text in patterns)]
        if not contract.paths:
            colors.append("yellow")
        traits = Traits(
            color=max(colors, key=COLORS.index),
            g1=bool(features),
            type=contract.type,
            kind=contract.kind,
            provisional=node.status == "provisional",
            has_work=node.has_work,
            resumable=node.resumable,
            human_gate=node.human_gate,
            modes=node.modes,
            can_hold_a_test=not contract.paths or any(map(self._can_be_a_test, patterns)),
        )
        if node.has_work:
            self._validate(source, self.recipe(traits))
        return Classification(
            tuple(sorted(patterns)), tuple(sorted(features)), traits, self.rules_digest
        )

    def recipe(self, traits: Traits) -> Recipe:
        if traits not in self._recipes:
            self._recipes[traits] = self._new_recipe(traits)
        return self._recipes[traits]

    def _features(self, patterns: set[str]) -> set[str]:
        """The patterns that can match a scenario, and the same ones in the hidden folder."""
        folder, hidden = f"{self._rules.acceptance.dir}/", f"{self._rules.acceptance.hidden}/"
        features = {
            text
            for text in patterns
            if text.startswith(folder)
            and not text.startswith(f"{folder}regression/")
            and overlaps("**/*.feature", text)
        }
        shown = [text for text in features if not text.startswith(hidden)]
        return features | {hidden + text.removeprefix(folder) for text in shown}

    def _new_recipe(self, traits: Traits) -> Recipe:
        rules = self._rules
        staff = staff_for(rules, traits.color, traits.modes)
        risk = assess(
            rules,
            traits.color,
            traits.kind,
            g1=traits.g1,
            resumable=traits.resumable,
            can_test=traits.can_hold_a_test and not staff.by_person,
        )
        if traits.has_work:
            check_families(staff, risk, self._settings, self._report)
        case = Case(risk, rules, traits.human_gate or traits.provisional)
        by_type: dict[NodeType, tuple[Gate, ...]] = {
            "capability": gates_of(case, traits.kind),
            "milestone": ("human-review",),
            "constraint": (),
        }
        built = by_type[traits.type]
        lands_code = traits.type == "capability" and traits.kind != "Spike"
        g3 = {n: c for n, c in rules.g3.items() if risk.mutation or not n.startswith("mutation")}
        red = sorted({path for zone in rules.red_zones for path in zone.paths})
        return Recipe(
            risk=risk,
            staff=staff,
            gates=("human-review",) if traits.provisional and built else built,
            built_gates=built,
            g2=tuple(Check(*item) for item in rules.g2.items() if lands_code),
            g3=tuple(Check(*item) for item in g3.items() if lands_code),
            zones=digest(red) if red and lands_code else "",
            cut=self._zones.cut(traits.color),
        )

    def _validate(self, source: NodeSource, recipe: Recipe) -> None:
        for located in source.patterns:
            if contains(self._protected.overlapping(located.text), located.text):
                message = f"`{located.text}` is protected, so no node may change it"
                remedy = "take it out of the node, and make that change yourself"
                self._report.error("protected-path", located.span, message, remedy)
        if "plan" in recipe.gates and not source.node.contract.plan:
            message = (
                f"`{source.node.id}` is {recipe.risk.color} and has no `plan`, so it will wait"
            )
            remedy = "add `plan:` with what, how, the risks and how to roll back"
            self._report.warn("missing-plan", source.span, message, remedy)
