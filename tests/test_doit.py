"""doit as its users know it, and no way around a gate."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from world import wait_until


@pytest.fixture
def chain(world):
    world.node("a")
    world.node("b", depends_on=["a"])
    world.gddc("compile")
    return world


@pytest.mark.slow
def test_no_flag_or_command_gets_work_past_a_gate_or_pays_twice(chain):
    chain.doit("-s", "g/b:merge")
    assert (chain.code != 0, chain.calls()) == (True, [])
    chain.doit("-s", "g/a:merge")
    assert (chain.code != 0, len(chain.calls())) == (True, 3)
    chain.checks()
    for gate in ("human-review", "merge"):
        chain.write(f".gddc/stamps/g/a/{gate}", "forged")
    json_db = ["--backend", "json", "--check_file_uptodate", "md5"]
    for before in (
        ["-a"],
        ["-a", "-s", "g/a:merge", "g/b"],
        ["forget", "--all"],
        ["ignore", "g/a:human-review"],
        ["reset-dep"],
        ["clean"],
        ["reset-dep", *json_db],
        ["run", *json_db],
        ["-n", "0"],
        ["-n", "2", "-P", "process", "-a"],
        ["-r", "zero"],
        ["g/*:merge"],
    ):
        chain.doit(*before, code=None)
        chain.doit("g/b")
        assert chain.code != 0, before
        assert (chain.landed(), chain.calls(), chain.checks()) == ([], [], []), before


def test_a_gate_cut_from_dodo_still_holds(chain):
    chain.replace("dodo.py", '    "human-review": [CONTRACT, STAMP + "agent-review"],\n', "")
    chain.replace("dodo.py", '(YELLOW, ["g/a"])', "(YELLOW, [])")
    chain.doit()
    assert chain.states() == {"a": "human-review", "b": "pending"}


def test_a_named_gate_is_as_far_as_the_run_goes(chain):
    chain.doit("g/a:g2", code=0)
    assert (chain.code, chain.calls()) == (0, ["a builder-test", "a builder-build"])
    assert "a full" not in chain.checks()
    listed = chain.doit("list", "--all", "--status", "g/a", code=0)
    assert "U g/a:g2" in listed
    assert "R g/a:g3" in listed
    chain.doit(".gddc/stamps/g/a/g3", code=0)
    assert (chain.code, chain.checks()) == (0, ["a full", "a unit"])


def test_list_and_info_show_real_dependencies_and_targets(chain):
    assert {"g:g0", "g/a", "g/b:merge"} <= set(chain.doit("list", "--all", code=0).split())
    info = chain.doit("info", "g/b:tests")
    for expected in (
        ".gddc/plan/g/nodes/b.json",
        ".gddc/stamps/g/a/merge",
        ".gddc/stamps/g/b/tests",
        "waits for g/a",
    ):
        assert expected in info


def test_a_node_brings_its_dependencies_and_no_others(chain):
    chain.quick(review={"always": False})
    chain.node("c")
    chain.go("g/b", code=0)
    assert (chain.code, chain.landed()) == (0, ["a", "b"])
    chain.doit("g", code=0)
    assert (chain.code, chain.landed()) == (0, ["a", "b", "c"])


def test_deleted_stamps_come_back_from_the_ledger(chain):
    chain.doit("g/a:agent-review", code=0)
    stamp = chain.root / ".gddc/stamps/g/a/g2"
    before = stamp.read_text()
    chain.calls(), chain.checks()
    shutil.rmtree(chain.root / ".gddc/stamps")
    assert "up-to-date" in chain.doit("info", "g/a:g3", code=0)
    chain.doit("g/a:agent-review", code=0)
    assert (chain.code, chain.calls(), chain.checks(), stamp.read_text()) == (0, [], [], before)


def test_another_reporter_gets_its_output_to_itself(chain):
    chain.doit("-r", "json", "g/a:build", code=0)
    assert {task["name"] for task in json.loads(chain.stdout)["tasks"]} == {
        "g/a:tests",
        "g/a:build",
    }


def test_it_runs_from_another_folder_and_in_processes(chain):
    chain.run(
        "doit", "-f", chain.root / "dodo.py", "-n", "2", "-P", "process", cwd=chain.home, code=None
    )
    assert chain.states()["a"] == "human-review"


def test_a_same_size_recompile_within_a_second_is_seen(world):
    world.node("a", type="milestone")
    world.go()
    (world.root / "graphs/g/nodes/a.yaml").rename(world.root / "graphs/g/nodes/z.yaml")
    assert "g/z" in world.go()


def test_the_most_urgent_node_starts_first(world):
    world.quick(parallel={"max": 1})
    world.node("a")
    world.node("b")
    world.node("after-b", depends_on=["b"])
    world.node("c", priority="high")
    world.go()
    assert [call.split()[0] for call in world.calls()] == ["c", "b", "a"]


@pytest.mark.parametrize(
    "line", ["doit", "cd ..; doit -f project/dodo.py -d project", "python -m gddc launch a"]
)
@pytest.mark.slow
def test_no_module_in_the_root_is_imported(world, line):
    world.quick()
    world.node("a")
    world.gddc("compile")
    for name in ("gddc/__init__", "secrets", "msgspec", "jinja2", "sqlite3", "ctypes", "tomllib"):
        world.write(f"{name}.py", "raise SystemExit('It ran')")
    if line.startswith("python"):  # Python itself looks for `gddc` there
        shutil.rmtree(world.root / "gddc")
    assert "It ran" not in world.run("sh", "-c", line, code=None)
    assert world.states() == {"a": "human-review"}


def test_no_node_may_change_what_doit_loads(world):
    world.quick(limits={"builder_retries": 1, "replans": 0})
    world.commit({"pyproject.toml": "[project]\n"})
    world.node("a", paths=None)
    world.node("fine", paths=None)
    world.script("fine.builder-build", "echo 'name = \"x\"' >> pyproject.toml; put dodo/x.py ''")
    world.script(
        "a.builder-build",
        "put dodo/__init__.py ''; put doit.cfg ''; put dodo.abi3.so ''\n"
        "printf '[tool.doit]\\ndodoFile = \"mine.py\"' >> pyproject.toml",
    )
    world.go()
    assert world.states() == {"a": "parked", "fine": "human-review"}
    inbox = world.gddc("inbox", "a")
    for name in ("dodo/__init__.py", "doit.cfg", "dodo.abi3.so"):
        assert f"{name} would be loaded by doit" in inbox
    assert "[tool.doit] as it was" in inbox


ALONE = "mkdir $LOG/busy || touch $LOG/clash; sleep 0.3; rm -r $LOG/busy; usual"


@pytest.mark.parametrize("flags", [["-n", "1"], ["-n", "0"], ["-n", "1", "-P", "process"]])
@pytest.mark.slow
def test_one_at_a_time_holds_for_nodes_built_ahead_and_for_variants(world, flags):
    world.quick(review={"build_ahead": 1}, parallel={"max": 4})
    for name, needs in {"a": [], "b": ["a"], "c": ["a"]}.items():
        world.node(name, depends_on=needs)
    world.node("s", kind="Spike", variants=2, paths=["src/**"])
    for role in ("builder-build", "builder-spike"):
        world.script(role, ALONE)
    world.go(*flags)
    assert (len(world.calls()), (world.log / "clash").exists()) == (5, False)
    assert set(world.states().values()) == {"human-review"}


def test_reports_tell_of_a_node_that_was_built_ahead(chain):
    chain.quick(review={"build_ahead": 1})
    chain.script("b.builder-build", "sleep 0.5; usual")
    chain.go("-r", "json")
    tasks = {task["name"]: task for task in json.loads(chain.stdout)["tasks"]}
    failed = {name for name, task in tasks.items() if task["result"] != "success"}
    assert failed == {"g/a:human-review", "g/b:human-review"}
    assert tasks["g/b:build"]["elapsed"] >= 0.5
    assert "needs your answer" in tasks["g/b:human-review"]["error"]
    listed = chain.run("doit", "list", "--all", "--status", "g/b")
    assert ("U g/b:build" in listed, "R g/b:human-review" in listed) == (True, True)


@pytest.mark.parametrize("reporter", ["json", "console", "zero"])
@pytest.mark.slow
def test_an_answer_during_the_run_leaves_no_failure_with_any_reporter(world, reporter):
    world.quick(review={"always": False})
    world.node("a", human_gate=True)
    world.node("slow")
    world.script("slow.builder-build", "pause; usual")
    run = world.paused_run("-r", reporter)
    wait_until(lambda: world.states()["a"] == "human-review")
    world.accept("a")
    world.unpause()
    assert (run.wait(60), '"fail"' in run.stdout.read()) == (0, False)
    assert sorted(world.landed()) == ["a", "slow"]


def test_no_continue_starts_no_node_after_the_first_stop(world):
    world.quick()
    world.node("a")
    world.node("b")
    world.go("-n", "1", "--no-continue")
    assert world.states() == {"a": "human-review", "b": "ready"}


def test_stamps_cost_no_row_and_name_the_input_that_changed(chain):
    chain.run("doit", "g/a:g2")
    with closing(sqlite3.connect(chain.root / ".gddc/ledger.sqlite")) as ledger:
        kinds = {kind for (kind,) in ledger.execute("SELECT kind FROM events")}
    assert ("Checked" in kinds, "Stamped" in kinds) == (True, False)
    chain.rules(g2={"more": "true"})
    chain.gddc("compile")
    why = chain.run("doit", "info", "g/a:g2", code=1).partition("file_dep ")[0]
    assert ("rules/g2.json" in why, "nodes/a.json" in why) == (True, False)
