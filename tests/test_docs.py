"""The references stay in step with the code."""

import re

import msgspec
import pytest
from world import CHECKOUT

from gddc.cli.main import COMMANDS
from gddc.compiler.read_node import KEYS
from gddc.executors.packet import Packet
from gddc.model.rules import Rules

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def named_in(page):
    spans = re.findall(r"`([^`\n]+)`", (CHECKOUT / "docs" / page).read_text())
    return {word for span in spans for word in re.findall(r"[\w-]+", span)}


def keys_of(kind):
    for field in getattr(kind, "fields", ()):
        yield field.encode_name
        for inner in (
            field.type,
            *(getattr(field.type, n, None) for n in ("item_type", "value_type")),
        ):
            yield from keys_of(inner)


def test_every_node_key_rule_and_packet_field_is_in_its_reference():
    assert KEYS - named_in("nodes.md") == set()
    assert set(keys_of(msgspec.inspect.type_info(Rules))) - named_in("rules.md") == set()
    assert set(Packet.__struct_fields__) - named_in("executors.md") == set()


@pytest.mark.slow
def test_every_command_has_an_example_and_its_options_are_in_the_reference(shell):
    named = named_in("commands.md")
    for command in (name for names in COMMANDS.values() for name in names):
        shown = shell.gddc(command, "--help")
        assert f"Example: gddc {command}" in shown
        options = re.findall(r"^  (-\w|--[\w-]+)", shown, re.MULTILINE)
        assert {command, *options} - {"-h"} - named == set()


def test_every_toml_example_compiles(shell):
    for page in PAGES:
        for number, text in enumerate(
            re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)
        ):
            shell.write(f"graphs/{page.stem}-{number}/rules.toml", text)
    found = shell.json("check", "--json")
    assert (found["diagnostics"], found["graphs"] > 5) == ([], True)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ]


def commands_in(page):
    return re.findall(r"```sh\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def test_the_tutorial_lands_both_nodes(shell):
    output = shell.run("sh", "-ec", "".join(commands_in("docs/tutorial.md")))
    assert shell.git("log", "--format=%s").splitlines() == ["Say it again", "Say hello", "Start"]
    assert "Wrote first.txt" in output


def test_the_readmes_commands_end_with_a_landing(world):
    [commands] = [text for text in commands_in("README.md") if text.startswith("gddc init")]
    init, *others = commands.splitlines()
    (world.root / "rules.toml").unlink()
    world.run("sh", "-c", init)
    world.rules()  # the scripted agent, in place of those that `init` looks for
    world.run("sh", "-ec", "\n".join(others))
    assert world.landed() == ["project/export-csv"]


def test_the_architecture_names_only_code_that_exists():
    files = [*CHECKOUT.glob("gddc/**/*.py"), CHECKOUT / "templates/dodo.py.j2"]
    source, paths = "".join(path.read_text() for path in files), " ".join(map(str, files))
    spans = re.findall(r"`([\w./]+)`", (CHECKOUT / "docs/architecture.md").read_text())
    named = {span for span in spans if span.endswith(".py") or "/" in span}
    words = {word for span in set(spans) - named for word in re.findall(r"\w+", span)}
    assert {path for path in named if f"/{path}" not in paths} == set()
    assert words - set(re.findall(r"\w+", source)) == set()
