"""The tasks `GRAPH:g0` and `GRAPH:zones`.

No node's task depends on them: each node asks for its own share, so that a lack holds no other.
"""

from gddc.host import locks
from gddc.model.errors import GddcError, explained
from gddc.runtime.checks import g0
from gddc.runtime.run import Run
from gddc.runtime.turn import take_turn
from gddc.state.decide.approvals import zones
from gddc.state.decide.builders.choice import builder_of
from gddc.state.query.progress import ProgressReader


def unmet_needs(run: Run, graph: str, gate: str) -> list[str]:
    plan, reader = run.project.plan, ProgressReader(run.project)
    nodes = [node for node in plan.nodes_of([graph]) if not reader.is_closed(node)]
    if gate == "zones":
        waits = (zones(reader.of(node).facts) for node in nodes)
        return [f"{stop.reason}: {stop.command}" for stop in waits if stop][:1]
    if objection := run.project.objection_to_sources():
        return [objection]
    built = [n for n in nodes if "build" in plan.recipe(n).gates]
    built = [n for n in built if builder_of(reader.of(n).facts).needs_agents]
    found = list(dict.fromkeys(filter(None, map(reader.readiness.missing_for, built))))
    ready = [node for node in built if not reader.readiness.missing_for(node)]
    for node in sorted(ready, key=lambda node: node.kind == "Spike"):
        with take_turn(run, node) as turn:
            if turn is None:
                continue
            try:
                turn.progress()
                g0.probe(turn)
            except (GddcError, OSError) as error:
                found.append(explained(error))
            except locks.InterruptedRunError:
                found.append("the run was interrupted")
            break
    return found
