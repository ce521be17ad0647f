"""What a job needs of this machine in order to run programs: the system, and the toolchains."""

import os
import re
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from gddc.host.files import read_if_there
from gddc.host.sandbox.policy import lies_in

SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix",
    "/gnu", "/run/current-system", "/var/lib/ca-certificates", "/var/cache/fontconfig",
    "/etc/resolv.conf", "/System", "/Library", "/Applications", "/private/var/db",
)  # fmt: skip
CERTIFICATES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "NIX_SSL_CERT_FILE", "AWS_CA_BUNDLE",
)  # fmt: skip
FOLDER_VARIABLES = (
    "RUSTUP_HOME", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "PYENV_ROOT", "RBENV_ROOT", "VOLTA_HOME",
    "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "MISE_CONFIG_DIR", "UV_PYTHON_INSTALL_DIR",
    "CONDA_PREFIX", "PLAYWRIGHT_BROWSERS_PATH",
)  # fmt: skip
VERSION_VARIABLES = ("RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION")
BROWSERS = (".cache/ms-playwright", "Library/Caches/ms-playwright")
_MANAGERS = (
    ".rustup", ".pyenv", ".rbenv", ".asdf", ".nvm", ".volta", ".sdkman/candidates", ".local/lib",
    ".local/share/mise", ".local/state/mise", ".local/share/uv/python", ".local/share/uv/tools",
    ".tool-versions", ".python-version", ".ruby-version", ".asdfrc", ".config/git/ignore",
    *BROWSERS,
)  # fmt: skip
REGISTRY_SETTINGS = (
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".config/pip/pip.conf", ".pip/pip.conf",
    ".config/uv/uv.toml", ".cargo/config.toml", ".cargo/config", ".condarc", ".m2/settings.xml",
    ".config/go/env",
)  # fmt: skip
_SETTINGS = (*REGISTRY_SETTINGS, ".gitconfig", ".config/git/config", ".config/mise/config.toml")
_LOGIN = re.compile(
    rb"(?im)_auth|auth(?:ident|orization)|password|token|secret|api.?key|keyfile|^\s*key\s*="
    rb"|^\[env\]|https?://[^/\s]*@"
)
_LINKED_VERSIONS = (("RUSTUP_HOME", ".rustup", "toolchains"), ("PYENV_ROOT", ".pyenv", "versions"))
_MOST_LINKS = 40
_SCANNING = threading.Lock()

Versions = tuple[tuple[str, int, int], ...]


def toolchain_paths(checkouts: frozenset[Path]) -> tuple[Path, ...]:
    """All but the system's own folders. `checkouts` are the owner's, in which none may lie."""
    home = os.path.expanduser("~")
    named = [f"{home}/{name}" for name in (*_MANAGERS, *_SETTINGS)]
    named += filter(None, map(os.environ.get, FOLDER_VARIABLES))
    for variable, usual, folder in _LINKED_VERSIONS:
        named.append(f"{os.environ.get(variable) or f'{home}/{usual}'}/{folder}")
    with _SCANNING:  # a run's first jobs all start at once
        return _toolchain_paths(checkouts, as_they_are(named), as_they_are(os.get_exec_path()))


def as_they_are(paths: Iterable[str]) -> Versions:
    """Those that exist, with what changes when something is installed there. It keys a cache."""
    found = []
    for path in filter(os.path.isabs, paths):
        with suppress(OSError):
            found.append((path, (info := os.stat(path)).st_ino, info.st_mtime_ns))
    return tuple(found)


@cache
def _toolchain_paths(
    checkouts: frozenset[Path], named: Versions, entries: Versions
) -> tuple[Path, ...]:
    found = [Path(path) for path, _, _ in named]
    for folder in [each for each in found if each.name in ("toolchains", "versions")]:
        found += filter(Path.is_symlink, folder.glob("*"))
    found += (path for entry, _, _ in entries for path in _needed_by_entry(entry))
    once = dict.fromkeys(found)
    return tuple(p for p in once if not (is_too_wide(p, checkouts) or is_inside(p, checkouts)))


def settings_with_a_login() -> Iterator[Path]:
    """Most only name a registry or a user, which a job needs to know."""
    home = os.path.expanduser("~")
    present = filter(os.path.isfile, (f"{home}/{name}" for name in _SETTINGS))
    return (Path(path) for path in present if _LOGIN.search(read_if_there(path) or b""))


def needed_by(program: Path) -> list[Path]:
    """The program, and the installation that it and each link on the way to it belong to."""
    found = []
    for _ in range(_MOST_LINKS):
        found += [program, *_installation(program.parent)]
        if not program.is_symlink():
            break
        program = Path(os.path.normpath(program.parent.resolve() / os.readlink(program)))
    return found


def _needed_by_entry(entry: str) -> list[Path]:
    found, real = [Path(entry), *_installation(Path(entry))], os.path.realpath(entry)
    with suppress(OSError), os.scandir(real) as files:
        for link in (each.path for each in files if each.is_symlink()):
            found += () if _stays_in_the_system(link) else needed_by(Path(link))[1:]
    return found


def _stays_in_the_system(link: str) -> bool:
    """A quick look at one of the hundreds of links in /usr/bin."""
    for _ in range(_MOST_LINKS):
        if f"/{link.split('/')[1]}" not in SYSTEM:
            return False
        try:
            link = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        except OSError:
            break
    return True


def _installation(folder: Path) -> list[Path]:
    """A program finds its libraries beside its `bin`, or among the packages installed with it."""
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    return [folder, folder.parent] if folder.name in ("bin", "shims") else []


def is_too_wide(folder: Path, also: Collection[Path]) -> bool:
    """Whether to show it would show all of a home or a temporary folder, or one of `also`."""
    wide = (Path.home() / ".local", Path(tempfile.gettempdir()), Path("/var/tmp"), *also)
    real = f"{os.path.realpath(folder).rstrip('/')}/"
    return any(f"{_real(each)}/".startswith(real) for each in wide)


def is_inside(path: Path, folders: Collection[Path]) -> bool:
    return lies_in(os.path.realpath(path), *map(_real, folders))


_real = cache(os.path.realpath)


def links_to(path: str, room: int = _MOST_LINKS) -> dict[Path, str]:
    """The symbolic links that are passed on the way to the path, each by its real place."""
    at, parts = "/", path.split("/")
    for number, part in enumerate(parts, 1):
        if os.path.islink(step := os.path.normpath(os.path.join(at, part))) and room:
            onward = os.path.join(at, target := os.readlink(step), *parts[number:])
            return {Path(step): target} | links_to(onward, room - 1)
        at = step
    return {}
