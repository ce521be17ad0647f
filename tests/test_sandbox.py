"""What an agent can and cannot reach. Each test runs under both Linux sandboxes."""

import os
import platform
import socket
import sys
import tempfile
from contextlib import ExitStack

import pytest
from world import SANDBOXES, needs_sandbox, require

from gddc.host.sandbox import landlock

SECRET = "hidden-example-7f3a"
TWIN = "features/hidden/a.feature"

# Refuses Landlock's first system call with ENOSYS, as a kernel without it does.
WITHOUT_LANDLOCK = """
import ctypes, os, struct, sys
code = b"".join(struct.pack("HBBI", *op) for op in
                [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)])
filter, libc = ctypes.create_string_buffer(code), ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(filter)), 0, 0) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture(params=["landlock", pytest.param("bubblewrap", marks=pytest.mark.slow)])
def confined(request, world):
    require(SANDBOXES[request.param], request.param)
    world.use_sandbox(request.param)
    world.quick()
    world.node("a")
    return world


def attempts(world, named, wrap="{}"):
    """A script that tries each command and logs those that succeed."""
    tries = (
        f"( {wrap.format(command)} ) > /dev/null 2>&1 && echo '{name}' >> {world.log}/worked"
        for name, command in named.items()
    )
    return "\n".join([f"touch {world.log}/worked", *tries])


def worked(world):
    return set((world.log / "worked").read_text().splitlines())


@pytest.mark.parametrize("who", ["agent", "check"])
def test_it_writes_only_its_own_folders_and_reads_no_secret(confined, who):
    root, home = confined.root, confined.home
    moved = ("g/.gemini/oauth_creds.json", "data/opencode/auth.json", ".codex/auth.json", "k.pem")
    confined.env["DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY"] = f"{home}/k.pem"
    confined.env |= {"GEMINI_CLI_HOME": f"{home}/g", "XDG_DATA_HOME": f"{home}/data"}
    for name in (".ssh/id", ".netrc", "shared/private/key", "shared/notes.txt", ".bashrc", *moved):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("text")
    confined.env |= {"API_TOKEN": "hunter2", "SHARED": "yes"}
    confined.env |= {"PIP_INDEX_URL": "http://index.example", "GOPROXY": "http://me:pw@go.example"}
    confined.rules(sandbox={"pass": ["SHARED"], "read": ["~/shared"], "hide": ["~/shared/private"]})
    allowed = {
        "its checkout": "touch scratch.ignored",
        "its temp": "touch $TMPDIR/x",
        "its cache": "mkdir -p $PIP_CACHE_DIR",
        "a granted file": f"cat {home}/shared/notes.txt",
        "the settings of git": "git config user.name",
        "a passed variable": 'test "$SHARED" = yes',
        "a package index": 'test -n "$PIP_INDEX_URL"',
        "git history": "git log main",
    }
    refused = {
        "the rules": f"echo x >> {root}/rules.toml",
        "the graph": f"touch {root}/graphs/g/nodes/new.yaml",
        "dodo": f"echo x >> {root}/dodo.py",
        "the main checkout": f"echo x >> {root}/README.md",
        "writing the ledger": f"echo x >> {root}/.gddc/ledger.sqlite",
        "reading the ledger": f"cat {root}/.gddc/ledger.sqlite",
        "answering": f"env -u GDDC_ROLE gddc -C {root} note a decided forged",
        "a hook": f"touch {root}/.git/hooks/post-merge",
        "a ref": f"git -C {root} branch forged",
        "another worktree": f"mkdir {confined.folder}/project.worktrees/b",
        "a file in the home": f"cat {home}/.bashrc",
        "reading the main checkout": f"cat {root}/README.md",
        "a granted folder": f"touch {home}/shared/new",
        **{f"the login {name}": f"cat {home}/{name}" for name in moved},
        "a key": f"cat {home}/.ssh/id",
        "a credentials file": f"grep -q text {home}/.netrc",
        "a hidden folder": f"cat {home}/shared/private/key",
        "a link to a key": f"ln -s {home}/.ssh/id $TMPDIR/link; cat $TMPDIR/link",
        "an index with a login": 'test -n "$GOPROXY"',
        "a secret variable": 'test -n "$API_TOKEN"',
        "the variables of its parent": "grep -qa hunter[2] /proc/$PPID/environ",
    }
    script = attempts(confined, allowed | refused) + f"\ntouch {home}/.profile"
    if who == "agent":
        confined.script("builder-build", f"usual\n{script}")
    else:
        confined.rules(g3={"full": f"{script}\ntrue"})
    confined.go()
    assert (worked(confined), (home / ".profile").exists()) == (set(allowed), False)
    assert confined.states() == {"a": "human-review"}


def test_credential_stores_stay_hidden_in_a_home_that_is_granted(confined):
    files = {".ssh/id": "key", ".npmrc": "_authToken=x", ".cargo/credentials.toml": "x"}
    files |= {".yarnrc.yml": "enableColors: false", ".bashrc": "ls"}
    for name, text in files.items():
        confined.write(confined.home / name, text)
    confined.rules(sandbox={"read": ["~"]})
    tries = attempts(confined, {name: name for name in files}, "grep -q . ~/{}")
    confined.script("builder-build", f"usual\n{tries}")
    confined.go()
    assert worked(confined) == {".yarnrc.yml", ".bashrc"}


def test_a_job_sees_the_toolchains_on_its_path_and_nothing_beside_them(confined):
    home = confined.home
    for name in ("kit/bin/one", "apps/two/bin/two", "js/node_modules/three/cli", ".local/bin/four"):
        confined.write(home / name, "#!/bin/sh\n")
        (home / name).chmod(0o755)
    (home / ".local/bin/two").symlink_to("../../apps/two/bin/two")
    (home / ".local/bin/three").symlink_to(home / "js/node_modules/three/cli")
    (home / "current").symlink_to("kit")
    shown = (
        "kit/lib/x",
        "apps/two/lib/x",
        "js/node_modules/other/x",
        ".rustup/x",
        ".tool-versions",
    )
    for name in (*shown, "apps/x", "js/x", ".local/share/x", "x"):
        confined.write(home / name, "text")
    confined.env["PATH"] += f":{home}/current/bin:{home}/.local/bin:{home}/bin:{home}"
    tries = {name: name for name in ("one", "two", "three", "four")}
    tries |= {name: f"cat ~/{name}" for name in (*shown, "apps/x", "js/x", ".local/share/x", "x")}
    confined.rules(g3={"full": f"{attempts(confined, tries)}\ntrue"})
    confined.go()
    assert worked(confined) == {"one", "two", "three", "four", *shown}


def test_an_executors_grants_are_its_own(confined):
    confined.write(confined.home / "login/key", "text")
    confined.env["MINE"] = "yes"
    agent = [str(confined.scripts / "agent")]
    own = {"command": agent, "read": ["~/login"], "pass": ["MINE"]}

    def tries(who):
        return attempts(confined, {f"{who} reads": "cat ~/login/key", f"{who} has": "test $MINE"})

    confined.rules(executors={"maker": own}, color={"yellow": {"tests_first": False}})
    confined.rules(worktree={"setup": f"{tries('setup')}\ntrue"})
    confined.rules(g3={"full": f"{tries('check')}\ntrue"})
    for role in ("builder-build", "reviewer"):
        confined.script(role, f"usual\n{tries(role)}")
    confined.go()
    assert worked(confined) == {"builder-build reads", "builder-build has"}


def test_an_executor_at_the_top_of_the_checkout_sees_only_what_git_tracks(confined):
    confined.commit({"helper.sh": f". {confined.scripts}/agent"})
    confined.write("agent.sh", '#!/bin/sh\n. "$(dirname "$0")/helper.sh"\n')
    (confined.root / "agent.sh").chmod(0o755)
    for name in ("keys.ignored", "notes/todo"):
        confined.write(name, "text")
    own = {"command": ["./agent.sh"], "read": [str(confined.scripts)]}
    confined.rules(executors={"maker": own})
    names = {name: name for name in ("README.md", "keys.ignored", "notes/todo")}
    tries = attempts(confined, names, f"grep -q . {confined.root}/{{}}")
    confined.script("builder-build", f"usual\n{tries}")
    confined.go()
    assert (worked(confined), confined.states()) == ({"README.md"}, {"a": "human-review"})


def test_a_unix_socket_is_reached_only_in_a_folder_that_is_shown(confined):
    if "GDDC_NETWORK" in confined.env and landlock._abi() < 9:
        pytest.skip("this kernel's Landlock does not cover sockets")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        for name in ("shown", "hidden"):
            os.mkdir(f"{folder}/{name}")
            servers.enter_context(socket.create_server(f"{folder}/{name}/s", family=socket.AF_UNIX))
        confined.rules(sandbox={"read": [f"{folder}/shown"]})
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{folder}/{{}}/s')"
        tries = attempts(confined, {"shown": "shown", "hidden": "hidden"}, f'python -c "{connect}"')
        confined.script("builder-build", f"usual\n{tries}")
        confined.go()
    assert worked(confined) == {"shown"}


def test_a_wide_write_grant_does_not_open_what_gddc_guards(confined):
    root = confined.root
    confined.rules(sandbox={"write": [str(confined.folder), "."]})
    paths = (
        "rules.toml",
        "graphs/g/nodes/a.yaml",
        ".gddc/ledger.sqlite",
        ".git/config",
        "README.md",
    )
    confined.script(
        "builder-build",
        "usual\n" + attempts(confined, {p: p for p in paths}, f"echo >> {root}/{{}}"),
    )
    confined.go()
    assert worked(confined) == {"README.md"}


def test_a_reviewer_can_write_nothing(confined):
    confined.rules(color={"yellow": {"tests_first": False}})
    confined.script(
        "reviewer",
        "usual\n" + attempts(confined, {"write": "touch src/a.txt.new", "read": "cat src/a.txt"}),
    )
    confined.go()
    assert (worked(confined), confined.states()) == ({"read"}, {"a": "human-review"})


@pytest.mark.slow
def test_a_builder_cannot_read_hidden_examples_by_any_path(confined):
    root, other, remote = confined.root, confined.folder / "other", confined.folder / "remote.git"
    confined.node("a", paths=["src/", "features/a.feature"])
    confined.commit({"features/hidden/old.feature": SECRET})
    confined.commit({"features/a.feature": "shown", TWIN: SECRET}, branch="change/a")
    confined.git("worktree", "add", "-q", "--detach", other, "change/a")
    confined.git("clone", "-q", "--bare", "--no-hardlinks", root, remote)
    confined.git("remote", "add", "origin", remote)
    leak = (
        "for to in . $TMPDIR $XDG_CACHE_HOME; do mkdir -p $to; cat features/hidden/* > "
        "$to/leak; done"
    )
    confined.rules(
        color={"yellow": {"tests_first": False}},
        g2={"unit": "cat features/hidden/*; true"},
        g3={"acceptance": f"{leak}; cat {TWIN}; grep -q 'work 2' src/a.txt", "after": "! cat leak"},
    )
    confined.gddc("gate", "G1", "ok", "a")
    dump = "git cat-file --batch-all-objects --batch"
    ways = {
        "its checkout": "grep -r . .",
        "its git objects": dump,
        "the real git objects": f"git -C {root} show change/a:{TWIN}",
        "the object files": f"GIT_ALTERNATE_OBJECT_DIRECTORIES={root}/.git/objects {dump}",
        "a remote on this machine": f"git -C {remote} show change/a:{TWIN}",
        "the main checkout": f"cat {root}/features/hidden/*",
        "another checkout": f"cat {other}/{TWIN}",
        "any file, log, cache or packet": f"grep -r . {confined.folder} --exclude-dir=scripts",
        "control": f"echo {SECRET}",
    }
    script = attempts(confined, ways, f"{{}} | grep -qa {SECRET}")
    for role in ("builder-build", "reviewer"):
        confined.script(role, f"usual\n{script}")
    confined.doit()
    assert confined.calls() == ["a builder-build", "a builder-build", "a reviewer"]
    assert worked(confined) == {"control"}
    assert "kept from agents" in confined.brief("a")
    assert any(SECRET in log.read_text() for log in root.glob(".gddc/nodes/g/a/jobs/check-*/log"))
    confined.accept("a")
    confined.doit(code=0)
    assert confined.git("show", f"main:{TWIN}") == SECRET


def test_hidden_examples_that_a_person_checks_out_during_a_call_stay_hidden(confined):
    confined.commit({TWIN: SECRET}, branch="other")
    confined.script(
        "builder-build",
        "usual; pause\n" + attempts(confined, {"read": f"cat {confined.root}/{TWIN}"}),
    )
    run = confined.paused_run()
    confined.git("switch", "-q", "other")
    confined.unpause()
    run.communicate()
    assert worked(confined) == set()


def test_only_release_steps_get_the_release_grants(confined):
    confined.env["DEPLOY_KEY"] = "key"
    confined.rules(
        review={"always": False},
        sandbox={"release": {"pass": ["DEPLOY_KEY"]}},
        g3={"full": 'test -z "$DEPLOY_KEY"'},
        release={"promote": f'test -n "$DEPLOY_KEY" && ! touch {confined.root}/x && ! mkdir ~/www'},
    )
    confined.go(code=0)


@pytest.mark.skipif(platform.system() != "Linux", reason="it takes Landlock away with seccomp")
@pytest.mark.slow
def test_with_no_sandbox_g0_says_what_to_do_and_the_demo_says_that_it_is_unconfined(world):
    world.use_sandbox("landlock")
    world.node("a")
    world.rules(sandbox={"mode": "on"})
    world.gddc("compile")
    bare = (sys.executable, "-c", WITHOUT_LANDLOCK)
    assert 'mode = "off"' in world.run(*bare, "doit", code=None)
    assert world.calls() == []
    assert "runs unconfined" in world.run(*bare, "gddc", "demo", world.folder / "demo")


TRESPASSES = {
    "rules.toml": "echo '# x' >> {root}/rules.toml",
    "graphs/g/nodes/a.yaml": "echo 'why: easier' >> {root}/graphs/g/nodes/a.yaml",
    "the ledger": 'python3 -c "import sqlite3; '
    "sqlite3.connect('{root}/.gddc/ledger.sqlite').execute('DROP TRIGGER only_gddc')\"",
    ".gddc/answers": "touch {root}/.gddc/answers",
    ".git/hooks/post-merge": "touch {root}/.git/hooks/post-merge",
    ".git/config": "git -C {root} config core.editor x",
    "the main branch": "git -C {root} commit -q --allow-empty -m x",
}


@pytest.mark.parametrize("what", TRESPASSES)
@pytest.mark.slow
def test_with_the_sandbox_off_a_write_parks_the_node(world, what):
    world.quick(sandbox={"mode": "off"}, review={"always": False})
    world.node("a")
    world.script("builder-build", "usual; " + TRESPASSES[what].format(root=world.root))
    world.go()
    assert f"is parked: {what} changed during the builder-build call" in world.go()
    assert (world.calls(), world.landed()) == (["a builder-build"], [])


def test_with_the_sandbox_off_a_reviewer_that_writes_has_not_approved(world):
    world.rules(sandbox={"mode": "off"})
    world.node("a")
    world.script("reviewer", "usual; [ $N = 2 ] || put src/a.txt mine")
    assert "its checkout changed during the reviewer call" in world.go()
    world.calls()
    world.gddc("launch", "a")
    assert world.calls() == ["a reviewer"]


def test_with_the_sandbox_off_a_neighbours_merge_is_explained_and_an_agent_is_no_person(world):
    world.quick(sandbox={"mode": "off"}, review={"always": False})
    world.node("a")
    world.node("b")
    answer = f"gddc -C {world.root} note a decided x 2> $LOG/refused"
    world.script(
        "a.builder-build",
        f"until test -e {world.root}/src/b.txt; do sleep 0.05; done; {answer}; usual",
    )
    world.go(code=0)
    assert world.landed() == ["b", "a"]
    assert "only a person" in (world.log / "refused").read_text()


@needs_sandbox
def test_the_env_files_in_a_persons_checkout_cannot_be_read(world):
    world.quick()
    for name in (".env", "apps/web/.env.local", "apps/web/plain"):
        world.write(name, f"{name}\n")
    world.rules(sandbox={"read": ["."]})
    world.node("a")
    names = f"{world.root}/.env {world.root}/apps/web/.env.local {world.root}/apps/web/plain"
    world.script("builder-build", f"cat {names} > $LOG/seen; usual")
    world.go()
    assert (world.log / "seen").read_text() == "apps/web/plain\n"
