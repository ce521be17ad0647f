"""Prints a command's output: JSON, or text with its control characters made harmless."""

import os
import re
import sys

import click
import msgspec

from gddc.model.text import printable

_COLOURS = {"error": "red", "warning": "yellow"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "yellow"}
_DIFF_LINE = re.compile(r"^(?:[-+@]|diff ).*", re.MULTILINE)


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(text).rstrip("\n"), err=err)


def echo_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))


def echo_in_colour(diagnostics: str) -> None:
    """Prints diagnostics on standard error. click drops the colours where there is no terminal."""
    for word, colour in () if os.environ.get("NO_COLOR") else _COLOURS.items():
        painted = click.style(r"\g<0>", colour, bold=True)
        diagnostics = re.sub(rf"(?m)^{word}\[[\w-]+\]", painted, diagnostics)
    click.echo(diagnostics, err=True)


def echo_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        echo(f"warning: {warning}", err=True)


def coloured_diff(patch: str) -> str:
    if os.environ.get("NO_COLOR") or not sys.stdout.isatty():
        return patch
    return _DIFF_LINE.sub(lambda line: click.style(line[0], _DIFF_COLOURS[line[0][0]]), patch)


def page_diff(patch: str) -> None:
    """In a terminal it goes through the pager."""
    click.echo_via_pager(coloured_diff(patch.removesuffix("\n")))
