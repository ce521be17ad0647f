"""Warnings are about open nodes, and name the folder that was meant."""

import pytest

from gddc.views.folder_hints import mistaken_folders

FOLDERS = {"": {"test", "src", "Docs"}, "src/": {"parser", "v1"}, "test/": set()}


@pytest.mark.parametrize(
    ("patterns", "found"),
    [
        (["tests/**", "tests/unit/*.py"], {("tests", "test")}),
        (["spec/a.js"], {("spec", "test")}),
        (["docs/**"], {("docs", "Docs")}),
        (["src/parsers/*.py"], {("src/parsers", "src/parser")}),
        (["tests/**", "test/**"], set()),
        (["test/**", "src/export/**", "src/v2/**", "**/tests/*", "tests*", "NEW.md"], set()),
    ],
)
def test_only_a_missing_folder_with_a_namesake_is_a_mistake(patterns, found):
    assert set(mistaken_folders(patterns, lambda at: frozenset(FOLDERS[at]))) == found


def test_new_change_and_launch_name_the_folder_that_main_has(world):
    world.quick()
    world.commit({"test/old.txt": "a test\n"})
    hint = "main has no `tests/`, which is in the paths of g/a. Did you mean `test/`?"
    assert hint in world.gddc("new-change", "g/a", "--title", "A", "--paths", "src/**", "tests/**")
    assert hint in world.gddc("launch", "a")
    world.accept("a")
    world.gddc("launch", "a")
    assert "warning" not in world.gddc("launch", "a")


def test_no_warning_is_about_a_closed_node_until_it_is_reverted(world):
    def warned():
        return sorted(each["code"] for each in world.diagnostics())

    world.quick()
    world.node("a", paths=["src/**"], colour_of_shed="red", unlocks=["b"])
    world.node("b", paths=["src/**"])
    assert (at_first := warned()) == ["overlap", "stale-unlocks", "unknown-key"]
    world.go("g/a")
    world.accept("a")
    world.doit("g/a", code=0)
    assert (warned(), "0 warnings" in world.gddc("compile")) == ([], True)
    world.lose_the_ledger()
    assert warned() == []
    world.git("revert", "--no-edit", "HEAD")
    assert warned() == at_first
    world.node("a", paths=["src/**"], colour_of_shed="red", status="complete")
    assert warned() == []
