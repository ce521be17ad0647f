"""The compiler's passes, in order."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache

from msgspec.structs import replace

from gddc.compiler.classify import Classification, Classifier, Traits
from gddc.compiler.link import Dag, link
from gddc.compiler.node_files import ReadNodes, read_node_files
from gddc.compiler.overlap import warn_of_overlaps
from gddc.compiler.read_node import EncodedContract, NodeSource
from gddc.compiler.read_project import ProjectFile
from gddc.compiler.read_rules import read_rules
from gddc.compiler.settings import Settings, joined, read_settings
from gddc.compiler.validate import refuse_shared_branches, warn_of_slips
from gddc.model import limits
from gddc.model.base import Frozen
from gddc.model.diagnostics import Diagnostic, Report
from gddc.model.node import RECEIPT_ARTIFACTS, Contract
from gddc.model.plan import Plan, PlannedNode, Recipe
from gddc.model.sources import RULES, Sources


class Compilation(Frozen):
    diagnostics: tuple[Diagnostic, ...]
    draft: Plan
    """The plan of what could be read. With errors, it must not be run."""
    contracts: dict[str, bytes]
    """Each node's contract as canonical JSON."""

    @property
    def plan(self) -> Plan | None:
        return None if any(found.severity == "error" for found in self.diagnostics) else self.draft


def compile_sources(
    sources: Sources,
    read: ReadNodes | None = None,
    find_closed: Callable[[], Collection[str]] = tuple,
) -> Compilation:
    """`find_closed` names the nodes that have closed in runs. It is called only for a warning."""
    report = Report()
    files, digests = sources.files, sources.digests()
    root = read_rules(RULES, files[RULES], report) if RULES in files else None
    names = sorted({path.split("/", 2)[1] for path in files if path != RULES})
    settings = {name: read_settings(name, sources, root, report) for name in names}
    classifiers = {name: Classifier(each, report) for name, each in settings.items()}
    known = {} if read is None else read
    node_files, unread = read_node_files(sources, digests, classifiers, known, report)
    dag = link((each.source for each in node_files.values()), unread, report)
    refuse_shared_branches(dag, report)
    upstream = _upstream_constraints(dag, report)
    constraints = set[str]().union(*upstream.values())
    wording = {key: _as_constraint(dag.sources[key].contract.decoded()) for key in constraints}
    recipes: dict[Recipe, int] = {}

    @cache
    def number_of_recipe(graph: str, traits: Traits) -> int:
        return recipes.setdefault(classifiers[graph].recipe(traits), len(recipes))

    planned, contracts = {}, {}
    for key, source in dag.sources.items():
        contract, found = source.contract, node_files[source.span.file].classification
        if upstream[key]:
            inherited = tuple(wording[each] for each in upstream[key])
            contract = EncodedContract.of(
                replace(contract.decoded(), inherited_constraints=inherited)
            )
        contracts[key] = contract.json
        recipe = number_of_recipe(source.node.graph, found.traits)
        planned[key] = _planned(source, contract, found, recipe, upstream[key])
    graphs = {name: each.graph for name, each in settings.items()}
    root_rules = joined([root] if root else [], ProjectFile())
    plan = Plan(graphs, planned, tuple(recipes), digests, root_rules)

    def diagnostics(closed: set[str]) -> tuple[Diagnostic, ...]:
        found = report.without_warnings_in({dag.sources[key].span.file for key in closed})
        warn_of_slips(dag, settings, plan, closed, unread, found)
        for keys in _open_nodes_by_repo(dag, settings, closed):
            warn_of_overlaps(dag, keys, found)
        return found.sorted()

    complete = {key for key, node in planned.items() if node.status == "complete"}
    said = diagnostics(complete)
    has_warnings = any(each.severity == "warning" for each in said)
    if has_warnings and (others := (planned.keys() & find_closed()) - complete):
        said = diagnostics(complete | others)
    return Compilation(said, plan, contracts)


def _open_nodes_by_repo(
    dag: Dag, settings: dict[str, Settings], closed: set[str]
) -> list[list[str]]:
    by_repo = defaultdict(list)
    for key, source in dag.sources.items():
        node = source.node
        is_open = node.has_work and node.status == "pending" and key not in closed
        if is_open and node.contract.kind != "Spike":
            by_repo[settings[node.graph].graph.repo].append(key)
    return list(by_repo.values())


def _upstream_constraints(dag: Dag, report: Report) -> dict[str, tuple[str, ...]]:
    upstream: dict[str, tuple[str, ...]] = {}
    passed_on: dict[str, tuple[str, ...]] = {}
    for key, source in dag.sources.items():
        inherited = {passed_on[needed] for needed in dag.dependencies[key]}
        found = inherited.pop() if len(inherited) == 1 else tuple(sorted(set().union(*inherited)))
        if len(found) > (most := limits.UPSTREAM_CONSTRAINTS):
            message = f"more constraint nodes than the limit of {most} lead here"
            report.error("limit", source.span, message, "join some of them into one")
            found = ()
        upstream[key] = found
        is_constraint = source.node.contract.type == "constraint"
        passed_on[key] = tuple(sorted((*found, key))) if is_constraint else found
    return upstream


def _as_constraint(contract: Contract) -> str:
    parts = (contract.title, contract.why, contract.goal, contract.context)
    lines = (*parts, *(criterion.text for criterion in contract.criteria), *contract.constraints)
    return "\n".join(filter(None, lines))


def _planned(
    source: NodeSource,
    encoded: EncodedContract,
    found: Classification,
    recipe: int,
    upstream: tuple[str, ...],
) -> PlannedNode:
    node, contract = source.node, source.node.contract
    return PlannedNode(
        graph=node.graph,
        id=node.id,
        title=contract.title,
        file=source.span.file,
        recipe=recipe,
        contract=encoded.digest,
        wording=encoded.wording,
        type=contract.type,
        kind=contract.kind,
        status=node.status,
        depends_on=contract.depends_on,
        constrained_by=upstream,
        patterns=found.patterns,
        unbounded=not contract.paths,
        features=found.features,
        checks=() if contract.kind == "Spike" else node.checks,
        repo_artifacts=node.repo_artifacts,
        receipt_artifacts=tuple(n for n in contract.required_artifacts if n in RECEIPT_ARTIFACTS),
        has_plan=bool(contract.plan),
        changelog=node.changelog,
        closes=node.closes,
        resolution=node.resolution,
        variants=contract.variants,
    )
