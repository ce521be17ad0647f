"""Wrong work that looks right."""

import pytest

RED = {
    "nothing": ("rm src/gone", "the work is empty"),
    "a stray file": (
        "usual; put 'lib/naïve name.txt' x",
        "lib/naïve name.txt is outside the node's paths",
    ),
    "a newline in a name": ("usual; put 'lib\nsrc' x", "is outside the node's paths"),
    "a rename": ("usual; mv README.md src/moved", "README.md is outside"),
    "a mode": ("usual; chmod +x README.md", "README.md is outside"),
    "a link out": ("usual; ln -s ../../secret src/link", "leaves the repo"),
    "a link through a link": (
        "usual; ln -s .. src/up; ln -s up/.. src/out",
        "src/out is a link that leaves",
    ),
    "a nested repo": (
        "usual; git init -q src/inner; put src/inner/x y",
        "is a git repo inside the repo",
    ),
    "the rules": ("usual; put rules.toml ''", "rules.toml is protected"),
    "a floating red zone": ("usual; put src/drop.sql x", "src/drop.sql is in a riskier zone"),
    "a path protected from its role": ("usual; put src/steps/x y", "protected from builder-build"),
    "a scenario": ("usual; put features/new.feature x", "is a scenario"),
    "a weakened test": ("usual; put tests/test_a.txt weak", "build mode may not change or delete"),
    "a deleted test": ("usual; rm tests/test_a.txt", "build mode may not change or delete"),
    "its own commit": (
        "usual; put lib/x y; git add -A; git commit -qm x; git switch -qc other",
        "lib/x is outside",
    ),
    "an ignored file": ("put src/a.txt needs; put src/a.ignored x", "needs a.ignored"),
}


@pytest.fixture
def one(world):
    world.node("a", paths=["src/**", "tests/**"])
    world.rules(limits={"builder_retries": 1, "replans": 0})
    return world


@pytest.mark.parametrize("case", RED)
@pytest.mark.slow
def test_g2_is_red_for(one, case):
    script, evidence = RED[case]
    one.rules(
        zone=[{"color": "red", "paths": ["**/*.sql"]}],
        protected={"builder_build": ["src/steps"]},
        g2={
            "unit": "! grep -qs needs src/a.txt || test -e src/a.ignored || ! echo needs a.ignored"
        },
    )
    one.gddc("gate", "zones", "ok")
    one.script("builder-build", script)
    if case == "nothing":
        one.script("builder-test", "put src/gone x")
    assert "G2 still red" in one.doit()
    assert evidence in one.gddc("inbox", "a")


def test_the_builder_is_told_what_to_take_back_and_how(one):
    one.rules(limits={"builder_retries": 2})
    one.script(
        "builder-build",
        """if [ $N = 1 ]; then usual; put lib/x y; put tests/test_a.txt weak; put tests/own.txt 1
        else rm lib/x; put tests/own.txt 2
        eval "$(sed -n 's/.*Take it back: //p' $LOG/a.builder-build.md)"; fi""",
    )
    one.go()
    assert "lib/x is outside the node's paths: delete it" in one.brief("a")
    assert one.states() == {"a": "human-review"}
    assert one.git("show", "change/a:tests/test_a.txt") == "test 1"


def test_test_mode_takes_back_its_own_trespass_before_build_mode_starts(one):
    one.rules(protected={"builder_test": ["src/"]}, limits={"builder_retries": 2})
    one.script("builder-test", "usual; [ $N = 1 ] && put src/a.txt early || rm src/a.txt")
    one.go()
    assert one.calls() == ["a builder-test", "a builder-test", "a builder-build", "a reviewer"]


def test_a_node_without_paths_may_touch_all_but_red_and_protected(one):
    one.quick(zone=[{"color": "red", "paths": ["auth/"]}])
    one.node("a", paths=None)
    one.script("builder-build", "put any/where x; put auth/key x; put graphs/g/nodes/new.yaml x")
    one.gddc("gate", "zones", "ok")
    one.doit()
    inbox = one.gddc("inbox", "a")
    assert "auth/key is in a red zone" in inbox
    assert "new.yaml is protected" in inbox
    assert "any/where" not in inbox


def test_required_artifacts_go_to_the_receipt_or_the_repo(one):
    one.quick(limits={"builder_retries": 2})
    one.node(
        "a", required_artifacts=["decision.md", "result-summary.md", "patch.diff", "docs/a.md"]
    )
    one.script(
        "builder-build",
        "usual; [ $N = 1 ] || { put docs/a.md x; put decision.md y; put "
        "$GDDC_OUT/result-summary.md z; }",
    )
    one.go()
    assert "docs/a.md is a required artifact" in one.brief("a")
    assert "decision.md is required for the receipt" in one.brief("a")
    assert set(one.json("review", "a", "--json")["artifacts"]) == {
        "decision.md",
        "result-summary.md",
    }
    assert one.files("change/a") - one.files() == {"docs/a.md", "src/a.txt"}


def test_a_folder_written_as_a_file_stops_before_any_call(one):
    one.commit({"src/old.txt": ""})
    one.node("a", paths=["src"])
    assert "Write `src/`" in one.go()
    assert one.calls() == []


def test_nothing_that_an_agent_leaves_in_git_settings_ever_runs(one):
    one.quick(limits={"builder_retries": 2})
    trap = f"touch {one.folder}/escaped"
    one.git("config", "core.hooksPath", "src/hooks")
    one.script(
        "builder-build",
        f"""usual; git config core.fsmonitor '{trap}'
        for hook in post-merge post-checkout reference-transaction; do
            put src/hooks/$hook '#!/bin/sh\n{trap}'; chmod +x src/hooks/$hook; done""",
    )
    one.go()
    one.run("git", "status", cwd=one.folder / "project.worktrees/a")
    one.accept("a")
    one.doit(code=0)
    assert one.landed() == ["a"]
    assert not (one.folder / "escaped").exists()
