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
from gddc.model.plan import PlannedGraph
from gddc.model.sources import RULES
from gddc.model.text import one_line, some
from gddc.runtime.checks.trial import Tried, commands_to_try

_SKILL_FOLDER = ".claude/skills/gddc"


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
    results = [] if no_trial else _try(start, graphs, optional)
    reasons = {each.check.name: "red on main" if each.remedy else "" for each in results}
    left_out = {name: why for name in optional if (why := reasons.get(name, "not tried"))}
    _say_what_is_written(start, left_out, graphs)
    if hooks := start.hooks():
        echo(f"These git hooks will not run for a node: {one_line(some(hooks, 10))}.")
        echo("  Put what they check under [g2].")
    for obstacle in {trying.obstacle_for(graph) for graph in graphs} - {None}:
        echo(f"Nodes will wait at g0: {obstacle}")
    failed = [each.check.name for each in results if each.remedy]
    if failed := [name for name in failed if name not in left_out]:
        echo(f"The trial failed at {_listed(failed)}, which would stop every node.")
        echo("  Mend that as shown above, then run `gddc init` again.")
    _say_what_is_next(start.usual_scope())
    sys.exit(1 if failed else 0)


def _try(start: Start, graphs: Sequence[PlannedGraph], optional: Collection[str]) -> list[Tried]:
    if start.is_ahead_of_main:
        echo("Did not try the rules: they come from files that are not on main yet.")
        echo("  Commit those there, then run `gddc init` again.")
        return []
    layout, results = start.layout, []
    for graph in (graph for graph in graphs if commands_to_try(graph.rules)):
        rules = f"the rules of {graph.name}" if len(graphs) > 1 else "the rules"
        try:
            work = trying.work_repo_to_try(layout, graph)
            where = "in the sandbox" if graph.rules.sandbox.mode == "on" else "with no sandbox"
            echo(f"Trying {rules} on a fresh checkout of {work.main}, {where}:")
            for tried in trying.tried(layout, graph, work, trial_progress.watch):
                is_optional = tried.check.name in optional
                trial_progress.show(tried, layout.shown(tried.log), is_optional=is_optional)
                results.append(tried)
        except trying.CannotTryError as error:
            echo(f"Did not try {rules}: {error}")
    return results


def _say_what_is_written(
    start: Start, left_out: dict[str, str], graphs: Sequence[PlannedGraph]
) -> None:
    written = start.write(left_out)
    if written:
        echo(f"Wrote {' and '.join(written)}.")
    if RULES in written:
        if checks := [each.name for each in start.toolchain.checks if each.name not in left_out]:
            echo(f"  Its checks: {_listed(checks)}.")
        if not start.toolchain.has_tests:
            echo("  It found no test command. Put one under [g2].")
        for why in dict.fromkeys(left_out.values()):
            names = [name for name in left_out if left_out[name] == why]
            echo(f"  Commented out, as {why}: {_listed(names)}.")
        echo(f"  {start.staffing()}")
    else:
        echo(f"Kept {RULES} as it is.")
        if not any(graph.rules.g2 or graph.rules.g3 for graph in graphs):
            echo("  It has no check. Put one under [g2].")


def _listed(names: Sequence[str]) -> str:
    return one_line(some([f"`{name}`" for name in names], 20))


def _say_what_is_next(scope: Sequence[str]) -> None:
    paths = "".join(f' "{pattern}"' for pattern in scope)
    echo(f'Next:\n  gddc new-change NAME --title "What to do"{paths and " --paths"}{paths}')
    echo("  gddc launch NAME")
    echo("To have your own agent draft nodes, save the Agent Skill:")
    echo(f"  mkdir -p {_SKILL_FOLDER} && gddc skill > {_SKILL_FOLDER}/SKILL.md")
