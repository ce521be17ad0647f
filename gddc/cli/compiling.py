"""Runs the compiler for a command, and writes what it emits."""

import os
import re

import click

from gddc.backends.dodo import HEADER, render_dodo
from gddc.cli import node_cache
from gddc.compiler.pipeline import Compilation, ReadNodes, compile_sources
from gddc.host import plan_store
from gddc.host.files import read_if_there, write_if_changed
from gddc.host.layout import DODO, Layout
from gddc.host.locks import LockKind
from gddc.host.sources import read_sources
from gddc.model.errors import GddcError
from gddc.model.plan import Plan
from gddc.model.sources import Sources
from gddc.model.text import plural
from gddc.views import diagnostics


def require_plan(compilation: Compilation, sources: Sources, *, quiet: bool) -> Plan:
    """Prints the diagnostics, or only the errors if `quiet`, and stops if there are errors."""
    errors = [found for found in compilation.diagnostics if found.severity == "error"]
    if shown := errors if quiet else compilation.diagnostics:
        click.echo(_in_colour(diagnostics.as_text(shown, sources)), err=True)
    if compilation.plan is None:
        raise GddcError(f"the graph has {plural(len(errors), 'error')}, and nothing was written")
    return compilation.plan


def _in_colour(text: str) -> str:
    """click takes the colours out again where there is no terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    colours = {"error": "red", "warning": "yellow"}
    return re.sub(
        r"(?m)^(error|warning)\[[\w-]+\]",
        lambda m: click.style(m[0], colours[m[1]], bold=True),
        text,
    )


def plan_only(layout: Layout) -> Plan:
    sources = read_sources(layout.root)
    return require_plan(compile_sources(sources), sources, quiet=True)


def compile_and_write(layout: Layout, *, needs_dodo: bool) -> tuple[Compilation, Sources]:
    """With errors, it writes nothing."""
    sources, read = read_sources(layout.root), node_cache.load(layout)
    compilation = compile_sources(sources, read)
    if plan := compilation.plan:
        write(layout, plan, compilation.contracts, read, needs_dodo=needs_dodo)
    return compilation, sources


def write(
    layout: Layout, plan: Plan, contracts: dict[str, bytes], read: ReadNodes, *, needs_dodo: bool
) -> None:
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
        if read:
            node_cache.save(layout, read, plan.sources)
        if is_ours and write_if_changed(dodo, text.encode()):
            # Python misses a rewrite of the same size within the same second.
            for stale in layout.root.glob("__pycache__/dodo.*.pyc"):
                stale.unlink(missing_ok=True)


def counts(plan: Plan) -> dict[str, int]:
    edges = sum(len(node.depends_on) for node in plan.nodes.values())
    return {"graph": len(plan.graphs), "node": len(plan.nodes), "edge": edges}


def tally(compilation: Compilation, plan: Plan) -> str:
    found = counts(plan) | {"warning": len(compilation.diagnostics)}
    return ", ".join(plural(count, noun) for noun, count in found.items())


def as_json(compilation: Compilation) -> dict[str, object]:
    sizes = counts(compilation.plan) if compilation.plan else {}
    found = [diagnostics.as_json(each) for each in compilation.diagnostics]
    return {"diagnostics": found, **{f"{noun}s": count for noun, count in sizes.items()}}
