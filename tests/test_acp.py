"""Programs that speak the Agent Client Protocol: a scripted one, and real ones against a mock."""

import json
import os
import signal
from pathlib import Path

import jsonschema
import pytest
from acp import schema
from cluster import Cluster
from mock_models import CACHED, INPUT, PORT
from test_programs import BUILDER, OK, ORCHESTRATOR, REVIEWER, Example, said
from world import SANDBOXES, needs_sandbox, require, wait_until

from gddc.host import locks

AGENT = Path(__file__).with_name("acp_agent.py")
BUILD = [{"shell": "mkdir -p src; echo work >> src/a.txt"}, {"say": "I built it."}]
REQUESTS = {
    "initialize": schema.InitializeRequest,
    "session/new": schema.NewSessionRequest,
    "session/set_config_option": schema.SetSessionConfigOptionSelectRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
}


@pytest.fixture
def one(world):
    """One node, whose Builder has one try. The program's own file is in the repo."""
    world.write("agent.py", AGENT.read_text())
    command = ["python", "agent.py", str(world.scripts / "acp.json"), str(world.log)]
    world.quick(
        executors={name: {"acp": command} for name in ("maker", "critic")},
        limits={"builder_retries": 1, "replans": 0},
    )
    world.node("a")
    plays(world, BUILD)
    return world


def plays(world, builder=BUILD, **script):
    (world.scripts / "acp.json").write_text(json.dumps({"builder-build": builder} | script))


def launch(world):
    return " ".join(world.gddc("launch", "a", code=None).split())


def received(world, method):
    """The parameters of each such request, once the SDK has found all to be well formed."""
    messages = [json.loads(line) for line in (world.log / "received").read_text().splitlines()]
    for message in messages:
        if message.get("method") in REQUESTS:
            REQUESTS[message["method"]].model_validate(message["params"])
    return [each.get("params", each) for each in messages if each.get("method") == method]


def total(world, *keys):
    found = world.json("report", "--json")["total"]
    return tuple(found[key] for key in keys)


def ends(reason, **more):
    return {"result": {"stopReason": reason, **more}}


def fails(code, message, **data):
    return {"error": {"code": code, "message": message, "data": data}}


def selector(name, category, *values):
    options = [{"value": value, "name": f"The {value}"} for value in values]
    return {"id": name, "category": category, "currentValue": values[0], "options": options}


def offers(**values):
    return {"session/new": {"result": {"sessionId": "one", **values}}}


@pytest.mark.slow
def test_a_builder_may_do_all_and_a_reviewer_may_only_read(one):
    one.rules(color={"yellow": {"tests_first": False}})
    kinds = [("read", None), ("search", "other"), ("edit", None), ("read", "execute"), (None, None)]
    asks = [{"may": each} for each in kinds]
    verdict = json.dumps(OK)
    plays(
        one,
        [*asks, {"request": "terminal/create"}, {"shell": "mkdir .qwen; touch .qwen/x"}, *BUILD],
        reviewer=[
            said(verdict="ko"),
            *asks,
            {"shell": f"ls -a > {one.log}/seen"},
            {"say": verdict[:20]},
            {"say": verdict[20:]},
        ],
    )
    one.node("a", paths=["src/a.txt", ".qwen/x"], acceptance_criteria=["It works"])
    assert "Paused at G4" in launch(one)
    receipt = one.gddc("review", "a")
    assert "I built it." in receipt and "reviewer: met. See edit.py" in receipt
    answers = [
        each["result"]["outcome"]["optionId"] if "result" in each else each["error"]["code"]
        for each in received(one, None)
    ]
    assert answers == [*["allow_once"] * 5, -32601, *["allow_once"] * 2, *["reject_once"] * 3]
    [brief], [review, diff] = (each["prompt"] for each in received(one, "session/prompt"))
    assert "End your reply with one JSON object" in brief["text"]
    assert REVIEWER in review["text"] and "+work" in diff["text"]
    assert {"src", ".qwen"} & set((one.log / "seen").read_text().split()) == {"src"}
    assert total(one, "unknown_cost_calls") == (2,)

    [transcript] = one.root.glob(".gddc/nodes/g/a/jobs/*builder-build/transcript.jsonl")
    chunk = {
        "sessionUpdate": "agent_message_chunk",
        "content": {"type": "text", "text": "I built it."},
    }
    assert {"type": "acp", "update": chunk} in map(json.loads, transcript.read_text().splitlines())


@pytest.mark.parametrize(
    ("cost", "usage", "expected"),
    [
        ([0.25, "USD"], {"totalTokens": 1_450, "inputTokens": 1_400, "outputTokens": 50}, 0.25),
        # The cached tokens and the thoughts are counted apart, and the rules give the price.
        ([9, "credits"], {"totalTokens": 1_450, "inputTokens": 1_000, "outputTokens": 30}, 0.00145),
    ],
)
@pytest.mark.slow
def test_the_cost_is_the_programs_own_in_usd_or_comes_from_its_tokens(one, cost, usage, expected):
    one.rules(prices={"usual": {"input": 1, "output": 1}})
    usage = usage | {"cachedReadTokens": 400, "thoughtTokens": 20}
    steps = [{"cost": [0.125, cost[1]]}, *BUILD, {"cost": cost}, ends("end_turn", usage=usage)]
    plays(one, steps, **offers(configOptions=[selector("model", "model", "usual")]))
    launch(one)
    found = total(one, "tokens_in", "tokens_cached", "tokens_out", "cost_usd")
    assert found == (1_000, 400, 50, pytest.approx(expected))


def test_the_model_and_then_its_effort_are_set_before_the_brief(one):
    one.rules(builder={"model": "the large", "effort": "high"})
    models = selector("m", "model", "small", "large")
    models["options"] = [{"group": "all", "name": "All", "options": models["options"]}]
    able = {"sessionCapabilities": {"additionalDirectories": {}}}
    plays(
        one,
        initialize={"result": {"protocolVersion": 1, "agentCapabilities": able}},
        large=[selector("depth", "thought_level", "low", "high")],
        **offers(configOptions=[models]),
    )
    assert "Paused at G4" in launch(one)
    chosen = received(one, "session/set_config_option")
    assert [(each["configId"], each["value"]) for each in chosen] == [
        ("m", "large"),
        ("depth", "high"),
    ]
    [session] = received(one, "session/new")
    assert [Path(each).name for each in session["additionalDirectories"]] == ["in", "out"]


MODELS = offers(configOptions=[selector("model", None, "small", "stubborn")])
OLDER_MODELS = offers(models={"availableModels": [{"modelId": "small", "name": "Small"}]})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "script", "reason"),
    [
        ({"model": "large"}, {}, "it offers no choice of model. Delete `model` from the rules"),
        ({"model": "smal"}, MODELS, "Did you mean `small`?"),
        ({"model": "large"}, OLDER_MODELS, "that it offers with this login: `small`."),
        ({"model": "stubborn"}, MODELS, "asked for the model `stubborn`, and kept `small`"),
        ({"effort": "high"}, MODELS, "it offers no choice of effort"),
        ({}, {"initialize": {"result": {"protocolVersion": 2}}}, "it speaks version 2"),
        ({}, {"session/new": fails(-32000, "No key")}, "a login (No key). Log in with the program"),
        ({}, {"session/new": fails(-32603, "EROFS")}, "no session (EROFS). Check that `acp`"),
        ({}, {"builder-build": [fails(-32603, "Oops", details="down")]}, "Oops: down"),
        ({}, {"builder-build": [{"exit": 3}]}, "it exited with 3 before its turn ended"),
        ({}, {"builder-build": []}, "its model had said nothing"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_stop_before_the_model_has_answered_says_why_and_is_free(one, agent, script, reason):
    one.rules(builder=agent)
    plays(one, **script)
    output = launch(one)
    assert reason in output and "No try was spent" in output
    assert bool(received(one, "session/prompt")) == ("builder-build" in script)
    assert total(one, "cost_usd", "unknown_cost_calls") == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo Usage; echo 'unknown flag' >&2; exit 2", "with 2 before it took the brief (unknown"),
        ("sleep 60 & exit 4", "it exited with 4 before it took the brief"),
        ("sleep 60", "it did not answer `initialize` in 15 seconds. Check that `"),
    ],
)
def test_a_program_that_does_not_speak_the_protocol_spends_no_try(one, command, reason):
    one.rules(executors={"maker": {"acp": ["sh", "-c", command]}}, limits={"agent_timeout_s": 30})
    output = launch(one)
    assert reason in output and "No try was spent" in output


def test_an_outage_in_the_middle_of_a_turn_keeps_the_edits_and_spends_no_try(one):
    plays(one, [*BUILD, fails(-32603, "Overloaded")])
    assert "`maker` is not available: Overloaded" in launch(one)
    plays(one)
    assert "Paused at G4" in launch(one)
    assert one.git("show", "change/a:src/a.txt") == "work\nwork"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([ends("refusal")], "its model refused to go on"),
        ([*BUILD, ends("max_tokens")], "its model reached its limit of tokens"),
        ([*BUILD, ends("tired")], "gave the reason `tired`"),
        ([*BUILD, fails(-32603, "The prompt is too long")], "The prompt is too long"),
        ([*BUILD, {"exit": 3}], "it exited with 3 before its turn ended"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_turn_that_is_cut_short_spends_a_try(one, steps, reason):
    plays(one, steps)
    assert "the Builder exited with an error in 1 round" in launch(one)
    assert reason in one.gddc("inbox", "a")


@pytest.mark.slow
def test_an_ok_from_a_turn_that_was_cut_short_is_no_approval(one):
    one.rules(color={"yellow": {"tests_first": False}})
    plays(one, reviewer=[said(**OK), ends("max_tokens")])
    launch(one)
    assert one.states() == {"a": "parked"}
    assert "its model reached its limit of tokens" in one.gddc("inbox", "a")


@pytest.mark.slow
def test_a_reviewer_that_stops_at_each_refusal_is_asked_to_go_on_three_times(one):
    one.rules(color={"yellow": {"tests_first": False}})
    usage = {"totalTokens": 11, "inputTokens": 10, "outputTokens": 1}
    plays(one, reviewer=[said(**OK), {"may": ["execute", None]}, ends("end_turn", usage=usage)])
    assert "the Reviewer gave no clear verdict" in launch(one)
    texts = [each["prompt"][0]["text"] for each in received(one, "session/prompt")]
    reviews = sum(REVIEWER in text for text in texts)
    assert sum(text.startswith("In this role you may only read") for text in texts) == 3 * reviews
    assert total(one, "tokens_in", "tokens_out") == (40 * reviews, 4 * reviews)


UNTIL_CANCELLED = [*BUILD, {"await": "session/cancel"}, {"cost": [0.5, "USD"]}, ends("cancelled")]


@pytest.mark.parametrize(
    "sandbox", ["landlock", pytest.param("bubblewrap", marks=pytest.mark.slow)]
)
def test_an_interrupt_cancels_the_turn_which_still_reports_its_cost(one, sandbox):
    require(SANDBOXES[sandbox], sandbox)
    one.use_sandbox(sandbox)
    plays(one, UNTIL_CANCELLED)
    run = one.paused_run()
    os.killpg(run.pid, signal.SIGINT)
    assert "interrupted" in run.communicate(timeout=30)[0]
    plays(one)
    assert "Paused at G4" in launch(one)
    assert (len(received(one, "session/cancel")), total(one, "cost_usd")) == (1, (0.5,))
    assert one.git("show", "change/a:src/a.txt") == "work\nwork"


@pytest.mark.slow
def test_a_turn_is_cancelled_once_it_has_spent_the_budget(one):
    one.rules(limits={"node_usd": 0.2, "builder_retries": 2})
    plays(one, [BUILD[0], {"cost": [0.3, "USD"]}, *UNTIL_CANCELLED[len(BUILD) :]])
    assert "the node spent 0.50 USD of its budget of 0.20 USD" in launch(one)


def pausing(world):
    wait = f"touch {world.log}/paused; until test -e {world.log}/go; do sleep 0.05; done"
    return [{"shell": wait}, {"may": ["edit", None]}, *BUILD]


def test_a_call_outlives_a_killed_run_and_is_adopted_whatever_the_rules_now_say(one):
    plays(one, pausing(one))
    one.paused_run().kill()
    one.rules(executors={"maker": {"command": ["false"]}})
    one.unpause()
    assert "adopted" in one.go()
    assert len(received(one, "session/prompt")) == 1
    assert "I built it." in one.gddc("review", "a")


@pytest.mark.slow
def test_if_the_supervisor_is_killed_the_program_does_not_live_on(one):
    plays(one, pausing(one))
    run = one.paused_run()
    [started] = one.root.glob(".gddc/nodes/g/a/jobs/call-*/started")
    os.kill(int(started.read_text().split()[0]), signal.SIGKILL)
    run.communicate(timeout=30)
    wait_until(lambda: not locks.is_held(started.with_name("alive")))
    one.unpause()
    one.doit()
    assert one.git("show", "change/a:src/a.txt") == "work"


@needs_sandbox
def test_the_program_has_a_home_of_its_own_with_what_the_rules_open(one):
    for name in (".acme/settings", ".acme/login", ".acme/history", ".other/deep/x", ".ssh/id"):
        one.write(one.home / name, f"{name}\n")
    read, write = ["~/.acme/settings"], ["~/.acme/login", "~/.other/deep", "~/.other"]
    one.rules(sandbox={"read": read, "write": [str(one.log), *write]})
    script = (
        "mkdir src; cat ~/.acme/* ~/.other/deep/x ~/.ssh/id > src/a.txt; git config user.name >> "
        "src/a.txt; for f in .acme/settings .acme/login .acme/new .other/new; do echo new > ~/$f; "
        "done; cat ~/.acme/new >> src/a.txt"
    )
    plays(one, [{"shell": script}])
    launch(one)
    seen = one.git("show", "change/a:src/a.txt").split()
    assert seen == [".acme/login", ".acme/settings", ".other/deep/x", "Owner", "new"]
    files = filter(Path.is_file, one.home.rglob("*"))
    changed = {str(path.relative_to(one.home)) for path in files if path.read_text() == "new\n"}
    assert changed == {".acme/login", ".other/new"}


def test_the_work_can_change_neither_the_client_nor_the_program(one):
    plant = "mkdir -p src; for f in acp.py src/acp.py; do echo 'raise SystemExit' > $f; done"
    one.rules(worktree={"setup": plant}, sandbox={"pass": ["PYTHONPATH"]})
    one.env["PYTHONPATH"] = "src"
    one.commit({"agent.py": AGENT.read_text()})
    one.node("a", paths=["src/**", "agent.py"])
    plays(one, [{"shell": "echo >> agent.py"}, *BUILD])
    assert "G2 still red" in launch(one)
    assert "agent.py is protected" in one.gddc("inbox", "a")


def test_a_missing_program_or_extra_stops_at_g0(one):
    one.rules(executors={"maker": {"acp": ["absent", "--acp"]}})
    one.write(one.folder / "lack/sitecustomize.py", "import sys; sys.modules['acp'] = None")
    one.env["PYTHONPATH"] = str(one.folder / "lack")
    output = launch(one)
    assert "runs absent, which is missing or not executable. Install it" in output
    assert "pip install '.[acp]'" in output
    assert one.states() == {"a": "g0"}


def test_an_executor_is_of_exactly_one_kind(shell):
    shell.write("rules.toml", '[executors.two]\ncommand = ["a"]\nacp = ["b"]\n')
    shell.write("graphs/g/rules.toml", '[executors.none]\nfamily = "acme"\n')
    shell.write("graphs/h/rules.toml", '[executors.text]\nacp = "copilot --acp"\n')
    found = {(each["file"], each["line"], each["message"]) for each in shell.diagnostics()}
    assert {(file, line, message[:45]) for file, line, message in found} == {
        ("rules.toml", 3, "`executors.two` has both `command` and `acp`"),
        ("graphs/g/rules.toml", 1, "`executors.none` needs one of `command`, `acp"),
        ("graphs/h/rules.toml", 2, "executors.text.acp must be a list of words, s"),
    }
    validator = jsonschema.Draft202012Validator(shell.json("schema", "rules"))
    tables = ({"acp": ["b"]}, {"acp": []}, {"acp": ["b"], "label": "c"}, {})
    valid = [validator.is_valid({"executors": {"x": table}}) for table in tables]
    assert valid == [True, False, False, False]


def test_its_family_is_that_of_its_model(one):
    one.rules(
        color={"yellow": {"tests_first": False}},
        builder={"model": "claude-sonnet-4.5"},
        reviewer={"executor": "claude"},
    )
    assert [each["code"] for each in one.diagnostics()] == ["same-family"]
    one.rules(builder={"model": "gpt-5"})
    assert one.diagnostics() == []


def test_a_diff_shows_a_change_of_program_as_a_command(one):
    one.rules(executors={"maker": {"acp": ["old"]}})
    one.publish()
    one.rules(executors={"maker": {"acp": ["new", "--acp"]}})
    one.publish()
    [change] = one.json("diff", "HEAD^", "--json")["changes"]
    assert change["section"] == "commands"
    assert "`executors.maker.acp` changes from `old` to `new --acp`" in change["message"]


@pytest.mark.slow
def test_it_runs_on_a_worker_which_is_sent_its_file(one):
    one.rules(sandbox={"pass": ["WORKER"]})
    plays(one, [{"shell": "mkdir src; echo $WORKER > src/a.txt"}, {"cost": [0.5, "USD"]}])
    cluster = Cluster(one)
    try:
        cluster.workers("far")
        assert "Paused at G4" in launch(one)
    finally:
        cluster.close()
    assert (one.git("show", "change/a:src/a.txt"), total(one, "cost_usd")) == ("far", (0.5,))


REAL = {
    "gemini": (
        ["gemini", "--acp"],
        'model = "gemini-2.5-pro"',
        {"pass": ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"], "read": ["~/.gemini/settings.json"]},
    ),
    "opencode": (
        ["opencode", "acp"],
        'model = "anthropic/claude-sonnet-4-6"\neffort = "high"',
        {
            "pass": ["ANTHROPIC_API_KEY", "OPENCODE_DISABLE_MODELS_FETCH"],
            "read": ["~/.config/opencode/opencode.json"],
            "hosts": [f"localhost:{PORT}"],
        },
    ),
}


@pytest.fixture(params=REAL)
def real(request, tmp_path):
    """The demo, with a real program in every role, a fresh HOME and a made-up key."""
    example = Example(tmp_path, request.param)
    command, choices, grants = REAL[request.param]
    rules = example.root / "graphs/notes/rules.toml"
    lines = rules.read_text().splitlines()
    kept = "\n".join(line for line in lines if not line.startswith(("model =", "effort =")))
    rules.write_text(
        kept.replace(f'executor = "{request.param}"', f'executor = "real"\n{choices}') + "\n"
    )
    example.tables = {"executors": {"real": {"acp": command, **grants}}}
    example.rules(**example.tables)
    return example


@pytest.mark.slow
def test_a_real_program_builds_and_reviews(real):
    edits = real.root / "examples/replay/edit"
    code = (edits / "build/notes/commands/edit.py").read_text().strip()
    settings = real.home / ".config/opencode/opencode.json"
    asks = {"permission": {"bash": "ask", "edit": "ask"}}  # as gemini does by default
    settings.write_text(json.dumps(json.loads(settings.read_text()) | asks))
    home = sorted(real.home.rglob("*"))
    script = {
        "in test mode. Write": [{"shell": f"cp -r {edits}/test/tests ."}, {"say": "Tests are in."}],
        BUILDER: [
            {"write": [real.worktree("edit/notes/commands/edit.py"), code]},
            said(summary="Added edit"),
        ],
        REVIEWER: [{"shell": "echo ran-$((6 * 7))"}, said(**OK)],
    }
    assert "Paused at G4" in real.with_model(script, "gddc", "launch", "edit")
    receipt = real.gddc("review", "edit")
    assert "Added edit" in receipt and "reviewer: met. See edit.py" in receipt
    assert sorted(real.home.rglob("*")) == home
    requests = real.requests()
    assert "+++ b/notes/commands/edit.py" in json.dumps(requests[-1])
    assert "ran-42" not in json.dumps(requests)
    if real.program == "gemini":
        assert all("/gemini-2.5-pro:" in request["path"] for request in requests)
        assert total(real, "tokens_in", "tokens_cached", "unknown_cost_calls") == (
            6 * INPUT,
            6 * CACHED,
            3,
        )
    else:
        assert requests[-1]["body"]["model"] == "claude-sonnet-4-6"
        assert "thinking" in requests[-1]["body"]
        assert total(real, "cost_usd", "unknown_cost_calls") == (pytest.approx(6 * 0.00387), 0)


@pytest.mark.slow
def test_a_real_programs_outage_spends_no_try_and_it_replans(real):
    real.rules(**real.tables, limits={"builder_retries": 1})
    for steps in ([{"fail": 401}], [{"shell": "true"}, {"fail": 500}]):
        output = real.with_model({BUILDER: steps}, "gddc", "launch", "guide")
        assert "`real` is not available" in output and "The mock refuses" in output
    script = {
        BUILDER: [{"shell": "mkdir -p docs; echo Draft > docs/guide.md"}, {"say": "A draft."}],
        ORCHESTRATOR: [said(next="human", summary="It needs a writer")],
    }
    assert "asks for a person" in real.with_model(script, "gddc", "launch", "guide")


@pytest.mark.slow
def test_a_real_program_whose_key_is_not_passed_says_what_to_do(real):
    command = real.tables["executors"]["real"]["acp"]
    real.rules(executors={"real": {"acp": command, "pass": ["OPENCODE_DISABLE_MODELS_FETCH"]}})
    output = " ".join(real.with_model({}, "gddc", "launch", "guide").split())
    remedy = "name its key in pass" if real.program == "gemini" else "with this login"
    assert remedy in output and "No try was spent" in output
