"""`git clean`, `git gc` and a user's settings cost nothing and change nothing."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from world import needs_sandbox

pytestmark = pytest.mark.slow


def calls_in_sql(world):
    with closing(sqlite3.connect(world.root / ".gddc/ledger.sqlite")) as ledger:
        return ledger.execute("SELECT count(*) FROM calls").fetchone()[0]


def at_the_top(world):
    pass


def in_a_subfolder(world):
    (world.root / "rules.toml").unlink()
    world.root /= "plans"


def in_a_linked_worktree(world):
    world.git("switch", "-q", "--detach")
    world.git("worktree", "add", "-q", world.folder / "linked", "main")
    world.root = world.folder / "linked"


@pytest.mark.parametrize("place", [at_the_top, in_a_subfolder, in_a_linked_worktree])
def test_answers_calls_and_artifacts_survive_git_clean(world, place):
    place(world)
    world.quick()
    world.node("a", required_artifacts=["decision.md"])
    world.node("b")
    world.publish()
    world.script("a.builder-build", "usual; echo Because > $GDDC_OUT/decision.md")
    world.go()
    world.gddc("review", "b", "block")
    world.git("clean", "-xffdq")
    world.go()
    assert (world.states(), calls_in_sql(world)) == ({"a": "human-review", "b": "rejected"}, 2)
    artifact = world.json("review", "a", "--json")["artifacts"]["decision.md"]
    assert (world.root / artifact).read_text() == "Because\n"


@needs_sandbox
def test_a_call_survives_git_clean(world):
    world.quick()
    world.node("a")
    world.publish()
    world.script("builder-build", "pause; put src/a.txt work")
    run = world.paused_run()
    world.git("clean", "-xfdq")
    assert world.states() == {"a": "building"}
    world.unpause()
    assert "Errno" not in run.communicate()[0]
    world.go()
    assert (world.calls(), world.states()) == (["a builder-build"], {"a": "human-review"})


def test_the_ledger_follows_a_root_that_moves_and_a_copy_can_be_put_back(world):
    in_a_subfolder(world)
    world.quick()
    world.node("a")
    world.go()
    backup = shutil.copy(world.root / ".gddc/ledger.sqlite", world.folder / "backup")
    world.gddc("review", "a", "block")
    world.root = world.root.rename(world.root.with_name("moved"))
    assert world.states() == {"a": "rejected"}
    backup.replace(world.root / ".gddc/ledger.sqlite")
    assert world.states() == {"a": "human-review"}
    assert (world.root / ".gddc/ledger.sqlite").is_symlink()


def test_with_the_ledger_gone_rounds_are_read_back_and_not_paid_for_again(world):
    world.rules(review={"build_ahead": 1}, color={"yellow": {"reviewer": False}})
    for name, needs in {"a": [], "b": [], "c": ["b"]}.items():
        world.node(name, depends_on=needs)
    world.go()
    world.accept("a")
    world.doit()
    world.commit({"src/b.txt": "by a person\n"}, branch="change/b")
    world.calls()
    world.lose_the_ledger()
    world.go()
    assert world.states() == {"a": "closed", "b": "human-review", "c": "human-review"}
    assert world.calls() == []
    world.accept("b", "c")
    world.doit(code=0)
    assert world.git("diff", "--name-only", "main^", "main").split() == [
        "src/c.txt",
        "tests/test_c.txt",
    ]


@pytest.mark.parametrize("old_copy", [False, True])
def test_with_the_ledger_gone_a_builders_trespass_is_still_its_own(world, old_copy):
    world.rules(limits={"builder_retries": 1, "replans": 0}, review={"always": False})
    world.node("a")
    world.script("builder-build", "usual; put tests/test_a.txt weakened")
    world.go("g/a:tests", code=0)
    backup = shutil.copy(world.root / ".gddc/ledger.sqlite", world.folder / "backup")
    world.doit()
    if old_copy:
        backup.replace(world.root / ".gddc/ledger.sqlite")
    else:
        world.lose_the_ledger()
    world.go()
    assert (world.states(), world.landed()) == ({"a": "parked"}, [])
    assert "build mode may not change" in world.gddc("inbox", "a")


def test_gc_takes_nothing_from_an_open_node_and_a_closed_one_leaves_no_ref(world):
    world.quick(versions={"changelog": "CHANGELOG.md"})
    world.node("a")
    world.go()
    world.accept("a")
    world.git("branch", "-qD", "change/a")
    world.collect_garbage()
    world.doit(code=0)
    assert (world.landed(), world.calls()) == (["a"], ["a builder-build"])
    assert world.git("for-each-ref", "refs/gddc") == ""


@pytest.mark.parametrize("moment", ["write-tree", "commit-tree", "update-ref"])
def test_gc_in_the_middle_of_collecting_a_round_costs_no_call(world, moment):
    world.quick()
    world.node("a")
    real, git = (world.tools / "git").resolve(), world.tools / "git"
    git.unlink()
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *{moment}*) test -e {world.log}/calls && '
        f"mkdir {world.log}/once 2> /dev/null && "
        f"env -u GIT_INDEX_FILE {real} -C {world.root} gc -q --prune=now;; esac\n"
        f'exec {real} "$@"\n'
    )
    git.chmod(0o755)
    world.go()
    world.doit()
    assert (world.log / "once").exists()
    assert (world.calls(), world.states()) == (["a builder-build"], {"a": "human-review"})


def test_a_users_settings_change_nothing(world):
    settings = {
        "grep.patternType": "fixed",
        "i18n.logOutputEncoding": "UTF-16",
        "i18n.commitEncoding": "ISO-8859-1",
        "trailer.separators": "=",
        "core.commentChar": "G",
        "core.bigFileThreshold": "1",
        "color.ui": "always",
        "log.decorate": "full",
        "diff.autoRefreshIndex": "false",
        "merge.default": "union",
    }
    for name, value in settings.items():
        world.git("config", name, value)
    world.quick(review={"always": False}, parallel={"max": 1})
    world.node("a", title="Grüße")
    world.publish()
    (world.root / "rules.toml").touch()
    world.env["GIT_GLOB_PATHSPECS"] = "1"
    world.tick()
    world.lose_the_ledger()
    assert world.states() == {"a": "closed"}
    assert "encoding" not in world.git("cat-file", "commit", "main")


def test_a_users_settings_hide_no_edit_and_no_conflict(world):
    world.commit({"src/same": "start\n", "src/name": ""})
    world.write("../home/attributes", "* merge=union -diff\n")
    settings = {"fileMode": "false", "ignoreCase": "true", "attributesFile": "~/attributes"}
    for name, value in settings.items():
        world.git("config", f"core.{name}", value)
    world.quick()
    world.node("a", paths=["src/"])
    world.script("builder-build", "[ $N = 2 ] || put src/same a; chmod +x src/name; put src/NAME x")
    world.go()
    assert world.git("ls-tree", "change/a", "src/name").startswith("100755")
    assert "src/NAME" in world.files("change/a")
    assert " Bin " not in world.gddc("review", "a")
    world.accept("a")
    world.commit({"src/same": "theirs\n"})
    assert "conflicts with main" in world.doit()


def test_a_users_own_ignore_rules_drop_no_file_in_silence(world):
    world.write("../home/.config/git/ignore", "*.json\n__pycache__\n")
    world.quick()
    world.node("a", paths=["src/", "src/named.json"])
    names = ("named.json", "other.json", "__pycache__/x.pyc", "x.ignored")
    world.script("builder-build", "; ".join(f"put src/{name} x" for name in names))
    world.go()
    assert world.files("change/a") - world.files() == {"src/named.json"}
    assert "keep src/other.json out of the work" in world.gddc("review", "a")
