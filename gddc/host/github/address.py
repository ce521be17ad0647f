"""Which API stands behind a git remote, and which token may be sent to it."""

import os
import re
import subprocess
from urllib.parse import urlsplit

from gddc.host.repo import Repo
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.node import GITHUB_REPO

NO_GITHUB_EXTRA = (
    "GitHub needs gddc's extra `github`. In gddc's clone, run: pip install '.[github]'"
)

_CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_SERVER_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_CLOUD = re.compile(r"(?:[\w-]+\.)*?(github\.com|[\w-]+\.ghe\.com)")
_URLS = (
    re.compile(r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?P<port>:\d+)?/(?P<path>.*)"),
    re.compile(r"(?:[^@/]+@)?(?P<host>\w[\w.-]*):(?!//)/?(?P<path>.*)"),
)


class Address(Frozen):
    api: str
    slug: str
    """`owner/name`"""
    is_named: bool = False
    """The owner has set the API's URL, so it was not taken from a remote."""

    @property
    def host(self) -> str:
        """The host's name, as `gh auth login` knows it."""
        url = urlsplit(self.api)
        return _cloud(url.hostname or "") or url.netloc

    @property
    def is_cloud(self) -> bool:
        """Whether it is github.com or under ghe.com, and so not an Enterprise Server."""
        return bool(_cloud(self.host))


def address_of(repo: Repo, remote: str, *, slug: str, fallback_slug: str = "") -> Address:
    """The API and repo of a remote. `slug` outranks its URL, and a folder means github.com."""
    url = _parsed(repo.git.answer("config", f"remote.{remote}.url"))
    if url is None or "." not in url["host"]:  # it may be a shorthand, by `insteadOf`
        url = _parsed(repo.git.answer("remote", "get-url", "--", remote)) or url
    path = url["path"].removesuffix("/").removesuffix(".git") if url else ""
    slug = slug or (path if path.count("/") == 1 else fallback_slug)
    if not GITHUB_REPO.fullmatch(slug):
        raise GddcError(
            f"the URL of `{remote}` names no GitHub repo. Add to rules.toml:\n"
            '[github]\nrepo = "OWNER/NAME"'
        )
    return address_at(slug, _host_of(repo, url)) if url else address_at(slug)


def address_at(slug: str, host: str = "github.com") -> Address:
    if named := os.environ.get("GITHUB_API_URL"):
        return Address(named, slug, is_named=True)
    cloud = _cloud(host.partition(":")[0])
    return Address(f"https://api.{cloud}" if cloud else f"https://{host}/api/v3", slug)


def token_for(address: Address) -> tuple[str, str]:
    """The token, and where it came from. As with `gh`, a server has variables of its own."""
    names: tuple[str, ...] = _CLOUD_TOKENS
    if not address.is_cloud:
        names = _SERVER_TOKENS + _CLOUD_TOKENS * address.is_named
    for name in names:
        if token := os.environ.get(name):
            return token, name
    others = {k: v for k, v in os.environ.items() if k not in _CLOUD_TOKENS + _SERVER_TOKENS}
    if token := _output_of(["gh", "auth", "token", "--hostname", address.host], others).strip():
        return token, "the login of `gh`"
    raise GddcError(
        f"there is no GitHub token for {address.host}. Set {names[0]}, or run "
        f"`gh auth login --hostname {address.host}`. If the repo's API is not {address.api}, set "
        "GITHUB_API_URL."
    )


def _parsed(url: str | None) -> dict[str, str] | None:
    found = next(filter(None, (form.fullmatch(url or "") for form in _URLS)), None)
    return {"scheme": "ssh"} | found.groupdict("") if found else None


def _cloud(host: str) -> str:
    found = _CLOUD.fullmatch(host)
    return found[1] if found else ""


def _host_of(repo: Repo, url: dict[str, str]) -> str:
    host = url["host"].lower()
    if "ssh" not in url["scheme"]:
        return host + url["port"] * (url["scheme"] == "https")
    if _cloud(host):
        return host
    # The name may be an alias. With -G, ssh prints its settings and connects to nothing.
    ssh = os.environ.get("GIT_SSH_COMMAND") or repo.git.answer("config", "core.sshCommand") or "ssh"
    settings = _output_of(["sh", "-c", f'{ssh} "$@"', "ssh", "-G", url["host"]], dict(os.environ))
    real = re.search(r"^hostname (\w[\w.-]*)$", settings, re.MULTILINE)
    return real[1].lower() if real else host


def _output_of(argv: list[str], env: dict[str, str]) -> str:
    """What a program prints, or nothing if it is missing, fails or hangs."""
    try:
        done = subprocess.run(
            argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
        )
    except OSError, subprocess.SubprocessError:
        return ""
    return done.stdout.decode(errors="replace")
