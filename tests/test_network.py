"""What a job can reach. Every server here is the test's own, on a machine that it has made up."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from machine import NAMES, PRIVATE, PROXY, PUBLIC
from test_fence_stops import add_the_line
from test_programs import UNSHARE
from test_sandbox import attempts, worked
from world import CHECKOUT, needs_bubblewrap, require, wait_until

pytestmark = needs_bubblewrap
CURL = "curl -fsS --max-time 20"


@pytest.fixture
def world(world):
    require(shutil.which("curl"), "curl")
    world.offer("curl")
    world.quick()
    world.node("a")
    return world


def go(world):
    """Runs doit on the made-up machine."""
    require(subprocess.run([*UNSHARE, "true"]).returncode == 0, "a network namespace")
    world.write("../names", NAMES)
    world.gddc("compile")
    machine = (sys.executable, CHECKOUT / "tests/machine.py", world.folder / "names")
    return world.run(*UNSHARE, *machine, "doit", code=1)


def asked(world):
    return (world.folder / "names.asked").read_text().splitlines()


WAYS = {
    "public": "http://public.test/",
    "public by a tunnel": "-p http://public.test:443/",
    "below public": "http://api.public.test/",
    "another port": "http://public.test:8080/",
    "private": "http://private.test/",
    "private by address": f"http://{PRIVATE}/",
    "a name for loopback": "http://sly.test/",
    "a name for loopback by a tunnel": "-p http://sly.test/",
    "loopback as a number": "--noproxy '' http://2130706433/",
    "loopback": "http://localhost:8080/",
    "loopback by the proxy": "--noproxy '' http://127.0.0.1:8080/",
    "past the proxy": f"--noproxy '*' http://{PUBLIC}/",
}


@pytest.mark.parametrize(
    ("sandbox", "reached"),
    [
        ({}, ""),
        ({"hosts": ["public.test"]}, "public,public by a tunnel"),
        ({"hosts": ["*.public.test", "public.test:8080"]}, "below public,another port"),
        ({"hosts": ["*"]}, "public,public by a tunnel,below public"),
        ({"hosts": ["private.test", "sly.test"]}, "private"),
        ({"hosts": ["localhost:8080"]}, "loopback,loopback by the proxy"),
        ({"network": "shared"}, ",".join(WAYS)),
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_job_reaches_only_what_is_listed(world, sandbox, reached):
    world.rules(sandbox=sandbox)
    world.script("builder-build", "usual\n" + attempts(world, WAYS, f"{CURL} {{}}"))
    go(world)
    assert worked(world) == set(filter(None, reached.split(",")))
    assert world.states() == {"a": "human-review"}
    assert ("sandbox refused its jobs" in world.gddc("review", "a")) == ("network" not in sandbox)


def test_each_request_on_one_connection_is_judged_and_goes_to_the_host_of_its_url(world):
    world.rules(sandbox={"hosts": ["public.test"]})
    post = "-H 'Host: private.test' -H 'Expect: 100-continue' -d body"
    world.script("builder-build", f"usual; {CURL} {post} 'http://{{public,private}}.test/a?b'")
    go(world)
    assert asked(world) == [f"{PUBLIC} POST /a?b public.test body"]


def test_the_supervisor_uses_the_owners_proxy_whose_login_no_job_sees(world):
    world.env |= dict.fromkeys(("HTTP_PROXY", "https_proxy"), f"http://me:p%40ss@{PROXY}:8080")
    world.env["NO_PROXY"] = "other.test, .private.test"
    hosts = ["outside.test", "private.test", "sly.test"]
    world.rules(sandbox={"hosts": hosts, "pass": ["HTTP_PROXY", "https_proxy"]})
    urls = ("outside.test/a", "outside.test:443/b -p", "private.test/c", "sly.test", "public.test")
    gets = "; ".join(f"{CURL} http://{url}" for url in urls)
    world.script("builder-build", f"usual; env > $LOG/env; {gets}")
    go(world)
    login = "Basic bWU6cEBzcw=="
    assert asked(world) == [
        f"{PROXY} GET http://outside.test/a outside.test {login}",
        f"{PROXY} CONNECT outside.test:443 outside.test:443 {login}",
        f"{PROXY} GET /b outside.test:443",
        f"{PRIVATE} GET /c private.test",
    ]
    assert "p%40ss" not in (world.log / "env").read_text()


def test_the_registries_of_the_machine_are_listed_and_those_of_the_project_are_not(world):
    world.env["PIP_INDEX_URL"] = "http://localhost:8080/simple"
    world.write(world.home / ".npmrc", "# http://public.test/\nregistry=http://private.test/\n")
    world.commit({".npmrc": "registry=http://api.public.test/\n"})
    world.script("builder-build", "usual\n" + attempts(world, WAYS, f"{CURL} {{}}"))
    go(world)
    assert worked(world) == {"private", "loopback", "loopback by the proxy"}


@pytest.mark.parametrize(
    ("url", "line"),
    [
        ("http://public.test/", 'hosts = ["public.test"]'),
        ("-p http://private.test:8080/", 'hosts = ["private.test:8080"]'),
        ("http://127.0.0.1:8080/", 'hosts = ["localhost:8080"]'),
        ("--noproxy '*' http://public.test/", 'network = "shared"'),
    ],
)
@pytest.mark.slow
def test_a_check_that_is_kept_from_a_host_buys_no_round(world, url, line):
    world.rules(g3={"full": f"{CURL} {url}"})
    assert line in go(world)
    assert (world.states(), world.calls()) == ({"a": "g3"}, ["a builder-build"])
    add_the_line(world)
    go(world)
    assert (world.states(), world.calls()) == ({"a": "human-review"}, [])


def test_an_executor_that_is_kept_from_its_api_spends_no_try_and_gets_the_host_alone(world):
    world.rules(limits={"builder_retries": 1}, g3={"full": f"! {CURL} http://public.test/"})
    world.script("builder-build", f"{CURL} http://public.test/ || exit 1; usual")
    assert '[executors.maker]\n    hosts = ["public.test"]' in go(world)
    add_the_line(world)
    go(world)
    assert (world.states(), len(asked(world))) == ({"a": "human-review"}, 1)


def test_release_steps_keep_the_machines_network(world):
    steps = {"deploy_pre": f"{CURL} http://localhost:8080/", "promote": "true"}
    world.rules(release=steps)
    go(world)
    assert asked(world) == ["127.0.0.1 GET / localhost:8080"]


@pytest.mark.slow
def test_two_nodes_serve_on_one_port_at_once(world):
    world.node("b")
    serve = "echo $GDDC_NODE > $TMPDIR/who; python -m http.server -b 127.0.0.1 -d $TMPDIR 8123 &"
    meet = f"touch {world.log}/$GDDC_NODE; until ls {world.log}/a {world.log}/b; do sleep 0.1; done"
    get = f"{CURL} --retry 20 --retry-connrefused --retry-delay 1 http://localhost:8123/who"
    world.rules(g3={"full": f"{serve} {get} && {meet} && test $({get}) = $GDDC_NODE"})
    world.go()
    assert (set(world.states().values()), len(world.calls())) == ({"human-review"}, 2)


@pytest.mark.parametrize(
    ("rules", "may_overlap"),
    [
        ({"sandbox": {"network": "shared"}}, False),
        ({"sandbox": {"hosts": ["localhost:9"]}}, False),
        ({"sandbox": {"network": "shared"}, "parallel": {"checks": 2}}, True),
    ],
    ids=str,
)
@pytest.mark.slow
def test_checks_that_share_ports_take_turns(world, rules, may_overlap):
    world.node("b")
    busy, clash = world.log / "busy", world.log / "clash"
    wait = f"for i in 1 2 3 4 5 6 7 8; do test -e {clash} || sleep {0.1 + 2 * may_overlap}; done"
    world.rules(
        g3={"full": f"if mkdir {busy}; then {wait}; rm -r {busy}; else touch {clash}; fi"}, **rules
    )
    world.go()
    assert clash.exists() == may_overlap


def test_the_proxy_outlives_a_killed_run(world):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        world.rules(sandbox={"hosts": [f"localhost:{port}"]})
        world.script("builder-build", f"pause; {CURL} localhost:{port}; usual")
        world.paused_run().kill()
        world.unpause()
        server.settimeout(30)
        with server.accept()[0] as client:
            assert client.recv(5) == b"GET /"
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
    assert "adopted" in world.doit()


@pytest.fixture
def postgres():
    """The programs and the port of a server of the test's own, which refuses to run as root."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    require(found, "Debian's postgresql")
    programs, user = found[-1].parent, {"user": "nobody"} if os.geteuid() == 0 else {}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        sealed = {"env": {}, "cwd": folder, **user}
        subprocess.run([programs / "initdb", "-U", "owner", "-N", "data"], check=True, **sealed)
        options = ("-D", "data", "-k", folder, "-h", "127.0.0.1", "-p", port)
        with subprocess.Popen([programs / "postgres", *options], **sealed) as server:
            ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", port]
            wait_until(lambda: subprocess.run(ready).returncode == 0)
            yield programs, port
            server.send_signal(signal.SIGINT)


@pytest.mark.slow
def test_postgresql_is_reached_when_its_port_is_listed_and_not_otherwise(world, postgres):
    programs, port = postgres
    ask = f"{programs}/psql -U owner -h localhost -p {port} postgres -tc 'select 6 * 7'"
    world.rules(g2={"unit": f"{ask} | grep 42"})
    assert f'hosts = ["localhost:{port}"]' in world.go()
    assert (world.states(), world.calls()) == ({"a": "g0"}, [])
    add_the_line(world)
    world.go()
    assert (world.states(), world.calls()) == ({"a": "human-review"}, ["a builder-build"])
