"""JSON Schemas, with which editors complete and check nodes and rules."""

from typing import Any, get_args

import msgspec

from gddc.compiler.read_node import STATUSES
from gddc.model.node import COLORS, ID, ISSUE, KINDS, PRIORITIES, NodeType
from gddc.model.rules import EXECUTOR_KINDS, Rules

_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_TEXT = {"type": ["string", "number", "boolean"]}
_FLAG = {"type": "boolean"}


def _list(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [{"type": "array", "items": item}, item, {"type": "null"}]}


_CRITERION = {
    "type": "object",
    "properties": {
        "id": _TEXT,
        "criterion": _TEXT,
        "command": {"type": "string", "description": "A shell command that G2 runs."},
    },
}
_TEXTS = _list(_TEXT)
_TYPE = {"enum": get_args(NodeType)}
_ISSUE = {"type": "string", "pattern": f"^{ISSUE.pattern}$"}
_VARIANTS = {"type": "integer", "minimum": 2, "maximum": 4}
_CRITERIA = _list({"anyOf": [_TEXT, _CRITERION]})
_LINES = _list({"anyOf": [_TEXT, {"type": "object"}]})
_NODE_KEYS: dict[str, tuple[dict[str, Any], str]] = {
    "title": (_TEXT, "One line. It is the subject of the node's commit."),
    "node_id": (_TEXT | {"pattern": f"^{ID.pattern}$"}, "The default is the file's name."),
    "why": (_TEXT, "Why it is wanted, for the brief."),
    "goal": (_TEXT, "What to reach, for the brief."),
    "context": (_LINES, "More for the brief, such as what to reuse."),
    "depends_on": (_TEXTS, "Nodes that must close first, as ID or GRAPH/ID."),
    "paths": (_TEXTS, "The scope. * and ? stay in a segment, and ** crosses."),
    "acceptance_criteria": (_CRITERIA, "What must be true of the work."),
    "acceptance": (_CRITERIA, "The same as acceptance_criteria."),
    "constraints": (_LINES, "What the Builder and the Reviewer are held to."),
    "resolution": (_TEXT, "For the briefs of its dependents."),
    "kind": ({"enum": KINDS}, "The kind of work."),
    "type": (_TYPE, "A milestone has only a review, and a constraint no work."),
    "status": ({"enum": list(STATUSES)}, "The owner's word. Readiness is computed."),
    "priority": ({"enum": PRIORITIES}, "The order among ready nodes."),
    "min_color": ({"enum": COLORS}, "Raises its colour."),
    "resumable": (_FLAG, "Allows the fast lane."),
    "human_gate": (_FLAG, "A person always reviews it."),
    "plan": (_TEXT, "What, how, the risks and how to roll back. A red node needs it."),
    "changelog": (_TEXT, "Its changelog line. The default is the title."),
    "closes": (_ISSUE, "The GitHub issue that its landing closes, as OWNER/REPO#12."),
    "options": (_TEXTS, "A Spike's 2 to 4 variants."),
    "variants": (_VARIANTS, "Builds a Spike this many times."),
    "allowed_execution_modes": (_TEXTS, "The first that names a defined executor builds it."),
    "required_artifacts": (_TEXTS, "Files for the receipt, or repo paths that it must change."),
    "unlocks": (_TEXTS, "For readers. Only depends_on orders work."),
    "schema_version": (_TEXT, "1.0"),
    "schema_type": (_TEXT, "node"),
}


def node_schema() -> dict[str, Any]:
    return _DRAFT | {
        "title": "A gddc node",
        "type": "object",
        "properties": {k: shape | {"description": text} for k, (shape, text) in _NODE_KEYS.items()},
        "required": ["title"],
        "additionalProperties": False,
    }


def rules_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Rules)
    for table in schema["$defs"].values():
        table["additionalProperties"] = False
    schema["$defs"]["Executor"]["oneOf"] = [{"required": [key]} for key in EXECUTOR_KINDS]
    return _DRAFT | {"title": "gddc's rules.toml"} | schema
