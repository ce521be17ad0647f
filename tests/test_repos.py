"""Repos as they really are. Each works, or stops with its remedy before any agent is paid."""

import shutil

import pytest
from world import World, require


def master(world):
    world.git("branch", "-m", "master")


def no_identity(world):
    (world.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")


def hooks(world):
    for name in ("pre-commit", "commit-msg", "post-merge", "reference-transaction"):
        world.write(f".git/hooks/{name}", f"#!/bin/sh\necho hook >> {world.log}/calls; exit 1\n")
        (world.root / ".git/hooks" / name).chmod(0o755)


def autocrlf(world):
    world.git("config", "core.autocrlf", "true")
    world.git("config", "core.safecrlf", "true")
    (world.root / "README.md").unlink()
    world.git("checkout", "README.md")


def another_branch(world):
    world.git("switch", "-qc", "mine")


def detached(world):
    world.git("switch", "-q", "--detach")


def shallow(world):
    world.commit({"second.txt": "2\n"})
    world.write(".git/shallow", world.git("rev-parse", "HEAD") + "\n")


def submodule(world):
    library = world.folder / "library"
    world.git("clone", "-q", ".", library)
    world.offer("basename", "uname", "expr")
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    world.git("commit", "-qm", "Add a library")
    world.rules(g2={"library": "test -e lib/README.md"})


def signing(world):
    require(shutil.which("ssh-keygen"), "ssh-keygen")
    world.offer("ssh-keygen")
    world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", world.home / "key")
    signing_without_the_key(world)


def signing_without_the_key(world):
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": "~/key"}
    for name, value in settings.items():
        world.git("config", name, value)


def config_in_a_subfolder(world):
    (world.root / "rules.toml").unlink()
    world.root /= "plans"
    world.rules()


def land(world):
    world.node("a")
    world.go()
    assert world.states() == {"a": "human-review"}, world.stdout
    world.accept("a")
    world.run("doit")
    assert world.calls() == ["a builder-build"]


@pytest.mark.parametrize(
    "shape",
    [
        *(master, no_identity, hooks, autocrlf, another_branch, detached, shallow, submodule),
        *(signing, config_in_a_subfolder),
    ],
)
@pytest.mark.slow
def test_a_node_lands_in(world, shape):
    world.quick()
    shape(world)
    land(world)
    main = "master" if shape is master else "main"
    assert world.git("diff", "--name-only", f"{main}^", main) == "src/a.txt"
    assert world.git("status", "--porcelain", "-uno") == ""
    assert ("gpgsig" in world.git("cat-file", "commit", main)) == (shape is signing)


def test_a_node_lands_under_a_path_with_spaces_and_other_scripts(tmp_path):
    world = World(tmp_path)
    world.quick()
    (tmp_path / "Мои 'проекты' 計画").mkdir()
    world.root = world.root.rename(tmp_path / "Мои 'проекты' 計画" / "a $repo: 100%")
    land(world)
    assert world.landed() == ["a"]


def no_commit(world):
    shutil.rmtree(world.root / ".git")
    world.git("init", "-q")


def unknown_main(world):
    world.git("branch", "-m", "trunk")


@pytest.mark.parametrize(
    ("shape", "remedy"),
    [
        (no_commit, "git commit"),
        (unknown_main, "main_branch"),
        (signing_without_the_key, "commit.gpgSign"),
    ],
)
def test_it_stops_before_any_call_in(world, shape, remedy):
    shape(world)
    world.node("a")
    assert remedy in world.go()
    assert (world.code > 0, world.calls()) == (True, [])


def test_workers_refuse_a_submodule_before_the_scheduler_is_asked(world):
    submodule(world)
    world.rules(workers={"scheduler": "tcp://127.0.0.1:1"})
    world.node("a")
    assert "workers cannot fill submodules" in world.gddc("status")


def test_an_id_that_ends_like_the_output_of_git_describe_gets_its_own_branch(world):
    world.quick(review={"always": False})
    name = f"fix-g{world.git('rev-parse', '--short', 'main')}"
    world.node(name)
    world.go(code=0)
    assert world.landed() == [name]
