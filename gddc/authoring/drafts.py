"""Writes new source files, all or none, once the compiler has accepted them."""

import io
import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from gddc.compiler.node_files import ReadNodes
from gddc.compiler.pipeline import Compilation, compile_sources
from gddc.host.files import write_atomically
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError, Repo
from gddc.host.sources import read_sources
from gddc.model.errors import GddcError, UsageError
from gddc.model.plan import Plan
from gddc.model.sources import is_graph

_NEEDS_AN_ESCAPE = re.compile("[\u2028\u2029\ufffe\uffff]")


def root_for(start: Path) -> Layout:
    """The root to write in. With no graph yet, that is the repo's top or the folder itself."""
    try:
        return Layout.find(start)
    except GddcError:
        try:
            return Layout(Repo(start.resolve(), must_be_top=False).top)
        except NoRepoError:
            return Layout(start.resolve())


def require_graph_name(name: str) -> None:
    if not is_graph(name) or "/" in name:
        raise UsageError(f"`{name}` cannot be the name of a graph")


def to_yaml(values: dict[str, object]) -> bytes:
    writer, buffer = YAML(), io.BytesIO()
    writer.width = 1_000
    writer.indent(sequence=4, offset=2)
    given = {
        key: _styled(value)
        for key, value in values.items()
        if value is not False and value not in (None, "", [])
    }
    writer.dump(given, buffer)
    return buffer.getvalue()


def _styled(value: object) -> object:
    """Several lines are written as a block, unless they need an escape, which a block has not."""
    if isinstance(value, list):
        return list(map(_styled, value))
    if isinstance(value, str) and _NEEDS_AN_ESCAPE.search(value):
        return DoubleQuotedScalarString(value)
    return LiteralScalarString(value) if isinstance(value, str) and "\n" in value else value


def write_new(
    layout: Layout,
    files: dict[str, bytes],
    vet: Callable[[Plan], None] | None = None,
    read: ReadNodes | None = None,
) -> Compilation:
    """Writes the files if the graph compiles with them, and `vet` does not refuse its plan."""
    if taken := [path for path in files if (layout.root / path).exists()]:
        raise GddcError(f"{taken[0]} exists already. Edit that, or pick another name.")
    sources = read_sources(layout.root)
    compilation = compile_sources(replace(sources, files=sources.files | files), read)
    for found in compilation.diagnostics:
        if found.severity == "error":
            is_own = found.span.file in files
            where = "" if is_own and len(files) == 1 else f"{found.span.file}:{found.span.line}: "
            raise (GddcError if where else UsageError)(
                f"{where}{found.message}\nhelp: {found.help}\nNothing was written."
            )
    if vet:
        vet(compilation.draft)
    for path, data in files.items():
        write_atomically(layout.root / path, data)
    return compilation
