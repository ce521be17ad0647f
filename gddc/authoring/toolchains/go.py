"""A Go module's checks."""

from gddc.authoring.toolchains.files import Files
from gddc.authoring.toolchains.toolchain import Candidate, Machine, Toolchain

MANIFESTS = r"go\.mod"


def toolchain(files: Files, _: Machine) -> Toolchain | None:
    if "go.mod" not in files:
        return None
    checks = []
    if files.matching(r"\.golangci\.\w+"):
        checks.append(Candidate("golangci-lint", "golangci-lint run --fix=false", is_optional=True))
    if "go vet" in files.automation:
        checks.append(Candidate("vet", "go vet ./...", is_optional=True))
    return Toolchain("", (*checks, Candidate("go", "go test ./...")))
