"""A scripted program that speaks the Agent Client Protocol.

    acp_agent.py SCRIPT.json LOG

The script maps a method to its answer, and a role to the steps of its turn. Every message that
the program receives is added to LOG/received.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT, LOG = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
ANSWERS = {
    "initialize": {"result": {"protocolVersion": 1}},
    "session/new": {"result": {"sessionId": "one"}},
    "session/set_model": {"result": {}},
} | SCRIPT
NUMBERS = itertools.count()


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with (LOG / "received").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(kind, /, **values):
    params = {"sessionId": "one", "update": {"sessionUpdate": kind, **values}}
    send(method="session/update", params=params)


def ask(method, **params):
    send(id="question", method=method, params={"sessionId": "one", **params})
    return receive()


def take_turn(steps):
    for step in steps:
        number = next(NUMBERS)
        match step:
            case {"say": text}:
                update("agent_message_chunk", content={"type": "text", "text": text})
            case {"cost": [amount, currency]}:
                update(
                    "usage_update", used=1, size=9, cost={"amount": amount, "currency": currency}
                )
            case {"shell": command}:
                update("tool_call", toolCallId=str(number), title=command, kind="execute")
                subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL)
            case {"may": [announced, asked]}:
                update("tool_call", toolCallId=str(number), title="A tool", kind=announced)
                kinds = ("allow_always", "allow_once", "reject_always", "reject_once")
                ask(
                    "session/request_permission",
                    toolCall={"toolCallId": str(number), "kind": asked},
                    options=[{"optionId": kind, "name": kind, "kind": kind} for kind in kinds],
                )
            case {"request": method}:
                ask(method)
            case {"await": method}:
                (LOG / "paused").touch()
                assert receive()["method"] == method
            case {"exit": code}:
                sys.exit(code)
            case _:
                return step
    return {"result": {"stopReason": "end_turn"}}


def set_option(params):
    """Each model has its own levels of effort, as in real programs."""
    options = ANSWERS["session/new"]["result"]["configOptions"]
    options += SCRIPT.get(params["value"], [])
    for option in options:
        if option["id"] == params["configId"] and params["value"] != "stubborn":
            option["currentValue"] = params["value"]
    return {"result": {"configOptions": options}}


while True:
    request = receive()
    if request["method"] == "session/prompt":
        send(id=request["id"], **take_turn(SCRIPT[os.environ["GDDC_ROLE"]]))
    elif request["method"] == "session/set_config_option":
        send(id=request["id"], **set_option(request["params"]))
    elif answer := ANSWERS.get(request["method"]):
        send(id=request["id"], **answer)
