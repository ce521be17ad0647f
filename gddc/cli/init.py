import sys
from collections.abc import Collection, Sequence
from contextlib import closing

import click

from gddc.app import trying
from gddc.authoring.init import Start
from gddc.cli import trial_progress
from gddc.cli.opening import start_folder
from gddc.cli.options import person
from gddc.cli.output import echo
from gddc.host.layout import Layout
from gddc.model.plan import PlannedGraph
from gddc.model.sources import RULES
from gddc.model.text import one_line, some
from gddc.runtime.checks.trial import Tried, commands_to_try

_SKILL_FOLDER = ".claude/skills/gddc"
_NO_CHECK = "It found no test command. Put one under [g2]."


@click.command(epilog="Example: gddc init")
@click.option("--no-trial", is_flag=True, help="Write the rules, and run none of their commands.")
def command(no_trial: bool) -> None:
    """Write rules for this repo, and try them on main.

    It overwrites nothing, and calls no agent. Run it again to try rules that you have edited.
    """
    person()
    start = click.get_current_context().with_resource(closing(Start(start_folder())))
    found = () if start.has_rules else start.toolchain.checks
    optional = [check.name for check in found if check.is_optional]
    graphs = trying.graphs_to_try(start.layout, start.missing_files({}))
    results = [] if no_trial else _try(start.layout, graphs, optional)
    reasons = {each.check.name: "fails on main" if each.remedy else "" for each in results}
    left_out = {name: why for name in optional if (why := reasons.get(name, "was not tried"))}
    _say_what_is_written(start, left_out, graphs)
    if hooks := start.hooks():
        echo(f"These git hooks will not run for a node: {one_line(some(hooks, 10))}.")
        echo("  Put what they check under [g2].")
    for obstacle in {trying.obstacle_for(graph) for graph in graphs} - {None}:
        echo(f"Nodes will wait at g0: {obstacle}")
    failed = [each.check.name for each in results if each.remedy]
    if failed := [name for name in failed if name not in left_out]:
        echo(f"Nodes would be held by {one_line(some(failed))}. See the remedy above.")
        echo("  Mend it in the rules or on main, then run `gddc init` to try again.")
    _say_what_is_next(start.usual_scope())
    sys.exit(1 if failed else 0)


def _try(layout: Layout, graphs: Sequence[PlannedGraph], optional: Collection[str]) -> list[Tried]:
    results = []
    for graph in (graph for graph in graphs if commands_to_try(graph.rules)):
        rules = f"the rules of {graph.name}" if len(graphs) > 1 else "the rules"
        try:
            work = trying.work_repo_to_try(layout, graph)
        except trying.CannotTryError as error:
            echo(f"Did not try {rules}: {error}")
            continue
        where = "in the sandbox" if graph.rules.sandbox.mode == "on" else "with no sandbox"
        echo(f"Trying {rules} on a fresh checkout of {work.main}, {where}:")
        for tried in trying.tried(layout, graph, work, trial_progress.watch):
            is_optional = tried.check.name in optional
            trial_progress.show(tried, layout.shown(tried.log), is_optional=is_optional)
            results.append(tried)
    return results


def _say_what_is_written(
    start: Start, left_out: dict[str, str], graphs: Sequence[PlannedGraph]
) -> None:
    written = start.write(left_out)
    if written:
        echo(f"Wrote {' and '.join(written)}.")
    if RULES in written:
        checks = [check.name for check in start.toolchain.checks if check.name not in left_out]
        echo(f"  It checks with {some(checks, 20)}." if checks else f"  {_NO_CHECK}")
        for name, why in left_out.items():
            echo(f"  {name} is only a comment there, since it {why}.")
        echo(f"  {start.staffing()}")
    else:
        echo(f"Kept {RULES} as it is.")
        if not any(graph.rules.g2 or graph.rules.g3 for graph in graphs):
            echo("  It has no check. Put one under [g2].")


def _say_what_is_next(scope: Sequence[str]) -> None:
    paths = "".join(f' "{pattern}"' for pattern in scope)
    echo(f'Next:\n  gddc new-change NAME --title "What to do"{paths and " --paths"}{paths}')
    echo("  gddc launch NAME")
    echo("To have your own agent draft nodes, save the Agent Skill:")
    echo(f"  mkdir -p {_SKILL_FOLDER} && gddc skill > {_SKILL_FOLDER}/SKILL.md")
