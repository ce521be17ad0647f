"""A work repo's remote, as a run uses it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from gddc.host.git import GitError
from gddc.host.locks import LockKind
from gddc.host.remote import Remote, StalledError
from gddc.model.errors import GddcError
from gddc.model.text import one_line
from gddc.runtime.run import Run
from gddc.state.query.work_repo import WorkRepo

_REST_SECONDS = 300


def fetch(run: Run, work: WorkRepo, *refspecs: str) -> None:
    with _remote(run, work, LockKind.FETCH) as remote:
        remote.fetch(*refspecs)


def fetch_main(run: Run, work: WorkRepo) -> None:
    """Fetches main, which with `push_main` the remote may lack before the first push."""
    try:
        fetch(run, work, f"+refs/heads/{work.main}:{work.remote_main}")
    except GitError as error:
        if work.main_is_remote or "couldn't find remote ref" not in error.stderr:
            raise
        work.repo.update_refs({work.remote_main: None})


def push(run: Run, work: WorkRepo, source: str, ref: str, *options: str) -> None:
    try:
        with _remote(run, work, LockKind.PUSH) as remote:
            remote.push(source, ref, *options)
    except GitError as error:
        name = ref.split("/", 2)[2]
        raise GddcError(
            f"{work.remote} refused the push of {name}: {one_line(error.stderr)}"
        ) from None


@contextmanager
def _remote(run: Run, work: WorkRepo, use: LockKind) -> Iterator[Remote]:
    """The remote, for one use. Once it has stalled, other nodes do not each wait out the limit."""
    with run.project.layout.locks.wait_for(use, work.lock_name, stop=run.jobs.stop):
        since, why = run.stalls.get(work.subject, (0, ""))
        if why and time.monotonic() < since + _REST_SECONDS:
            raise StalledError(why)
        try:
            yield Remote(work.repo, work.remote, work.limits, run.jobs.stop)
        except StalledError as error:
            run.stalls[work.subject] = (time.monotonic(), str(error))
            raise
