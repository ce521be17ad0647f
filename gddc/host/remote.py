"""Fetches and pushes. Each has a time limit, and ends when the run is told to stop."""

import os
import re
import select
import signal
import threading
import time
from contextlib import suppress

from gddc.host.git import GitError
from gddc.host.locks import InterruptedRunError
from gddc.host.repo import Repo
from gddc.model.errors import GddcError
from gddc.model.rules import Limits

_POLL_SECONDS = 0.1
_PROGRESS = re.compile(
    r"^(remote: )?(\w+ (objects|deltas)|Uploading LFS objects|Delta compression|Total \d).*\n?",
    re.MULTILINE,
)


class StalledError(GddcError):
    pass


class Remote:
    def __init__(self, repo: Repo, name: str, limits: Limits, stop: threading.Event) -> None:
        self._repo, self._name, self._limits, self._stop = repo, name, limits, stop

    def fetch(self, *refspecs: str) -> None:
        only_that = ("--no-write-fetch-head", "--no-prune", "--no-recurse-submodules")
        self._run("fetch", "--progress", *only_that, "--", self._name, *refspecs)

    def push(self, source: str, ref: str, *options: str) -> None:
        """Pushes `source` to `ref`. LFS objects go first, since gddc does not run LFS's hook."""
        if (self._repo.git_dir / "lfs/objects").is_dir() and self._uses_lfs():
            self._run("lfs", "push", self._name, source)
        only_that = ("--no-follow-tags", "--no-recurse-submodules")
        self._run("push", "--progress", *only_that, *options, "--", self._name, f"{source}:{ref}")

    def _uses_lfs(self) -> bool:
        return bool(self._repo.git.answer("config", "--get-regexp", r"^filter\.lfs\."))

    def _run(self, *args: str) -> None:
        """Runs a transfer, and ends it if it takes too long or stops reporting progress."""
        most, said = self._limits.command_seconds, b""
        patience = min(self._limits.remote_seconds, most)
        began = heard = time.monotonic()
        with self._repo.git.start_transfer(*args) as process:
            assert process.stdout
            try:
                while True:
                    has_ended = process.poll() is not None
                    waits = 0 if has_ended else _POLL_SECONDS
                    if select.select([process.stdout], [], [], waits)[0] and (
                        data := os.read(process.stdout.fileno(), 65_536)
                    ):
                        said, heard = (said + data)[-8_000:], time.monotonic()
                    elif has_ended:
                        break
                    else:
                        time.sleep(0.002)
                    if self._stop.is_set():
                        raise InterruptedRunError
                    if time.monotonic() > began + most:
                        raise self._stalled(args[0], f"took over {most:g} s", "command_seconds")
                    if time.monotonic() > heard + patience:
                        what = f"was silent for {patience:g} s"
                        raise self._stalled(args[0], what, "remote_seconds")
            except BaseException:
                _kill_group(process.pid)
                raise
        if process.returncode:
            text = said.decode(errors="replace").replace("\r", "\n")
            raise GitError(args[0], _PROGRESS.sub("", text))

    def _stalled(self, command: str, what: str, key: str) -> StalledError:
        return StalledError(
            f"git {command} with {self._name} {what}, and was ended. Check the connection, or "
            f"raise [limits] {key}."
        )


def _kill_group(group: int) -> None:
    """Kills git's process group, after a moment in which it can take its lock files away."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        time.sleep(_POLL_SECONDS)
        os.killpg(group, signal.SIGKILL)
