"""Where this machine usually keeps secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gddc.executors.program import program_named
from gddc.model.rules import PROGRAMS

_IN_HOME = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials",
    ".npmrc", ".pypirc", ".pgpass", ".vault-token", ".password-store", ".terraform.d",
    ".cargo/credentials.toml", ".gem/credentials", ".config/gh", ".config/gcloud", ".config/op",
    ".config/git/credentials", ".local/share/keyrings", "Library/Keychains",
    ".bash_history", ".zsh_history",
)  # fmt: skip
_NAMED_BY = (
    *("GH_CONFIG_DIR", "GNUPGHOME", "KUBECONFIG"),
    *(f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY" for role in ("CLIENT", "SCHEDULER", "WORKER")),
)
_ENV_FILE = re.compile(r"\.env(rc|\..*)?")
_NOT_SEARCHED = (".git", ".gddc", "node_modules")
_SOCKETS = ("/var/run/docker.sock", f"/run/user/{os.getuid()}")


def usual_secrets(checkouts: set[Path]) -> list[Path]:
    programs = [program_named(name) for name in PROGRAMS]
    paths = [Path.home() / name for name in _IN_HOME]
    paths += [path for each in programs for path in (each.own_folder(), *each.private())]
    paths += map(Path, filter(None, (*_SOCKETS, *map(os.environ.get, _NAMED_BY))))
    env_files = (path for folder in checkouts for path in _env_files(folder))
    return [*filter(_holds_a_secret, paths), *env_files]


def _holds_a_secret(path: Path) -> bool:
    """Whether to hide it. An .npmrc often only names a registry, which `setup` then needs."""
    if path.name == ".npmrc" and path.is_file():
        return bool(re.search(rb"(?i)auth|password|key|//[^/\s]*@", path.read_bytes()))
    return os.path.exists(path)


def _env_files(folder: Path, depth: int = 2) -> Iterator[Path]:
    with suppress(PermissionError, FileNotFoundError):
        for entry in list(os.scandir(folder)):
            if _ENV_FILE.fullmatch(entry.name) and entry.is_file():
                yield Path(entry.path)
            elif depth and entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                yield from _env_files(Path(entry.path), depth - 1)
