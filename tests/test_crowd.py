"""Eight processes on one graph."""

import itertools
import random

import pytest
from world import LONG

SIZE, SLOTS = 200 if LONG else 16, 3


@pytest.mark.slow
def test_each_node_lands_once_and_the_cap_holds(world):
    rng, names = random.Random(6), [f"n{number}" for number in range(SIZE)]
    world.quick(review={"always": False}, parallel={"max": SLOTS})
    for number, name in enumerate(names):
        world.node(name, depends_on=rng.sample(names[:number], min(number, rng.randint(0, 2))))
    world.script("builder-build", "echo 1 >> $LOG/load; usual; sleep 0.1; echo -1 >> $LOG/load")
    world.publish()
    world.gddc("compile")
    commands = [["doit"]] * 5 + [["gddc", "heartbeat"], *[["gddc", "launch", *names]] * 2]
    runs = [world.start(*command) for command in commands]
    output = "".join(run.communicate(timeout=1800)[0] for run in runs)
    assert not [word for word in ("Traceback", "is locked", "index.lock") if word in output], output
    assert sorted(world.landed()) == sorted(names), output
    assert sorted(world.calls()) == sorted(f"{name} builder-build" for name in names)
    load = itertools.accumulate(map(int, (world.log / "load").read_text().split()))
    assert 1 < max(load) <= SLOTS
