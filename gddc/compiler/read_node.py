"""Reads one node file."""

from typing import Self, get_args

import msgspec
from msgspec.structs import replace
from yaml import MappingNode, ScalarNode
from yaml import Node as YamlNode

from gddc.compiler.fields import Fields, Located
from gddc.model import limits, patterns
from gddc.model.base import Frozen, digest, digest_bytes
from gddc.model.diagnostics import Report, Span
from gddc.model.node import (
    COLORS,
    ID,
    ISSUE,
    KINDS,
    PRIORITIES,
    Check,
    Contract,
    Criterion,
    Kind,
    Node,
    NodeType,
    Priority,
    Status,
    slug,
)

KEYS = frozenset((
    "schema_version", "schema_type", "node_id", "title", "type", "kind", "why", "goal", "context",
    "depends_on", "unlocks", "paths", "acceptance_criteria", "acceptance", "constraints",
    "allowed_execution_modes", "required_artifacts", "status", "priority", "min_color",
    "resumable", "plan", "changelog", "options", "variants", "human_gate", "resolution", "closes",
))  # fmt: skip
_SYNONYMS = {
    **dict.fromkeys(("deps", "depends", "dependencies", "blocked_by", "requires"), "depends_on"),
    "criteria": "acceptance_criteria",
}
_CRITERION_KEYS = frozenset(("id", "criterion", "command"))
_CRITERION_SYNONYMS = {"cmd": "command", "run": "command", "criteria": "criterion"}

_TYPES: dict[str, NodeType] = {name: name for name in get_args(NodeType)}
_KINDS: dict[str, Kind] = {name.lower(): name for name in KINDS}
_COLORS = {str(name): name for name in COLORS}
_PRIORITIES: dict[str, Priority] = {name: name for name in PRIORITIES}
# GDDP also stores a job's state here. gddc computes that from the ledger.
STATUSES: dict[str, Status] = {
    **{name: name for name in get_args(Status)},
    **dict.fromkeys(("ready", "running", "failed"), "pending"),
}


class EncodedContract(Frozen):
    json: bytes
    digest: str
    wording: str
    """The digest of all but its scope and its dependencies."""

    @classmethod
    def of(cls, contract: Contract) -> Self:
        data = msgspec.json.encode(contract)
        wording = digest(replace(contract, paths=(), required_artifacts=(), depends_on=()))
        return cls(data, digest_bytes(data), wording)

    def decoded(self) -> Contract:
        return msgspec.json.decode(self.json, type=Contract)


class NodeSource(Frozen):
    """A node, and where its parts stand in its file."""

    node: Node
    """Its contract has no prose, which no pass reads, and which would slow the cache."""
    contract: EncodedContract
    span: Span
    """Where its id is given."""
    depends_on: tuple[Located, ...]
    unlocks: tuple[Located, ...]
    patterns: tuple[Located, ...]
    """`paths`, and the required artifacts that are in the repo."""
    unknown_keys: tuple[Located, ...]


def id_from_path(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def read_node(graph: str, path: str, data: bytes, report: Report) -> NodeSource | None:
    fields = Fields.read(path, data, report)
    if fields is None:
        return None
    unknown = fields.unknown_keys(KEYS, _SYNONYMS)
    version = fields.text("schema_version")
    if version and version.partition(".")[0] != "1":
        message = f"this gddc reads schema version 1, not `{version}`"
        fields.refuse("schema_version", message, "upgrade gddc")
    node_id = fields.word("node_id") or id_from_path(path)
    span = fields.span("node_id" if "node_id" in fields.keys else "title")
    if not ID.fullmatch(node_id):
        allowed = f"up to {limits.ID_LENGTH} lowercase letters, digits and hyphens"
        message = f"the id `{node_id}` is not {allowed}"
        report.error("bad-id", span, message, f"write `node_id: {slug(node_id) or 'my-node'}`")
    title = fields.word("title")
    if not title:
        report.error("missing-title", span, f"`{node_id}` has no title", "add `title: ...`")
    kind = fields.choice("kind", _KINDS, "Feature")
    status = fields.choice("status", STATUSES, "pending")
    node_type = fields.choice("type", _TYPES, "capability")
    has_work = node_type == "capability" and status != "complete"
    criteria, checks = _criteria(fields, unknown)
    paths = _patterns(fields.names("paths"), report)
    if "paths" in fields.keys and not fields.items("paths") and has_work:
        message = "`paths` is empty, which could mean no file or any file"
        fields.refuse("paths", message, "list the paths, or delete the key")
    # What a closed node once had to deliver is history, and need not be a path.
    artifacts = _patterns(fields.names("required_artifacts"), report) if has_work else []
    depends_on = _qualified(graph, fields.names("depends_on"))
    contract = Contract(
        title=title,
        type=node_type,
        kind=kind,
        why=fields.text("why"),
        goal=fields.text("goal"),
        context="\n".join(fields.texts("context")),
        plan=fields.text("plan"),
        criteria=criteria,
        constraints=fields.texts("constraints"),
        variants=_variants(fields, node_id, kind, report),
        paths=_as_set(paths),
        required_artifacts=_as_set(artifacts),
        depends_on=_as_set(depends_on),
    )
    node = Node(
        graph=graph,
        id=node_id,
        contract=replace(contract, why="", goal="", context="", criteria=(), constraints=()),
        checks=checks,
        status=status,
        priority=fields.choice("priority", _PRIORITIES, "medium"),
        min_color=fields.choice("min_color", _COLORS, "green"),
        resumable=fields.flag("resumable"),
        human_gate=fields.flag("human_gate"),
        changelog=fields.text("changelog"),
        closes=_issue(fields) if "closes" in fields.keys else "",
        resolution=fields.text("resolution"),
        modes=tuple(mode.text for mode in fields.names("allowed_execution_modes")),
    )
    in_repo = set(node.repo_artifacts)
    return NodeSource(
        node=node,
        contract=EncodedContract.of(contract),
        span=span,
        depends_on=tuple(depends_on),
        unlocks=tuple(_qualified(graph, fields.names("unlocks"))),
        patterns=(*paths, *(artifact for artifact in artifacts if artifact.text in in_repo)),
        unknown_keys=tuple(unknown),
    )


def _issue(fields: Fields) -> str:
    issue = fields.text("closes")
    if not ISSUE.fullmatch(issue):
        message = f"`closes` cannot be `{issue}`"
        if fields.value("closes") is None:
            message = "`closes` is empty: YAML reads a `#` after a space as a comment"
        fields.refuse("closes", message, "name one issue with its repo: `closes: OWNER/REPO#12`")
    return issue


def _as_set(names: list[Located]) -> tuple[str, ...]:
    return tuple(sorted({name.text for name in names}))


def _qualified(graph: str, names: list[Located]) -> list[Located]:
    return [n if "/" in n.text else Located(f"{graph}/{n.text}", n.span) for n in names]


def _patterns(names: list[Located], report: Report) -> list[Located]:
    found = []
    for name in names:
        try:
            found.append(Located(patterns.normalize(name.text), name.span))
        except patterns.PatternError as error:
            report.error(error.code, name.span, str(error), error.help)
    return found


def _criteria(
    fields: Fields, unknown: list[Located]
) -> tuple[tuple[Criterion, ...], tuple[Check, ...]]:
    if "acceptance" in fields.keys and "acceptance_criteria" in fields.keys:
        message = "`acceptance` and `acceptance_criteria` are the same key"
        fields.report_twice(message, fields.keys["acceptance"], fields.keys["acceptance_criteria"])
    criteria, checks = [], []
    seen: dict[str, YamlNode] = {}
    items = fields.items("acceptance_criteria") or fields.items("acceptance")
    for number, item in enumerate(items, 1):
        if not (isinstance(item, MappingNode) and _is_structured(item)):
            criteria.append(Criterion("", fields.document.text(item)))
            continue
        parts = Fields(fields.document, item)
        unknown += parts.unknown_keys(_CRITERION_KEYS, _CRITERION_SYNONYMS)
        name, text, command = parts.word("id"), parts.word("criterion"), parts.text("command")
        if not text and not command:
            remedy = "add `criterion: ...`, or quote the line if it is plain text"
            parts.refuse("id", "this criterion has no text", remedy)
        if name and seen.setdefault(name, item) is not item:
            fields.report_twice(f"two criteria have the id `{name}`", seen[name], item)
        criteria.append(Criterion(name, text or "Its command passes."))
        if command:
            checks.append(Check(criteria[-1].check_name(number), command))
    return tuple(criteria), tuple(checks)


def _is_structured(item: MappingNode) -> bool:
    """Tells `{id: ..., criterion: ...}` from a line of text that has a colon."""
    first = item.value[0][0] if item.value else None
    named = isinstance(first, ScalarNode) and first.value in ("<<", *_CRITERION_KEYS)
    return named or len(item.value) > 1


def _variants(fields: Fields, node_id: str, kind: Kind, report: Report) -> tuple[str, ...]:
    options, count = fields.texts("options"), fields.number("variants", 0)
    if not options and count is None:
        return ()
    span = fields.span("options" if options else "variants")
    wanted = len(options) if count is None else count
    if options and count is not None:
        message = "`options` and `variants` do not go together"
        remedy = "give one variant for each option, or n variants of the same brief"
    elif kind != "Spike":
        message = f"only a Spike has variants, and {node_id} is a {kind}"
        remedy = "add `kind: Spike`, or leave out `options` and `variants`"
    elif not 2 <= wanted <= 4:
        message, remedy = f"a spike has 2 to 4 variants, not {wanted}", "give 2, 3 or 4"
    else:
        return options or ("",) * wanted
    report.error("bad-variants", span, message, remedy)
    return ()
