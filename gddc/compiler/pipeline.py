"""The compiler's passes, in order."""

from collections import defaultdict
from collections.abc import Callable, Collection

import msgspec
from msgspec.structs import replace

from gddc.compiler.classify import Classification, Classifier
from gddc.compiler.link import Dag, link
from gddc.compiler.overlap import warn_of_overlaps
from gddc.compiler.read_node import NodeSource, id_from_path, read_node
from gddc.compiler.read_project import ProjectFile
from gddc.compiler.read_rules import read_rules
from gddc.compiler.settings import Settings, joined, read_settings
from gddc.compiler.validate import refuse_shared_branches, warn_of_slips
from gddc.model import limits
from gddc.model.base import Frozen, digest, digest_bytes
from gddc.model.diagnostics import Diagnostic, Report, Span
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


ReadNodes = dict[str, tuple[str, NodeSource]]
"""By path, the node files that were read with no diagnostic, each with the digest of its bytes."""


def compile_sources(
    sources: Sources,
    read: ReadNodes | None = None,
    find_closed: Callable[[], Collection[str]] = tuple,
) -> Compilation:
    """`find_closed` names the nodes that have closed in runs. It is called only for a warning."""
    report = Report()
    files, digests = sources.files, sources.digests()
    root = read_rules(RULES, files[RULES], report) if RULES in files else None
    names = sorted({path.split("/")[1] for path in files if path != RULES})
    settings = {name: read_settings(name, sources, root, report) for name in names}
    nodes, unread = _read_nodes(sources, digests, {} if read is None else read, report)
    dag = link(nodes, unread, report)
    classifiers = {name: Classifier(each, report) for name, each in settings.items()}
    classes = {key: classifiers[s.node.graph].classify(s) for key, s in dag.sources.items()}
    refuse_shared_branches(dag, report)
    upstream = _upstream_constraints(dag, report)
    recipes: dict[Recipe, int] = {}
    planned, contracts = {}, {}
    constraints = set[str]().union(*upstream.values())
    wording = {key: _as_constraint(dag.sources[key].node.contract) for key in constraints}
    for key, source in dag.sources.items():
        contract, found = source.node.contract, classes[key]
        if upstream[key]:
            inherited = tuple(wording[each] for each in upstream[key])
            contract = replace(contract, inherited_constraints=inherited)
        contracts[key] = msgspec.json.encode(contract)
        recipe = recipes.setdefault(found.recipe, len(recipes))
        planned[key] = _planned(source, contract, contracts[key], found, recipe, upstream[key])
    graphs = {name: each.graph for name, each in settings.items()}
    root_rules = joined([root] if root else [], ProjectFile())
    plan = Plan(graphs, planned, tuple(recipes), digests, root_rules)

    def diagnostics(closed: set[str]) -> tuple[Diagnostic, ...]:
        found = report.without_warnings_in({dag.sources[key].span.file for key in closed})
        warn_of_slips(dag, settings, classes, closed, unread, found)
        for keys in _open_nodes_by_repo(dag, settings, closed):
            warn_of_overlaps(dag, keys, found)
        return found.sorted()

    complete = {key for key, node in planned.items() if node.status == "complete"}
    said = diagnostics(complete)
    has_warnings = any(each.severity == "warning" for each in said)
    if has_warnings and (others := (planned.keys() & find_closed()) - complete):
        said = diagnostics(complete | others)
    return Compilation(said, plan, contracts)


def _read_nodes(
    sources: Sources, digests: dict[str, str], read: ReadNodes, report: Report
) -> tuple[list[NodeSource], set[str]]:
    paths = sorted(path for path in sources.files if path.count("/") >= 3)
    if len(paths) > limits.NODES:
        message = f"there are more nodes than the limit of {limits.NODES:,}"
        report.error("limit", Span(paths[-1]), message, "give some graphs a root of their own")
        return [], set()
    nodes, unread = [], set()
    for path in paths:
        graph = path.split("/")[1]
        if path.count("/") > 3:
            message = "gddc reads no node from a folder inside `nodes/`"
            remedy = "move it up, or end the folder's name in `.bak`"
            report.warn("unread-file", Span(path), message, remedy)
        elif node := _read_once(graph, path, sources.files[path], digests[path], read, report):
            nodes.append(node)
        else:
            unread.add(f"{graph}/{id_from_path(path)}")
    return nodes, unread


def _read_once(
    graph: str, path: str, data: bytes, content: str, read: ReadNodes, report: Report
) -> NodeSource | None:
    if path in read and read[path][0] == content:
        return read[path][1]
    before = len(report)
    node = read_node(graph, path, data, report)
    if node and len(report) == before:
        read[path] = (content, node)
    return node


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
    contract: Contract,
    encoded: bytes,
    found: Classification,
    recipe: int,
    upstream: tuple[str, ...],
) -> PlannedNode:
    node = source.node
    return PlannedNode(
        graph=node.graph,
        id=node.id,
        title=contract.title,
        file=source.span.file,
        recipe=recipe,
        contract=digest_bytes(encoded),
        wording=digest(replace(contract, paths=(), required_artifacts=(), depends_on=())),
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
