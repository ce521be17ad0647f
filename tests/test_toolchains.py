"""Real package managers and toolchains work in each sandbox, against a registry on loopback."""

import base64
import hashlib
import io
import json
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from world import CHECKOUT, SANDBOXES, require

pytestmark = pytest.mark.slow

MODULES = CHECKOUT / "tests/agents/node_modules"
PROGRAMS = {
    "pnpm": MODULES / "pnpm/pnpm",
    "yarn": MODULES / "@yarnpkg/cli-dist/bin/yarn.js",
    "corepack": MODULES / "corepack/dist/corepack.js",
}
YARN_SETTINGS = 'unsafeHttpWhitelist: ["127.0.0.1"]\nenableTelemetry: false\n'


class Registry(ThreadingHTTPServer):
    """As much of npm's as an install asks for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.pages = f"http://127.0.0.1:{self.server_port}", {}

    def publish(self, folder):
        manifest, packed = json.loads((folder / "package.json").read_text()), io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            archive.add(folder, "package")
        name, version, data = manifest["name"], manifest["version"], packed.getvalue()
        path, digest = f"/{name}/-/{name.split('/')[-1]}-{version}.tgz", hashlib.sha512(data)
        integrity = f"sha512-{base64.b64encode(digest.digest()).decode()}"
        manifest["dist"] = {"tarball": self.url + path, "integrity": integrity}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
        listing["time"] = {version: "2020-01-01T00:00:00.000Z"}
        self.pages |= {
            path: data,
            f"/{name}": json.dumps(listing).encode(),
            f"/{name}/{version}": json.dumps(manifest).encode(),
        }
        return version


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(unquote(self.path))
        self.send_response(200 if page else 404)
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        self.wfile.write(page or b"")

    def log_message(self, *_):
        pass


@pytest.fixture(params=SANDBOXES)
def confined(request, world):
    require(SANDBOXES[request.param], request.param)
    (world.tools / "bwrap").unlink(missing_ok=True)
    world.offer(*["bwrap"] * (request.param == "bubblewrap"))
    world.node("a", paths=None)
    return world


@pytest.fixture
def registry(confined):
    """It has the package `greet`, and the world has the package managers."""
    require(all(map(Path.exists, PROGRAMS.values())), "`npm install` in tests/agents")
    confined.offer("node")
    for name, path in PROGRAMS.items():
        (confined.tools / name).symlink_to(path)
    confined.write("../greet/package.json", '{"name": "greet", "version": "1.0.0"}')
    confined.write("../greet/index.js", "module.exports = 'hello'")
    with Registry() as server:
        server.publish(confined.folder / "greet")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def builds_and_checks(world, command, setup=None):
    """The command prints `hello`, for the Builder and again for a check."""
    world.quick(worktree={"setup": setup}, g2={"unit": f"{command} | grep hello"})
    world.script("builder-build", f"{command} > said.txt")
    output = world.run("sh", "-c", "umask 002; gddc launch a", code=None)
    assert world.states() == {"a": "human-review"}, output
    assert world.git("show", "change/a:said.txt").endswith("hello")
    assert world.files("change/a") - world.files() == {"said.txt"}


def installs_with(world, manager, **manifest):
    scripts = {"greet": "node -p \"require('greet')\""}
    manifest |= {"name": "app", "dependencies": {"greet": "1.0.0"}, "scripts": scripts}
    world.commit({"package.json": json.dumps(manifest), ".yarnrc.yml": YARN_SETTINGS})
    world.commit({".gitignore": "dodo.py\n.pnpm-workspace-state*\n"})  # `pnpm run` may redate it
    builds_and_checks(world, f"{manager} run greet", setup=f"{manager} install")


def test_pnpm(confined, registry):
    confined.env["pnpm_config_registry"] = registry.url
    installs_with(confined, "pnpm")
    assert len(list(confined.folder.glob("*.worktrees/.cache/*/pnpm/v*"))) == 2


def test_pnpm_gets_as_far_as_verifying_a_pinned_version_of_itself(confined, registry):
    """It runs only a real release, so a mock can take it no further."""
    for name in ("pnpm", "@pnpm/exe"):
        confined.write("../pinned/package.json", json.dumps({"name": name, "version": "9.1.0"}))
        registry.publish(confined.folder / "pinned")
    confined.env["pnpm_config_registry"] = registry.url
    confined.commit({"package.json": '{"packageManager": "pnpm@9.1.0"}'})
    confined.quick(worktree={"setup": "pnpm install"})
    assert "verify the package manager identity" in confined.go()


def test_yarn(confined, registry):
    confined.env["YARN_NPM_REGISTRY_SERVER"] = registry.url
    installs_with(confined, "yarn")


def test_corepack(confined, registry):
    version = registry.publish(MODULES / "@yarnpkg/cli-dist")
    confined.env |= dict.fromkeys(
        ("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER"), registry.url
    )
    digest = hashlib.sha512(PROGRAMS["yarn"].read_bytes()).hexdigest()
    installs_with(confined, "corepack yarn", packageManager=f"yarn@{version}+sha512.{digest}")


def test_rustup_finds_the_toolchain_that_its_variables_name(confined):
    require(shutil.which("rustup"), "rustup")
    for name in ("rustup", "rustc"):
        (confined.tools / name).symlink_to(Path(shutil.which("rustup")).resolve())
    toolchain = confined.folder / "toolchain"
    confined.write(toolchain / "bin/rustc", "#!/bin/sh\necho hello\n")
    (toolchain / "bin/rustc").chmod(0o755)
    (toolchain / "lib").mkdir()
    confined.env |= {"RUSTUP_HOME": str(confined.folder / "rustup"), "RUSTUP_TOOLCHAIN": "own"}
    confined.run("env", "-u", "RUSTUP_TOOLCHAIN", "rustup", "toolchain", "link", "own", toolchain)
    builds_and_checks(confined, "rustc")
