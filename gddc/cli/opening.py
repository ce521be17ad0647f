"""Opens the root for a command, and closes it when the command ends."""

from contextlib import closing
from pathlib import Path

import click

from gddc.app.app import App
from gddc.model.plan import PlannedNode


def start_folder() -> Path:
    folder: Path = click.get_current_context().obj
    return folder


def open_app(*, writes: bool = True) -> App:
    return click.get_current_context().with_resource(closing(App(start_folder(), writes=writes)))


def open_node(name: str) -> tuple[App, PlannedNode]:
    app = open_app()
    return app, app.node(name)
