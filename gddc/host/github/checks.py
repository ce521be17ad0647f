"""What CI says of a commit: its check runs and its commit statuses, as one list."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from gddc.host.github.api import Api, GitHubError, moment_of
from gddc.model.base import Frozen
from gddc.model.text import one_line, printable

Outcome = Literal["green", "red", "pending", "stopped"]
"""A check that has stopped gave no verdict, and gives none until a person starts it again."""

_ACTIONS = "github-actions"
_OUTCOMES: dict[str, Outcome] = {
    "success": "green", "neutral": "green", "skipped": "green",
    "failure": "red", "error": "red", "timed_out": "red",
    "pending": "pending",
}  # fmt: skip
_MOST_LINES, _MOST_CHARACTERS, _MOST_ANNOTATIONS = 60, 3_000, 20
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


class HostedCheck(Frozen):
    name: str
    outcome: Outcome
    url: str = ""
    summary: str = ""
    run: int = 0
    """The id of its check run. A commit status has none."""
    has_log: bool = False


def checks_on(api: Api, commit: str) -> list[HostedCheck]:
    try:
        runs = list(api.all(api.rest.checks.list_for_ref, commit, key="check_runs"))
        statuses = list(api.all(api.rest.repos.get_combined_status_for_ref, commit, key="statuses"))
    except GitHubError as error:
        if error.status == 403:
            error.args = (f"{error} It must be able to read checks and commit statuses.",)
        raise
    return [
        *(_of_run(run) for run in runs if not any(_is_rerun(other, run) for other in runs)),
        *map(_of_status, statuses),
    ]


def has_unfinished_workflow(api: Api, commit: str) -> bool:
    """Whether Actions has jobs to come, with no check run yet. Other apps' suites may never end."""
    suites = api.all(api.rest.checks.list_suites_for_ref, commit, key="check_suites")
    return any(_app(suite) == _ACTIONS and suite["status"] != "completed" for suite in suites)


def explanation(api: Api, check: HostedCheck) -> str:
    """Why a check is red: its summary, annotations and log, as far as the token may read them."""
    parts = [check.url, check.summary[:_MOST_CHARACTERS]]
    with _if_readable():
        if check.run:
            notes = api.one(api.rest.checks.list_annotations, check.run, per_page=_MOST_ANNOTATIONS)
            lines = (f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes)
            parts.append("\n".join(lines)[:_MOST_CHARACTERS])
    with _if_readable():
        if check.has_log:
            log = api.text(api.rest.actions.download_job_logs_for_workflow_run, check.run)
            parts.append(_up_to_the_error(log))
    return printable("\n".join(filter(None, parts)))


@contextmanager
def _if_readable() -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status == 429:
            raise


def _up_to_the_error(log: str) -> str:
    """The lines of a job's log that lead up to its last error. The rest is only cleaning up."""
    before, mark, after = log.rpartition("##[error]")
    log = before + mark + after.partition("\n")[0] if mark else log
    lines = _TIMESTAMP.sub("", log[-20 * _MOST_CHARACTERS :]).splitlines()
    return "\n".join(lines[-_MOST_LINES:])[-_MOST_CHARACTERS:]


def _is_rerun(newer: Any, run: Any) -> bool:
    """Whether `newer` is a rerun of `run`. Jobs of one name that ran side by side both count."""
    is_same = (newer["name"], _app(newer)) == (run["name"], _app(run))
    if not is_same or newer["id"] <= run["id"] or not run["completed_at"]:
        return False
    has_no_verdict = run["conclusion"] not in _OUTCOMES
    ran_later = moment_of(newer["started_at"]) > moment_of(run["completed_at"])
    return has_no_verdict or (ran_later and newer["conclusion"] != "skipped")


def _app(data: Any) -> str:
    return str((data["app"] or {}).get("slug"))


def _of_run(run: Any) -> HostedCheck:
    is_over = run["status"] == "completed"
    return HostedCheck(
        one_line(run["name"]),
        _OUTCOMES.get(run["conclusion"], "stopped") if is_over else "pending",
        run["html_url"] or "",
        "\n".join(filter(None, (run["output"][key] for key in ("title", "summary", "text")))),
        run["id"],
        has_log=_app(run) == _ACTIONS,
    )


def _of_status(status: Any) -> HostedCheck:
    return HostedCheck(
        one_line(status["context"]),
        _OUTCOMES.get(status["state"], "stopped"),
        status["target_url"] or "",
        status["description"] or "",
    )
