"""Keeps a watcher with a node for as long as a run may move it."""

import time
from collections.abc import Iterator

from gddc.model.plan import PlannedNode
from gddc.state.query.activity import condition, is_anything_in_hand, is_in_hand
from gddc.state.query.progress import progress_of
from gddc.state.query.project import Project

_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 3
"""A run holds no lock while it starts, or between two of its tasks."""


def until_it_stops(project: Project, node: PlannedNode) -> Iterator[None]:
    """Yields whenever it is time to look again, and once more when the node has stopped."""
    layout, subjects = project.layout, [each.subject for each in node.units]
    last_sign_of_a_run = time.monotonic()
    while True:
        has_it = any(is_in_hand(layout, subject) for subject in subjects)
        if not has_it and not _may_move(project, node):
            break
        if has_it or is_anything_in_hand(layout):
            last_sign_of_a_run = time.monotonic()
        elif time.monotonic() - last_sign_of_a_run > _PATIENCE_SECONDS:
            break
        yield
        time.sleep(_POLL_SECONDS)
    yield


def _may_move(project: Project, node: PlannedNode) -> bool:
    return condition(project.layout, progress_of(project, node)).state in (
        "pending",
        "ready",
        "building",
    )
