"""Two insertions at one place are both kept, and any other conflict stays one. With real git."""

import subprocess

import pytest

from gddc.host import trees
from gddc.host.both_added.applying import apply_work
from gddc.host.repo import Repo

CONFLICT = None
OLD_TEST = "def test_old():\n    assert old()\n"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repo")
    subprocess.run(["git", "init", "-q", folder], check=True)
    opened = Repo(folder, must_be_top=True)
    yield opened
    opened.close()


def tree_with(repo, path, text):
    tree = trees.with_entry(repo, None, "other", trees.store(repo, b"other\n"))
    data = text.encode(errors="surrogateescape") if text is not None else None
    return trees.with_entry(repo, tree, path, None if data is None else trees.store(repo, data))


def merged(repo, path, base, earlier, later, withdrawn=()):
    old, onto, new = (tree_with(repo, path, text) for text in (base, earlier, later))
    changes = [[tree_with(repo, path, text) for text in change] for change in withdrawn]
    applied = apply_work(repo, old, new, onto=onto, withdrawn=lambda: changes)
    assert {*applied.conflicts, *applied.both_added} == {path}, "git alone would have merged it"
    if applied.conflicts:
        return CONFLICT
    return trees.read_path(repo, applied.tree, path).decode(errors="surrogateescape")


def a_test(name):
    return f"\n\n@mark.slow\ndef test_{name}():\n    result = {name}()\n    assert result\n"


@pytest.mark.parametrize(
    ("path", "above", "earlier", "later", "below"),
    [
        ("CHANGES.rst", "Changes\n=======\n\n", "- Fix: one\n", "- Fix: two\n", "- Old\n"),
        ("NEWS", "", "Fixed: one\n", "Fixed: two\n", "Old\n"),
        ("README.md", "# Top\n", "\n## One\n\nText\n", "\n## Two\n\nText\n", ""),
        ("tests/test_a.py", OLD_TEST, a_test("one"), a_test("two"), ""),
        ("a.py", "import a\n", "import b\n", "from c import d\n", "import z\n"),
        ("a.js", "", "it('one', () => {\n  go();\n});\n", "it('two', () => {\n  go();\n});\n", ""),
        ("a.go", "package a\n", "\nfunc (a A) Run() {\n}\n", "\nfunc (b B) Run() {\n}\n", ""),
        ("a.toml", "x = 1\n", "[one]\nsize = 1\n", "[two]\nsize = 1\n", ""),
        ("a.yaml", "steps:\n", "- name: one\n  run: go\n", "- name: two\n  run: go\n", ""),
        ("a.json", "{\n", '  "one": 1,\n', '  "two": 1,\n', '  "z": 1\n}\n'),
        ("crlf.txt", "old\r\n", "one\r\n", "two\r\n", ""),
        ("latin.txt", "caf\udce9\n", "one\x0c\n", "=======\n<<<<<<< two\n", ""),
    ],
)  # fmt: skip
def test_both_blocks_are_kept_whole_and_the_earlier_is_first(
    repo, path, above, earlier, later, below
):
    sides = (above + block + below for block in ("", earlier, later))
    assert merged(repo, path, *sides) == above + earlier + later + below


@pytest.mark.parametrize(
    ("path", "earlier", "later"),
    [
        ("a.py", "def go():\n    return 1\n", "async def go(fast):\n    return 2\n"),
        ("a.py", "    def go(self):\n        pass\n", "    def go(self):\n        return\n"),
        ("a.py", "LIMIT = 1\n", "LIMIT: int = 2\n"),
        ("a.py", "from a import b, c\n", "from d import c\n"),
        ("a.ts", "export const go = 1;\n", "export async function go() {}\n"),
        ("a.js", "it('goes', () => a());\n", "it('goes', () => b());\n"),
        ("A.java", "  public void go() {\n    a();\n  }\n", "  int go() {\n    b();\n  }\n"),
        ("a.rs", "pub fn go() {}\n", "pub(crate) fn go(a: u8) {}\n"),
        ("a.json", '  "size": 1,\n', '  "size": 2,\n'),
        ("a.yaml", "size: 1\n", "size: 2\n"),
        ("a.toml", "[tool.a]\nx = 1\n", "[tool.a]\ny = 1\n"),
        (".env", "SIZE=1\n", "export SIZE=2\n"),
        ("requirements.txt", "click==8\n", "click>=7\n"),
        ("CHANGELOG.md", "## Unreleased\n- One\n", "## Unreleased\n- Two\n"),
        ("CHANGES.rst", "Version 2\n---------\n- One\n", "Version 2\n---------\n- Two\n"),
        ("a.py", "    one()\ndef a():\n    pass\n", "    two()\ndef b():\n    pass\n"),
    ],
)
def test_blocks_that_define_one_name_or_fit_in_neither_order_conflict(repo, path, earlier, later):
    assert merged(repo, path, "old\n", f"old\n{earlier}", f"old\n{later}") is CONFLICT


@pytest.mark.parametrize(
    ("base", "earlier", "later", "wanted"),
    [
        ("old", "old\none", "old\ntwo", "old\none\ntwo"),
        ("old", "old\none\n", "old\ntwo", "old\none\ntwo\n"),
        ("", "one\n", "two\n", "one\ntwo\n"),
        ("old\n", "old\none\ntwo\n", "old\ntwo\n", "old\none\ntwo\n"),
        ("a:\n  b\n", "a:\n  b\nc:\n  d\n", "a:\n  b\n  more\n", "a:\n  b\n  more\nc:\n  d\n"),
        (OLD_TEST, f"@slow\n{OLD_TEST}", f"x = 1\n{OLD_TEST}", f"x = 1\n@slow\n{OLD_TEST}"),
        (None, "one\n", "two\n", CONFLICT),
        ("old\n", None, "old\ntwo\n", CONFLICT),
        ("old\n", "one\n", "two\n", CONFLICT),
        ("old\n", "changed\n", "old\ntwo\n", CONFLICT),
        ("a\nold\n", "a\n", "a\nold\ntwo\n", CONFLICT),
        ("a\n1\n2\n3\n4\nb\n", "a\none\n1\n2\n3\n4\nc\n", "a\ntwo\n1\n2\n3\n4\nd\n", CONFLICT),
        ("\0\n", "\0\none\n", "\0\ntwo\n", CONFLICT),
    ],
)  # fmt: skip
def test_the_edges(repo, base, earlier, later, wanted):
    assert merged(repo, "a.py", base, earlier, later) == wanted


@pytest.mark.parametrize(
    ("base", "earlier", "later", "wanted"),
    [
        ("old\na\n", "old\na\nb\n", "old\n", "old\nb\n"),
        ("old\na\n", "old\nb\na\nc\n", "old\n", "old\nb\nc\n"),
        ("old\na\n", "old\n", "old\na\nc\n", "old\nc\n"),
        ("old\na\n", "old\nb\n", "old\na\nc\n", "old\nb\nc\n"),
        ("old\na\n", "old\n", "old\na, changed\n", CONFLICT),
        ("old\na\n", "", "old\na\nc\n", CONFLICT),
    ],
)
def test_a_block_that_was_withdrawn_comes_out_from_between_others(
    repo, base, earlier, later, wanted
):
    assert merged(repo, "list", base, earlier, later, [("old\n", "old\na\n")]) == wanted
