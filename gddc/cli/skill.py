import click

from gddc.cli.output import echo
from gddc.host.shipped import SHIPPED


@click.command(epilog="Example: gddc skill > .claude/skills/gddc/SKILL.md")
def command() -> None:
    """Print a skill that teaches your own agent to draft nodes.

    Save it as SKILL.md, in a folder named gddc among that agent's skills.
    """
    echo((SHIPPED / "templates/SKILL.md").read_text(encoding="utf-8"))
