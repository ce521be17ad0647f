"""The one way that gddc runs git: as an argument list, with no hook, monitor or prompt."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from gddc.model.errors import GddcError
from gddc.model.text import one_line

# A hook or a monitor can be a file that an agent wrote, and would run outside the sandbox.
_SETTINGS = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false",
    "submodule.recurse=false", "gc.auto=0", "maintenance.auto=false", "log.showSignature=false",
)  # fmt: skip
# What gddc reads from git must not depend on how its user likes git to behave.
_PINNED = (
    "i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8", "color.ui=false",
    "core.bigFileThreshold=512m", "core.useReplaceRefs=false",
    "diff.algorithm=myers", "diff.autoRefreshIndex=true", "diff.relative=false",
    "diff.suppressBlankEmpty=false", "merge.default=text", "merge.conflictStyle=merge",
    "merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false",
)  # fmt: skip
_OPTIONS = [word for setting in (*_SETTINGS, *_PINNED) for word in ("-c", setting)]
_LOCATING = frozenset((
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE",
))  # fmt: skip
_FIXED = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_DIFF_OPTS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    **{f"GIT_{kind}_PATHSPECS": "0" for kind in ("GLOB", "NOGLOB", "ICASE")},
}


class GitError(GddcError):
    def __init__(self, command: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {one_line(stderr)}")
        self.stderr = stderr


def own_environment() -> dict[str, str]:
    """This process's variables, less those that would point git at another repo."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING}


@cache
def _program(path: str) -> str:
    """To look for it at every start would cost a tenth of a small command's time."""
    return shutil.which("git", path=path) or "git"


class Git:
    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        # A relative entry would find programs, git among them, in an agent's checkout.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        self._argv = [_program(path), *_OPTIONS, *options]
        self._env = own_environment() | _FIXED | {"PATH": path} | dict(env or {})

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        # In its own session, neither Ctrl-C nor a kill of the run stops git halfway.
        return subprocess.run(
            [*self._argv, *args],
            cwd=self._folder,
            env=self._env | dict(env or {}),
            input=stdin,
            capture_output=True,
            start_new_session=True,
        )

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Starts a command that stays open, and answers its input line by line."""
        return subprocess.Popen(
            [*self._argv, *args],
            cwd=self._folder,
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def start_transfer(self, *args: str) -> subprocess.Popen[bytes]:
        """Starts a command that talks to a remote, with its errors joined to its output."""
        return subprocess.Popen(
            [*self._argv, *args],
            cwd=self._folder,
            env=self._env | {"GIT_LFS_FORCE_PROGRESS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            raise GitError(args[0], done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given -z."""
        return split_fields(self.raw(*args))

    def answer(self, *args: str) -> str | None:
        """The output of a command, or None if it fails, which is how git says no."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def split_fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_fields(fields: list[str]) -> bytes:
    return os.fsencode("".join(f"{field}\0" for field in fields))
