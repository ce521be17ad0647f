"""The same tasks as gddc's dodo.py, as doit alone would have them. It is copied into the root."""

import json
from pathlib import Path

DOIT_CONFIG = {"continue": True, "reporter": "zero", "dep_file": ".plain-doit.db"}
NODES = json.loads(Path("plain-tasks.json").read_text())


def touch(targets):
    Path(targets[0]).parent.mkdir(parents=True, exist_ok=True)
    Path(targets[0]).write_text("passed\n")


def wait():
    return False


def task_nodes():
    for key, gates in NODES.items():
        for gate, (file_dep, target) in gates.items():
            action = wait if len(gates) == 1 else touch
            yield {
                "basename": key,
                "name": gate,
                "actions": [action],
                "file_dep": file_dep,
                "targets": [target],
            }
