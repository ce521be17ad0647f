"""Every stop has the documented exit code, a plain cause, and a next command that goes on."""

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "doit >&-",
        "doit <&- >&- 2>&-",
        "doit -r json >&-",
        "doit | true",
        "doit > /dev/full",
        "gddc launch a >&-",
        "gddc launch a | true",
    ],
)
def test_a_run_whose_output_goes_nowhere_does_its_work_in_silence(world, line):
    world.quick()
    world.node("a")
    world.gddc("compile")
    output = world.run("sh", "-c", line, code=None)
    assert (output, world.code < 3, world.states()) == ("", True, {"a": "human-review"})


def test_an_error_of_the_system_names_its_place(world):
    world.quick(parallel={"folder": "README.md/checkouts"})
    world.node("a")
    output = world.go()
    assert f"cannot use {world.root}/README.md/checkouts" in output
    assert "Errno" not in output
