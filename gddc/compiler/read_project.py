"""Reads a graph's project.yaml."""

from yaml import MappingNode

from gddc.compiler.fields import Fields, Located
from gddc.model.base import Frozen
from gddc.model.diagnostics import Report, Span

# The file is mostly GDDP's prose, so only a slip in a key that gddc obeys is worth a word.
KEYS = ("repo", "execution_policy", "nodes", "nodes_dir")
POLICY_KEYS = ("default_executor", "max_concurrent_jobs", "retry_budget")


class IndexEntry(Frozen):
    id: str
    span: Span
    status: str
    type: str


class ProjectFile(Frozen):
    repo: str = ""
    default_executor: Located | None = None
    max_jobs: int | None = None
    retry_budget: int | None = None
    index: tuple[IndexEntry, ...] = ()


def read_project(path: str, data: bytes, report: Report) -> ProjectFile:
    fields = Fields.read(path, data, report)
    if fields is None:
        return ProjectFile()
    fields.unknown_keys(KEYS, {"repository": "repo"})
    if fields.text("nodes_dir").strip("./") not in ("", "nodes"):
        fields.refuse("nodes_dir", "gddc reads nodes only from `nodes/`", "move them there")
    mappings = [item for item in fields.items("nodes") if isinstance(item, MappingNode)]
    entries = [Fields(fields.document, mapping) for mapping in mappings]
    index = tuple(
        IndexEntry(e.word("id"), e.span("id"), e.text("status").lower(), e.text("type").lower())
        for e in entries
    )
    policy = fields.nested(fields.value("execution_policy"), "`execution_policy`")
    if policy is None:
        return ProjectFile(fields.text("repo"), index=index)
    policy.unknown_keys(POLICY_KEYS, {})
    return ProjectFile(
        repo=fields.text("repo"),
        default_executor=next(iter(policy.names("default_executor")), None),
        max_jobs=policy.number("max_concurrent_jobs", 1),
        retry_budget=policy.number("retry_budget", 0),
        index=index,
    )
