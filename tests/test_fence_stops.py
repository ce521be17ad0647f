"""When the sandbox is why something fails, its owner learns the line to add, and nobody is paid."""

import re
import tomllib

import pytest
from world import SANDBOXES, needs_sandbox, require

from gddc.host.sandbox.choice import remedy_for

pytestmark = needs_sandbox


@pytest.fixture
def world(world):
    world.quick()
    world.node("a")
    return world


def add_the_line(world):
    """Does as the stop says."""
    reason = world.status()["a"]["reason"]
    lines = re.findall(r"(?ms)rules.toml:\n(.*?)(?:^If that|^To allow|\Z)", reason)
    said = tomllib.loads("".join(lines))
    for name, table in said.pop("executors", {}).items():
        world.rules(executors={name: {"command": [str(world.scripts / "agent")], **table}})
    world.rules(**said)


def test_a_file_that_a_check_cannot_see_stops_the_node_before_any_call(world):
    world.write(world.home / "data/set.txt", "text")
    world.rules(g2={"unit": "cat ~/data/set.txt"})
    assert 'read = ["~/data/set.txt"]' in world.go()
    assert (world.states(), world.calls()) == ({"a": "g0"}, [])
    add_the_line(world)
    world.go()
    assert (world.states(), world.calls()) == ({"a": "human-review"}, ["a builder-build"])


def test_a_launch_says_that_the_sandbox_was_not_the_cause(world):
    world.write(world.home / "optional", "text")
    world.rules(g3={"full": "cat ~/optional; grep -q 'work 2' src/a.txt"})
    assert "go on without: gddc launch g/a" in world.go()
    world.doit()
    assert (world.states(), world.calls()) == ({"a": "g3"}, ["a builder-build"])
    world.gddc("launch", "a")
    assert (world.states(), world.calls()) == ({"a": "human-review"}, ["a builder-build"])


def test_what_a_passing_check_lacks_too_is_no_excuse_for_a_red_one(world):
    world.write(world.home / "optional", "text")
    world.rules(g2={"unit": "cat ~/optional; ! grep -rqs BAD src"})
    world.script("builder-build", "usual; [ $N != 1 ] || put src/a.txt BAD")
    world.go()
    assert (world.states(), len(world.calls())) == ({"a": "human-review"}, 2)


def test_a_command_that_lacks_a_file_spends_no_try(world):
    world.rules(limits={"builder_retries": 1})
    world.write(world.home / "login", "text")
    world.script("builder-build", "cat ~/login || exit 1; usual")
    assert '[executors.maker]\n    read = ["~/login"]' in world.go()
    add_the_line(world)
    world.go()
    assert world.states() == {"a": "human-review"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_stop_names_a_graphs_own_rules_if_their_table_is_the_one_that_counts(world, encoding):
    world.write(world.home / "data", "text")
    (world.root / "graphs/g/rules.toml").write_text("[sandbox]\n", encoding)
    world.rules(g2={"unit": "cat ~/data"})
    assert "add to graphs/g/rules.toml:" in world.go()


def test_what_was_granted_to_an_executor_is_not_blamed(world):
    world.rules(limits={"builder_retries": 1})
    world.write(world.home / "login", "text")
    agent = {"command": [str(world.scripts / "agent")], "read": ["~/login"]}
    world.rules(executors={"maker": agent})
    world.script("builder-build", "echo $0 ~/login: key not found >&2; exit 1")
    assert "the sandbox kept it" not in world.go()
    assert world.states() == {"a": "parked"}


def test_a_program_that_a_check_names_outside_every_toolchain_is_found_at_g0(world):
    world.write("../elsewhere/judge", "#!/bin/sh\n")
    (world.folder / "elsewhere/judge").chmod(0o755)
    world.rules(g3={"full": f"true && CI=1 {world.folder}/elsewhere/judge"})
    assert "the sandbox hides that" in world.go()
    assert (world.states(), world.calls()) == ({"a": "g0"}, [])
    add_the_line(world)
    world.go()
    assert world.states() == {"a": "human-review"}


def venv_at(world, folder, *borrows):
    world.run("python", "-m", "venv", "--without-pip", folder)
    [site] = folder.glob("lib/*/site-packages")
    (site / "editable.pth").write_text("".join(f"{path}\n" for path in borrows))
    world.env["PATH"] = f"{folder}/bin:{world.env['PATH']}"


@pytest.mark.parametrize("where", ["project/.venv", "venv"])
@pytest.mark.slow
def test_a_venv_of_the_owners_checkout_is_replaced_by_the_jobs_own(world, where):
    world.commit({"src/till.py": "", ".gitignore": "dodo.py\n.venv\n__pycache__\n"})
    venv_at(world, world.folder / where, world.root / "src")
    world.node("a", paths=["src/"])
    world.rules(g2={"unit": "python -c 'import till'"})
    world.script(
        "builder-build", "[ $N = 1 ] && put src/till.py 'not Python (' || put src/till.py 1"
    )
    assert 'setup = "python3 -m venv .venv && .venv/bin/pip install -e ."' in world.go()
    assert (world.states(), world.calls()) == ({"a": "g0"}, [])
    install = "echo $PWD/src > $(echo .venv/lib/*/site-packages)/editable.pth"
    world.rules(worktree={"setup": f"python3 -m venv --without-pip .venv && {install}"})
    assert "repairs `unit`" in world.go()
    assert (world.states(), len(world.calls())) == ({"a": "human-review"}, 2)


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_library_that_is_installed_from_another_project_is_named(world, sandbox):
    require(SANDBOXES[sandbox], sandbox)
    world.use_sandbox(sandbox)
    world.write("../other/src/shelf/__init__.py", "")
    venv_at(world, world.folder / "venv", world.folder / "other/src")
    world.rules(g2={"unit": "python -m shelf 2>&1 | sed s/Errno//; false"})
    assert f'read = ["{world.folder}/other/src"]' in world.go()
    assert world.calls() == []


@pytest.mark.slow
def test_without_bubblewrap_nodes_wait_until_the_machine_shares_its_network(world):
    require(SANDBOXES["landlock"], "Landlock")
    world.use_sandbox("landlock")
    del world.env["GDDC_NETWORK"]
    for said in (world.go(), world.gddc("init")):
        assert re.search(r"(?s)needs bubblewrap. Install.*export GDDC_NETWORK=shared", said)
    assert (world.states(), world.calls()) == ({"a": "g0"}, [])
    assert "share the machine's network" in world.gddc("demo", world.folder / "demo")
    world.env["GDDC_NETWORK"] = "shared"
    world.doit()
    assert "by GDDC_NETWORK=shared" in world.gddc("review", "a")


@pytest.mark.parametrize(
    ("platform", "release", "conditions", "expected"),
    [
        ("linux", "ID=debian", "", ["sudo apt install bubblewrap"]),
        ("linux", 'ID="rocky"\nID_LIKE="rhel fedora"', "", ["sudo dnf install bubblewrap"]),
        (
            "linux",
            "ID=ubuntu\nID_LIKE=debian",
            "apparmor",
            ["install bubblewrap", "apparmor_parser"],
        ),
        ("linux", "ID=ubuntu", "installed apparmor", ["bwrap-userns-restrict"]),
        ("linux", "ID=debian", "installed container apparmor", ["seccomp=unconfined"]),
        ("linux", "", "installed", ["To see why: bwrap"]),
        ("darwin", "", "", ["macOS"]),
    ],
)
def test_the_remedy_is_that_of_the_system(platform, release, conditions, expected):
    remedy = remedy_for(
        platform,
        release,
        is_installed="installed" in conditions,
        in_container="container" in conditions,
        under_apparmor="apparmor" in conditions,
    )
    assert [part for part in expected if part not in remedy] == []
    assert ("Install it" in remedy) == (platform == "linux" and "installed" not in conditions)
