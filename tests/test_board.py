import pytest
from desk import NASTY, browser


@pytest.fixture
def busy(world):
    world.quick(limits={"builder_retries": 1, "replans": 0})
    world.node("done", status="complete")
    world.node("asks", title=NASTY, acceptance_criteria=[NASTY])
    world.node("stuck")
    world.node("later", depends_on=["stuck"])
    world.node("last", depends_on=["later"])
    world.script("stuck.builder-build", "put src/stuck.txt BAD")
    world.script(
        "asks.builder-build",
        "put src/asks.txt '</pre><h1>in the diff</h1>'; result 'cost_usd: 1.5' 'summary: "
        "<u>Done</u>'",
    )
    world.go()
    return world


def test_the_board_goes_by_phase_and_status_names_what_holds_each_node(busy):
    assert busy.json("board", "--json")["phases"] == {
        "Discover": ["g/later", "g/last"],
        "Build": ["g/stuck"],
        "Release": ["g/asks"],
        "Done": ["g/done"],
    }
    assert "parked at g2" in busy.gddc("board").partition("Build (1)")[2]
    assert busy.status()["last"]["reason"] == "waits for g/later; g/stuck is parked at g2"


def test_a_rejected_node_is_not_done(busy):
    busy.gddc("review", "asks", "block")
    phases = busy.json("board", "--json")["phases"]
    assert (phases["Done"], "g/asks" in phases["Build"]) == (["g/done"], True)


@pytest.mark.slow
def test_the_page_works_in_a_browser_alone_and_runs_nothing(busy):
    busy.gddc("board", "--html")
    url, asked = (busy.root / ".gddc/board.html").as_uri(), []
    with browser() as chromium:
        page = chromium.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        page.locator("svg a", has_text="asks").click()
        receipt = page.locator("article:target")
        assert NASTY in receipt.inner_text()
        assert "<u>Done</u>" in receipt.inner_text()
        receipt.get_by_text("Diff", exact=True).click()
        assert "+</pre><h1>in the diff</h1>" in receipt.inner_text()
        assert "1.5000" in page.locator("table.numbers").first.inner_text()
        assert (page.title(), page.locator("img, script, u").count(), asked) == (
            "project · gddc board",
            0,
            [url],
        )
