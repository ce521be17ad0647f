"""Which API gets which token. The mock is the proxy for HTTPS, so no request leaves it."""

import shutil

import pytest
from mock_github import TOKEN
from world import require

pytestmark = pytest.mark.slow

CLOUD, SERVER = f"{TOKEN}-cloud", f"{TOKEN}-server"
HOSTS = ("api.github.com", "api.acme.ghe.com", "git.acme.example", "other.example")


@pytest.fixture
def at(world, hub):
    """Gives a world whose remote has that URL, and whose first tick opens an issue."""
    require(shutil.which("openssl") and shutil.which("ssh"), "openssl and ssh")
    world.offer("ssh")
    del world.env["GITHUB_API_URL"]
    world.env |= hub.stand_in_for(*HOSTS) | {"GH_TOKEN": CLOUD, "GH_ENTERPRISE_TOKEN": SERVER}
    aliases = world.home / "ssh_config"
    aliases.write_text(
        "Host github.com-work work\nHostName github.com\nHost office\nHostName git.acme.example\n"
    )
    world.git("config", "core.sshCommand", f"ssh -F {aliases}")
    world.quick(push_main=True, builder={"executor": "jules"})
    world.node("a")

    def with_remote(url):
        world.git("remote", "add", "origin", url)
        world.git("config", f"url.{hub.bare}.insteadOf", url)
        world.publish()
        return world

    return with_remote


@pytest.mark.parametrize(
    ("url", "host", "token"),
    [
        ("git@github.com-work:team/notes.git", "api.github.com", CLOUD),
        ("work:team/notes", "api.github.com", CLOUD),
        ("ssh://git@ssh.github.com:443/team/notes.git", "api.github.com", CLOUD),
        ("acme@acme.ghe.com:team/notes.git", "api.acme.ghe.com", CLOUD),
        ("git@office:team/notes.git", "git.acme.example", SERVER),
        ("https://me@git.acme.example:8443/team/notes/", "git.acme.example:8443", SERVER),
    ],
)
def test_a_remote_leads_to_its_own_api_with_its_own_token(at, hub, url, host, token):
    at(url).tick()
    assert (hub.tokens, len(hub.issues())) == ({(host, token)}, 1)


def test_a_server_gets_the_usual_token_only_once_its_api_is_named(at, hub):
    world = at("git@git.acme.example:team/notes.git")
    del world.env["GH_ENTERPRISE_TOKEN"]
    assert "for git.acme.example. Set GH_ENTERPRISE_TOKEN" in world.tick(code=1)
    assert hub.tokens == set()
    world.env["GITHUB_API_URL"] = "https://git.acme.example/api/v3"
    world.tick()
    assert hub.tokens == {("git.acme.example", CLOUD)}


def test_gh_is_asked_for_the_login_of_that_host_alone(at, hub):
    world = at("git@office:team/notes.git")
    del world.env["GH_ENTERPRISE_TOKEN"]
    world.write(world.tools / "gh", f'#!/bin/sh\necho "${{GH_TOKEN:-{TOKEN}-of-$4}}"\n')
    (world.tools / "gh").chmod(0o755)
    world.tick()
    assert hub.tokens == {("git.acme.example", f"{TOKEN}-of-git.acme.example")}


def test_an_older_server_is_not_asked_for_a_newer_version_of_the_api(at, hub):
    hub.versions = {"2022-11-28"}
    at("https://git.acme.example/team/notes.git").tick()
    assert len(hub.issues()) == 1


def test_a_next_page_on_another_host_gets_no_token(at, hub):
    for _ in range(3):
        hub.add(title="An older issue", body="")
    hub.next_pages_at = "https://other.example"
    at("git@github.com:team/notes.git").tick(code=1)
    assert hub.tokens == {("api.github.com", CLOUD), ("other.example", "")}
