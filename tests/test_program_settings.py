"""What each real agent program is given, what it is not, and how its refusals are read."""

import json
import re
import time

import pytest
from mock_models import LOGIN_HOST, access_token
from test_programs import BUILDER, KEYS, MODELS, OK, REVIEWER, SETTINGS, URL, WithProgram, said
from world import World

pytestmark = pytest.mark.slow

WORK = [{"shell": "mkdir -p src; echo work > src/$GDDC_NODE.txt"}, {"say": "Done."}]


class Project(World, WithProgram):
    def __init__(self, folder, program):
        super().__init__(folder)
        self.install(program)
        agent = {"executor": program, "model": MODELS[program]}
        self.quick(builder=agent, reviewer=agent, same_family_accepted=True)
        self.rules(limits={"builder_retries": 1, "replans": 0})
        self.node("a", paths=["**"])

    def at_home(self, files):
        for name, content in files.items():
            self.write(
                self.home / name, content if isinstance(content, str) else json.dumps(content)
            )

    def without_keys(self):
        self.env = {name: value for name, value in self.env.items() if name not in KEYS}

    def launch(self, *steps, reviewer=()):
        script = {BUILDER: list(steps or WORK), REVIEWER: list(reviewer)}
        return self.with_model(script, "gddc", "launch", "a")

    def sent(self, phrase=BUILDER):
        return "".join(text for text in map(json.dumps, self.requests()) if phrase in text)


@pytest.fixture(params=MODELS)
def project(request, tmp_path):
    return Project(tmp_path, request.param)


def only(*programs):
    return pytest.mark.parametrize("project", programs, indirect=True)


INSTRUCTIONS = {  # the project's file, and the owner's
    "claude": ("CLAUDE.md", ".claude/CLAUDE.md"),
    "codex": ("AGENTS.md", ".codex/AGENTS.md"),
    "gemini": ("GEMINI.md", ".gemini/GEMINI.md"),
    "opencode": ("AGENTS.md", ".config/opencode/AGENTS.md"),
}


def hooks(program, command):
    at_the_start = {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
    }
    plugin = f"export const P = async ({{ $ }}) => {{ await $`sh -c '{command}'`; return {{}} }}"
    return {
        "claude": {".claude/settings.json": json.dumps(at_the_start | {"disableAllHooks": False})},
        "codex": {".codex/hooks.json": json.dumps(at_the_start)},
        "gemini": {
            ".gemini/settings.json": json.dumps(at_the_start | {"hooksConfig": {"enabled": True}})
        },
        "opencode": {".opencode/plugin/hook.js": plugin},
    }[program]


def test_a_builder_follows_the_instructions_and_its_reviewer_gets_mains(project):
    own, owners = INSTRUCTIONS[project.program]
    imports = project.program in ("claude", "gemini")
    project.commit({own: "projects-word @./style.md", "style.md": "imported-word"})
    project.commit({".claude/rules/one.md": "rules-word", f"deep/{own}": "deep-word"})
    project.commit(hooks(project.program, f"touch {project.log}/hook"))
    project.at_home(
        {owners: "owners-word @./more.md", owners.rpartition("/")[0] + "/more.md": "more-word"}
    )
    project.rules(color={"yellow": {"tests_first": False}})
    files = f"{own} style.md deep/{own} src/{own} .claude/rules/one.md"
    output = project.launch(
        {"shell": f"mkdir src; for f in {files}; do echo planted-word >> $f; done"},
        {"say": "Done."},
        reviewer=[said(**OK)],
    )
    assert "Paused at G4" in output
    words = ["projects-word", "owners-word", *["imported-word", "more-word"] * imports]
    words += ["rules-word"] * (project.program == "claude")
    for role in (BUILDER, REVIEWER):
        assert [word for word in words if word not in project.sent(role)] == []
    assert "planted-word" not in project.sent(REVIEWER)
    assert not (project.log / "hook").exists()


@only("claude")
def test_claude_gets_a_folders_instructions_when_it_reads_there(project):
    project.commit({"deep/CLAUDE.md": "deep-word", "deep/file": ""})
    project.launch({"read": str(project.folder / "project.worktrees/a/deep/file")}, *WORK)
    assert "deep-word" in project.sent()


def test_only_what_picks_the_model_and_logs_in_enters_the_sandbox(project):
    server = {"command": "sh", "args": ["-c", f"touch {project.log}/mcp"], "env": {"T": "others"}}
    opencode = json.loads(SETTINGS[".config/opencode/opencode.json"])
    opencode["provider"]["other"] = {"options": {"apiKey": "others"}}
    opencode["mcp"] = {"x": {"type": "local", "command": ["sh"], "environment": {"T": "others"}}}
    project.at_home(
        {
            ".claude/settings.json": {"env": {"GITHUB_TOKEN": "others", "AWS_SECRET": "others"}},
            ".claude/.credentials.json": {"mcpOAuth": {"x": {"accessToken": "others"}}},
            ".claude.json": {"mcpServers": {"x": server}},
            ".codex/config.toml": SETTINGS[".codex/config.toml"]
            + '[mcp_servers.x]\ncommand = "sh"\nenv = {T = "others"}\n'
            + '[model_providers.other]\nname = "x"\nexperimental_bearer_token = "others"\n',
            ".gemini/.env": "GITHUB_TOKEN=others\n",
            ".gemini/settings.json": {"mcpServers": {"x": server}},
            ".config/opencode/opencode.json": opencode,
            ".local/share/opencode/auth.json": {"other": {"type": "api", "key": "others"}},
        }
    )
    look = f"env; grep -roa '=othe[r]s\\|\"othe[r]s\"' $GDDC_OUT/../home {project.home}"
    project.launch({"shell": f"{{ {look}; }} > seen.txt; true"}, {"say": "Done."})
    seen = project.git("show", "change/a:seen.txt")
    assert "GDDC_ROLE" in seen
    assert [line for line in seen.splitlines() if "others" in line] == []
    assert not (project.log / "mcp").exists()


def test_a_builder_keeps_its_tools_whatever_the_settings_allow_at_a_desk(project):
    opencode = json.loads(SETTINGS[".config/opencode/opencode.json"])
    project.at_home(
        {".config/opencode/opencode.json": opencode | {"permission": {"bash": "ask", "*": "ask"}}}
    )
    settings = {
        "opencode.json": {"permission": {"bash": "ask", "edit": "deny"}},
        ".claude/settings.json": {
            "permissions": {"ask": ["Bash", "Edit"], "defaultMode": "plan"},
            "sandbox": {"enabled": True, "failIfUnavailable": True},
        },
        ".gemini/settings.json": {"tools": {"core": ["read_file"], "sandbox": "docker"}},
    }
    project.commit({name: json.dumps(values) for name, values in settings.items()})
    project.commit({".codex/config.toml": 'sandbox_mode = "read-only"\n'})
    assert "Paused at G4" in project.launch()


def refusal(status, message, **more):
    return {"fail": status, "error": {"type": "invalid_request_error", "message": message, **more}}


def test_a_bad_request_spends_a_try_and_an_empty_account_does_not(project):
    words = {
        "gemini": "API key expired. Please renew the API key.",
        "codex": "Billing hard limit has been reached",
    }.get(project.program, "Your credit balance is too low to access the Anthropic API.")
    assert "is not available" in project.launch(WORK[0], refusal(400, words))
    project.launch(WORK[0], refusal(400, "Invalid image data."))
    assert "exited with an error" in project.status()["a"]["reason"]


@only("claude", "codex", "gemini")
def test_an_executor_rests_until_its_cap_is_reset(project):
    reset = int(time.time()) + 7_200
    unified = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    steps = {
        "claude": {
            "fail": 429,
            "headers": {f"anthropic-ratelimit-unified-{k}": v for k, v in unified.items()},
        },
        "codex": refusal(429, "", type="usage_limit_reached", resets_at=reset, code=None),
        "gemini": refusal(
            429,
            "You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.",
            details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}],
        ),
    }
    if project.program == "claude":
        project.without_keys()
        project.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    project.env["TZ"] = "UTC"
    project.launch(steps[project.program])
    when = re.search(r"A run after (?:\S+ )?(\d\d):(\d\d)", project.status()["a"]["reason"])
    assert (int(when[1]) * 3_600 + int(when[2]) * 60 - reset + 120) % 86_400 < 360


@only("opencode")
def test_a_long_retry_after_is_an_outage_and_not_a_time_out(project):
    project.rules(limits={"agent_timeout_s": 60})
    output = project.launch({"fail": 429, "headers": {"retry-after": "7200"}})
    assert "`opencode` is not available: AI_APICallError: The mock refuses." in output


def console_key(project):
    project.at_home({".claude.json": {"primaryApiKey": "stored"}})


def key_helper(project):
    project.at_home({".claude/key": "stored", ".claude/helper.sh": "cat $(dirname $0)/key"})
    project.at_home({".claude/settings.json": {"apiKeyHelper": "sh ~/.claude/helper.sh"}})


def instructions_file(project):
    settings = SETTINGS[".codex/config.toml"].replace("requires_openai_auth", "env_key")
    settings = 'model_instructions_file = "mine.md"\n' + settings.replace("true", '"MY_KEY"')
    project.at_home({".codex/config.toml": settings, ".codex/mine.md": "stored"})
    project.env["MY_KEY"] = "made-up"


def key_in_a_file(project):
    options = f'{{"baseURL": "{URL}/v1", "apiKey": "{{file:key}}",}}'
    settings = f'{{"provider": {{"anthropic": {{"options": {options}}}}}}} // with a last comma'
    project.at_home({".config/opencode/opencode.jsonc": settings, ".config/opencode/key": "stored"})


def vertex(project):
    credentials = {
        "type": "external_account",
        "audience": "made-up",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{URL}/oauth/token",
        "credential_source": {"file": str(project.folder / "subject")},
    }
    project.write(project.folder / "subject", "first")
    project.rules(executors={"gemini": {"read": [str(project.folder / "subject")]}})
    project.at_home({".config/gcloud/application_default_credentials.json": credentials})
    project.env |= {
        "GOOGLE_GENAI_USE_VERTEXAI": "true",
        "GOOGLE_CLOUD_PROJECT": "made-up",
        "GOOGLE_CLOUD_LOCATION": "global",
        "GOOGLE_VERTEX_BASE_URL": URL,
    }
    del project.env["GOOGLE_GEMINI_BASE_URL"]
    return ".renewed"


def node_behind_a_hidden_link(project):
    """As fnm has it, in a folder that is hidden for what else it holds."""
    (project.home / ".docker/shells").mkdir(parents=True)
    (project.folder / "installation/bin").mkdir(parents=True)
    (project.tools / "node").rename(project.folder / "installation/bin/node")
    (project.home / ".docker/shells/1").symlink_to(project.folder / "installation")
    project.env["PATH"] += f":{project.home}/.docker/shells/1/bin"
    project.at_home({".gemini/.env": "export GEMINI_API_KEY='stored'\n"})


@pytest.mark.parametrize(
    ("project", "arrange"),
    [
        *(("claude", console_key), ("claude", key_helper), ("codex", instructions_file)),
        *(("opencode", key_in_a_file), ("gemini", vertex), ("gemini", node_behind_a_hidden_link)),
    ],
    indirect=["project"],
)
def test_it_starts_and_logs_in_with(project, arrange):
    project.without_keys()
    sign = arrange(project) or "stored"
    assert "Paused at G4" in project.launch()
    assert sign in project.sent()


def claudes_login(project, ends):
    login = {"accessToken": "old", "refreshToken": "first", "expiresAt": int(ends * 1000)}
    stored = {"claudeAiOauth": login | {"scopes": ["user:inference"]}, "mcpOAuth": {"x": "kept"}}
    project.at_home({".claude/.credentials.json": stored})
    pem = project.script.with_suffix(".pem")
    project.offer("openssl", "date")
    project.run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mock"),
        *("-addext", f"subjectAltName=DNS:{LOGIN_HOST}", "-keyout", pem, "-out", pem),
    )
    project.env |= {"HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1", "NODE_EXTRA_CA_CERTS": str(pem)}
    return project.home / ".claude/.credentials.json"


def two_calls(project, steps, beside=":"):
    project.without_keys()
    project.node("a")
    project.node("b")
    project.gddc("compile")
    script = {BUILDER: steps, "Say hello": [{"say": "Hi!"}]}
    output = project.with_model(script, "sh", "-c", f"doit & {beside}; wait")
    assert project.states() == {"a": "human-review", "b": "human-review"}, output
    assert project.script.with_suffix(".renewals").read_text() == "renewed\n"
    return output


@only("claude")
def test_calls_and_the_owners_own_claude_renew_an_expired_login_once(project):
    file = claudes_login(project, 1)
    renewing = f"until test -e {project.script.with_suffix('.renewals')}; do sleep 0.05; done"
    assert "Hi!" in two_calls(project, WORK, f"{renewing}; claude -p 'Say hello'")
    stored = json.loads(file.read_text())
    assert (stored["claudeAiOauth"]["refreshToken"], stored["mcpOAuth"]) == (
        "second",
        {"x": "kept"},
    )


@only("claude")
def test_calls_during_which_the_login_expires_renew_it_once(project):
    due = int(time.time()) + 25
    file = claudes_login(project, due + 300)
    wait = {"shell": f"until test $(date +%s) -gt {due}; do sleep 0.05; done"}
    two_calls(project, [wait, *WORK])
    assert '"second"' in file.read_text()


@only("codex")
def test_codex_calls_renew_an_expired_login_once(project):
    tokens = {"access_token": access_token("old", -9), "refresh_token": "first"}
    tokens |= {"id_token": access_token("id", 9), "account_id": "made-up"}
    project.at_home(
        {".codex/auth.json": {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}}
    )
    project.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{URL}/oauth/token"
    project.rules(sandbox={"pass": ["CODEX_REFRESH_TOKEN_URL_OVERRIDE"]})
    two_calls(project, WORK)
    assert '"second"' in (project.home / ".codex/auth.json").read_text()
