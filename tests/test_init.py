"""`gddc init` writes rules for a repo, and tries them on main."""

import json
import os
import signal
import tomllib

import pytest
from world import SANDBOXES, needs_bubblewrap, needs_sandbox, require, wait_until

from gddc.host.jobs import Exit
from gddc.runtime.checks.remedies import likeliest

NPM = """#!/bin/sh
[ "$1" = run ] || set -- run install
[ ! -e "steps/$2" ] || . "./steps/$2"
"""
"""Stands in for npm. What it does for a script is in the file of that name under `steps/`."""


def committed(shell, files, *programs):
    shell.git("init", "-q", "-b", "trunk")
    for path, text in files.items():
        shell.write(path, text)
    shell.git("add", "-A")
    shell.git("commit", "-qm", "Start")
    for name in programs:
        (shell.tools / name).symlink_to(shell.tools / "true")


def rules_of(shell):
    return tomllib.loads((shell.root / "rules.toml").read_text())


def started(shell, files, *programs):
    committed(shell, files, *programs)
    output = shell.gddc("init", "--no-trial")
    assert shell.diagnostics() == []
    return output, rules_of(shell)


def node_project(shell, **steps):
    (shell.tools / "npm").write_text(NPM)
    (shell.tools / "npm").chmod(0o755)
    files = {f"steps/{name}": text for name, text in steps.items()}
    committed(shell, files | {"package.json": json.dumps({"scripts": dict.fromkeys(steps, "x")})})


def test_init_in_a_python_repo_with_two_families(shell):
    project = '[build-system]\n[project]\nname = "x"\noptional-dependencies.tests = ["pytest"]\n'
    _, rules = started(
        shell,
        {"pyproject.toml": project, "app/auth/keys.py": "", "app/author/x.py": ""},
        "codex",
        "gemini",
    )
    assert "-e '.[tests]'" in rules["worktree"]["setup"]
    assert (rules["main_branch"], list(rules["g2"]), rules["limits"]) == (
        "trunk",
        ["pytest"],
        {"day_usd": 20},
    )
    assert (rules["builder"], rules["reviewer"]) == ({"executor": "codex"}, {"executor": "gemini"})
    assert [zone["color"] for zone in rules["zone"]] == ["green"]
    assert '# paths = ["app/auth/**"]' in (shell.root / "rules.toml").read_text()
    shell.gddc("compile")
    assert shell.git("status", "--porcelain").split() == ["??", "graphs/", "??", "rules.toml"]


def test_init_in_a_node_repo_with_one_family_says_so_and_overwrites_nothing(shell):
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "package-lock.json": "{}"}
    output, rules = started(shell, files, "claude")
    assert "same_family_accepted" in output
    assert (rules["same_family_accepted"], rules["worktree"], rules["g2"]) == (
        True,
        {"setup": "npm ci"},
        {"test": "npm run test"},
    )
    shell.write("rules.toml", "# mine\n")
    assert "Kept rules.toml" in shell.gddc("init")
    assert (shell.root / "rules.toml").read_text() == "# mine\n"


def test_init_says_what_it_could_not_find(shell):
    assert "git init" in shell.gddc("init", code=1)
    output, _ = started(shell, {"README.md": ""})
    assert ("no test command" in output, "no agent program" in output) == (True, True)


@needs_sandbox
def test_the_trial_keeps_a_green_linter_and_comments_out_a_red_one(shell):
    shell.env["SECRET"] = "kept from every job"
    node_project(
        shell,
        install="touch installed",
        lint="test -e installed",
        typecheck="echo 3 errors; false",
        test='test -e installed -a ! -e uncommitted -a -z "$SECRET"',
    )
    shell.write("uncommitted", "")
    output = shell.gddc("init")
    assert rules_of(shell)["g2"] == {"lint": "npm run lint", "test": "npm run test"}
    assert '\n# typecheck = "npm run typecheck"\n' in (shell.root / "rules.toml").read_text()
    assert (output.count("passed in"), "> 3 errors" in output) == (3, True)
    assert "Commented out, as red on main: `typecheck`." in output
    assert output.endswith(
        "mkdir -p .claude/skills/gddc && gddc skill > .claude/skills/gddc/SKILL.md\n"
    )
    assert shell.git("ls-files", "-o", "--exclude-standard").split() == [
        "graphs/project/project.yaml",
        "rules.toml",
        "uncommitted",
    ]
    assert list(shell.folder.glob("*.worktrees/.checks/*")) == []


@needs_sandbox
def test_a_failed_trial_keeps_the_rules_and_passes_once_they_are_mended(shell):
    shell.write("../data/words", "")
    node_project(shell, test=f"cat {shell.folder}/data/words")
    output = shell.gddc("init", code=1)
    assert "The trial failed at `test`" in output
    assert "> cat: " in output
    log = output.split("Log: ")[1].split()[0]
    assert "data/words" in (shell.root / log).read_text()
    grant = f'[sandbox]\nread = ["{shell.folder}/data/words"]\n'
    assert grant in output.replace("    ", "")
    shell.write("rules.toml", mended := (shell.root / "rules.toml").read_text() + grant)
    assert "Kept rules.toml" in shell.gddc("init")
    assert (shell.root / "rules.toml").read_text() == mended


@needs_sandbox
def test_a_variable_that_a_check_misses_is_named_and_its_value_is_not(shell):
    shell.env["SHOP_KEY"] = "s3cret"
    node_project(shell, test=': "${SHOP_KEY?}"')
    output = shell.gddc("init", code=1)
    assert ('pass = ["SHOP_KEY"]' in output, "s3cret" in output) == (True, False)


@needs_sandbox
def test_no_check_is_tried_after_a_failed_setup(shell):
    node_project(shell, install="no-such-program", lint="", test="")
    output = shell.gddc("init", code=1)
    assert ("A program is missing" in output, "npm run" in output) == (True, False)
    assert list(rules_of(shell)["g2"]) == ["test"]


def test_existing_rules_are_tried_with_no_agent_and_leave_the_nodes_alone(world):
    world.node("a")
    world.write("graphs/g/nodes/broken.yaml", "title: [")
    world.rules(g3={"acceptance": world.logged("acceptance"), "mutation": world.logged("mutation")})
    assert "Wrote" not in world.gddc("init")
    assert (world.checks(), world.calls()) == (["_init unit", "_init full"], [])
    world.gddc("init", "--no-trial")
    assert world.checks() == []
    (world.root / "graphs/g/nodes/broken.yaml").unlink()
    assert list(world.status()) == ["a"]


def test_rules_that_cannot_be_read_are_named_with_their_line(world):
    world.write("rules.toml", "[g2]\nunit = 3\n")
    assert "rules.toml:2" in world.gddc("init", code=1)


@needs_sandbox
def test_ctrl_c_during_the_trial_leaves_nothing_behind(shell):
    node_project(shell, test="touch begun; sleep 600")
    before = {*shell.folder.glob("*"), *shell.root.rglob("*")}
    init = shell.start("gddc", "init")
    wait_until(lambda: any(shell.folder.glob("*.worktrees/.checks/*/begun")))
    os.killpg(init.pid, signal.SIGINT)
    assert "nothing was written" in init.communicate(timeout=30)[0]
    assert (init.returncode, {*shell.folder.glob("*"), *shell.root.rglob("*")}) == (1, before)


@needs_bubblewrap
def test_a_host_that_the_sandbox_refuses_is_named_with_the_line_that_allows_it(shell):
    fetch = "import urllib.request as r; r.urlopen('http://data.test/')"
    node_project(shell, test=f'python -c "{fetch}" 2>/dev/null')
    assert 'hosts = ["data.test"]' in shell.gddc("init", code=1)


def test_without_bubblewrap_the_rules_are_written_untried(shell):
    require(SANDBOXES["landlock"], "Landlock")
    shell.use_sandbox("landlock")
    del shell.env["GDDC_NETWORK"]
    node_project(shell, lint="", test="")
    output = shell.gddc("init")
    assert ("Did not try" in output, "needs bubblewrap" in output) == (True, True)
    assert list(rules_of(shell)["g2"]) == ["test"]


@needs_sandbox
def test_folders_that_the_repo_has_for_other_things_stop_neither_rules_nor_trial(shell):
    node_project(shell, test="")
    shell.write("graphs/plots/sales.png", "")
    shell.write("../project.worktrees/mine", "")
    assert "name another folder in [parallel] folder" in shell.gddc("init")
    shell.replace("rules.toml", "[g2]", '[parallel]\nfolder = "../checkouts"\n[g2]')
    assert shell.gddc("init").count("passed in") == 2


def test_a_repo_with_no_commit_gets_rules_and_is_told_to_commit(shell):
    shell.git("init", "-q", "-b", "main")
    shell.write("package.json", '{"scripts": {"test": "x"}}')
    assert "Commit those there" in shell.gddc("init")
    assert rules_of(shell)["g2"] == {"test": "npm run test"}
    assert "Did not try" in shell.gddc("init")


def test_init_names_the_hooks_that_will_not_run_and_the_folders_that_are_there(shell):
    committed(shell, {".husky/pre-push": "", "lib/a.js": "", "test/a.test.js": ""})
    shell.write(".git/hooks/commit-msg", "#!/bin/sh\n")
    (shell.root / ".git/hooks/commit-msg").chmod(0o755)
    output = shell.gddc("init")
    assert "will not run for a node: .husky/pre-push, .git/hooks/commit-msg." in output
    assert '--paths "lib/**" "test/**"\n' in output


@pytest.mark.parametrize(
    ("how", "code", "output", "grant", "expected"),
    [
        ("timeout", -9, "", "", "command_seconds"),
        ("exited", 127, "sh: tox: not found", "", "A program is missing"),
        ("exited", 1, "No module named 'x'", "", "a fresh checkout lacks"),
        ("exited", 1, "No module named 'x'", "Allow it", "Allow it\nIf that is not why"),
        ("exited", 2, "https://example.com/python-build-standalone", "Allow it", "needs a Python"),
        ("exited", 1, "No module named 'imp'", "", "older Python"),
        ("exited", 1, "ERR_PNPM_OUTDATED_LOCKFILE", "", "out of date"),
        ("exited", 1, "npm error code E404", "", "registry lacks"),
        ("exited", 1, "RequestError: socket hang up", "", "Try again"),
        ("exited", 5, "\nno tests ran in 0.01s", "", "found no test"),
        ("exited", 1, "1 failed", "", "by hand"),
    ],
)
def test_the_remedy_follows_from_how_a_command_ended(how, code, output, grant, expected):
    assert expected in likeliest(Exit(how, code, 1.0), output, grant)
