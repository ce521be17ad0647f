"""Which refusals are outages, when they end, and what they may cost."""

from datetime import UTC, datetime

import pytest

from gddc.executors import codex
from gddc.executors.refusals import is_outage, reset_time

NOON = datetime(2027, 1, 4, 12).timestamp()


@pytest.mark.parametrize(
    ("status", "text", "wanted"),
    [
        (400, "Your credit balance is too low to access the Anthropic API.", True),
        (400, "You have reached your specified workspace API usage limits.", True),
        (400, "API key not valid. Please pass a valid API key.", True),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", False),
        (413, "Request exceeds the maximum size", False),
        (529, "Overloaded", True),
    ],
)
def test_a_refusal_is_classed_by_its_text(status, text, wanted):
    assert is_outage(status, text) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('{"error": {"type": "invalid_request_error", "message": "Cannot connect it"}}', False),
        ("Codex ran out of room in the model's context window.", False),
        ("unexpected status 422 Unprocessable Entity", False),
        ("exceeded retry limit, last status: 429 Too Many Requests", True),
        ("Quota exceeded. Check your plan and billing details.", True),
        ("stream disconnected before completion: error sending request", True),
        ("Your access token could not be refreshed. Please log out and sign in again.", True),
    ],
)
def test_codex_gives_only_prose(text, wanted):
    failure = {"type": "turn.failed", "error": {"message": text}}
    assert codex.PROGRAM.read(iter([failure]), 1).unavailable == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Your quota will reset after 1h59m3s.", NOON + 7_143),
        ("Please retry in 34.5s.", NOON + 34.5),
        ("Try again in 2 days 3 hours 1 minute.", NOON + 183_660),
        ("Please try again in 250ms.", None),
        ("or try again at 3:53 PM.", datetime(2027, 1, 4, 15, 54).timestamp()),
        ("Try again at Jan 6th, 2027 9:07 AM.", datetime(2027, 1, 6, 9, 8).timestamp()),
        ("regain access on 2027-02-01 at 00:00 UTC.", datetime(2027, 2, 1, tzinfo=UTC).timestamp()),
        ("regain access on 2027-99-01 at 00:00 UTC.", None),
        ("Try again later.", None),
    ],
)
def test_a_caps_end_is_read_from_its_text(text, wanted):
    assert reset_time(text, NOON) == wanted


def test_a_command_executor_rests_as_long_as_it_says(world):
    world.quick()
    world.node("a")
    world.script("builder-build", "echo Capped. Try again in 3 days; exit 75")
    world.go()
    day = datetime.fromtimestamp(datetime.now(UTC).timestamp() + 3 * 86_400).strftime("%Y-%m")
    assert f"A run after {day}" in world.status()["a"]["reason"]


@pytest.mark.parametrize(("cost", "state"), [(0, "build"), (0.5, "parked")])
@pytest.mark.slow
def test_outages_are_bounded_only_if_they_cost_money(world, cost, state):
    world.quick()
    world.node("a")
    world.script("builder-build", f"result 'cost_usd: {cost}'; exit 75")
    for _ in range(5):
        world.gddc("launch", "a", code=None)
    assert (len(world.calls()), world.states()) == (5, {"a": state})
