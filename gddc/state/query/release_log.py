"""Reads a repo's rows about pre and releases."""

from functools import reduce
from typing import cast

from gddc.state.decide.facts import Facts
from gddc.state.decide.folds.release_log import Events, ReleaseLog
from gddc.state.ledger.storage import Ledger
from gddc.state.query.project import Project


def release_log(ledger: Ledger, subject: str) -> ReleaseLog:
    return reduce(ReleaseLog.after, cast(list[Events], ledger.events(subject)), ReleaseLog())


def replaced_in_pre(project: Project, facts: Facts) -> str | None:
    """The node that has been deployed to pre since this one was."""
    work = project.find_work_repo(facts.node.graph)
    if facts.history.release.pre is None or work is None:
        return None
    latest = release_log(project.ledger, work.subject).in_pre
    return latest.node if latest and latest.node != facts.node.key else None
