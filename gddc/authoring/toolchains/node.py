"""A Node project's setup and checks."""

import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

from gddc.authoring.toolchains.files import Files, Table, table_at
from gddc.authoring.toolchains.node_managers import Manager, manager_for
from gddc.authoring.toolchains.toolchain import Candidate, Machine, Toolchain, in_turn

MANIFESTS = r"package\.json"

_TESTS = ("test", "test:unit", "test:ci")
_EACH_MANIFEST = r"(.+/)?package\.json"
_MAY_WATCH = re.compile(r"\b(vitest|vite-plus|react-scripts|craco|react-app-rewired|tsdx)\b")
"""Test runners that wait for an edit once they are done, unless CI is set."""
_STYLE = re.compile(
    r"lint|eslint|check|(lint|format|fmt|prettier)[:-]check|check[:-](lint|format(ting)?)"
)
_TYPES = re.compile(r"type[:-]?check|(check|test|lint)[:-]types|tsc")
_CHANGES_FILES = re.compile(
    r"--(fix|write|apply)(?![\w-]*=false|-dry-run|-type)|prettier[^&;|]* -w\b|\bautomd\b"
)
_TOOLS = {
    "eslint .": ("eslint", r"eslint\.config\.\w+|\.eslintrc(\.\w+)?"),
    "biome check .": ("@biomejs/biome", r"biome\.jsonc?"),
    "prettier --check .": ("prettier", r"prettier\.config\.\w+|\.prettierrc(\.\w+)?"),
    "tsc --noEmit": ("typescript", r"tsconfig\.json"),
}
"""For a tool that is configured, and that no script runs as a check: its package and its files."""


def toolchain(files: Files, machine: Machine) -> Toolchain:
    package = files.table("package.json")
    manager, scripts = manager_for(files, package, machine), _scripts(package)
    if name := next((name for name in _TESTS if _ends(scripts, name)), None):
        test, run_by_tests = manager.run(name), _text_of(scripts, name)
    elif _has_workspaces(files, package) and _a_member_has_tests(files):
        test, run_by_tests = manager.test_each_workspace, ""
    else:
        return _linters_alone(files, package, manager)
    if any(_MAY_WATCH.search(files.text(path)) for path in files.matching(_EACH_MANIFEST)):
        test = f"CI=true {test}"
    others = _other_checks(files, package, manager, run_by_tests)
    return Toolchain(manager.install, (*others, Candidate("test", test)))


def _linters_alone(files: Files, package: Table, manager: Manager) -> Toolchain:
    """Each installs for itself, so one that is left out costs nothing."""
    found = _other_checks(files, package, manager, "")
    checks = (replace(each, command=in_turn(manager.install, each.command)) for each in found)
    return Toolchain("", tuple(checks))


def _scripts(package: Table) -> dict[str, str]:
    found = {name: str(text) for name, text in table_at(package, "scripts").items()}
    return {name: text for name, text in found.items() if "no test specified" not in text}


def _ends(scripts: dict[str, str], name: str) -> bool:
    """Whether there is such a script, and it is not told to watch for edits."""
    return name in scripts and not re.search(r"--watch(All)?(?![\w=-])", _text_of(scripts, name))


def _has_workspaces(files: Files, package: Table) -> bool:
    return "workspaces" in package or "packages:" in files.text("pnpm-workspace.yaml")


def _a_member_has_tests(files: Files) -> bool:
    members = files.matching(r".+/package\.json")
    return any(re.search(r'"test"\s*:\s*"(?!echo)', files.text(path)) for path in members)


def _text_of(scripts: dict[str, str], name: str) -> str:
    """A line of `NAME: TEXT` for the script, its hooks and the scripts that it runs."""
    names, lines = [name], []
    for each in names:
        text = scripts.get(each, "")
        lines.append(f"{each}: {text}")
        runs = re.findall(
            r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently)\b[^&;|]*", text
        )
        words = [f"pre{each}", f"post{each}", *re.findall(r"\w[\w:*-]*", " ".join(runs))]
        called = re.compile("|".join(re.escape(word).replace(r"\*", ".*") for word in words))
        names += [other for other in scripts if called.fullmatch(other) and other not in names]
    return "\n".join(lines)


def _other_checks(files: Files, package: Table, manager: Manager, run: str) -> Iterator[Candidate]:
    """Those that add something to what is `run` already. Types and tests may need the build."""
    scripts = _scripts(package)
    is_built = "prepare" in scripts and "\nbuild: " in _text_of(scripts, "prepare")
    builds = ["build"] * ("build" in scripts and not is_built and _needs_a_build(files, package))
    for name in (*filter(_STYLE.fullmatch, scripts), *builds, *filter(_TYPES.fullmatch, scripts)):
        text = _text_of(scripts, name)
        is_new = f"\n{name}: " not in run and not re.search(r"\ntest: ", text)
        if is_new and _ends(scripts, name) and not _CHANGES_FILES.search(text):
            run += f"\n{text}"
            yield Candidate(name.replace(":", "-"), manager.run(name), is_optional=True)
    installed = table_at(package, "devDependencies") | table_at(package, "dependencies")
    for command, (needed, settings) in _TOOLS.items():
        tool = command.split()[0]
        if needed in installed and files.matching(settings) and not re.search(rf"\b{tool}\b", run):
            yield Candidate(tool, f"{manager.execute} {command}", is_optional=True)


def _needs_a_build(files: Files, package: Table) -> bool:
    """Whether a package is imported from files that git does not have."""
    entries = json.dumps([package.get(key) for key in ("main", "exports", "bin")])
    paths = re.findall(r'"(?:\./)?([\w./-]+\.[cm]?js)"', entries)
    return _has_workspaces(files, package) or any(path not in files for path in paths)
