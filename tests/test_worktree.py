"""`[worktree]`: what a checkout needs beyond the commit."""

import json
import os
import shutil
import zipfile

import pytest
from world import require


def land(world):
    world.go()
    world.accept("a")
    world.doit(code=0)
    assert world.landed() == ["a"]


def test_copies_reach_agents_and_checks_and_are_never_committed(world):
    world.quick(worktree={"copy": ["conf/.env.test"]}, g2={"unit": "grep -q KEY conf/.env.test"})
    world.write("conf/.env.test", "KEY=1")
    world.node("a", paths=None)
    world.script("builder-build", "cp conf/.env.test conf/app.cfg")
    land(world)
    assert {name for name in world.files() if name.startswith("conf/")} == {"conf/app.cfg"}


def test_work_that_breaks_setup_is_red(world):
    world.quick(worktree={"setup": "! grep -s BAD src/a.txt"})
    world.node("a")
    world.script("builder-build", "[ $N = 1 ] && put src/a.txt BAD || usual")
    land(world)
    assert world.packet("a")["evidence"]["name"] == "setup"


def test_a_check_sees_what_an_earlier_one_built_but_not_its_edits(world):
    world.quick(
        g2={
            "unit": "touch built; echo BAD > README.md",
            "then": "test -e built && ! grep BAD README.md",
        }
    )
    world.node("a")
    land(world)
    assert world.calls() == ["a builder-build"]


@pytest.mark.slow
def test_a_python_project_with_a_venv(world):
    wheel = world.folder / "greet-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("greet.py", "WORD = 'hello'")
        archive.writestr(
            "greet-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1\n"
        )
        archive.writestr(
            "greet-1.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        archive.writestr("greet-1.dist-info/RECORD", "")
    install = f"python3 -m pip --python .venv/bin/python install --no-index {wheel}"
    world.quick(
        worktree={"setup": f"python3 -m venv --without-pip .venv && {install}"},
        g2={"unit": ".venv/bin/python -B -m app"},
        sandbox={"read": [str(wheel)]},
    )
    world.node("a", paths=None)
    world.script(
        "builder-build",
        "put app.py 'import greet; print(greet.WORD)'; .venv/bin/python -B -m app > said.txt",
    )
    land(world)
    assert world.files() == {".gitignore", "README.md", "app.py", "said.txt"}
    assert world.git("show", "main:said.txt") == "hello"


@pytest.mark.slow
def test_a_node_project_with_node_modules(world):
    require(shutil.which("npm"), "npm")
    for name in ("node", "npm"):
        (world.tools / name).symlink_to(os.path.realpath(shutil.which(name)))
    (world.home / ".npmrc").write_text("//registry.example/:_authToken=secret\n")
    world.write("../greet/package.json", '{"name": "greet", "version": "1.0.0"}')
    world.write("../greet/index.js", "module.exports = 'hello'")
    offline = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier"]
    world.run("npm", "pack", *offline, "../greet")
    world.write(
        "package.json",
        json.dumps(
            {"dependencies": {"greet": "file:greet-1.0.0.tgz"}, "scripts": {"test": "node app.js"}}
        ),
    )
    world.run("npm", "install", "--package-lock-only", *offline)
    world.git("add", "package.json", "package-lock.json", "greet-1.0.0.tgz")
    world.git("commit", "-qm", "Start")
    before = world.files()
    world.quick(
        worktree={"setup": f"npm ci {' '.join(offline)}"},
        g2={"unit": f"npm test {' '.join(offline)}"},
    )
    world.node("a", paths=None)
    world.script(
        "builder-build", "put app.js \"console.log(require('greet'))\"; node app.js > said.txt"
    )
    land(world)
    assert world.files() - before == {"app.js", "said.txt"}
    assert world.git("show", "main:said.txt") == "hello"


def test_a_tool_that_caches_a_build_by_its_manifest_builds_again_for_each_tree(world):
    """As uv does: the file that its build generates is gone once the checkout is cleaned."""
    stamp = f"{world.log}/$GDDC_NODE.built"
    build = (
        f"[ {stamp} -nt pyproject.toml ] || {{ touch version.ignored; sleep 0.05; touch {stamp}; }}"
    )
    world.quick(g2={"unit": f"{build}; test -e version.ignored"}, g3=None)
    world.commit({"pyproject.toml": "[project]\n"})
    world.node("a")
    world.go(), world.accept("a")
    world.commit({"other.txt": ""})
    assert "is red" not in world.doit(code=0)
