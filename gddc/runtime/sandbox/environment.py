"""The variables that a confined command gets."""

import os
from pathlib import Path

from gddc.host.sandbox.policy import Fence

_USUAL = (
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip
# Where a toolchain is, and which version of it is meant.
_TOOLCHAINS = (
    "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "PYENV_ROOT",
    "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "VOLTA_HOME", "ASDF_DATA_DIR", "MISE_DATA_DIR",
)  # fmt: skip
# Where packages come from. One with an `@` has a login in it, and needs `pass`.
_ROUTES = (
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST", "PIP_CERT", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY",
    "PNPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY",
    "GOPROXY",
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
    names = {*_USUAL, *_TOOLCHAINS, *fence.variables}
    writable = {name: str(cache / folder) for name, folder in _CACHES.items()}
    writable["XDG_RUNTIME_DIR"] = str(temp)  # pnpm keeps its locks there
    return writable | {
        name: value
        for name, value in os.environ.items()
        if name in names or name.startswith("LC_") or (name.upper() in _ROUTES and "@" not in value)
    }
