"""The connection to the scheduler. A job is published there, so it outlives a killed run."""

import asyncio
import contextlib
import logging
import math
import threading
import time
import uuid
from collections.abc import Callable
from functools import cache, partial
from importlib import metadata

import distributed
import msgspec

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError
from gddc.model.text import one_line
from gddc.runtime.workers import worker
from gddc.runtime.workers.parcel import Parcel, Report

_CONNECT_SECONDS, _PATIENCE_SECONDS, _POLL_SECONDS = 5, 60, 0.3
_connecting = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._version = address, metadata.version("gddc")
        self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._jobs: dict[str, distributed.Future] = {}
        self._busy: set[str] = set()
        """The jobs that have a worker's thread, or are next for one."""
        self._freed = threading.Condition()
        versions = self._client.run(metadata.version, "gddc", on_error="return")
        if not versions:
            raise GddcError(f"{address} has no worker. Start one: dask worker {address}")
        for name, version in versions.items():
            if version != self._version:
                has = f"gddc {version}" if isinstance(version, str) else "no gddc"
                raise GddcError(f"the worker {name} has {has}. Install gddc {self._version} there.")

    def shared_bases(self, project: str) -> set[str]:
        found = list(self._client.run(worker.bases, project, on_error="ignore").values())
        return set.intersection(*found) if found else set()

    def reserve(self, name: str, should_stop: Callable[[], bool]) -> None:
        """Waits for a free thread. A call that was queued at a worker instead would start there
        ahead of the checks that are queued at others.
        """
        while not should_stop():
            threads = sum(self._client.nthreads().values()) or math.inf
            with self._freed:
                if self._freed.wait_for(partial(self._take, name, threads), _POLL_SECONDS):
                    return
        raise InterruptedRunError

    def _take(self, name: str, threads: float) -> bool:
        if len(self._busy) < threads:
            self._busy.add(name)
        return name in self._busy

    def release(self, name: str) -> None:
        with self._freed:
            self._busy.discard(name)
            self._freed.notify_all()

    def has(self, name: str) -> bool:
        """Whether the job is out, perhaps from an earlier run."""
        if name not in self._jobs and (found := self._client.get_dataset(name, None)):
            self._jobs[name] = found
        return name in self._jobs

    def submit(self, name: str, parcel: Parcel) -> None:
        """Sends a job out. Checks go first, since the merge queue may be waiting for them."""
        key = f"gddc-{uuid.uuid4().hex}"
        given = (self._version, key, msgspec.json.encode(parcel))
        future = self._client.submit(
            worker.perform, *given, key=key, priority=len(parcel.job.checks)
        )
        self._client.publish_dataset(future, name=name)
        self._jobs[name] = future

    def wait(self, name: str, should_stop: Callable[[], bool]) -> Report:
        self._busy.add(name)
        try:
            return self._wait(self._jobs[name], should_stop)
        finally:
            self.release(name)

    def _wait(self, future: distributed.Future, should_stop: Callable[[], bool]) -> Report:
        self._event(future, "go").set()
        # A time-out in Dask's own `result` would cancel a slow transfer, and every later one.
        loop = self._client.loop.asyncio_loop
        report = asyncio.run_coroutine_threadsafe(self._result(future), loop)
        deadline, is_stopping = time.monotonic() + _PATIENCE_SECONDS, False
        while time.monotonic() < deadline:
            try:
                return msgspec.json.decode(report.result(_POLL_SECONDS), type=Report)
            except distributed.KilledWorker:
                return Report(is_lost=True)
            except GddcError as error:
                return Report(error=str(error))
            except TimeoutError:
                if not is_stopping and (is_stopping := should_stop()):
                    self._event(future, "stop").set()
                elif not is_stopping and self._client.nthreads():
                    deadline = time.monotonic() + _PATIENCE_SECONDS
        if is_stopping:
            raise InterruptedRunError
        raise GddcError(f"{self._address} has no worker left. Start one, and its job goes on.")

    def forget(self, name: str) -> None:
        if future := self._jobs.pop(name, None):
            self._client.sync(self._forget, name, future)

    async def _forget(self, name: str, future: distributed.Future) -> None:
        await self._client.unpublish_dataset(name)
        await asyncio.gather(
            *(self._event(future, each).clear() for each in ("go", "begun", "stop"))
        )

    async def _result(self, future: distributed.Future) -> bytes:
        data: bytes = await future
        with contextlib.suppress(Exception):  # it only saves time
            await self._client.run_on_scheduler(_share_out)
        return data

    def _event(self, future: distributed.Future, name: str) -> distributed.Event:
        return distributed.Event(f"{future.key!s}-{name}", self._client)


def _share_out(dask_scheduler: distributed.Scheduler) -> None:
    """Moves jobs that are queued at a busy worker to a free one. Dask looks only once a second."""
    dask_scheduler.extensions["stealing"].balance()


def connect(address: str) -> Cluster:
    with _connecting:
        found = _connect_once(address)
    if isinstance(found, str):
        raise GddcError(found)
    return found


@cache
def _connect_once(address: str) -> Cluster | str:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return Cluster(address)
    except GddcError as error:
        return str(error)
    except (OSError, TypeError, RuntimeError) as error:  # the last two: TLS is not set up
        return (
            f"the Dask scheduler {address} cannot be reached: {one_line(str(error))}. Start it "
            "with `dask scheduler`, or mend [workers] in the rules."
        )
