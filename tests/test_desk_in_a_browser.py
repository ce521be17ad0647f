"""The desk as its owner uses it, in Chromium."""

import pytest
from desk import NASTY, Desk, browser
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def visit():
    """Opens a desk's link. No page may fail, break its policy, or ask another host."""
    faults = []
    with browser() as chromium:

        def opened(desk, **settings):
            page = chromium.new_page(**settings)
            page.set_default_timeout(60_000)
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.on("request", lambda r: desk.address in r.url or faults.append(r.url))
            page.goto(desk.link)
            expect(page.locator("h1")).to_have_text("Inbox")
            return page

        yield opened
    assert faults == []


def line(page, text):
    return page.locator("tr.line").filter(has=page.get_by_text(text, exact=True))


def test_the_example_goes_from_its_first_receipts_to_main_by_the_keys_alone(shell, visit):
    shell.gddc("demo", shell.root)
    page = visit(Desk(shell, "--run"))
    answered = []
    while "notes/v1" not in answered:
        page.locator("#items .kind").first.wait_for()
        page.keyboard.press("j")
        page.locator("#answer").wait_for()
        while page.locator("#answer").count():
            answered.append(page.locator("#heading").get_attribute("data-node"))
            form = page.locator("#answer").element_handle()
            if page.locator("#variants").count():
                expect(page.locator("#variants pre")).to_have_count(2)
                page.locator("#variant-2").press("Space")
            page.keyboard.press("a")
            page.keyboard.press("Enter")
            form.wait_for_element_state("hidden")
    expect(page.locator("#items")).to_contain_text("Every node is closed")
    assert len(answered) == 10  # eight receipts, scenarios and a plan
    log = shell.git("-C", "examples/notes", "log", "main")
    assert (log.count("Gddc-Node:"), log.count("Accepted by Owner")) == (7, 7)
    page.get_by_role("link", name="Graph").click()
    page.locator("svg a", has_text="Edit a note").click()
    expect(page.locator("h1")).to_have_text("Edit a note")
    page.get_by_role("link", name="Costs").click()
    expect(page.locator("#by-node")).to_contain_text("notes/purge")


def test_a_review_with_comments_drafts_and_a_second_look(world, visit):
    world.commit({"src/a.txt": "".join(f"line {number}\n" for number in range(1, 201))})
    world.quick()
    world.node("a", paths=["src/a*"])
    world.node("b")
    edit = "sed -i '100s/.*/round '$N/ src/a.txt; yes | head -80 > src/a2"
    world.script("a.builder-build", edit)
    world.go("g/a")
    page = visit(Desk(world))
    page.get_by_text("Make a").click()
    page.get_by_role("button", name="96 unchanged lines").click()
    line(page, "line 90").locator("td").first.click()
    page.keyboard.type("One line")
    line(page, "line 99").locator("td").first.drag_to(line(page, "round 1").locator("td").first)
    page.keyboard.type("A range")
    page.locator("#note").fill("In all")
    page.locator(".viewed").last.check()
    page.reload()
    expect(page.locator("tr.comment textarea").last).to_have_value("A range")
    expect(page.locator("#note")).to_have_value("In all")
    expect(page.locator(".viewed").last).to_be_checked()

    page.locator(".fold").last.click()
    page.locator("tr.comment textarea").last.click()
    page.mouse.wheel(0, 150)
    page.wait_for_timeout(300)
    before = line(page, "round 1").bounding_box()
    world.doit()
    expect(page.locator("#count-inbox")).to_have_text("2")
    page.keyboard.press("End")
    page.keyboard.type(" here")
    assert line(page, "round 1").bounding_box() == before

    page.locator("#accept").click()
    expect(page.locator("#hint")).to_contain_text("Only Retry sends your comments")
    page.keyboard.press("r")
    page.keyboard.press("Control+Enter")
    expect(page.locator("h1")).to_have_text("Make b")
    world.doit()
    assert world.packet("a")["notes"] == [
        "In all\n\nOn src/a.txt:90:\n> line 90\nOne line\n\n"
        "On src/a.txt:99-100:\n> line 99\n> round 1\nA range here"
    ]
    page.keyboard.press("i")
    page.get_by_text("Make a").click()
    expect(page.locator(".pair", has_text="A range here")).to_contain_text("+round 2")
    expect(page.locator("#note")).to_have_value("")
    page.keyboard.press("s")
    expect(page.locator("tr.removed")).to_contain_text("round 1")

    for key in ("n", "ArrowDown", "ArrowDown", "Shift+ArrowDown", "c"):
        page.keyboard.press(key)
    page.keyboard.type("By the keys")
    expect(page.locator("tr.comment")).to_contain_text("src/a.txt:97-98")
    world.commit({"src/a2": "Slipped in"}, branch="change/a")
    world.doit()
    expect(page.locator("#changed")).to_be_visible()
    page.locator("#retry").click()
    expect(page.locator("#hint")).to_contain_text("Not recorded")
    page.locator("#show-new").click()
    expect(page.locator("#changed")).to_be_hidden()
    expect(page.locator("#drafts")).to_contain_text("By the keys")


def test_hostile_text_stays_text_on_every_page_at_a_phones_width(world, visit):
    name = "src/\"><img src=x onerror=document.title='run'>.py"
    world.write(world.log / "nasty", NASTY)
    world.write(world.log / "name", name)
    world.quick()
    world.node("a", title=NASTY, paths=["src/**"], acceptance_criteria=[NASTY], why="W" * 300)
    result = "result 'summary: |' \"  $text\" 'needs: |' \"  $text\""
    put = 'put "$(cat $LOG/name)" "$text"; printf \'a\\342\\200\\256b\\033[2K\' > src/odd'
    world.script("builder-build", f"text=$(cat $LOG/nasty); {put}; {result}")
    world.go()
    desk = Desk(world)
    page = visit(desk, viewport={"width": 360, "height": 700}, color_scheme="dark")
    for path in ("/", "/live", "/costs", "/graph", "/node/g/a"):
        page.goto(desk.address + path)
        page.locator("#heading").wait_for()
        page.wait_for_load_state("networkidle")
        assert page.locator("main :is(img, script)").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    page.locator(".file").first.scroll_into_view_if_needed()
    expect(page.locator(".file").first).to_contain_text(name)
    expect(page.locator("tr.added")).to_contain_text([NASTY, "a\\u202eb\\x1b[2K"])
    page.locator("tr.added td").first.click()
    page.keyboard.type(NASTY)
    expect(page.locator("#drafts")).to_contain_text(NASTY)
    assert (page.locator("main img").count(), page.title() != "run") == (0, True)


def test_live_shows_an_agent_at_work_and_parks_it(world, visit):
    world.quick()
    world.node("a")
    world.script("builder-build", "usual; echo Thinking hard; pause")
    desk = Desk(world)
    page = visit(desk)
    page.get_by_role("link", name="Live").click()
    expect(page.locator("main")).to_contain_text("Nothing is running")
    world.paused_run()
    expect(page.locator("main")).to_contain_text("Thinking hard")
    page.get_by_role("button", name="Park").click()
    expect(page.locator("#count-inbox")).to_have_text("1")
    assert world.states() == {"a": "parked"}
    desk.process.terminate()
    expect(page.locator("#trouble")).to_contain_text("Start `gddc serve` again")
