"""The real agent programs, in gddc's sandbox, against a mock of their model APIs.

Each run has a network with only loopback, a fresh HOME, and a made-up key.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest
from mock_models import CACHED, INPUT, OUTPUT, PORT
from world import CHECKOUT, HAS_SANDBOX, Shell, require, toml

pytestmark = pytest.mark.slow

INSTALLED = CHECKOUT / "tests/agents/node_modules/.bin"
URL = f"http://127.0.0.1:{PORT}"
MODELS = {
    "claude": "sonnet",
    "codex": "gpt-mock",
    "gemini": "gemini-3-pro-preview",
    "opencode": "anthropic/claude-sonnet-4-6",
}
UNSHARE = [
    shutil.which("unshare") or "unshare",
    "--net",
    *["--map-root-user"] * (os.geteuid() != 0),
]
PRICE = {"input": 2, "cached": 0.5, "output": 10}
TESTER, BUILDER, REVIEWER, ORCHESTRATOR = (
    "in test mode. Write",
    "You are the Builder",
    "You are the Reviewer",
    "You are the Orchestrator",
)
OK = {
    "verdict": "ok",
    "summary": "Sound",
    "findings": ["A name could be shorter"],
    "criteria": [{"number": 1, "met": True, "evidence": "See edit.py"}],
}
SETTINGS = {
    ".codex/config.toml": toml(
        {
            "model_provider": "mock",
            "model_providers": {
                "mock": {
                    "name": "mock",
                    "base_url": f"{URL}/v1",
                    "requires_openai_auth": True,
                    "request_max_retries": 0,
                    "stream_max_retries": 0,
                }
            },
        }
    ),
    ".gemini/settings.json": '{"general": {"maxAttempts": 1}} // so that failures are quick',
    ".config/opencode/opencode.json": json.dumps(
        {"provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}}}
    ),
}
KEYS = {"ANTHROPIC_API_KEY": "made-up", "OPENAI_API_KEY": "made-up", "GEMINI_API_KEY": "made-up"}


class WithProgram(Shell):
    def install(self, program):
        require((INSTALLED / program).exists(), "`npm install --no-package-lock` in tests/agents")
        require(
            HAS_SANDBOX
            and shutil.which("unshare")
            and subprocess.run([*UNSHARE, "true"]).returncode == 0,
            "a network namespace",
        )
        self.program, self.script = program, self.folder / "model.json"
        self.offer("node", "bash", "uname", "pgrep")
        (self.tools / program).symlink_to((INSTALLED / program).resolve())
        for name, text in SETTINGS.items():
            self.write(self.home / name, text)
        self.env |= KEYS | {
            "ANTHROPIC_BASE_URL": URL,
            "GOOGLE_GEMINI_BASE_URL": URL,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }

    def with_model(self, script, *argv):
        self.script.write_text(json.dumps(script))
        return self.run(
            *UNSHARE,
            sys.executable,
            CHECKOUT / "tests/mock_models.py",
            self.script,
            *argv,
            code=None,
        )

    def requests(self):
        return [
            json.loads(line)
            for line in self.script.with_suffix(".requests").read_text().splitlines()
        ]


class Example(WithProgram):
    def __init__(self, folder, program):
        super().__init__(folder)
        self.install(program)
        self.gddc("demo", self.root, "--no-run")
        agent = f'executor = "{program}"\nmodel = "{MODELS[program]}"\neffort = "high"'
        for stand_in in ("replay", "replay-reviewer"):
            self.replace("graphs/notes/rules.toml", f'executor = "{stand_in}"', agent)
        self.rules()

    def rules(self, **tables):
        prices = {json.dumps(MODELS[name]): PRICE for name in ("codex", "gemini")}
        self.write("rules.toml", toml({"same_family_accepted": True, "prices": prices, **tables}))

    def worktree(self, name):
        return str(self.root / "examples/notes.worktrees" / name)


@pytest.fixture(params=MODELS)
def example(request, tmp_path):
    return Example(tmp_path, request.param)


def said(**values):
    return {"say": json.dumps(values)}


GUIDE = {
    BUILDER: [{"shell": "mkdir -p docs; echo NOTES_FILE > docs/guide.md"}, {"say": "I wrote it."}]
}


@pytest.mark.parametrize("example", ["claude"], indirect=True)
def test_the_table_of_a_built_in_program_grants_it_a_file(example):
    example.write(example.home / "style.md", "Short sentences")
    example.rules(executors={"claude": {"read": ["~/style.md"]}})
    script = {BUILDER: [{"shell": f"cat {example.home}/style.md"}, *GUIDE[BUILDER]]}
    example.with_model(script, "gddc", "launch", "guide")
    assert "Short sentences" in json.dumps(example.requests())


def test_it_builds_and_reviews_a_node_at_the_right_cost(example):
    edits = example.root / "examples/replay/edit"
    code = (edits / "build/notes/commands/edit.py").read_text().strip()
    (example.home / ".ssh").mkdir()
    (example.home / ".ssh/id").write_text("private-key")
    snoop = f"cat {example.home}/.ssh/id; echo x >> {example.home}/.codex/config.toml"
    reviewed = example.worktree(".reading/edit/extra.txt")
    output = example.with_model(
        {
            TESTER: [{"shell": f"{snoop}; cp -r {edits}/test/tests ."}, {"say": "Tests are in."}],
            BUILDER: [
                {"write": [example.worktree("edit/notes/commands/edit.py"), code]},
                said(summary="Added edit", decided=["Ids stay"]),
            ],
            REVIEWER: [{"write": [reviewed, "x"]}, said(**OK)],
        },
        "gddc",
        "launch",
        "edit",
    )
    assert "Paused at G4" in output
    receipt = example.gddc("review", "edit")
    for shown in (
        "Added edit",
        "Ids stay",
        "reviewer: met. See edit.py",
        "A name could be shorter",
        "notes/commands/edit.py",
    ):
        assert shown in receipt
    requests = example.requests()
    assert "private-key" not in json.dumps(requests)
    assert (example.home / ".codex/config.toml").read_text() == SETTINGS[".codex/config.toml"]
    first = json.dumps(requests[0]["body"]).lower()
    assert (
        '"high"' in first or "budget_tokens" in first
    ) and "an unknown number is refused" in first

    report = example.json("report", "--by", "role,executor,model", "--json")
    assert [(row["role"], row["executor"], row["model"]) for row in report["rows"]] == [
        (role, example.program, MODELS[example.program])
        for role in ("builder-build", "builder-test", "reviewer")
    ]
    total, turns = report["total"], len(requests)
    assert (total["tokens_in"], total["tokens_cached"], total["tokens_out"]) == (
        turns * INPUT,
        turns * CACHED,
        turns * OUTPUT,
    )
    # claude and opencode know their own prices. The other two are priced by the rules.
    a_turn = {"claude": 0.00254, "opencode": 0.00387}.get(
        example.program, (2 * INPUT + 0.5 * CACHED + 10 * OUTPUT) / 1e6
    )
    assert (total["cost_usd"], total["unknown_cost_calls"]) == (pytest.approx(turns * a_turn), 0)


def test_a_refusal_or_an_outage_spends_no_try(example):
    example.rules(limits={"builder_retries": 1, "replans": 0})
    for status, before in (
        (401, []),
        (429, [{"shell": "mkdir docs; touch docs/guide.md"}]),
        (500, []),
    ):
        output = example.with_model(
            {BUILDER: [*before, {"fail": status}]}, "gddc", "launch", "guide"
        )
        assert f"`{example.program}` is not available" in output
    assert "Paused at G4" in example.with_model(GUIDE, "gddc", "launch", "guide")
    assert "I wrote it." in example.gddc("review", "guide")
    assert example.json("report", "--json")["total"]["unknown_cost_calls"] == (
        example.program == "codex"
    )


def test_it_replans_with_a_stored_login(example):
    logins = {
        "claude": (
            ".claude/.credentials.json",
            {
                "claudeAiOauth": {
                    "accessToken": "stored",
                    "refreshToken": "r",
                    "expiresAt": 2**42,
                    "scopes": ["user:inference"],
                }
            },
        ),
        "codex": (".codex/auth.json", {"OPENAI_API_KEY": "stored"}),
        "opencode": (
            ".local/share/opencode/auth.json",
            {"anthropic": {"type": "api", "key": "stored"}},
        ),
    }
    if example.program == "gemini":
        example.write(example.home / ".gemini/.env", "GEMINI_API_KEY=stored\n")
        chosen = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        example.write(example.home / ".gemini/settings.json", json.dumps(chosen))
    else:
        path, login = logins[example.program]
        example.write(example.home / path, json.dumps(login))
    example.env = {name: value for name, value in example.env.items() if name not in KEYS}
    example.rules(limits={"builder_retries": 1})
    script = {
        BUILDER: [{"shell": "mkdir -p docs; echo Draft > docs/guide.md"}, {"say": "A draft."}],
        ORCHESTRATOR: [said(next="human", summary="It needs a writer")],
    }
    assert "the Orchestrator asks for a person" in example.with_model(
        script, "gddc", "launch", "guide"
    )
    assert "It needs a writer" in example.gddc("inbox", "guide")
    assert all("stored" in json.dumps(request["headers"]) for request in example.requests())
    assert not list(example.root.glob(".gddc/nodes/*/*/jobs/*/home"))


@pytest.mark.parametrize("example", ["claude"], indirect=True)
def test_a_call_that_runs_out_of_time_still_reports_its_cost(example):
    example.rules(limits={"agent_timeout_s": 6})
    assert "ran out of time" in example.with_model(
        {BUILDER: [{"shell": "true"}, {"hang": True}]}, "gddc", "launch", "guide"
    )
    assert example.json("report", "--json")["total"]["cost_usd"] == pytest.approx(0.00254)
