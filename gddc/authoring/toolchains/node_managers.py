"""The commands of npm, pnpm, Yarn and Bun, in a version that reads the project's lock file."""

import re

from gddc.authoring.toolchains.files import Files, Table
from gddc.authoring.toolchains.toolchain import Machine
from gddc.model.base import Frozen

_LOCK_FILES = {
    "pnpm": r"pnpm-(lock|workspace)\.yaml",
    "yarn": r"yarn\.lock",
    "npm": r"package-lock\.json|npm-shrinkwrap\.json",
    "bun": r"bun\.lockb?",
}
_PNPM_BY_LOCK_FORMAT = {"5": "7", "6": "8"}
_YARN_BY_LOCK_FORMAT = {"4": "2", "5": "3", "6": "3"}


class Manager(Frozen):
    program: str
    install: str
    execute: str
    """Runs a program that the project has installed."""
    test_each_workspace: str

    def run(self, script: str) -> str:
        return f"{self.program} run {script}"


def manager_for(files: Files, package: Table, machine: Machine) -> Manager:
    pin = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", str(package.get("packageManager")))
    locked = [name for name, pattern in _LOCK_FILES.items() if files.matching(pattern)]
    match pin[1] if pin else next(iter(locked), "npm"):
        case "pnpm":
            return _pnpm(files, pin[2] if pin else "", machine)
        case "yarn":
            return _yarn(files, pin[2] if pin else "", machine)
        case "bun":
            bun = "bun" if "bun" in machine.programs else "npx -y bun"
            each = f"{bun} run --filter '*' test"
            return Manager(bun, f"{bun} install --frozen-lockfile", f"{bun} run", each)
    install = "npm ci" if "npm" in locked else "npm install --no-package-lock"
    return Manager("npm", install, "npx --no --", "npm test --workspaces --if-present")


def _pnpm(files: Files, pinned: str, machine: Machine) -> Manager:
    lock_format = re.match(r"lockfileVersion: '?(\d+)", files.text("pnpm-lock.yaml"))
    wanted = pinned or _PNPM_BY_LOCK_FORMAT.get(lock_format[1] if lock_format else "", "")
    major = machine.majors.get("pnpm", 0)
    fits = major == _major(wanted) if wanted else major >= 9
    pnpm = "pnpm" if fits else f"npx -y pnpm@{wanted or 10}"
    option = "--frozen-lockfile" if lock_format else "--no-lockfile"
    return Manager(pnpm, f"{pnpm} install {option}", f"{pnpm} exec", f"{pnpm} -r run test")


def _yarn(files: Files, pinned: str, machine: Machine) -> Manager:
    """Any Yarn hands over to the one that the repo keeps, if it keeps one."""
    lock_format = re.search(r"__metadata:\s+version: (\d+)", files.text("yarn.lock"))
    wanted = pinned or (_YARN_BY_LOCK_FORMAT.get(lock_format[1], "4") if lock_format else "1")
    is_classic, is_kept = _major(wanted) == 1, "yarnPath" in files.text(".yarnrc.yml")
    major = machine.majors.get("yarn", 0)
    if major and (major == _major(wanted) or is_kept):
        yarn = "yarn"
    elif is_classic or is_kept:
        yarn = "npx -y yarn@1"
    else:
        yarn = f"npx -y -p @yarnpkg/cli-dist@{wanted} yarn"
    option = "--frozen-lockfile" if is_classic else "--immutable"
    each = "workspaces" if is_classic else "workspaces foreach --all"
    return Manager(yarn, f"{yarn} install {option}", f"{yarn} run", f"{yarn} {each} run test")


def _major(version: str) -> int:
    return int(re.split(r"\D", version)[0])
