"""Where this machine usually keeps secrets. They stay hidden inside what a job is shown."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gddc.executors.program import login_files, program_named
from gddc.host.sandbox.toolchains import settings_with_a_login
from gddc.host.secrets import Secrets, copied_files
from gddc.model.rules import PROGRAMS
from gddc.runtime.jobs.site import Site

_IN_HOME = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials",
    ".pypirc", ".pgpass", ".vault-token", ".password-store", ".terraform.d",
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".config/gh",
    ".config/gcloud", ".config/op",
    ".config/git/credentials", ".local/share/keyrings", "Library/Keychains",
    ".bash_history", ".zsh_history",
)  # fmt: skip
_NAMED_BY = (
    *("GH_CONFIG_DIR", "GNUPGHOME", "KUBECONFIG"),
    *(f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY" for role in ("CLIENT", "SCHEDULER", "WORKER")),
)
_ENV_FILE = re.compile(r"\.env(rc|\..*)?")
_NOT_SEARCHED = (".git", ".gddc", "node_modules")
_OF_THE_SYSTEM = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private")
_SOCKETS = ("/var/run/docker.sock", f"/run/user/{os.getuid()}")


def usual_secrets() -> list[Path]:
    home, programs = str(Path.home()), [program_named(name) for name in PROGRAMS]
    named = [f"{home}/{name}" for name in _IN_HOME]
    named += (str(path) for each in programs for path in (each.own_folder(), *each.private()))
    named += filter(None, (*_SOCKETS, *map(os.environ.get, _NAMED_BY)))
    named += (name for name in _OF_THE_SYSTEM if os.access(name, os.R_OK))
    return [*map(Path, filter(os.path.exists, named)), *settings_with_a_login()]


def secrets_of(site: Site) -> Secrets:
    """All that a node's jobs may have been given: variables, copied files and logins."""
    copies = copied_files(site.repo.top, site.terms.worktree.copy)
    return Secrets(site.terms.passed_variables, [*login_files(), *copies])


def env_files(folder: Path, depth: int = 2) -> Iterator[Path]:
    with suppress(PermissionError, FileNotFoundError):
        for entry in list(os.scandir(folder)):
            if _ENV_FILE.fullmatch(entry.name) and entry.is_file():
                yield Path(entry.path)
            elif depth and entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                yield from env_files(Path(entry.path), depth - 1)
