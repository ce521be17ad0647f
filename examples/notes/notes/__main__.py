import importlib
import os
import pkgutil
import sys
from pathlib import Path

from notes import commands
from notes.store import Store


def main(argv: list[str]) -> None:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if not argv or argv[0] not in names:
        sys.exit(f"usage: notes {'|'.join(names)} ...")
    store = Store(Path(os.environ.get("NOTES_FILE", "notes.jsonl")))
    try:
        for line in importlib.import_module(f"notes.commands.{argv[0]}").run(store, argv[1:]):
            print(line)
    except ValueError as error:
        sys.exit(f"notes: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
