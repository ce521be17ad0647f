"""A stand-in for a coding agent, which calls no model: it replays the edits in a given folder.

It is also the smallest example of a `command` executor.
"""

import json
import os
import shutil
import sys
from pathlib import Path

packet = json.loads(Path(os.environ["GDDC_PACKET"]).read_text())
role = packet["role"]

if role == "reviewer":
    result = {"verdict": "ok", "summary": "A replayed verdict. No model has read this work."}
elif role == "orchestrator":
    result = {"next": "human", "summary": "The replay has no more prepared edits."}
else:
    step = role.removeprefix("builder-")
    if evidence := packet["evidence"]:
        step = "conflict" if evidence["name"] == "conflict" else "repair"
    edits = Path(sys.argv[1]) / packet["node"] / f"{step}{packet['variant'] or ''}"
    if edits.is_dir():
        shutil.copytree(
            edits, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    summary = f"Replayed the prepared `{edits.name}` edit." if edits.is_dir() else "No edit."
    if packet["notes"]:
        summary += f" A replay cannot act on the note: {packet['notes'][-1]}"
    prepared = edits.with_suffix(".json")  # what a Builder would say of that edit
    has_words = prepared.exists() and not packet["notes"]
    result = json.loads(prepared.read_text()) if has_words else {"summary": summary}

Path(os.environ["GDDC_OUT"], "result.yaml").write_text(json.dumps({**result, "cost_usd": 0}))
