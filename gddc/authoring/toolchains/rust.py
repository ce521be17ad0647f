"""A Cargo project's setup and checks."""

import re

from gddc.authoring.toolchains.files import Files, value_at
from gddc.authoring.toolchains.toolchain import Candidate, Machine, Toolchain

MANIFESTS = r"Cargo\.toml"


def toolchain(files: Files, _: Machine) -> Toolchain | None:
    if not (manifest := files.table("Cargo.toml")):
        return None
    scope = " --workspace" * ("workspace" in manifest)
    checks = []
    if files.matching(r"\.?rustfmt\.toml") or re.search(r"cargo fmt|rustfmt", files.automation):
        checks.append(Candidate("rustfmt", "cargo fmt --all --check", is_optional=True))
    has_lints = value_at(manifest.get("workspace", manifest), "lints", "clippy")
    if has_lints or files.matching(r"\.?clippy\.toml") or "clippy" in files.automation:
        checks.append(Candidate("clippy", f"cargo clippy{scope} -- -D warnings", is_optional=True))
    # A lock file that `setup` has made is not taken for a Builder's work.
    setup = "" if "Cargo.lock" in files else "cargo generate-lockfile -q"
    return Toolchain(setup, (*checks, Candidate("rust", f"cargo test{scope}")))
