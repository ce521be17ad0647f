"""Gives a task the scope that its text names, with room for its tests.

A scope that is too narrow stops a right Builder, so a task whose files are in doubt gets none.
No pattern starts with `**`, since it would reach into every red zone.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gddc.authoring.importers.named_files import is_code, named_files, paths_in
from gddc.authoring.importers.source import Imported
from gddc.model.patterns import PatternError, contains, normalize, overlaps
from gddc.model.plan import PlannedGraph

_TEST_FOLDER = re.compile(r"((?:[^/]+/)*?)([Tt]ests?|__tests__|spec|e2e|[\w.]+Tests)/")
_TEST_NAME = re.compile(r"(?:^|/)(test_)[^/]*\.py$|([._](?:test|spec))\.\w+$")
_INDEX_FILES = {
    "py": ("__init__.py",),
    "rs": ("mod.rs", "lib.rs", "main.rs"),
    "js": ("index.js",),
    **dict.fromkeys(("ts", "tsx"), ("index.ts",)),
}
"""By extension, the files that list a folder's modules, which a new module may have to join."""
_USUAL_TEST_FOLDERS = {"dart": "test", "ex": "test", "rb": "spec", "swift": "Tests"}


def add_scopes(found: Imported, repo_files: Iterable[str], graph: PlannedGraph) -> None:
    tasks = [task for task in found.tasks if task.names_files_in]
    tree = FileTree(repo_files, (path for task in tasks for path in paths_in(task.names_files_in)))
    scenarios = f"{graph.rules.acceptance.dir}/"
    for task in tasks:
        scope = tree.scope_for(task.names_files_in)
        if task.values.get("kind") != "No-code" and all(map(_is_a_test, scope)):
            continue  # its code goes somewhere that it does not name
        allowed = [path for path in scope if not contains(graph.protected, path)]
        found.left["paths that are protected"] += len(scope) - len(allowed)
        # Such a pattern would make the node wait for scenarios that nobody means to write.
        if not any(p.startswith(scenarios) and overlaps("**/*.feature", p) for p in allowed):
            task.values["paths"] = allowed


class FileTree:
    """The files that the repo has, and those that the plan will add."""

    def __init__(self, existing: Iterable[str], planned: Iterable[str]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._test_folders: dict[str, set[str]] = defaultdict(set)
        """By the folder that has them."""
        self._test_names: dict[str, set[str]] = defaultdict(set)
        """By extension, the patterns of the tests that lie beside their code."""
        self._test_names["go"].add("*_test.*")
        self._test_folders_by_language: dict[str, set[str]] = defaultdict(set)
        self._existing = set(existing)
        for path in self._existing | {p for p in planned if "/" in p and _as_pattern(p)}:
            self._by_name[path.rpartition("/")[2]].add(path)
            if folder := _TEST_FOLDER.match(path):
                self._test_folders[folder[1]].add(f"{folder[0]}**")
                self._test_folders_by_language[_language(path)].add(f"{folder[0]}**")
            elif name := _TEST_NAME.search(path):
                self._test_names[_language(path)].add("test_*.py" if name[1] else f"*{name[2]}.*")

    def scope_for(self, text: str) -> list[str]:
        named = named_files(text)
        folders = [name for name in named.changed if name.endswith("/")]
        changed = [self._find(name, folders) for name in named.changed]
        if not all(changed):
            return []
        perhaps = (self._find(name, []) for name in named.perhaps_changed)
        paths = [*changed, *filter(None, perhaps)]
        further = (_as_pattern(each) for path in paths for each in self._goes_with(path))
        return list(dict.fromkeys([*paths, *filter(None, further)]))

    def _find(self, name: str, folders: list[str]) -> str:
        """The pattern for a name, which may be only the end of a path. Empty if that is unclear."""
        if name in self._existing:
            return _as_pattern(name)
        if "/" not in name and folders:
            return _as_pattern(folders[0])
        known = self._by_name.get(name.rpartition("/")[2], ()) if not name.endswith("/") else ()
        longer = [path for path in known if path.endswith(f"/{name}")]
        if len(longer) == 1:
            return _as_pattern(longer[0])
        return _as_pattern(name) if "/" in name and not longer else ""

    def _goes_with(self, path: str) -> Iterator[str]:
        """What a change of code at this path may need beside it: an index file, and tests."""
        folder, language = path[: path.rfind("/") + 1], _language(path)
        if own := _TEST_FOLDER.match(path):
            yield f"{own[0]}**"
        elif is_code(path) or (path.endswith("*") and not path.startswith("docs/")):
            yield from (folder + name for name in _INDEX_FILES.get(path.rpartition(".")[2], ()))
            above = [path[: slash.end()] for slash in re.finditer("^|/", path)]
            tests = sorted(each for top in above for each in self._test_folders.get(top, ()))
            tests += sorted(folder + name for name in self._test_names.get(language, ()))
            yield from tests or self._likely_tests(folder, language)

    def _likely_tests(self, folder: str, language: str) -> list[str]:
        """For code with no tests above it or beside it yet."""
        if elsewhere := self._test_folders_by_language.get(language):
            return [min(elsewhere, key=lambda each: (each.count("/"), each))]
        if "src/main/" in folder:  # Maven's and Gradle's layout
            return [f"{folder.partition('src/main/')[0]}src/test/**"]
        usual = _USUAL_TEST_FOLDERS.get(language, "tests")
        return [f"{usual}/**", *[f"{folder}*.test.*"] * (language == "js")]


def _is_a_test(path: str) -> bool:
    return bool(_TEST_FOLDER.match(path) or _TEST_NAME.search(path))


def _language(path: str) -> str:
    extension = path.rpartition(".")[2]
    return "js" if re.fullmatch(r"[cm]?[jt]sx?|vue|svelte", extension) else extension


def _as_pattern(name: str) -> str:
    """Empty for what is no path from the top of the repo, or has a placeholder in it."""
    if re.search(r"^[*@]|[$:{<]|\.\.\.|XXX|YYYY|NNN|\[timestamp\]", name):
        return ""
    is_folder = not re.search(r"[.*]|file$", name.rpartition("/")[2])
    try:
        return normalize(f"{name}/" if is_folder else name)
    except PatternError:
        return ""
