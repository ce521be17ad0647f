"""Starts a run by taking in what has happened elsewhere. With no remote, it loads no more."""

from gddc.runtime.run import Run
from gddc.state.ledger import events as ev
lazy from gddc.runtime.github.polling import refresh
lazy from gddc.runtime.merge.catch_up import catch_up


def take_in_news(run: Run, *, moves_main: bool = True) -> None:
    if any(graph.rules.uses_a_remote for graph in run.project.plan.graphs.values()):
        catch_up(run, moves_main=moves_main)
    if not run.has_new_sources and (keys := run.project.ledger.subjects(ev.Proposed, ev.Asked)):
        refresh(run, keys)
