"""Runs agents, and the commands that run their code, under the one sandbox policy."""

import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.git import own_environment
from gddc.host.jobs import Exit, Launch
from gddc.host.locks import InterruptedRunError
from gddc.host.sandbox.policy import Access, Policy
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.plan import own_files
from gddc.model.rules import Grants
from gddc.model.text import one_line
from gddc.runtime.turn import Turn

Purpose = Literal["agent", "check", "hidden-check", "release"]

VARIABLES = (
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip
# Where packages come from. One with an `@` has a login in it, and needs `pass`.
_ROUTES = (
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST", "PIP_CERT", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY",
    "GOPROXY",
)  # fmt: skip
CREDENTIALS = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials",
    ".npmrc", ".pypirc", ".pgpass", ".vault-token", ".password-store", ".terraform.d",
    ".cargo/credentials.toml", ".gem/credentials", ".config/gh", ".config/gcloud", ".config/op",
    ".config/git/credentials", ".local/share/keyrings", "Library/Keychains",
    ".claude", ".claude.json", ".codex", ".gemini", ".local/share/opencode", ".config/opencode",
    ".bash_history", ".zsh_history",
)  # fmt: skip
_MOVED_CREDENTIALS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GH_CONFIG_DIR", "GNUPGHOME", "KUBECONFIG")
_NOT_SEARCHED = (".git", ".gddc", "node_modules")
_SOCKETS = ("/var/run/docker.sock", f"/run/user/{os.getuid()}")
_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "npm_config_store_dir": "pnpm",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
}


def run_shell(
    turn: Turn,
    job: Path,
    command: str,
    place: Checkout,
    purpose: Purpose,
    variables: Mapping[str, str] | None = None,
) -> Exit:
    launch = Launch(["/bin/sh", "-c", command], place.path, dict(variables or {}))
    seconds = turn.rules.limits.command_seconds
    ended = run_confined(
        turn, job, launch, purpose, {place.path: "write"}, Path(os.devnull), seconds
    )
    if not ended.ran_its_course and purpose != "release":
        raise cut_short(job, ended)
    return ended


def cut_short(job: Path, ended: Exit) -> Exception:
    if ended.how == "interrupted":
        return InterruptedRunError()
    return GddcError(f"the supervisor of a job died. See {job / 'supervisor.log'}.")


def run_confined(
    turn: Turn,
    job: Path,
    launch: Launch,
    purpose: Purpose,
    own: dict[Path, Access],
    stdin: Path,
    seconds: float,
) -> Exit:
    """`launch.env` is added to the usual variables, and `own` to the usual paths."""
    node, sandbox = turn.node, turn.rules.sandbox
    temp = private_temp(job)
    remove(temp)
    temp.mkdir()
    env = {"GDDC_GRAPH": node.graph, "GDDC_NODE": node.id, "GDDC_VARIANT": str(node.variant or "")}
    env |= {"TMPDIR": str(temp), "PWD": str(launch.cwd), **launch.env}
    confined: AbstractContextManager[Launch]
    if sandbox.mode == "off":
        confined = nullcontext(replace(launch, env=own_environment() | env))
    else:
        from gddc.host.sandbox import choice

        if (enforcer := choice.available()) is None:
            raise GddcError(choice.NO_SANDBOX)
        grants: list[Grants] = [sandbox, *[sandbox.release] * (purpose == "release")]
        # Agents and checks share no cache, so an agent cannot plant a package for a check to use.
        # What has seen the hidden examples leaves nothing behind.
        cache = temp if purpose == "hidden-check" else turn.work.folder / ".cache" / purpose
        cache.mkdir(parents=True, exist_ok=True)
        env = (
            {name: str(cache / folder) for name, folder in _CACHES.items()} | _passed(grants) | env
        )
        policy = _policy(turn, grants, {**own, temp: "write", cache: "write"})
        confined = enforcer.confine(replace(launch, env=env), policy)
    subject = release_subject(turn) if purpose == "release" else node.subject
    turn.run.running[node.subject] = (
        env.get("GDDC_ROLE") or one_line(launch.argv[-1]),
        time.monotonic(),
    )
    try:
        with confined as ready:
            return turn.run.jobs.run(subject, job, ready, stdin, seconds, turn.slots)
    finally:
        del turn.run.running[node.subject]
        remove(temp)


def release_subject(turn: Turn) -> str:
    return f"_releases/{turn.work.lock_name}"


def private_temp(job: Path) -> Path:
    """It has a short path, since programs put sockets there."""
    return _temp_parent() / digest(str(job))[:12]


def _temp_parent() -> Path:
    parent = Path(tempfile.gettempdir()).resolve() / f"gddc-{os.getuid()}"
    parent.mkdir(mode=0o700, exist_ok=True)
    if parent.is_symlink() or parent.stat().st_uid != os.getuid():
        raise GddcError(f"{parent} belongs to someone else. Set TMPDIR to a folder of your own.")
    return parent


def _passed(grants: list[Grants]) -> dict[str, str]:
    names = {*VARIABLES, *(name for each in grants for name in each.variables)}
    return {
        name: value
        for name, value in os.environ.items()
        if name in names or name.startswith("LC_") or (name.upper() in _ROUTES and "@" not in value)
    }


def _holds_a_secret(path: Path) -> bool:
    """An .npmrc often only names a registry, which `setup` then needs."""
    if path.name == ".npmrc" and path.is_file():
        return bool(re.search(rb"(?i)auth|password|key|//[^/\s]*@", path.read_bytes()))
    return path.exists()


def _env_files(folder: Path, depth: int = 2) -> Iterator[Path]:
    with suppress(PermissionError, FileNotFoundError):
        for entry in list(os.scandir(folder)):
            if re.fullmatch(r"\.env(rc|\..*)?", entry.name) and entry.is_file():
                yield Path(entry.path)
            elif depth and entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                yield from _env_files(Path(entry.path), depth - 1)


def _policy(turn: Turn, grants: list[Grants], own: dict[Path, Access]) -> Policy:
    """Later lines win over earlier ones, so the rules cannot open what gddc must guard."""
    root, repo, home = turn.layout.root, turn.repo, Path.home()
    access: dict[Path, Access] = {root: "read", repo.top: "read"}
    access |= {home / name: "hide" for name in CREDENTIALS if _holds_a_secret(home / name)}
    access |= dict.fromkeys({*_env_files(root), *_env_files(repo.top)}, "hide")
    elsewhere = (*_SOCKETS, *(os.environ.get(name, "") for name in _MOVED_CREDENTIALS))
    access |= {Path(name): "hide" for name in elsewhere if os.path.exists(name)}
    for each in grants:
        lists: dict[Access, tuple[str, ...]] = {
            "read": each.read,
            "write": each.write,
            "hide": each.hide,
        }
        for level, names in lists.items():
            access |= {root / Path(name).expanduser(): level for name in names}
    access = {path.resolve(): level for path, level in access.items()}
    guarded = guarded_paths(turn)
    access = {p: level for p, level in access.items() if not any(map(p.is_relative_to, guarded))}
    own = {path.resolve(): level for path, level in own.items()}
    return Policy(access | guarded | own, _sealed(turn))


def guarded_paths(turn: Turn) -> dict[Path, Access]:
    root, repo = turn.layout.root, turn.repo
    guarded: dict[Path, Access] = {
        root / name.removesuffix("/**"): "read" for name in own_files("")
    }
    guarded |= dict.fromkeys(
        (turn.layout.state, turn.work.folder, _temp_parent(), repo.git_dir), "hide"
    )
    if hidden := turn.hidden:
        guarded |= {folder / hidden.split("/")[0]: "hide" for folder in _sealed(turn)}
        guarded |= dict.fromkeys(repo.local_remotes(), "hide")
    else:
        guarded[repo.git_dir / "objects"] = "read"
    return {path.resolve(): level for path, level in guarded.items()}


def _sealed(turn: Turn) -> tuple[Path, ...]:
    """The checkouts in which hidden examples may appear."""
    folders = turn.repo.checkouts() if turn.hidden else ()
    return tuple(folder.resolve() for folder in folders if folder.is_dir())
