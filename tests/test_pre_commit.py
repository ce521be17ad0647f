"""The hook, as pre-commit runs it at `git commit`."""

import shutil

import pytest
import yaml
from world import CHECKOUT

pytestmark = pytest.mark.slow


def install(world):
    """With the language `system`, pre-commit uses this gddc, and downloads nothing."""
    source = world.folder / "source"
    world.git("init", "-q", source)
    shutil.copy(CHECKOUT / ".pre-commit-hooks.yaml", source)
    world.git("-C", source, "add", "-A")
    world.git("-C", source, "commit", "-qm", "The hook")
    hooks = [{"id": "gddc-check", "language": "system"}]
    repo = {
        "repo": str(source),
        "rev": world.git("-C", source, "rev-parse", "HEAD"),
        "hooks": hooks,
    }
    world.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [repo]}))
    world.offer("bash")
    world.run("pre-commit", "install")


def commit(world, code):
    world.git("add", "-A")
    return world.run("git", "commit", "-m", "A change", code=code)


def two_nodes(world, root):
    world.write(f"{root}/graphs/g/nodes/a.yaml", "title: A\npaths: [a]\n")
    world.write(f"{root}/graphs/g/nodes/b.yaml", "title: B\npaths: [b]\ndepends_on: [a]\n")


@pytest.mark.parametrize("root", [".", "ops/the plan"])
def test_it_stops_a_commit_that_only_deletes_a_needed_node(world, root):
    install(world)
    two_nodes(world, root)
    world.write("src/graphs/chart.py", "")
    assert "Passed" in commit(world, 0)
    (world.root / root / "graphs/g/nodes/a.yaml").unlink()
    output = commit(world, 1)
    assert f"In {root}:" in output
    assert "`b` depends on `a`, which does not exist" in output


def test_it_checks_every_root_or_those_that_it_is_given(world):
    install(world)
    assert "Passed" in commit(world, 0)
    two_nodes(world, "plan")
    world.write("samples/graphs/g/nodes/broken.yaml", "not: [valid")
    assert "error[yaml-syntax]" in commit(world, 1)
    world.replace(".pre-commit-config.yaml", "language:", "args: [plan]\n    language:")
    assert "Passed" in commit(world, 0)
