"""The line with which `launch` and `park` end."""

from gddc.model.text import one_line
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.project import Project
from gddc.views.inbox import inbox_file
from gddc.views.summary import entry
from gddc.views.work import decisions_of, variant_line


def outcome(project: Project, progress: Progress, stop: Stop) -> str:
    node, facts = progress.node, progress.facts
    inbox = project.layout.shown(inbox_file(project, node.key))
    if stop.state == "closed":
        return f"Change {node.id} closed. Message: {inbox}"
    if stop.state == "parked":
        return f"Change {node.id} parked: {stop.reason}. Message in {inbox}"
    if stop.short_of or not (stop.awaits_answer and stop.remedy):
        return entry([node.key], stop)
    lines = [
        f"Accepting would bring to main {decision}" for decision in decisions_of(project, facts)
    ]
    lines += [variant_line(project, variant) for variant in facts.variants]
    lines += [f"Question: {one_line(text)}" for text in stop.questions]
    lines.append(f"Paused at G4 (human-review). Message: {inbox} · Receipt: gddc review {node.key}")
    lines.append(f"To continue: gddc review {node.key} accept|retry|block{stop.remedy.options}")
    lines.append(f"And then: gddc launch {node.key}")
    return "\n".join(lines)
