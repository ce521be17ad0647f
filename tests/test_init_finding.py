"""The commands and the folders that `gddc init` finds in a repo's files."""

import json

import pytest

from gddc.authoring import folders
from gddc.authoring.toolchains.files import Files
from gddc.authoring.toolchains.finding import toolchain_of
from gddc.authoring.toolchains.toolchain import Machine
from gddc.model.errors import GddcError

PROJECT = '[build-system]\n[project]\nname = "x"\n'
GROUPS = PROJECT + '[dependency-groups]\ntest = ["pytest>=8"]\nlint = ["ruff"]\n'
POETRY = '[tool.poetry.dependencies]\npython = "*"\n[tool.poetry.dev-dependencies]\npytest = "*"\n'
PIP = "python3 -m venv .venv && .venv/bin/pip install -q --no-compile"
UV = "uv venv -q --allow-existing .venv && uv pip install -q -p .venv/bin/python"
IN_THE_VENV = ". .venv/bin/activate &&"


def found(files, *programs, **majors):
    machine = Machine(frozenset((*programs, *majors)), majors)
    return toolchain_of(Files(files, lambda path: files[path].encode()), machine)


def commands(files, *programs):
    return {check.name: check.command for check in found(files, *programs).checks}


def package(scripts=None, **keys):
    return {"package.json": json.dumps({"scripts": scripts or {"test": "x"}, **keys})}


@pytest.mark.parametrize(
    ("files", "programs", "setup"),
    [
        ({"pyproject.toml": GROUPS}, [], f"{PIP} -e . 'pytest>=8'"),
        ({"pyproject.toml": GROUPS}, ["uv"], f"{UV} -e . --group test"),
        ({"pyproject.toml": GROUPS, "uv.lock": ""}, [], f"{PIP} -e . 'pytest>=8'"),
        (
            {"pyproject.toml": GROUPS, "uv.lock": ""},
            ["uv"],
            "uv sync -q --frozen --all-extras --group test",
        ),
        (
            {"pyproject.toml": POETRY, "poetry.lock": "", "a.py": ""},
            ["poetry", "uv"],
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install -n --all-extras",
        ),
        ({"setup.py": "setup(extras_require={'test': ['pytest']})"}, [], f"{PIP} -e '.[test]'"),
        ({"setup.py": "", "tox.ini": "[testenv]\ndeps = mock"}, [], f"{PIP} -e . mock pytest"),
        (
            {"requirements.txt": "", "requirements-dev.txt": "pytest", "app.py": ""},
            [],
            f"{PIP} -r requirements-dev.txt -r requirements.txt",
        ),
        (
            {"pyproject.toml": PROJECT + '[dependency-groups]\ntest = ["a; $(b)"]'},
            [],
            f"{PIP} -e . 'a; $(b)' pytest",
        ),
        ({"Cargo.toml": "[package]"}, [], "cargo generate-lockfile -q"),
        ({"Cargo.toml": "[package]", "Cargo.lock": ""}, [], ""),
    ],
)
def test_setup_uses_the_projects_installer_or_else_the_quickest(files, programs, setup):
    assert found(files, *programs).setup == setup


@pytest.mark.parametrize(
    ("files", "majors", "setup"),
    [
        (package(), {}, "npm install --no-package-lock"),
        (package() | {"package-lock.json": ""}, {"pnpm": 12}, "npm ci"),
        (
            package() | {"pnpm-lock.yaml": "lockfileVersion: '9.0'"},
            {"pnpm": 12},
            "pnpm install --frozen-lockfile",
        ),
        (
            package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            {"pnpm": 12},
            "npx -y pnpm@8 install --frozen-lockfile",
        ),
        (
            package(packageManager="pnpm@10.1.0+sha512.0"),
            {"pnpm": 12},
            "npx -y pnpm@10.1.0 install --no-lockfile",
        ),
        (package() | {"yarn.lock": ""}, {"yarn": 1}, "yarn install --frozen-lockfile"),
        (package() | {"yarn.lock": ""}, {"yarn": 4}, "npx -y yarn@1 install --frozen-lockfile"),
        (
            package() | {"yarn.lock": "__metadata:\n  version: 8"},
            {"yarn": 4},
            "yarn install --immutable",
        ),
    ],
)
def test_a_node_project_gets_a_manager_that_reads_its_lock_file(files, majors, setup):
    assert found(files, **majors).setup == setup


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"README.md": ""}, []),
        ({"Makefile": "test: all\n"}, ["tests"]),
        ({"pyproject.toml": PROJECT + "[tool.ruff]\n[tool.mypy]"}, ["ruff", "mypy", "pytest"]),
        ({"setup.py": "", "setup.cfg": "[flake8]"}, ["flake8", "pytest"]),
        ({"requirements.txt": "django", "manage.py": ""}, ["django"]),
        (package({"test": "x", "lint": "x", "check:types": "x"}), ["lint", "check-types", "test"]),
        (package({"test": "npm run lint && x", "lint": "x"}), ["test"]),
        (package({"test": "x", "lint": "npm run mend", "mend": "eslint --fix ."}), ["test"]),
        (package({"test": "x", "build": "x"}, main="dist/a.js"), ["build", "test"]),
        (package({"test": "echo Error: no test specified"}), []),
        (package({"lint": "x"}) | {"Makefile": "test:"}, ["lint", "tests"]),
        (package(devDependencies={"typescript": "*"}) | {"tsconfig.json": ""}, ["tsc", "test"]),
        ({"Cargo.toml": "[package]", "rustfmt.toml": ""}, ["rustfmt", "rust"]),
        ({"go.mod": "", "Makefile": "vet:\n\tgo vet ./..."}, ["vet", "go"]),
    ],
)
def test_the_checks_are_the_tests_and_the_linters_that_are_configured(files, names):
    assert list(commands(files)) == names


@pytest.mark.parametrize(
    ("files", "name", "command"),
    [
        (
            {"pyproject.toml": GROUPS + "[tool.ruff]\nfix = true"},
            "ruff",
            f"--group lint && {IN_THE_VENV} ruff check --no-fix .",
        ),
        (
            {
                "setup.py": "",
                "lib/a.py": "",
                ".pre-commit-config.yaml": "- repo: psf/black\n  rev: 25.1.0\n  - id: black",
            },
            "black",
            f"black==25.1.0 && {IN_THE_VENV} black --check lib",
        ),
        (package({"lint": "x"}), "lint", "npm install --no-package-lock && npm run lint"),
        (package({"test": "react-scripts test"}), "test", "CI=true npm run test"),
        (package({"test": "vitest"}), "test", "CI=true npm run test"),
        (package({"test": "jest --watch", "test:ci": "jest"}), "test", "npm run test:ci"),
        (
            package({"start": "x"}, workspaces=["a"]) | {"a/package.json": '{"test": "x"}'},
            "test",
            "npm test --workspaces --if-present",
        ),
        ({"Cargo.toml": "[workspace]"}, "rust", "cargo test --workspace"),
    ],
)
def test_a_check_installs_what_setup_does_not_and_changes_no_file(files, name, command):
    assert commands(files, "uv")[name].endswith(command)


def test_each_project_of_a_monorepo_is_set_up_and_checked_in_its_folder():
    manifest = package()["package.json"]
    files = {"api/setup.py": "", "api/tests/test_a.py": "", "my web/package.json": manifest}
    files |= {"examples/a/package.json": manifest, "template/package.json": "{{ name }}"}
    assert found(files).setup == (
        f"(cd ./api && {PIP} -e . pytest) && (cd './my web' && npm install --no-package-lock)"
    )
    assert commands(files) == {
        "api-pytest": f"cd ./api && {IN_THE_VENV} python -m pytest -q",
        "my-web-test": "cd './my web' && npm run test",
    }


def test_a_manifest_that_cannot_be_read_is_named():
    with pytest.raises(GddcError, match=r"package\.json cannot be read.*line 1"):
        found({"package.json": "{"})


@pytest.mark.parametrize(
    ("paths", "scope"),
    [
        ("README.md", ""),
        ("src/a.ts test/a.ts docs/a.js esbuild.mjs tsconfig.test.json", "src/** test/**"),
        ("shop/a.py tests/test_a.py tools/b.py setup.py format.sh", "shop/** tests/**"),
        ("index.js test.js benchmark.js", "index.js test.js"),
        ("lib/a.rb spec/a_spec.rb", "lib/** spec/**"),
        ("src/a.js src/__tests__/a.js", "src/**"),
        ("packages/a/a.js packages/a/test/a.js", "packages/**"),
        ("a.go b.go c.go d.go a_test.go", "*.go"),
        ("a.js b.js c.js a.d.ts tests/a.js", "*.js *.ts tests/**"),
        ("$(x)/a.py -x/a.py app/a.py", "app/**"),
    ],
)
def test_the_suggested_scope_has_only_what_the_repo_has(paths, scope):
    paths = paths.split()
    assert folders.source_paths(paths) + folders.test_paths(paths) == scope.split()
