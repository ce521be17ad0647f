"""The variables that a confined command gets."""

import os
from contextlib import suppress
from pathlib import Path

from gddc.host.sandbox import toolchains
from gddc.host.sandbox.policy import Fence
from gddc.runtime.sandbox.network import PROXIES, REGISTRY_VARIABLES

_USUAL = (
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE",
    *toolchains.CERTIFICATES, *toolchains.FOLDER_VARIABLES, *toolchains.VERSION_VARIABLES,
)  # fmt: skip
_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "PNPM_HOME": "pnpm-home",
    "pnpm_config_store_dir": "pnpm",
    "npm_config_store_dir": "pnpm",  # as older versions of pnpm name it
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
}


def minimal_environment(fence: Fence, cache: Path, temp: Path) -> dict[str, str]:
    own = {name: str(cache / folder) for name, folder in _CACHES.items()}
    own["XDG_RUNTIME_DIR"] = str(temp)  # pnpm keeps its locks there
    _share_cargo_settings(cache / _CACHES["CARGO_HOME"])
    for browsers in filter(
        os.path.isdir, (f"{Path.home()}/{name}" for name in toolchains.BROWSERS)
    ):
        own["PLAYWRIGHT_BROWSERS_PATH"] = browsers  # or it would look in the job's own cache
    return own | _passed_on(fence)


def withheld_variables(fence: Fence) -> set[str]:
    """The names of the owner's variables that a job has no value for."""
    return os.environ.keys() - {*_passed_on(fence), *_CACHES, *PROXIES, "XDG_RUNTIME_DIR"}


def _passed_on(fence: Fence) -> dict[str, str]:
    names = {*_USUAL, *fence.variables}
    routes = (*PROXIES, *REGISTRY_VARIABLES)  # one with an `@` has a login in it, and needs `pass`
    return {
        name: value
        for name, value in os.environ.items()
        if name in names or name.startswith("LC_") or (name.upper() in routes and "@" not in value)
    }


def _share_cargo_settings(cargo_home: Path) -> None:
    """Cargo keeps them beside its cache, where a job may have put a link in the folder's place."""
    own = Path.home() / ".cargo/config.toml"
    if own.is_file() and own not in toolchains.settings_with_a_login():
        with suppress(OSError):
            cargo_home.mkdir(exist_ok=True)
            folder = os.open(cargo_home, os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                os.symlink(own, "config.toml", dir_fd=folder)
            finally:
                os.close(folder)
