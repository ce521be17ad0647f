"""Whatever gddc is given to parse, it gives a result or a clear error."""

import json
import tempfile
from pathlib import Path

import msgspec
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from world import LONG

from gddc.authoring.importing import import_plan
from gddc.compiler.pipeline import compile_sources
from gddc.compiler.read_node import KEYS
from gddc.executors.program import events_in, program_named
from gddc.executors.result_file import read_result
from gddc.host.layout import Layout
from gddc.host.sources import read_sources
from gddc.model.diagnostics import LINE_BREAK
from gddc.model.errors import GddcError
from gddc.model.rules import PROGRAMS
from gddc.model.sources import Sources
from gddc.model.text import decode, one_line
from gddc.views.diagnostics import as_text

often = settings(max_examples=1500 if LONG else 60)
ODD = [*"\n\t\0\r\ufeff\u2028\x85\x1b[]{}:,'\"#&*!|>%@`\\/?-", "<<: ", "*a", "&a ", "!!", "---\n"]
words = st.sampled_from(["", "a", "1", "1.1", "done", "blocks", "src/**", "..", "\ud800"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words | st.text(max_size=8)


@st.composite
def reshaped(draw, value):
    """The value, with any of its parts swapped for another shape."""
    if draw(st.integers(0, 9)) == 9:
        return draw(scalars | st.lists(scalars, max_size=2) | st.dictionaries(words, scalars))
    if isinstance(value, dict):
        return {key: draw(reshaped(item)) for key, item in value.items()}
    return [draw(reshaped(item)) for item in value] if isinstance(value, list) else value


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(ODD)) + text[at + draw(st.integers(0, 3)) :]
    return text.encode(errors="surrogatepass")


def lines(records):
    return "\n".join(map(json.dumps, records if isinstance(records, list) else [records]))


def compiled(root):
    return compile_sources(read_sources(root))


NODE = {
    "title": "T",
    "paths": ["src/**"],
    "depends_on": [],
    "acceptance_criteria": ["a", {"id": "b", "criterion": "c", "command": "true"}],
}
nodes = st.builds(
    lambda more, node: node | more if isinstance(node, dict) else node,
    st.dictionaries(st.sampled_from(sorted(KEYS)), reshaped(["a"]) | scalars, max_size=3),
    reshaped(NODE),
)
PROJECT = {
    "repo": "acme/app",
    "nodes_dir": "nodes/",
    "nodes": [{"id": "a", "status": "ready"}, {"id": "b", "type": "milestone"}],
    "execution_policy": {"default_executor": "jules", "max_concurrent_jobs": 1, "retry_budget": 2},
}
NODE_FILE, PROJECT_FILE = "graphs/g/nodes/a.yaml", "graphs/g/project.yaml"
YAML_FILES = {NODE_FILE: nodes, PROJECT_FILE: reshaped(PROJECT)}


def located(path, data):
    """Compiles one file, and insists that each diagnostic points into it and can be shown."""
    sources = Sources({path: data})
    result = compile_sources(sources)
    text = LINE_BREAK.split(decode(data, "replace"))
    for found in result.diagnostics:
        shown = as_text([found], sources)
        assert found.help.strip() and f"help: {one_line(found.help)}" in shown
        for each in (found, *found.notes):
            span = each.span
            assert span.file == path
            assert 1 <= span.line <= len(text), shown
            assert 1 <= span.column <= len(text[span.line - 1]) + 1, shown  # or at the line's end
            assert each.message.strip() and one_line(each.message) in shown
            assert f"--> {path}:{span.line}:{span.column}\n" in shown
    return result


@pytest.mark.parametrize("path", YAML_FILES, ids=["node", "project"])
@often
@given(st.data())
def test_a_node_or_project_file_gives_a_plan_or_a_located_error(path, data):
    result = located(path, data.draw(damaged(YAML_FILES[path].map(yaml.safe_dump))))
    if any(each.severity == "error" for each in result.diagnostics):
        assert result.plan is None
    else:
        assert list(result.plan.graphs) == ["g"]
        assert [node.file for node in result.plan.nodes.values()] == [path] * (path == NODE_FILE)


@pytest.mark.parametrize(
    "data", [b"- a", b"paths: [a", b"? title", b"title: T\n---\n[", b"\0\n\n\n\n"]
)
def test_a_file_that_cannot_be_read_gets_an_error_inside_it(data):
    assert located(NODE_FILE, data).plan is None


SLIPS = {
    b"status: dune": "bad-value",
    b"depend_on: []": "misspelt-key",
    b"depends_on: [b]": "unknown-dependency",
    b"why: a: b": "yaml-syntax",
    b"why: \x1b": "yaml-syntax",
    b"why:\xc2\xa0a: b: c": "yaml-syntax",
    b"why: caf\xe9": "encoding",
    b"<<<<<<< HEAD": "conflict-marker",
}


@often
@given(
    st.sampled_from(list(SLIPS)),
    st.permutations(["title: T", "paths: [a]", "goal: 検索", "# Remark", ""]),
    st.integers(0, 5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "# Pasted\u2028# text\n"]),
)
def test_a_slip_is_reported_at_its_line(slip, good, at, end, mark, pasted):
    before = mark + pasted + "".join(line + end for line in good[:at])
    after = "".join(end + line for line in good[at:])
    found = located(NODE_FILE, before.encode() + slip + after.encode()).diagnostics
    line = at + 1 + pasted.count("#")
    assert [(each.code, each.span.line) for each in found] == [(SLIPS[slip], line)]


BEADS = [
    {"id": "a", "title": "A", "status": "closed", "priority": 1, "acceptance_criteria": "- x"},
    {"id": "b", "title": "B", "dependencies": [{"depends_on_id": "a", "type": "blocks"}]},
]
TASK = {"id": 1, "title": "A", "status": "done", "dependencies": [2], "testStrategy": "x"}
TASKS = {"master": {"tasks": [TASK, TASK | {"id": 2, "subtasks": [TASK], "priority": "high"}]}}
SPEC = "## Phase 1\n- [x] T001 Make src/a.py\n- [ ] T002 [P] [US1] `b/c.py` (depends on T001)\n"
PLANS = {
    "issues.jsonl": reshaped(BEADS).map(lines),
    "tasks.json": reshaped(TASKS).map(json.dumps),
    "tasks.md": st.just(SPEC),
}


@pytest.mark.parametrize("name", PLANS)
@often
@given(st.data())
def test_an_import_compiles_or_writes_nothing(name, data):
    with tempfile.TemporaryDirectory() as folder:
        root, said = Path(folder), None
        (root / name).write_bytes(data.draw(damaged(PLANS[name])))
        try:
            said = import_plan(Layout(root), root / name, "g")
        except GddcError as error:
            assert name in str(error) or "Nothing was written" in str(error)
        if said:
            result = compiled(root)
            assert [d.message for d in result.diagnostics if d.severity == "error"] == []
            assert said[1].startswith(f"Wrote graphs/g: {len(result.plan.nodes)} node")
        else:
            assert list(root.glob("graphs/**/*.*")) == []


RESULT = {
    "verdict": "ko",
    "summary": "s",
    "criteria": [{"number": 1, "met": False, "evidence": "e"}],
    "cost_usd": 1.5,
    "tokens": {"input": 1},
    "needs": ["n"],
}


@often
@given(damaged(reshaped(RESULT).map(yaml.safe_dump)))
def test_a_damaged_refusal_is_never_an_approval_and_can_be_stored(data):
    with tempfile.TemporaryDirectory() as out:
        Path(out, "result.yaml").write_bytes(data)
        result = read_result(Path(out))
    assert result.verdict != "ok"
    assert msgspec.json.decode(msgspec.json.encode(result), type=type(result)) == result


USAGE = {"input_tokens": 1, "output_tokens": 1, "cache": {"read": 1}, "input": 1, "models": {}}
ERROR = {"message": "m", "name": "APIError", "data": {"statusCode": 429, "message": "m"}}
EVENT = {
    **dict.fromkeys(("usage", "stats", "modelUsage"), USAGE),
    **dict.fromkeys(("result", "content", "model"), "text"),
    "role": "assistant",
    "error": ERROR,
    "message": {"model": "m", "usage": USAGE},
    "item": {"type": "agent_message", "text": "t"},
    "part": {"text": "t", "tokens": USAGE, "cost": 0.1},
    "api_error_status": 500,
    "total_cost_usd": 0.1,
}
OWED = EVENT | {"total_cost_usd": -1, "part": EVENT["part"] | {"cost": -1}}
KINDS = "result assistant system init message error text step_finish item.completed turn.completed"
events = st.sampled_from([*KINDS.split(), "turn.failed"]).flatmap(
    lambda kind: reshaped(EVENT | {"type": kind})
)


@often
@example(lines([OWED | {"type": kind} for kind in ("step_finish", "result")]).encode(), 0)
@given(damaged(st.lists(events, max_size=2).map(lines)), st.integers(0, 1))
def test_any_output_of_an_agent_program_gives_a_transcript(data, code):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "out").write_bytes(data)
        for name in PROGRAMS:
            said = program_named(name).read(events_in(Path(folder, "out")), code)
            assert {type(said.reply), type(said.error), type(said.model)} == {str}
            assert (said.cost_usd or 0) >= 0
