"""Does a job on a worker, in a root of its own, with the code that does it locally."""

import os
import socket
import tempfile
import threading
from contextlib import closing
from importlib import metadata
from pathlib import Path

import distributed
import msgspec
from msgspec.structs import replace

from gddc.executors.result_file import artifacts_in
from gddc.host.files import remove, write_atomically
from gddc.host.git import Git
from gddc.host.jobs import Jobs
from gddc.host.layout import Layout
from gddc.host.locks import InterruptedRunError
from gddc.host.packs import pack, unpack
from gddc.host.repo import Repo
from gddc.host.temp import private_temp
from gddc.model.errors import GddcError, explained
from gddc.runtime.jobs import call_job, check_job
from gddc.runtime.jobs.job import CallOrder, Job
from gddc.runtime.jobs.site import Site
from gddc.runtime.workers.parcel import Cargo, Parcel, Report, hiding, read_files, write_files

_PATIENCE_SECONDS, _POLL_SECONDS = 60, 0.5


def bases(project: str, dask_worker: distributed.Worker) -> set[str]:
    return {path.name for path in _home(project, dask_worker).glob("bases/*")}


def perform(version: str, key: str, data: bytes) -> bytes:
    if version != (own := metadata.version("gddc")):
        raise GddcError(f"a worker has gddc {own}, and this is {version}. Install the same.")
    client = distributed.get_client()
    go, begun, stop = (distributed.Event(f"{key}-{n}", client) for n in ("go", "begun", "stop"))
    if begun.is_set():  # Dask is running it again, since its first worker died
        return msgspec.json.encode(Report(is_lost=True))
    parcel, worker = msgspec.json.decode(data, type=Parcel), distributed.get_worker()
    job, cargo = parcel.job, parcel.cargo
    is_ready = bases(cargo.project, worker).issuperset(cargo.assumes)
    if not (is_ready and go.wait(_PATIENCE_SECONDS)) or stop.is_set():
        return msgspec.json.encode(Report())
    begun.set()
    home, is_secret = _home(cargo.project, worker), any(each.is_secret for each in job.checks)
    # No sandbox on this machine, whichever worker starts it, can see the private folder.
    parent = private_temp(home) if is_secret else home / "jobs"
    parent.mkdir(parents=True, exist_ok=True)
    root, done = Path(tempfile.mkdtemp(dir=parent)), threading.Event()
    try:
        worktrees = root / "repo.worktrees" if is_secret else home / "worktrees/repo"  # with caches
        site = _site(_guarded(job, home, worker), cargo, home, root, worktrees)
        threading.Thread(target=_watch, args=(stop, done, site.jobs), daemon=True).start()
        with closing(site.repo):
            report = _do(site, job)
    except InterruptedRunError:
        report = Report()
    except (GddcError, OSError) as error:
        report = Report(error=f"on the worker {socket.gethostname()}: {explained(error)}")
    finally:
        done.set()
        remove(root)
    return msgspec.json.encode(report)


def _home(project: str, worker: distributed.Worker) -> Path:
    return Path(worker.local_directory).resolve() / "gddc" / project


def _watch(stop: distributed.Event, done: threading.Event, jobs: Jobs) -> None:
    while not done.wait(_POLL_SECONDS):
        if stop.is_set():
            jobs.interrupt()
            return


def _guarded(job: Job, home: Path, worker: distributed.Worker) -> Job:
    keys = filter(None, (worker.security.tls_worker_key, worker.security.tls_client_key))
    return hiding(job, (*(Path(key).absolute() for key in keys), home / "jobs"))


def _site(job: Job, cargo: Cargo, home: Path, root: Path, worktrees: Path) -> Site:
    Git(root).raw("init", "-q", "--template=", f"--object-format={cargo.object_format}", "repo")
    git, objects = Git(root / "repo"), home / "objects"
    (objects / "pack").mkdir(parents=True, exist_ok=True)
    if cargo.history:
        shared = {"GIT_OBJECT_DIRECTORY": str(objects)}
        git.raw("index-pack", "--stdin", stdin=cargo.history, env=shared)
        write_atomically(home / "bases" / cargo.head.base, b"")
    write_atomically(root / "repo/.git/objects/info/alternates", os.fsencode(objects))
    write_files(root, cargo.files)
    layout, repo = Layout(root, is_temporary=True), Repo(root / "repo", must_be_top=True)
    unpack(repo, cargo.work)
    jobs = Jobs(layout)
    jobs.outlive = False  # no one could collect it, and it runs again elsewhere
    return Site(job.terms, layout, repo, worktrees, jobs, job.terms.node.subject)


def _do(site: Site, job: Job) -> Report:
    place = site.for_an_agent(builds=job.call.started.builds) if job.call else site.for_checks()
    place.delete()  # a worker that died may have left it
    try:
        report = _call(site, job.call) if job.call else Report(ran=tuple(check_job.run(site, job)))
    finally:
        place.delete()
    jobs = site.folder("")
    kept = [*jobs.glob("*/log"), *jobs.glob("*/transcript.jsonl"), *jobs.glob("*/in/package.md")]
    kept += [out / name for out in jobs.glob("*/out") for name in artifacts_in(out)]
    return replace(report, files=read_files(jobs, kept))


def _call(site: Site, order: CallOrder) -> Report:
    artifacts = {name: str(site.layout.root / path) for name, path in order.artifacts.items()}
    call_job.set_up(site, replace(order, artifacts=artifacts))()
    site.jobs.stop.clear()  # the edits of an interrupted call are sent back too
    outcome = call_job.collect(site, order.started)
    work = pack(site.repo, [outcome.work.tree], [order.started.start.tree]) if outcome.work else b""
    return Report(outcome, work=work)
