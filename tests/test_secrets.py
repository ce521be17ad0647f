"""A secret that a job was given reaches no commit, log or receipt."""

import json

import pytest

from gddc.host.secrets import Secrets
from gddc.host.supervisor import CappedLog

SECRET = "s3cr3t-Value-123"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("MY_TOKEN", SECRET, SECRET),
        ("PASSED", SECRET, SECRET),
        ("OTHER", SECRET, None),
        ("PASSED", "production", None),
        ("PASSED", f"postgres://app:{SECRET}@db/app", SECRET),
        ("DB_PASSWORD", "postgres", None),
        ("SSH_KEY", "/keys/deploy-key-1", None),
        ("MAX_TOKENS", "100000000", None),
        ("AWS_REGION", "ap-southeast-2", None),
    ],
)
def test_what_counts_as_one(monkeypatch, name, value, secret):
    monkeypatch.setattr("os.environ", {name: value})
    assert Secrets(["PASSED", "AWS_REGION"]).values == ([secret.encode()] if secret else [])


@pytest.mark.parametrize("size", range(1, 25, 4))
def test_a_log_masks_one_that_comes_in_pieces(tmp_path, size):
    log, data = CappedLog(str(tmp_path / "log"), [SECRET.encode()]), f"s3s{SECRET} s3cr".encode()
    for at in range(0, len(data), size):
        log.write(data[at : at + size])
    log.close()
    assert (tmp_path / "log").read_text() == "s3sMASKED__________ s3cr"


@pytest.mark.parametrize("source", ["variable", "copy", "login"])
@pytest.mark.slow
def test_it_is_red_in_the_work_and_masked_everywhere(world, source):
    world.quick(limits={"builder_retries": 1, "replans": 0}, sandbox={"pass": ["API_TOKEN"]})
    if source == "variable":
        world.env["API_TOKEN"] = SECRET
    elif source == "copy":
        world.write("env.ignored", f'DEBUG=true\nexport API_TOKEN="{SECRET}"\n')
        world.rules(worktree={"copy": ["env.ignored"]})
    else:
        world.write(world.home / ".codex/auth.json", json.dumps({"access_token": SECRET}))
    world.node("a", required_artifacts=["decision.md"])
    leaks = 'put src/a.txt $S; echo $S; result "summary: $S"; echo $S > $GDDC_OUT/decision.md'
    world.script("builder-build", f"S={SECRET}; {leaks}")
    world.rules(g2={"unit": "cat src/a.txt; true"})
    said = world.go()
    assert "src/a.txt has the value of" in said
    for words in (["review", "a"], ["logs", "a"], ["inbox", "a"], ["review", "a", "--diff"]):
        said += world.gddc(*words)
    kept = [
        p for top in (".gddc", ".git/gddc") for p in (world.root / top).rglob("*") if p.is_file()
    ]
    assert SECRET not in said + world.git("log", "change/a")
    assert [path for path in kept if SECRET.encode() in path.read_bytes()] == []


def test_a_value_that_the_repo_has_already_is_no_objection(world):
    world.env["DB_PASSWORD"] = SECRET
    world.commit({"compose.yaml": SECRET})
    world.quick()
    world.node("a")
    world.script("builder-build", f"put src/a.txt {SECRET}")
    world.go()
    assert world.states() == {"a": "human-review"}
