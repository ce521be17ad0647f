"""The desk over HTTP: who may use it, and what its answers do."""

import re

import pytest
from desk import Desk
from world import wait_until


@pytest.fixture
def waiting(world):
    world.quick()
    world.node("a", required_artifacts=["decision.md"])
    world.script("builder-build", "usual; echo '<b>Mine' > $GDDC_OUT/decision.md")
    world.go()
    return world


def answer(desk, word, node="g/a", gate="human-review", **more):
    given = {"node": node, "gate": gate, "answer": word} | more
    return desk.post(
        "answer", **({} if "seen" in more else {"seen": desk.seen(node, gate=gate)}) | given
    )


def test_only_its_owner_gets_in(waiting):
    desk = Desk(waiting)
    assert desk.address.startswith("http://127.0.0.1:")
    shell = desk.request("GET", "/node/g/a")
    assert ("Make a" in shell.text, shell.getheader("set-cookie")) == (False, None)
    policy = shell.getheader("content-security-policy")
    assert "script-src 'self';" in policy and "frame-ancestors 'none'" in policy
    assert "error" in desk.post("session", code="guess")
    assert desk.request("GET", "/api/page?path=/").status == 401
    accept = {"node": "g/a", "gate": "human-review", "answer": "accept", "seen": "x"}
    assert desk.request("POST", "/api/answer", accept).status == 401
    desk.sign_in()
    assert "has been used" in desk.post("session", code=desk.link.partition("=")[2])["error"]
    assert desk.next_link() != desk.link
    accept["seen"] = desk.seen("g/a")
    for headers in ({"Host": "example.com"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert desk.request("POST", "/api/answer", accept, **headers).status == 403
    assert desk.request("GET", "/api/answer").status == 405
    assert desk.request("POST", "/api/answer", accept | {"seen": ""}).status == 400
    assert desk.request("GET", "/static/../shell.html.j2").status == 404
    restarted = Desk(waiting)
    restarted.secret = desk.secret
    assert restarted.request("GET", "/api/news").status == 401
    assert waiting.states() == {"a": "human-review"}
    waiting.env["GDDC_ROLE"] = "builder-build"
    assert "only a person" in waiting.gddc("serve", code=1)


def test_the_browser_is_opened_through_a_private_file(waiting):
    waiting.write(waiting.tools / "browser", f'#!/bin/sh\necho "$1" > {waiting.log}/opened\n')
    (waiting.tools / "browser").chmod(0o755)
    waiting.env["BROWSER"] = "browser"
    desk, file, opened = Desk(waiting), waiting.root / ".gddc/desk.html", waiting.log / "opened"
    wait_until(lambda: opened.exists() and opened.read_text())
    assert (opened.read_text().strip(), file.stat().st_mode & 0o777) == (file.as_uri(), 0o600)
    assert "secret" in desk.post("session", code=re.search(r"code=([\w-]+)", file.read_text())[1])
    assert "is taken" in waiting.gddc("serve", "--port", desk.address.rpartition(":")[2], code=1)
    desk.process.terminate()
    assert (desk.process.wait(), file.exists()) == (0, False)


def test_an_artifact_is_a_download_and_no_other_file_is(waiting):
    desk = Desk(waiting).sign_in()
    file = desk.request("GET", "/api/artifact?node=g/a&name=decision.md")
    assert (file.text, file.getheader("content-type")) == ("<b>Mine\n", "application/octet-stream")
    assert file.getheader("content-disposition").startswith("attachment")
    assert "no artifact" in desk.get("artifact", node="g/a", name="../log")["error"]


def test_an_answer_holds_for_what_was_shown_or_is_refused(waiting):
    desk = Desk(waiting).sign_in()
    seen = desk.seen("g/a")
    waiting.commit({"src/a.txt": "Slipped in"}, branch="change/a")
    assert "error" in answer(desk, "accept", seen=seen)
    waiting.doit()
    assert "is not the current one" in answer(desk, "accept", seen=seen)["error"]
    assert answer(desk, "accept")["next"] == "/"
    waiting.doit(code=0)
    assert "Accepted by Owner" in waiting.git("log", "-1")


def test_comments_reach_the_builder_and_come_back_beside_what_changed(world):
    lines = "".join(f"line {number}\n" for number in range(1, 41))
    world.commit({"src/a.txt": lines})
    world.quick()
    world.node("a")
    edit = "sed -i 's/^line 20.*/line 20 by round '$N/ src/a.txt"
    world.script("builder-build", edit)
    world.go()
    desk = Desk(world).sign_in()
    on = {"path": "src/a.txt", "first": 20, "last": 21, "quote": "line 20 by round 1\nline 21"}
    far = {"path": "src/a.txt", "first": 2, "last": 2, "quote": "line 2", "text": "And this"}
    hidden = far | {"path": "features/hidden/a.feature", "quote": "An unseen example"}
    answer(desk, "retry", comments=[on | {"text": "Not so"}, far, hidden])
    world.commit({"src/a.txt": "From main\n" * 10 + lines})
    world.doit()
    [note] = world.packet("a")["notes"]
    assert note.startswith("On src/a.txt:20-21:\n> line 20 by round 1\n> line 21\nNot so\n")
    assert "An unseen example" not in note
    near, other, _ = world.json("review", "a", "--json")["comments"]
    assert (near["change"], other["change"]) == ("-line 20 by round 1\n+line 20 by round 2", "")
    assert "+line 20 by round 2" in desk.page("/node/g/a")


def test_it_answers_zones_plans_and_parks_and_opens_the_next(world):
    world.quick(limits={"builder_retries": 1, "replans": 0})
    world.node("a")
    world.script("builder-build", "usual; [ $N != 1 ] || put src/a.txt BAD")
    world.go()
    world.rules(zone=[{"color": "red", "paths": ["auth/**"], "reason": "Sign-in"}])
    world.node("r", min_color="red", plan="Go slowly")
    desk = Desk(world).sign_in()
    assert re.findall(r'class="kind">(.*?)<', desk.page("/")) == ["Red zones", "Park", "Plan"]
    assert answer(desk, "accept", gate="zones")["next"] == "/node/g/a"
    assert "G2 still red" in desk.page("/node/g/a")
    assert "has changed" in answer(desk, "retry", note="Stale", seen="0")["error"]
    assert answer(desk, "retry", note="Try again")["next"] == "/node/g/r?gate=plan"
    seen = desk.seen("g/r", gate="plan")
    world.node("r", min_color="red", plan="Drop the tables")
    assert "has changed" in answer(desk, "accept", "g/r", "plan", seen=seen)["error"]
    answer(desk, "accept", "g/r", "plan")
    assert world.states() == {"a": "ready", "r": "ready"}


def test_a_broken_graph_is_shown_until_it_is_mended(waiting):
    desk = Desk(waiting).sign_in()
    before = desk.get("news")
    waiting.node("b", depends_on=["nothing"])
    assert (desk.get("news") != before, "unknown-dependency" in desk.page("/")) == (True, True)
    waiting.node("b")
    assert "Make a" in desk.page("/")
    assert "no node `zzz`" in desk.page("/node/zzz")


def test_files_come_by_risk_and_rows_have_context_and_changed_words(world):
    old = "".join(f"value_{number} = {number}\n" for number in range(100))
    world.commit({"src/m.py": old, "src/was.txt": "Moved\n" * 9})
    world.quick()
    world.node("a", paths=["src/**", "tests/**"])
    new = "put src/a.lock x; put tests/t x; put src/z.orig x; yes | head -2000 > src/huge"
    world.script(
        "builder-build", f"sed -i 's/= 50/= 51/' src/m.py; mv src/was.txt src/is.txt; {new}"
    )
    world.go()
    desk = Desk(world).sign_in()
    page = desk.page("/node/g/a")
    files = re.findall(r'data-file="(\d+)" data-path="(.*?)".*?expanded="(\w+)"', page, re.DOTALL)
    assert [(path, is_open) for _, path, is_open in files] == [
        ("src/z.orig", "true"), ("src/huge", "false"), ("src/is.txt", "true"), ("src/m.py", "true"),
        ("tests/t", "true"), ("src/a.lock", "false"),
    ]  # fmt: skip
    old, new = re.search(r'data-old="(\w+)" data-new="(\w+)"', page).groups()
    place = {"node": "g/a", "old": old, "new": new, "file": files[3][0]}
    rows = desk.get("file", **place)["html"]
    assert re.findall(r'changed">(\w+)', rows) == ["50", "51"]
    assert re.findall(r"(\d+) unchanged", rows) == ["47", "46"]
    more = desk.get("context", **place, old_start=0, start=0, count=47)["html"]
    assert re.findall(r"value_(\d+)", more) == [str(number) for number in range(27, 47)]
    assert "500 more rows" in desk.get("file", **place | {"file": files[1][0]})["html"]
