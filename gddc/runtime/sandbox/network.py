"""The hosts that a job may reach, and the variables that send it through its proxy."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec.structs import replace

from gddc.host.files import read_if_there
from gddc.host.jobs import Launch, Network
from gddc.host.network import PROXY_PORT
from gddc.host.sandbox.policy import Fence
from gddc.host.sandbox.toolchains import REGISTRY_SETTINGS
from gddc.model import hosts

PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
REGISTRY_VARIABLES = (
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_INDEX_URL", "UV_DEFAULT_INDEX",
    "UV_INDEX", "UV_EXTRA_INDEX_URL", "NPM_CONFIG_REGISTRY", "PNPM_CONFIG_REGISTRY",
    "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY", "GOPROXY",
)  # fmt: skip
_PUBLIC_REGISTRIES = (
    "pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com",
    "registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org", "jsr.io",
    "npm.jsr.io", "index.crates.io", "static.crates.io", "proxy.golang.org", "sum.golang.org",
    "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "services.gradle.org",
    "plugins-artifacts.gradle.org", "rubygems.org", "index.rubygems.org", "api.nuget.org",
)  # fmt: skip
_SYSTEM_SETTINGS = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/npmrc", "/etc/uv/uv.toml")
_URL = re.compile(r"""https?://[^\s"'<>,|]+""")
_NO_REGISTRY = re.compile(
    r"\s*(#|;|<!--)|\s*[\w-]*proxy\s*[=:](?<!GOPROXY=)|.*(xmlns|xsd)", re.IGNORECASE
)
_BASE_URL = re.compile(r"BASE_?URL|API_BASE|API_URL|ENDPOINT")
_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"
_JAVA = (
    *(f"-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={PROXY_PORT}" for s in ("http", "https")),
    "-Daether.connector.http.useSystemProperties=true",  # for Maven
)


def made_private(launch: Launch, fence: Fence) -> Launch:
    """The launch with a network of its own. The owner's proxy and its login stay outside."""
    names = (*PROXIES, *map(str.lower, PROXIES))  # the last one wins, as in curl
    found = {name: launch.env.get(name) or os.environ.get(name) for name in names}
    given = {name.lower(): value for name, value in found.items() if value}
    env = {name: value for name, value in launch.env.items() if name.upper() not in PROXIES}
    url = f"http://127.0.0.1:{PROXY_PORT}"
    usual = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": _LOOPBACK}
    env |= usual | {name.lower(): value for name, value in usual.items()}
    # These outrank a proxy in the tools' own settings, and Yarn knows no other.
    env |= dict.fromkeys(("npm_config_proxy", "npm_config_https_proxy"), url)
    env |= dict.fromkeys(("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"), url)
    env["JAVA_TOOL_OPTIONS"] = " ".join([env.get("JAVA_TOOL_OPTIONS", ""), *_JAVA]).strip()
    env["NODE_USE_ENV_PROXY"] = "1"
    return replace(launch, env=env, network=Network([*fence.hosts, *_registries()], given))


def base_urls(variables: Mapping[str, str]) -> list[str]:
    """The hosts of the APIs that these variables send an agent to."""
    return hosts_in(value for name, value in variables.items() if _BASE_URL.search(name))


def hosts_in(texts: Iterable[str]) -> list[str]:
    """An entry for the host of each URL in them."""
    found = []
    for url in (url for text in texts for url in _URL.findall(text)):
        with suppress(ValueError):
            parts = urlsplit(url)
            name, port = (
                parts.hostname or "",
                parts.port or (443 if parts.scheme == "https" else 80),
            )
            hosts.split(entry := f"[{name}]:{port}" if ":" in name else f"{name}:{port}")
            found += [entry] * (hosts.ANY not in name)
    return found


def _registries() -> list[str]:
    """Those that this machine is set up to use. A project's own settings are an agent's to edit."""
    texts = [
        os.environ.get(each, "") for name in REGISTRY_VARIABLES for each in (name, name.lower())
    ]
    home = os.path.expanduser("~")
    for path in (*_SYSTEM_SETTINGS, *(f"{home}/{name}" for name in REGISTRY_SETTINGS)):
        if os.access(path, os.R_OK):
            lines = (read_if_there(path) or b"").decode(errors="replace").splitlines()
            texts += (line for line in lines if not _NO_REGISTRY.match(line))
    return [*_PUBLIC_REGISTRIES, *hosts_in(texts)]
