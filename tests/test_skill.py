"""`gddc skill`. Its examples and commands are run, so that they cannot go stale."""

import re

import yaml

from gddc.cli.main import COMMANDS


def blocks(skill, language):
    return re.findall(rf"```{language}\n(.*?)```", skill, re.DOTALL)


def test_it_is_an_agent_skill_and_needs_no_repo(shell):
    skill = shell.gddc("skill")
    before, front, body = skill.split("---\n", 2)
    keys = yaml.safe_load(front)
    assert (before, list(keys), keys["name"]) == ("", ["name", "description"], "gddc")
    assert (len(keys["description"]) <= 1024, body.count("\n") < 500) == (True, True)
    known = {name for names in COMMANDS.values() for name in names}
    assert set(re.findall(r"(?m)(?:^|`)gddc ([\w-]+)", body)) <= known
    assert list(shell.root.iterdir()) == []


def test_its_nodes_compile_and_its_commands_show_them_and_commit_nothing(world):
    skill = world.gddc("skill")
    for node in blocks(skill, "yaml"):
        world.write(node.split()[1], node)
    keys = re.findall(r"`(\w+: [^`]+)`", skill)
    for number, key in enumerate(keys):
        world.write(f"graphs/keys/nodes/n{number}.yaml", f"title: T\npaths: [n{number}]\n{key}\n")
    assert (len(keys) > 5, world.diagnostics()) == (True, [])
    before = world.git("status", "--short", "--branch"), world.git("log", "--all")
    check, diff = (world.run("sh", "-ec", commands) for commands in blocks(skill, "sh"))
    assert '"color": "yellow"' in check
    assert "shop/coupon-on-receipt" in diff
    assert (world.git("status", "--short", "--branch"), world.git("log", "--all")) == before
