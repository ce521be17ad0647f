"""The compiler's output: all that the runtime and the back ends know of the graph."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, get_args

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.node import Check, Color, Kind, NodeType, Status, branch_of, variant_id
from gddc.model.patterns import matches
from gddc.model.rules import Agent, Rules

NodeGate = Literal[
    "g1", "plan", "tests", "build", "g2", "g3", "agent-review",
    "pre", "human-review", "merge", "release",
]  # fmt: skip
"""In the order that a node meets them. Each has a module in `gddc.state.decide.gates`."""
NODE_GATES: tuple[NodeGate, ...] = get_args(NodeGate)
Gate = Literal["g0", "zones", NodeGate]
Role = Literal["builder-test", "builder-build", "builder-spike", "reviewer", "orchestrator"]


def is_builder(role: Role) -> bool:
    return role.startswith("builder")


class Risk(Frozen):
    """A row of the risk table, as it applies to one node."""

    color: Color
    lane: Literal["fast", "full"]
    g1: bool
    tests_first: bool
    mutation: bool
    reviewer: bool
    review: Literal["quick", "deep"]
    g4: bool
    human_plan: bool


class Staff(Frozen):
    """Who plays each role. An agent with no executor is a role that the rules leave open."""

    builder: Agent
    tester: Agent
    orchestrator: Agent
    reviewer: Agent
    wanted: tuple[str, ...] = ()
    """The node's execution modes, when none of them names a defined executor."""
    repairer: Agent = Agent()
    """The Builder from its second repair round on."""

    @property
    def by_person(self) -> bool:
        return self.builder.executor == "human"

    def of(self, role: Role) -> Agent:
        others = {
            "builder-test": self.tester,
            "orchestrator": self.orchestrator,
            "reviewer": self.reviewer,
        }
        return others.get(role, self.builder)


class Recipe(Frozen):
    """What the rules decide for a node. Nodes of equal risk share one."""

    risk: Risk
    staff: Staff
    gates: tuple[Gate, ...]
    """The node's doit tasks."""
    built_gates: tuple[Gate, ...]
    """Its gates when it is built here. They differ from `gates` for a provisional node."""
    g2: tuple[Check, ...]
    g3: tuple[Check, ...]
    zones: str
    """The digest of the red zones that must be approved first, if any."""
    cut: tuple[str, ...]
    """Riskier zones that its patterns reach but do not take their colour from."""


PROTECTED = "is protected"
"""The one objection of a scope that no ask can lift."""


class Scope(Frozen):
    """The paths that a node's work may touch."""

    patterns: tuple[str, ...]
    cut: tuple[str, ...]
    protected: tuple[str, ...]
    unbounded_except: tuple[str, ...] | None
    """For a node with no `paths`: the red zones, outside of which all is in scope."""

    def objection(self, path: str) -> str | None:
        # Guards also hold in lower case, for file systems that ignore case.
        spellings = {path, path.lower()}
        if any(matches(self.protected, each) for each in spellings):
            return PROTECTED
        if any(matches(self.cut, each) for each in spellings):
            return "is in a riskier zone than the node"
        if matches(self.patterns, path):
            return None
        if self.unbounded_except is None:
            return "is outside the node's paths"
        if any(matches(self.unbounded_except, each) for each in spellings):
            return "is in a red zone"
        return None


class PlannedNode(Frozen):
    graph: str
    id: str
    title: str
    file: str
    recipe: int
    """An index into `Plan.recipes`."""
    contract: str
    """The digest of the contract's file."""
    wording: str = field(name="ask")
    """The digest of the contract without its scope and edges: what is asked for, in words."""
    type: NodeType = "capability"
    kind: Kind = "Feature"
    status: Status = "pending"
    depends_on: tuple[str, ...] = ()
    constrained_by: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    unbounded: bool = False
    features: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    repo_artifacts: tuple[str, ...] = ()
    receipt_artifacts: tuple[str, ...] = ()
    has_plan: bool = False
    changelog: str = ""
    closes: str = ""
    """The GitHub issue that its landing closes, as `OWNER/REPO#12`."""
    resolution: str = ""
    variants: tuple[str, ...] = ()
    variant: int = 0
    """Set on the copy of a Spike that stands for one of its variants."""
    work_name: str = ""
    """Set on the copy that a `ProgressReader` gives, if another node has the branch of its id."""

    @property
    def key(self) -> str:
        return f"{self.graph}/{self.id}"

    @property
    def subject(self) -> str:
        """Its name in the ledger."""
        return f"{self.key}.v{self.variant}" if self.variant else self.key

    @property
    def slug(self) -> str:
        """Its name among branches and worktrees."""
        name = self.work_name or self.id
        return variant_id(name, self.variant) if self.variant else name

    @property
    def branch(self) -> str:
        return branch_of(self.slug)

    @property
    def units(self) -> tuple[PlannedNode, ...]:
        """All that has rows and jobs of its own: the node, and then its variants."""
        return (self, *self.each_variant())

    def each_variant(self) -> list[PlannedNode]:
        if self.variant:
            return []
        return [replace(self, variant=number + 1) for number in range(len(self.variants))]


class PlannedGraph(Frozen):
    name: str
    rules: Rules
    repo: str
    """The work repo's path from the root. It is empty for the root's own repo."""
    repo_name: str
    """`repo`, as project.yaml has it."""
    settings: tuple[str, ...]
    """The files that its rules come from, whether they exist or not."""
    max_jobs: int | None
    protected: tuple[str, ...]
    red: tuple[str, ...]


class Plan(Frozen):
    graphs: dict[str, PlannedGraph]
    nodes: dict[str, PlannedNode]
    """By `GRAPH/ID`. Dependencies come first, and otherwise the most urgent."""
    recipes: tuple[Recipe, ...]
    sources: dict[str, str]
    """The digest of each file that the plan was compiled from."""
    root_rules: Rules

    def recipe(self, node: PlannedNode) -> Recipe:
        return self.recipes[node.recipe]

    def rules(self, node: PlannedNode) -> Rules:
        return self.graphs[node.graph].rules

    def nodes_of(self, graphs: Collection[str]) -> list[PlannedNode]:
        """The nodes of these graphs, or all of them if none is named."""
        return [node for node in self.nodes.values() if not graphs or node.graph in graphs]

    def scope(self, node: PlannedNode) -> Scope:
        graph = self.graphs[node.graph]
        red = graph.red if node.unbounded else None
        return Scope(node.patterns, self.recipe(node).cut, graph.protected, red)


def own_files(prefix: str | None) -> tuple[str, ...]:
    """What is always protected in a repo that has the root at `prefix`, if it has it at all."""
    names = ("graphs/**", "rules.toml", "dodo.py", ".gddc/**")
    return () if prefix is None else tuple(prefix + name for name in names)


def dependents_among(nodes: Iterable[PlannedNode]) -> dict[str, list[str]]:
    """For any key, those of `nodes` that depend on it directly."""
    dependents: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        for needed in node.depends_on:
            dependents[needed].append(node.key)
    return dependents
