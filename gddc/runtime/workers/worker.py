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
from gddc.host.layout import Layout
from gddc.host.locks import InterruptedRunError
from gddc.host.packs import pack, unpack
from gddc.host.temp import private_temp
from gddc.model.errors import GddcError, explained
from gddc.runtime.jobs import call_job, check_job, workspace
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn
from gddc.runtime.workers.job import CallOrder, Job, Report, read_files, write_files
from gddc.state.query.project import Project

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
    job, worker = msgspec.json.decode(data, type=Job), distributed.get_worker()
    is_ready = bases(job.project, worker).issuperset(job.assumes)
    if not (is_ready and go.wait(_PATIENCE_SECONDS)) or stop.is_set():
        return msgspec.json.encode(Report())
    begun.set()
    home = _home(job.project, worker)
    # No sandbox on this machine, whichever worker starts it, can see the private folder.
    parent = private_temp(home) if job.is_secret else home / "jobs"
    parent.mkdir(parents=True, exist_ok=True)
    root, done = Path(tempfile.mkdtemp(dir=parent)), threading.Event()
    try:
        turn = _turn(job, home, root, worker)
        threading.Thread(target=_watch, args=(stop, done, turn.run), daemon=True).start()
        with closing(turn.repo):
            report = _do(turn, job)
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


def _watch(stop: distributed.Event, done: threading.Event, run: Run) -> None:
    while not done.wait(_POLL_SECONDS):
        if stop.is_set():
            run.jobs.interrupt()
            return


def _turn(job: Job, home: Path, root: Path, worker: distributed.Worker) -> Turn:
    [graph], [node] = job.plan.graphs.values(), job.plan.nodes.values()
    rules, objects = graph.rules, home / "objects"
    git = Git(root)
    git.raw("init", "--quiet", "--template=", f"--object-format={job.object_format}", "repo")
    git = Git(root / "repo")
    (objects / "pack").mkdir(parents=True, exist_ok=True)
    if job.history:
        git.raw(
            "index-pack", "--stdin", stdin=job.history, env={"GIT_OBJECT_DIRECTORY": str(objects)}
        )
        write_atomically(home / "bases" / job.head.base, b"")
    write_atomically(root / "repo/.git/objects/info/alternates", os.fsencode(objects))
    git.raw("update-ref", f"refs/heads/{rules.main_branch}", job.head.base)
    write_files(root, job.files)
    keys = (worker.security.tls_worker_key, worker.security.tls_client_key)
    paths = job.guarded | dict.fromkeys(map(os.path.abspath, filter(None, keys)), "hide")
    paths |= {str(home / "jobs"): "hide", str(objects): "read"}
    paths = {name: level for name, level in paths.items() if os.path.exists(name)}
    sandbox = replace(
        rules.sandbox,
        hide=(*rules.sandbox.hide, *(name for name in paths if paths[name] == "hide")),
        read=(*rules.sandbox.read, *(name for name in paths if paths[name] == "read")),
    )
    shared = "" if job.is_secret else str(home / "worktrees")  # it has the package caches
    rules = replace(rules, sandbox=sandbox, parallel=replace(rules.parallel, folder=shared))
    plan = replace(job.plan, graphs={graph.name: replace(graph, rules=rules, repo="repo")})
    turn = Turn(Run(Project(Layout(root, is_temporary=True), plan)), node, job.hidden)
    turn.run.jobs.outlive = False  # no one could collect it, and it runs again elsewhere
    unpack(turn.repo, job.work)
    return turn


def _do(turn: Turn, job: Job) -> Report:
    place = (
        call_job.place_of(turn, job.call.started.builds)
        if job.call
        else workspace.checks_checkout(turn)
    )
    try:
        report = _call(turn, job.call) if job.call else _checks(turn, job)
    finally:
        place.delete()
    jobs = turn.job("")
    kept = [*jobs.glob("*/log"), *jobs.glob("*/transcript.jsonl"), *jobs.glob("*/in/package.md")]
    kept += [out / name for out in jobs.glob("*/out") for name in artifacts_in(out)]
    return replace(report, files=read_files(jobs, kept))


def _call(turn: Turn, order: CallOrder) -> Report:
    artifacts = write_files(turn.job("artifacts"), order.artifacts)
    call_job.set_up(turn, order.started, order.packet, artifacts)()
    turn.run.jobs.stop.clear()  # the edits of an interrupted call are sent back too
    outcome = call_job.collect(turn, order.started)
    work = pack(turn.repo, [outcome.work.tree], [order.started.start.tree]) if outcome.work else b""
    return Report(outcome, work=work)


def _checks(turn: Turn, job: Job) -> Report:
    ran = []
    for due in job.checks:
        ran.append(check_job.execute(turn, due, job.head))
        if not ran[-1].exit.ok and (job.stops_at_red or ran[-1].job == check_job.SETUP):
            break
    return Report(ran=tuple(ran))
