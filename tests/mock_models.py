"""Runs a command beside a mock of three model APIs, in a network that has only loopback.

    unshare --net python mock_models.py SCRIPT.json COMMAND...

The script maps a phrase of the brief to what the model does, a turn for each step:
{"shell": ...}, {"write": [path, text]}, {"say": ...}, {"fail": status} or {"hang": true}.
claude can also {"read": path}. A failure may have an `error` and `headers` of its own.
"""

import base64
import fcntl
import json
import os
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8123
LOGIN_HOST = "platform.claude.com"
INPUT, CACHED, OUTPUT = 1_000, 400, 50
"""What each turn uses. The cached tokens are beside the input tokens."""


def anthropic(request, step):
    tools = {tool["name"].lower(): tool["name"] for tool in request.get("tools", ())}
    block = None
    if "shell" in step:
        block = ("bash", {"command": step["shell"], "description": "Run"})
    elif "read" in step:
        block = ("read", {"file_path": step["read"]})
    elif "write" in step:
        key = "file_path" if "Write" in tools.values() else "filePath"
        block = ("write", {key: step["write"][0], "content": step["write"][1]})
    elif "structuredoutput" in tools and step["say"].startswith("{") and not step.get("again"):
        block = ("structuredoutput", json.loads(step["say"]))
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": 0}
    message = {
        "id": f"msg_{os.urandom(6).hex()}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "usage": usage,
    }
    if block:
        name = tools.get(block[0], block[0].capitalize())
        start = {
            "type": "tool_use",
            "id": f"toolu_{os.urandom(6).hex()}",
            "name": name,
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block[1])}
    else:
        start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if block else "end_turn"},
            "usage": {"output_tokens": OUTPUT},
        },
        {"type": "message_stop"},
    ]


def openai(request, step):
    if "say" in step:
        item = {
            "type": "message",
            "role": "assistant",
            "id": "msg_1",
            "content": [{"type": "output_text", "text": step["say"]}],
        }
    else:
        command = step.get("shell")
        if command is None:
            path, text = step["write"]
            added = "".join(f"+{line}\n" for line in text.split("\n"))
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
            command = f"apply_patch <<'END'\n{patch}\nEND"
        item = {
            "type": "function_call",
            "call_id": f"call_{os.urandom(6).hex()}",
            "name": "exec_command",
            "arguments": json.dumps({"cmd": command, "login": False}),
        }
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
    ]


def google(request, step):
    if "say" in step:
        part = {"text": step["say"]}
    elif "shell" in step:
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": step["shell"]}}}
    else:
        part = {
            "functionCall": {
                "name": "write_file",
                "args": {"file_path": step["write"][0], "content": step["write"][1]},
            }
        }
    usage = {
        "promptTokenCount": INPUT + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT - 20,
        "thoughtsTokenCount": 20,
        "totalTokenCount": INPUT + CACHED + OUTPUT,
    }
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


APIS = {
    "/messages": (anthropic, '"tool_result"'),
    "/responses": (openai, '"function_call_output"'),
    ":streamGenerateContent": (google, '"functionResponse"'),
}


def access_token(name, seconds):
    """In the shape of a JWT, from which codex reads when it ends."""
    claims = json.dumps({"exp": int(time.time()) + seconds}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.{name}"


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):  # a program may hang up at any time
            super().handle()

    def do_CONNECT(self):
        """As a proxy, it plays claude's login server, whose address cannot be set."""
        pem = self.server.script.with_suffix(".pem")
        if self.path != f"{LOGIN_HOST}:443" or not pem.exists():
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        with context.wrap_socket(self.connection, server_side=True) as inner:
            return Handler(inner, self.client_address, self.server)

    def renew(self, body):
        """The refresh token `first` works once, and the answer takes long enough for a race."""
        with self.server.script.with_suffix(".renewals").open("a") as log:
            is_good = "first" in body and self.server.spent.acquire(blocking=False)
            print("renewed" if is_good else "refused", file=log)
        time.sleep(2)
        if not is_good:
            return self.reply(400, "application/json", '{"error": "invalid_grant"}')
        tokens = {
            "access_token": access_token("renewed", 28_800),
            "refresh_token": "second",
            "expires_in": 28_800,
            "scope": "user:inference",
            "token_type": "Bearer",
        }
        return self.reply(200, "application/json", json.dumps(tokens))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path.endswith("/oauth/token"):
            return self.renew(body)
        api = next(
            (found for end, found in APIS.items() if self.path.split("?")[0].endswith(end)), None
        )
        script = json.loads(self.server.script.read_text())
        steps = next((steps for phrase, steps in script.items() if phrase in body), None)
        if api is None or steps is None:
            return self.send_error(404)
        answer, turn = api[0], body.count(api[1])
        step = steps[turn] if turn < len(steps) else {**steps[-1], "again": True}
        with self.server.script.with_suffix(".requests").open("a") as log:
            print(
                json.dumps(
                    {
                        "path": self.path,
                        "headers": dict(self.headers),
                        "body": json.loads(body),
                        "step": step,
                    }
                ),
                file=log,
            )
        if "hang" in step:
            threading.Event().wait()
        if "fail" in step:
            error = {"type": "api_error", "code": step["fail"], "message": "The mock refuses."}
            text = json.dumps({"type": "error", "error": error | step.get("error", {})})
            return self.reply(step["fail"], "application/json", text, step.get("headers"))
        events = answer(json.loads(body), step)
        lines = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
        stream = "".join(
            f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(lines, events, strict=True)
        )
        return self.reply(200, "text/event-stream", stream)

    def reply(self, status, kind, text, headers=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        for name, value in (headers or {"retry-after-ms": "1"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], (
        "this must run in a network of its own"
    )
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.spent = Path(sys.argv[1]), threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[2:]).returncode)


if __name__ == "__main__":
    main()
