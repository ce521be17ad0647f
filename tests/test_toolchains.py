"""Real package managers and toolchains work in each sandbox, against a registry on loopback."""

import base64
import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from world import BIN, CHECKOUT, SANDBOXES, require

pytestmark = pytest.mark.slow

MODULES = CHECKOUT / "tests/agents/node_modules"
PROGRAMS = {
    "pnpm": MODULES / "pnpm/pnpm",
    "yarn": MODULES / "@yarnpkg/cli-dist/bin/yarn.js",
    "corepack": MODULES / "corepack/dist/corepack.js",
}
YARN_SETTINGS = 'unsafeHttpWhitelist: ["127.0.0.1", "registry.test"]\nenableTelemetry: false\n'
WHEEL_FILES = {
    "METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
    "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "RECORD": "",
}
CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'


class Registry(ThreadingHTTPServer):
    """As much of npm's, PyPI and crates.io as an install asks for. It is its own proxy too."""

    def __init__(self, has_a_name):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address, self.pages = f"http://127.0.0.1:{self.server_port}", {}
        self.url = "http://registry.test" if has_a_name else self.address

    def publish_wheel(self):
        name, packed = "greet-1.0-py3-none-any.whl", io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            wheel.writestr("greet.py", "print('hello')")
            for file, text in WHEEL_FILES.items():
                wheel.writestr(f"greet-1.0.dist-info/{file}", text)
        link = f'<!DOCTYPE html><a href="/{name}">{name}</a>'
        self.pages |= {"/simple/greet/": link.encode(), f"/{name}": packed.getvalue()}

    def publish_crate(self, folder):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(folder, "greet-1.0.0")
        entry = {"name": "greet", "vers": "1.0.0", "deps": [], "features": {}}
        entry["cksum"] = hashlib.sha256(packed.getvalue()).hexdigest()
        self.pages |= {
            "/index/config.json": json.dumps({"dl": f"{self.url}/crates"}).encode(),
            "/index/gr/ee/greet": json.dumps(entry).encode(),
            "/crates/greet/1.0.0/download": packed.getvalue(),
        }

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
    def do_HEAD(self):
        page = self.server.pages.get(unquote(self.path.removeprefix(self.server.url)))
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        return page or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


@pytest.fixture(params=SANDBOXES)
def confined(request, world):
    require(SANDBOXES[request.param], request.param)
    world.use_sandbox(request.param)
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
    # A name that only the owner's proxy knows can be reached through the job's proxy alone.
    with Registry(has_a_name="GDDC_NETWORK" not in confined.env) as server:
        if server.url != server.address:
            confined.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), server.address)
        server.publish_wheel()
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


def test_npm(confined, registry):
    confined.offer("npm")
    confined.write(confined.home / ".npmrc", f"registry={registry.url}\nupdate-notifier=false\n")
    confined.commit({".npmrc": "audit=false\npackage-lock=false\n"})
    installs_with(confined, "npm")


@pytest.mark.parametrize(
    "setup",
    [
        "python -m venv .venv && .venv/bin/pip install greet",
        f"uv venv --no-python-downloads -p {sys.executable} && uv pip install greet",
    ],
    ids=["pip", "uv"],
)
def test_a_python_package(confined, registry, setup):
    confined.write(
        confined.home / ".config/pip/pip.conf", f"[global]\nindex-url = {registry.url}/simple"
    )
    confined.write(confined.home / ".config/uv/uv.toml", f'index-url = "{registry.url}/simple"')
    confined.env["PIP_TRUSTED_HOST"] = "registry.test"
    builds_and_checks(confined, ".venv/bin/python -Bm greet", setup)


def test_a_python_that_uv_manages(confined):
    """It is a link in ~/.local/bin to a folder of uv's, which here holds a venv."""
    own = confined.home / ".local/share/uv/python/cpython"
    confined.run(sys.executable, "-m", "venv", "--without-pip", own)
    (confined.home / ".local/bin").mkdir()
    (confined.home / ".local/bin/python3.99").symlink_to(own / "bin/python")
    confined.env["PATH"] = f"{confined.home}/.local/bin:{confined.tools}"
    for name in ("gddc", "doit"):
        (confined.tools / name).symlink_to(BIN / name)
    builds_and_checks(confined, "python3.99 -c 'import ssl; print(\"hello\")'")


def test_a_python_behind_the_shims_of_pyenv(confined):
    if not shutil.which("pyenv"):
        pytest.skip("this needs pyenv")
    root = confined.home / ".pyenv"
    (root / "versions").mkdir(parents=True)
    (root / "versions/own").symlink_to(sys.base_prefix)
    (root / "version").write_text("own")
    confined.env["PATH"] = (
        f"{root}/shims:{Path(shutil.which('pyenv')).parent}:{confined.env['PATH']}:/usr/bin"
    )
    confined.run("pyenv", "rehash")
    builds_and_checks(confined, "python -c 'import ssl; print(\"hello\")'")


def test_cargo_under_rustup(confined, registry):
    rustup = shutil.which("rustup")
    require(
        rustup and subprocess.run([rustup, "which", "cargo"]).returncode == 0, "a Rust toolchain"
    )
    confined.offer("cc", "ld", "as")
    for name in ("cargo", "rustc"):
        (confined.tools / name).symlink_to(Path(rustup).resolve())
    confined.env["RUSTUP_HOME"] = subprocess.check_output(
        [rustup, "show", "home"], text=True
    ).strip()
    confined.write("../crate/Cargo.toml", CRATE.format("greet"))
    confined.write("../crate/src/lib.rs", 'pub const WORD: &str = "hello";')
    registry.publish_crate(confined.folder / "crate")
    mirror = (
        f'[source]\ncrates-io.replace-with = "own"\nown.registry = "sparse+{registry.url}/index/"'
    )
    confined.write(confined.home / ".cargo/config.toml", mirror)
    files = {"Cargo.toml": CRATE.format("app") + '[dependencies]\ngreet = "1"\n'}
    files["src/main.rs"] = 'fn main() { println!("{}", greet::WORD) }'
    confined.commit(files | {".gitignore": "dodo.py\ntarget\nCargo.lock\n"})
    builds_and_checks(confined, "cargo run -q")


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


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_rules_that_init_writes_install_and_test_a_python_project(
    confined, registry, installer
):
    index = f"{registry.url}/simple"
    confined.env |= {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
    confined.env |= {"PIP_TRUSTED_HOST": "registry.test", "PATH": str(confined.tools)}
    for name in ("gddc", *["uv"] * (installer == "uv")):
        (confined.tools / name).symlink_to(BIN / name)
    (confined.tools / "python3").symlink_to(Path(sys.executable).resolve())
    confined.commit({"requirements.txt": "greet", "manage.py": "import greet"})
    (confined.root / "rules.toml").unlink()
    output = confined.gddc("init")
    assert (output.count("passed in"), "uv pip install" in output) == (2, installer == "uv")
