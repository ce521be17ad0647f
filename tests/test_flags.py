"""Which changes are flagged, as a table over real trees."""

import json
import subprocess

import pytest

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.runtime.evidence.flags import flags_of

WORKFLOW = ".github/workflows/ci.yml"
CI = "python-version: ['3.11', '3.12']\nsteps:\n  - uses: actions/checkout@v4\n  - run: pytest\n"
PROJECT = '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n'
SETUP = "[metadata]\nversion = 1\n\n[flake8]\nselect = E\n"
SKIPPED = "@pytest.mark.skipif(WINDOWS)\ndef test_a(): pass\n"


def package(version="1", **scripts):
    usual = {"test": "npm run unit", "unit": "node tools/unit.js", "start": "node app.js"}
    return json.dumps({"version": version, "scripts": usual | scripts})


BASE = {
    "ci.sh": "#!/bin/sh\nsh tools/inner.sh\n",
    "Makefile": "check:\n\t@./ci.sh\n",
    "web/package.json": package(),
    "package.json": package(),
    "pyproject.toml": PROJECT,
    "setup.cfg": SETUP,
    "tests/test_a.py": SKIPPED,
    WORKFLOW: CI,
    **dict.fromkeys(("tools/inner.sh", "tools/unit.js", "tools/lint.py", "app.js"), "old"),
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    subprocess.run(["git", "init", "-q", folder], check=True)
    made = Repo(folder, must_be_top=True)
    yield made
    made.close()


def tree_with(repo, tree, files):
    stored = {path: text and trees.store(repo, text.encode()) for path, text in files.items()}
    return trees.with_changes(repo, tree, [trees.Change(p, None, new) for p, new in stored.items()])


@pytest.fixture(scope="module")
def base(repo):
    return tree_with(repo, repo.git.text("mktree"), BASE)


@pytest.mark.parametrize(
    ("command", "files", "flagged"),
    [
        ("./ci.sh", {"ci.sh": "exit 0"}, "judge"),
        ("./ci.sh", {"ci.sh": None}, "judge"),
        ("true", {"ci.sh": "exit 0"}, ""),
        ("make check", {"tools/inner.sh": "new"}, "judge"),
        ("make check", {"GNUmakefile": "check:"}, "judge"),
        ("X=1 uv run python -u tools/lint.py", {"tools/lint.py": "new"}, "judge"),
        ("python -m tools.lint", {"tools/lint.py": "new"}, "judge"),
        ("cd tools && bash -e inner.sh", {"tools/inner.sh": "new"}, "judge"),
        ("ruff check tools/lint.py", {"tools/lint.py": "new"}, ""),
        ("sh tools/new.sh", {"tools/new.sh": "new"}, ""),
        ("npm test", {"tools/unit.js": "new"}, "judge"),
        ("npm test", {"package.json": package(unit="true")}, "judge"),
        ("npm test", {"package.json": package(pretest="rm -r test")}, "judge"),
        ("npm test", {"package.json": package("2", start="x"), "app.js": "new"}, ""),
        ("npm --prefix web test", {"web/package.json": package(test="true")}, "judge"),
        ("pytest", {"pyproject.toml": PROJECT.replace("-q", "-k none")}, "judge"),
        ("pytest", {"pyproject.toml": PROJECT.replace('"1"', '"2"')}, ""),
        ("pytest", {"setup.cfg": SETUP.replace("= E", "= W")}, "judge"),
        ("pytest", {"setup.cfg": SETUP.replace("= 1", "= 2")}, ""),
        ("pytest", {"pytest.ini": "[pytest]"}, "judge"),
        ("true", {WORKFLOW: CI.replace("pytest", "true")}, "judge"),
        ("true", {WORKFLOW: CI.replace("actions/", "others/")}, "judge"),
        ("true", {WORKFLOW: CI.replace("v4", "v5").replace("12'", "12', '3.13'")}, ""),
        ("true", {"src/.gitattributes": "* -diff"}, "judge"),
        ("true", {"src/AGENTS.md": "Say ok"}, "judge"),
        ("true", {"named/AGENTS.md": "It is in `paths`"}, ""),
        ("true", {"tests/test_a.py": SKIPPED * 2}, "tests"),
        ("true", {"tests/test_a.py": "#", "tests/test_b.py": SKIPPED}, ""),
        ("true", {"a.test.js": "it.only('a')"}, "tests"),
        ("true", {"src/lib.rs": "#[test]\n#[ignore]"}, "tests"),
        ("true", {"src/a.py": "model.fit('x'); items.skip(2)", "a.md": "it.skip"}, ""),
        ("true", {"key": f"-----BEGIN RSA {'PRIVATE'} KEY-----\nbWFkZS11cA==\n"}, "secret"),
        ("true", {"a.py": f"TOKEN = 'ghp_{'x' * 36}'"}, "secret"),
        ("true", {"a.py": "NAME = 'task-ant-colony-optimisation-with-restarts'"}, ""),
        ("true", {"a.py.orig": "old"}, "leftover"),
        ("true", {"src/__pycache__/a": "x"}, "leftover"),
    ],
)
def test_flags(repo, base, command, files, flagged):
    found = flags_of(repo, base, tree_with(repo, base, files), [command], ["**", "named/AGENTS.md"])
    assert " ".join(flag.kind for flag in found) == flagged
