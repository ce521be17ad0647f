import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from world import CHECKOUT, require

TITLE = '"hi" \\N <b> &amp; ] $$x$$'


@pytest.fixture
def example(shell):
    shutil.copytree(CHECKOUT / "graphs", shell.root / "graphs")
    return shell


def words_in(svg):
    return [
        text for each in ElementTree.fromstring(svg).iter() if (text := (each.text or "").strip())
    ]


def boxes(dot):
    return set(re.findall(r'^    "(?:\w+/)([\w-]+)" \[', dot, re.MULTILINE))


def test_dot_and_mermaid(example, snapshot):
    assert example.gddc("graph") == snapshot(name="dot")
    assert example.gddc("graph", "--format", "mermaid") == snapshot(name="mermaid")
    assert not (example.root / ".gddc").exists()


def test_svg_and_png_need_no_graphviz_and_show_state_in_words(world):
    world.quick()
    world.node("a", title=TITLE)
    world.node("b", depends_on=["a"], min_color="red")
    world.node("c", status="complete")
    world.go()
    assert world.gddc("graph", "-o", "g.png") == ""
    assert (world.root / "g.png").read_bytes().startswith(b"\x89PNG")
    words = words_in(world.gddc("graph", "--format", "svg", "--gates"))
    for shown in (
        TITLE,
        "yellow · ● waiting at human-review",
        "red · pending",
        "yellow · ✓ closed",
        "✓ g2",
        "the longest open chain, 2 nodes",
    ):
        assert shown in words
    assert not re.search(r"<b> |\$\$", world.gddc("graph", "--format", "mermaid"))


def test_the_systems_graphviz_reads_the_dot(world):
    require(shutil.which("dot"), "Graphviz")
    world.node("a", title=TITLE)
    world.gddc("graph", "-o", "graph.dot")
    assert TITLE in words_in(world.run(shutil.which("dot"), "-Tsvg", "graph.dot"))


def test_it_can_be_narrowed(example):
    example.write("graphs/other/nodes/far.yaml", "title: Far\nstatus: complete\n")
    assert boxes(example.gddc("graph", "other")) == {"far"}
    assert "far" not in boxes(example.gddc("graph", "--hide-closed"))
    assert boxes(example.gddc("graph", "--around", "tags")) == {"tags", "search"}
    assert boxes(example.gddc("graph", "--around", "tags", "--depth", "2")) == {
        "tags",
        "search",
        "v1",
    }


def test_too_many_nodes_are_refused_before_they_are_read(shell):
    for number in range(301):
        shell.write(f"graphs/g/nodes/n{number}.yaml", "not: [even valid")
    assert "--around NODE" in shell.gddc("graph", "-o", "g.svg", code=1)


def test_a_closed_pipe_gives_no_traceback(example):
    for command in (["graph"], ["status"], ["board"], ["schema"], ["report"]):
        process = subprocess.Popen(
            ["gddc", *command],
            cwd=example.root,
            env=example.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        process.stdout.close()
        with process.stderr:
            assert process.stderr.read() == b"", command
        process.wait()


def test_the_shell_completes_commands_and_nodes(example):
    for words, expected in (("gddc sit", "plain,sitting\n"), ("gddc review se", "plain,search\n")):
        example.env |= {
            "_GDDC_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert example.gddc() == expected


def test_the_readme_shows_the_examples_graph(shell):
    shell.gddc("demo", shell.root, "--no-run")
    assert words_in(shell.gddc("graph", "--format", "svg")) == words_in(
        (CHECKOUT / "docs/example.svg").read_text()
    )
