"""Prints what the compiler found."""

from gddc.app.compiling import require_plan
from gddc.cli.output import echo_in_colour
from gddc.compiler.pipeline import Compilation
from gddc.model.plan import Plan
from gddc.model.sources import Sources
from gddc.model.text import plural
from gddc.views import diagnostics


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


def echo_diagnostics(compilation: Compilation, sources: Sources) -> Plan:
    """Prints the errors and warnings, and gives the plan. An error ends the command."""
    plan = require_plan(compilation, sources, with_warnings=True)
    if compilation.diagnostics:
        echo_in_colour(diagnostics.as_text(compilation.diagnostics, sources))
    return plan
