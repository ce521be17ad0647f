"""Reads and classifies each node file by itself. A compile can reuse that from an earlier one."""

from gddc.compiler.classify import Classification, Classifier
from gddc.compiler.read_node import NodeSource, id_from_path, read_node
from gddc.model import limits
from gddc.model.base import Frozen
from gddc.model.diagnostics import Report, Span
from gddc.model.sources import Sources


class NodeFile(Frozen):
    digest: str
    """That of the file's bytes."""
    source: NodeSource
    classification: Classification


ReadNodes = dict[str, NodeFile]
"""By path, the node files that gave no diagnostic."""


def read_node_files(
    sources: Sources,
    digests: dict[str, str],
    classifiers: dict[str, Classifier],
    known: ReadNodes,
    report: Report,
) -> tuple[ReadNodes, set[str]]:
    """All that could be read, and the keys of the others. It brings `known` up to date."""
    paths = sorted(path for path in sources.files if path.count("/") >= 3)
    if len(paths) > limits.NODES:
        message = f"there are more nodes than the limit of {limits.NODES:,}"
        report.error("limit", Span(paths[-1]), message, "give some graphs a root of their own")
        return {}, set()
    found, unread = {}, set()
    for path in paths:
        _, graph, _, name = path.split("/", 3)
        old, classifier, before = known.get(path), classifiers[graph], len(report)
        old = old if old and old.digest == digests[path] else None
        if "/" in name:
            message = "gddc reads no node from a folder inside `nodes/`"
            remedy = "move it up, or end the folder's name in `.bak`"
            report.warn("unread-file", Span(path), message, remedy)
        elif old and old.classification.rules == classifier.rules_digest:
            found[path] = old
        elif source := old.source if old else read_node(graph, path, sources.files[path], report):
            found[path] = NodeFile(digests[path], source, classifier.classify(source))
            if len(report) == before:
                known[path] = found[path]
        else:
            unread.add(f"{graph}/{id_from_path(path)}")
    return found, unread
