"""A sealed project for a test: real git, the installed commands, and one scripted agent."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from gddc.host import locks
from gddc.host.sandbox import bubblewrap, landlock, seatbelt

CHECKOUT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
LONG = bool(os.environ.get("LONG"))
"""`make test-long` runs the kill, model and crowd tests at full size."""
WAITS, DONE_OR_WAITS = (1, 2), (0, 1, 2)
"""The exit codes of a `doit` that leaves something waiting, which most runs in tests do."""
SANDBOXES = {"bubblewrap": bubblewrap.works(), "landlock": landlock.works()}
HAS_SANDBOX = any(SANDBOXES.values()) or seatbelt.works()
TOOLS = (
    "git", "sh", "cat", "cp", "mv", "rm", "ln", "ls", "mkdir", "mkfifo", "touch", "chmod", "grep",
    "sed", "head", "tail", "tr", "wc", "sleep", "yes", "env", "true", "false", "test", "find",
    "dirname", "setsid",
)  # fmt: skip
COMPILED_TEMPLATES = {}
"""What earlier tests left in their temporary folders, as on a machine where gddc has run before."""

AGENT = """#!/bin/sh
name=$GDDC_NODE${GDDC_VARIANT:+-v$GDDC_VARIANT}
echo "$name $GDDC_ROLE" >> "$LOG/calls"
N=$(grep -c "^$name $GDDC_ROLE$" "$LOG/calls")
cp "$GDDC_PACKET" "$LOG/$name.$GDDC_ROLE.json"
cat > "$LOG/$name.$GDDC_ROLE.md"
put() { mkdir -p "$(dirname "$1")"; echo "$2" > "$1"; }
result() { printf '%s\\n' "$@" > "$GDDC_OUT/result.yaml"; }
usual() {
    case $GDDC_ROLE in
    builder-test) put "tests/test_$GDDC_NODE.txt" "test $N" ;;
    builder-build) put "src/$GDDC_NODE.txt" "work $N"; result "summary: built $GDDC_NODE" ;;
    builder-spike) put "src/$name.txt" trial; put "docs/adr/$GDDC_NODE.md" "## Decision
Use $name." ;;
    reviewer) result "verdict: ok" ;;
    esac
}
pause() { touch "$LOG/paused"; while [ -d "$LOG" -a ! -e "$LOG/go" ]; do sleep 0.05; done; }
for script in "$SCRIPTS/$name.$GDDC_ROLE" "$SCRIPTS/$GDDC_ROLE"; do
    if [ -e "$script" ]; then . "$script"; exit 0; fi
done
usual
"""

needs_bubblewrap = pytest.mark.skipif(not SANDBOXES["bubblewrap"], reason="this needs bubblewrap")
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason="this machine has no sandbox")


def require(is_there, what):
    """A test may skip on a laptop for want of a tool. In CI it may not."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {what}")


def toml(tables, prefix=""):
    plain = {k: v for k, v in tables.items() if not isinstance(v, dict) and k != "zone"}
    text = "".join(
        f"{json.dumps(k)} = {json.dumps(v)}\n" for k, v in plain.items() if v is not None
    )
    for zone in tables.get("zone", ()):
        text += f"[[zone]]\n{toml(zone)}"
    for name, table in tables.items():
        if isinstance(table, dict):
            text += f"[{prefix}{name}]\n{toml(table, f'{prefix}{name}.')}"
    return text


class Shell:
    """Runs commands with a PATH, a HOME and an environment of their own."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        self.root, self.home, self.tools = (self.folder / n for n in ("project", "home", "tools"))
        for each in (self.root, self.home, self.tools, self.folder / "tmp"):
            each.mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
        self.env = {
            "PATH": f"{self.tools}:{BIN}",
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
            "USER": "owner",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.started = []
        self._private = self.folder / f"tmp/gddc-{os.getuid()}"
        self._private.mkdir(mode=0o700)
        for name, data in COMPILED_TEMPLATES.items():
            (self._private / name).write_bytes(data)
        self.offer(*TOOLS)
        self.use_sandbox("bubblewrap" if SANDBOXES["bubblewrap"] else "landlock")

    def use_sandbox(self, name):
        """Without bubblewrap, jobs can only share the network."""
        (self.tools / "bwrap").unlink(missing_ok=True)
        self.env.pop("GDDC_NETWORK", None)
        if name == "bubblewrap":
            self.offer("bwrap")
        else:
            self.env["GDDC_NETWORK"] = "shared"

    def offer(self, *programs):
        for name in programs:
            is_node = name in ("node", "npm")  # the system's own is often too old
            found = shutil.which(name, path=None if is_node else os.defpath) or shutil.which(name)
            if found and not (self.tools / name).exists():
                (self.tools / name).symlink_to(found)

    def run(self, *argv, code=0, cwd=None):
        """The command's output. `code` is the exit code or codes to insist on, or None for any."""
        done = subprocess.run(
            list(map(str, argv)),
            cwd=cwd or self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        self.code, self.stdout = done.returncode, done.stdout
        output = done.stdout + done.stderr
        assert "Traceback (most recent call last)" not in output, output
        assert "[Errno" not in output, output
        allowed = code if isinstance(code, tuple) else (code,)
        assert code is None or self.code in allowed, f"{argv} exited with {self.code}:\n{output}"
        return output

    def start(self, *argv):
        process = subprocess.Popen(
            argv,
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
            process.communicate(timeout=30)
        COMPILED_TEMPLATES.update({p.name: p.read_bytes() for p in self._private.glob("*.j2c")})

    def gddc(self, *args, code=0):
        return self.run("gddc", *args, code=code)

    def json(self, *args, code=0):
        self.gddc(*args, code=code)
        return json.loads(self.stdout)

    def doit(self, *args, code=WAITS):
        return self.run("doit", *args, code=code)

    def go(self, *args, code=WAITS):
        self.gddc("compile")
        return self.doit(*args, code=code)

    def git(self, *args):
        return self.run("git", *args).strip()

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def status(self):
        return {node["id"]: node for node in self.json("status", "--json")["nodes"]}

    def states(self):
        """Each node's state, or for a waiting one the gate that it waits on."""
        return {name: node["waiting_on"] or node["state"] for name, node in self.status().items()}

    def diagnostics(self):
        return self.json("check", "--json", code=None)["diagnostics"]


class World(Shell):
    """A repo that is its own root, with the graph `g`, a Builder, a Reviewer and two checks."""

    def __init__(self, folder):
        super().__init__(folder)
        self.log, self.scripts = self.folder / "log", self.folder / "scripts"
        self.log.mkdir()
        self.scripts.mkdir()
        agent = self.scripts / "agent"
        agent.write_text(
            AGENT.replace("$LOG", str(self.log)).replace("$SCRIPTS", str(self.scripts))
        )
        agent.chmod(0o755)
        self._rules = {}
        self.rules(
            builder={"executor": "maker"},
            reviewer={"executor": "critic"},
            executors={name: {"command": [str(agent)]} for name in ("maker", "critic")},
            sandbox={"mode": "on" if HAS_SANDBOX else "off", "write": [str(self.log)]},
            g2={"unit": self.logged("unit", "! grep -rqs BAD src")},
            g3={"full": self.logged("full", "! grep -rqs UGLY src")},
        )
        self.git("init", "-q", "-b", "main")
        self.commit({"README.md": "hello\n", ".gitignore": "dodo.py\n__pycache__\n*.ignored\n"})

    def logged(self, name, command="true"):
        return f'echo "$GDDC_NODE {name}" >> {self.log}/checks; {command}'

    def rules(self, **tables):
        """Merges these into the rules. None takes a table or a key out."""
        for name, table in tables.items():
            merges = isinstance(table, dict) and isinstance(self._rules.get(name), dict)
            self._rules[name] = self._rules[name] | table if merges else table
        self.write("rules.toml", toml({k: v for k, v in self._rules.items() if v is not None}))

    def node(self, name, **keys):
        usual = {"title": f"Make {name}", "paths": [f"src/{name}.txt", f"tests/test_{name}.txt"]}
        values = {key: value for key, value in (usual | keys).items() if value is not None}
        self.write(f"graphs/g/nodes/{name}.yaml", yaml.safe_dump(values))

    def quick(self, **tables):
        """Leaves only build, g2, g3, human-review and merge to yellow nodes."""
        self.rules(color={"yellow": {"tests_first": False, "reviewer": False}}, **tables)

    def script(self, who, text):
        """What the agent does as `ROLE` or `NODE.ROLE`. `$N` counts its calls in that role."""
        (self.scripts / who).write_text(text.replace("$LOG", str(self.log)) + "\n")

    def commit(self, files, branch=None):
        if branch:
            exists = self.git("branch", "--list", branch)
            self.git("switch", "-q", *([] if exists else ["-c"]), branch)
        for path, text in files.items():
            self.write(path, text)
        self.git("add", "-f", *files)
        self.git("commit", "-q", "-m", "A person's commit")
        if branch:
            self.git("switch", "-q", "main")

    def publish(self):
        """Commits the graph and the rules on main, and pushes it if there is a remote."""
        self.git("add", "graphs", "rules.toml")
        self.git("commit", "-qm", "The plan")
        if self.git("remote"):
            self.git("push", "-q", "origin", "main")

    def add_remote(self):
        """Commits the plan, and pushes main to a new bare repo, which is the remote `origin`."""
        self.remote = self.folder / "remote.git"
        self.git("init", "-q", "--bare", "-b", "main", self.remote)
        self.git("remote", "add", "origin", f"file://{self.remote}")
        self.publish()

    def teammate_pushes(self, files):
        clone = self.folder / "teammate"
        shutil.rmtree(clone, ignore_errors=True)
        self.git("clone", "-q", self.remote, clone)
        for path, text in files.items():
            (clone / path).write_text(text)
        for words in (["add", "."], ["commit", "-qm", "A teammate's commit"], ["push", "-q"]):
            self.git("-C", clone, *words)

    def lose_the_ledger(self):
        shutil.rmtree(self.root / ".git/gddc")
        shutil.rmtree(self.root / ".gddc")

    def collect_garbage(self):
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "-q", "--prune=now")

    def do_as_told(self, name):
        """Runs the next command that `status` prints for the node."""
        return self.run("sh", "-c", self.status()[name]["command"], code=None)

    def tick(self, *args, code=0):
        return self.gddc("heartbeat", *args, code=code)

    def accept(self, *names):
        for name in names:
            self.gddc("review", name, "accept")

    def _take(self, name):
        path = self.log / name
        lines = path.read_text().splitlines() if path.exists() else []
        seen = self.__dict__.setdefault("_seen", {})
        new, seen[name] = lines[seen.get(name, 0) :], len(lines)
        return new

    def calls(self):
        """`NODE ROLE` for each agent call since this was last asked."""
        return self._take("calls")

    def checks(self):
        """`NODE NAME` for each logged command since this was last asked."""
        return self._take("checks")

    def packet(self, name, role="builder-build"):
        return json.loads((self.log / f"{name}.{role}.json").read_text())

    def brief(self, name, role="builder-build"):
        return (self.log / f"{name}.{role}.md").read_text()

    def landed(self):
        log = self.git("log", "--reverse", "--format=%(trailers:key=Gddc-Node,valueonly)", "main")
        return [line.removeprefix("g/") for line in log.split()]

    def files(self, revision="main"):
        return set(self.git("ls-tree", "-r", "--name-only", revision).splitlines())

    def killed_at(self, step):
        """Runs doit, which is killed at that durable step, or never for 0. Gives its steps."""
        log = self.folder / "steps"
        self.run("python", Path(__file__).with_name("killer.py"), step, log, code=None)
        return log.read_text().splitlines()

    def until_quiet(self):
        """Lets what a killed run started come to its end."""
        time.sleep(0.2 * (self.code < 0))
        wait_until(lambda: not any(map(locks.is_held, self.root.glob(".gddc/locks/*/*"))))

    def until_paused(self):
        wait_until((self.log / "paused").exists)

    def paused_run(self, *args):
        """Starts doit, and gives its process once an agent has called `pause`."""
        self.gddc("compile")
        run = self.start("doit", *args)
        self.until_paused()
        return run

    def unpause(self):
        (self.log / "go").touch()

    def close(self):
        self.unpause()
        super().close()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
