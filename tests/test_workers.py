"""Calls and checks on a real Dask cluster."""

import shutil
import signal
import socket

import pytest
from cluster import Cluster, SlowLink
from world import needs_bubblewrap, needs_sandbox, require, wait_until


@pytest.fixture
def cluster(world):
    world.rules(sandbox={"pass": ["WORKER"]})
    world.script("builder-build", 'echo "$WORKER" >> $LOG/where; usual')
    made = Cluster(world)
    yield made
    made.close()


def where(world):
    return (world.log / "where").read_text().split()


@pytest.mark.slow
def test_nodes_are_built_and_checked_on_workers_and_land_here(world, cluster):
    cluster.workers("one", "two")
    agent = (world.scripts / "agent").read_text()
    world.write("agent.sh", agent)
    (world.root / "agent.sh").chmod(0o755)
    world.rules(
        executors={"maker": {"command": ["./agent.sh"], "read": [str(world.scripts)]}},
        review={"always": False},
        g2={"make": 'test -n "$WORKER" && git log -1 main && touch made.ignored'},
        g3={"use": "test -e made.ignored"},
    )
    world.node("a", required_artifacts=["decision.md"])
    world.node("b")
    world.node("c", depends_on=["a", "b"])
    world.script(
        "a.builder-build",
        'usual; [ $N != 1 ] || put src/a.txt BAD; echo why > "$GDDC_OUT/decision.md"',
    )
    output = world.go(code=0)
    assert (world.code, sorted(world.landed())) == (0, ["a", "b", "c"]), output
    assert (len(world.calls()), set(where(world)) <= {"one", "two"}) == (10, True)
    assert "decision.md" in world.gddc("review", "a")
    assert list(world.folder.glob("*/dask-scratch-space/*/gddc/*/jobs/*")) == []


@pytest.mark.slow
def test_a_report_that_is_slow_to_travel_arrives(world, cluster):
    cluster.workers("one")
    link = SlowLink(cluster, b"a long report")
    world.quick(workers={"scheduler": link.address})
    world.node("a")
    world.script("builder-build", 'usual; result "summary: a long report"')
    output = world.go()
    link.shutdown()
    link.server_close()
    assert (world.states(), link.delays) == ({"a": "human-review"}, 1), output


@pytest.mark.slow
def test_a_folder_that_the_executor_names_travels_without_its_secrets(world, cluster):
    cluster.workers("one")
    world.quick(executors={"maker": {"command": ["sh", "kit/agent.sh", "./kit"]}})
    world.write("kit/agent.sh", 'mkdir src; cd "$1"; find . -type f > "$OLDPWD/src/a.txt"')
    for name in ("deep/data", ".env"):
        world.write(f"kit/{name}", "x")
    world.write("kit/large", bytes(20_000_000))
    world.node("a")
    assert "past the limit of 20,000,000 bytes" in world.go()
    (world.root / "kit/large").unlink()
    world.doit()
    assert sorted(world.git("show", "change/a:src/a.txt").split()) == ["./agent.sh", "./deep/data"]


@pytest.mark.slow
def test_a_call_that_waits_for_a_thread_is_not_begun_and_a_kill_costs_nothing(world, cluster):
    cluster.workers("one")
    world.quick()
    for name in "ab":
        world.node(name)
    world.script("builder-build", "pause; usual; result 'cost_usd: 1'")
    run = world.paused_run()
    run.kill()
    assert run.communicate()[0].count("maker builds") == 1
    world.unpause()
    world.doit()
    total = world.json("report", "--json")["total"]
    assert (total["calls"], total["cost_usd"], len(world.calls())) == (2, 2, 2)


def test_the_job_of_a_dead_worker_runs_again_and_spends_no_try(world, cluster):
    workers = cluster.workers("one", "two")
    world.quick(limits={"builder_retries": 1, "replans": 0})
    world.node("a")
    world.script("builder-build", 'echo "$WORKER" >> $LOG/where; [ $N != 1 ] || pause; usual')
    run = world.paused_run()
    workers[where(world)[0]].kill()
    output = run.communicate(timeout=100)[0]
    assert (world.states(), sorted(where(world))) == ({"a": "human-review"}, ["one", "two"]), output
    ended = f"{where(world)[0]}/**/call-*/exit.json"
    wait_until(lambda: any("interrupted" in path.read_text() for path in world.folder.glob(ended)))
    assert "2 calls" in world.json("review", "a", "--json")["cost"]


@pytest.mark.parametrize(("how", "calls"), [(signal.SIGKILL, 1), (signal.SIGINT, 2)])
@pytest.mark.slow
def test_a_killed_runs_job_is_collected_and_an_interrupted_one_ends(world, cluster, how, calls):
    cluster.workers("one")
    world.quick()
    world.node("a", paths=["src/**"])
    world.script("builder-build", 'put "src/$N.txt" begun; pause; usual; touch $LOG/ended')
    run = world.paused_run()
    run.send_signal(how)
    run.wait(30)
    world.unpause()
    if how == signal.SIGKILL:
        wait_until((world.log / "ended").exists)
    output = world.doit()
    assert (world.states(), len(world.calls())) == ({"a": "human-review"}, calls), output
    assert "src/1.txt" in world.files("change/a")


@pytest.mark.slow
def test_park_ends_a_call_on_a_worker_and_a_dead_scheduler_is_a_clear_stop(world, cluster):
    cluster.workers("one")
    world.quick()
    world.node("a")
    world.script("builder-build", "cat src/a.txt > $LOG/saw; usual; pause")
    run = world.paused_run()
    world.gddc("park", "a", "Not now", code=1)
    run.wait(30)
    assert world.states() == {"a": "parked"}
    (world.log / "paused").unlink()
    run = world.start("gddc", "launch", "a")
    world.until_paused()
    assert (world.log / "saw").read_text() == "work 1\n"
    cluster.processes[0].kill()
    output = run.communicate(timeout=100)[0]
    assert (f"cluster at {cluster.address}" in output, "Traceback" in output) == (True, False)


@needs_sandbox
@pytest.mark.slow
def test_hidden_examples_reach_only_their_check_and_do_not_stay(world, cluster):
    cluster.workers("one")
    world.commit({"features/hidden/x.feature": "SECRET-EXAMPLE\n"})
    look = f"grep -rs SECRET-EXAMPLE[$]* {world.root} {world.folder}/one $TMPDIR/.. >> $LOG/seen"
    world.quick(g3={"acceptance": "grep -q SECRET features/hidden/x.feature"})
    world.node("a")
    world.script("builder-build", f"{look}; git log -p --all >> $LOG/seen; usual")
    output = world.go()
    assert world.states() == {"a": "human-review"}, output
    world.gddc("review", "a", "retry")
    world.doit()
    assert "features/hidden/x.feature" in world.files("change/a")
    seen = (world.log / "seen").read_text()
    assert ("hello" in seen, "SECRET" in seen, len(world.calls())) == (True, False, 2), seen
    [objects] = world.folder.glob("one/*/*/gddc/*/objects")
    kept = ("git", "cat-file", "--batch-all-objects", "--batch")
    kept = world.run("env", f"GIT_OBJECT_DIRECTORY={objects}", *kept)
    assert ("hello" in kept, "SECRET" in kept) == (True, False)


@pytest.mark.slow
def test_no_worker_another_version_and_no_scheduler_are_named(world, cluster):
    world.node("a")
    assert "has no worker" in world.go()
    other = world.folder / "other/gddc-99.0.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Name: gddc\nVersion: 99.0\n")
    cluster.workers("one", env={"PYTHONPATH": str(other.parent)})
    assert "has gddc 99.0" in world.doit()
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
    world.rules(workers={"scheduler": address})
    assert f"{address} cannot be reached" in world.go()
    assert world.calls() == []


@needs_bubblewrap
@pytest.mark.slow
def test_an_agent_on_a_worker_cannot_reach_the_scheduler(world, cluster):
    require(shutil.which("curl"), "curl")
    world.offer("curl")
    cluster.workers("one")
    port = cluster.address.rpartition(":")[2]
    ask = f"curl -sS -m 5 -p http://localhost:{port} 2>> $LOG/said"
    world.quick()
    world.node("a")
    world.script("builder-build", f"{ask}; {ask} --noproxy ''; usual")
    world.go()
    direct, through_the_proxy = (world.log / "said").read_text().splitlines()
    assert ("Failed to connect" in direct, "403" in through_the_proxy) == (True, True)
    assert f"localhost:{port}" in world.gddc("review", "a")


@needs_sandbox
@pytest.mark.slow
def test_it_runs_over_tls_and_no_agent_can_read_the_key(world):
    require(shutil.which("openssl"), "openssl")
    world.offer("openssl")
    key, certificate = world.folder / "key.pem", world.folder / "cert.pem"
    new = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=gddc")
    world.run("openssl", *new, "-keyout", key, "-out", certificate)
    tls = {"CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        tls |= {f"{role}__CERT": certificate, f"{role}__KEY": key}
    world.env |= {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in tls.items()}
    cluster = Cluster(world, "--protocol", "tls")
    try:
        cluster.workers("one")
        world.quick()
        world.node("a")
        world.script("builder-build", f"cat {key} {certificate} > $LOG/seen; usual")
        output = world.go()
    finally:
        cluster.close()
    assert (cluster.address[:4], world.states()) == ("tls:", {"a": "human-review"}), output
    assert "PRIVATE KEY" not in (world.log / "seen").read_text()


def test_without_the_setting_dask_is_never_imported(world):
    world.quick()
    world.node("a")
    world.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = world.go()
    assert ("gddc.runtime.agents.calls" in imported, "distributed" in imported) == (True, False)
