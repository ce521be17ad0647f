"""Runs the compiler, and writes what it emits."""

from gddc.app import node_cache
from gddc.backends.dodo import HEADER, render_dodo
from gddc.compiler.node_files import ReadNodes
from gddc.compiler.pipeline import Compilation, compile_sources
from gddc.host import plan_store
from gddc.host.files import read_if_there, write_if_changed
from gddc.host.layout import DODO, Layout
from gddc.host.locks import LockKind
from gddc.host.sources import read_sources
from gddc.model.errors import BrokenGraphError, GddcError
from gddc.model.plan import Plan
from gddc.model.sources import Sources
from gddc.model.text import plural
from gddc.views import diagnostics
lazy from gddc.state.query.closed_nodes import closed_here


def require_plan(
    compilation: Compilation, sources: Sources, *, with_warnings: bool = False
) -> Plan:
    if compilation.plan:
        return compilation.plan
    errors = [found for found in compilation.diagnostics if found.severity == "error"]
    report = diagnostics.as_text(compilation.diagnostics if with_warnings else errors, sources)
    raise BrokenGraphError(
        f"the graph has {plural(len(errors), 'error')}, and nothing was written", report
    )


def check(layout: Layout, read: ReadNodes | None = None) -> tuple[Compilation, Sources]:
    """Compiles the sources, and writes nothing."""
    sources, read = read_sources(layout.root), node_cache.load(layout) if read is None else read
    return compile_sources(sources, read, lambda: closed_here(layout)), sources


def compile_and_write(layout: Layout, *, needs_dodo: bool) -> tuple[Compilation, Sources]:
    """Compiles the sources and stores the plan. With errors, it writes nothing."""
    read = dict(loaded := node_cache.load(layout))
    compilation, sources = check(layout, read)
    if plan := compilation.plan:
        write(layout, plan, compilation.contracts, needs_dodo=needs_dodo)
        if node_cache.is_worth_saving(loaded, read):
            node_cache.save(layout, read, plan.sources)
    return compilation, sources


def write(layout: Layout, plan: Plan, contracts: dict[str, bytes], *, needs_dodo: bool) -> None:
    dodo = layout.root / DODO
    is_ours = not dodo.exists() or (
        dodo.is_file() and read_if_there(dodo, len(HEADER)) == HEADER.encode()
    )
    if needs_dodo and not is_ours:
        raise GddcError(
            f"{dodo} was not written by gddc, and nothing was written. Move it away, or use "
            "`gddc launch`."
        )
    layout.make_state()
    text, table = render_dodo(plan)
    with layout.locks.wait_for(LockKind.COMPILE):
        plan_store.save(layout, plan, contracts, table)
        if is_ours and write_if_changed(dodo, text.encode()):
            # Python misses a rewrite of the same size within the same second.
            for stale in layout.root.glob("__pycache__/dodo.*.pyc"):
                stale.unlink(missing_ok=True)


def fresh_plan(layout: Layout, *, writes: bool) -> Plan:
    if writes:
        return require_plan(*compile_and_write(layout, needs_dodo=False))
    return require_plan(*check(layout))
