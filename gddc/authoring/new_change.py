"""Writes a new node and makes its branch, once the compiler has accepted it."""

import io
import re
from pathlib import Path

from msgspec.structs import replace
from ruamel.yaml import YAML

from gddc.compiler.pipeline import Compilation, compile_sources
from gddc.host import branches
from gddc.host.files import write_atomically
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError, Repo
from gddc.host.sources import read_sources
from gddc.model.base import Frozen
from gddc.model.errors import GddcError, UsageError
from gddc.model.sources import is_graph
from gddc.model.text import some
from gddc.state.project import Project


class Draft(Frozen):
    graph: str
    id: str
    values: dict[str, object]


def create(start: Path, draft: Draft) -> tuple[Layout, Compilation, str]:
    """Gives the root, the compilation with the new node in it, and the node's key."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", draft.id):
        raise UsageError(f"the id `{draft.id}` is not lowercase letters, digits and hyphens")
    layout = _root(start)
    sources = read_sources(layout.root)
    graph = draft.graph or _only_graph(layout)
    if not is_graph(graph) or "/" in graph:
        raise UsageError(f"`{graph}` cannot be the name of a graph")
    key, path = f"{graph}/{draft.id}", f"graphs/{graph}/nodes/{draft.id}.yaml"
    if path in sources.files:
        raise GddcError(f"{key} exists already, in {path}. Edit that, or pick another id.")
    data = to_yaml(draft.values)
    compilation = compile_sources(replace(sources, files=sources.files | {path: data}))
    if compilation.plan is None:
        errors = [found for found in compilation.diagnostics if found.severity == "error"]
        where = (
            "" if errors[0].span.file == path else f"{errors[0].span.file}:{errors[0].span.line}: "
        )
        raise (GddcError if where else UsageError)(
            f"{where}{errors[0].message}\nhelp: {errors[0].help}"
        )
    node = compilation.plan.nodes[key]
    work = Project(layout, compilation.plan).find_work_repo(graph)
    write_atomically(layout.root / path, data)
    if not isinstance(work, str):
        for each in node.each_variant() or [node]:
            if work.repo.tip(each.branch) is None:
                branches.move(work.repo, each.branch, None, work.main_tip())
    return layout, compilation, key


def to_yaml(values: dict[str, object]) -> bytes:
    writer, buffer = YAML(), io.BytesIO()
    writer.width = 1_000
    writer.indent(sequence=4, offset=2)
    writer.dump(values, buffer)
    return buffer.getvalue()


def _root(start: Path) -> Layout:
    """A repo with no graph yet gets its first."""
    try:
        return Layout.find(start)
    except GddcError as error:
        try:
            return Layout(Repo(start.resolve(), must_be_top=False).top)
        except NoRepoError:
            raise error from None


def _only_graph(layout: Layout) -> str:
    folder = layout.root / "graphs"
    graphs = sorted(path.name for path in folder.glob("*/") if is_graph(path.name))
    if len(graphs) > 1:
        raise UsageError(f"name the graph, as GRAPH/ID or with --graph: {some(graphs)}")
    return (
        graphs[0]
        if graphs
        else re.sub(r"[^a-z0-9]+", "-", layout.root.name.lower()).strip("-") or "main"
    )
