"""Prints text that a terminal will not obey, or JSON."""

import click
import msgspec

from gddc.model.text import printable


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(text).rstrip("\n"), err=err)


def echo_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))
