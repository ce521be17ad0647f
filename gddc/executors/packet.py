"""What every executor is given: the packet, and the brief that is rendered from it."""

from pathlib import Path

import msgspec

from gddc.host.files import copy_if_plain, remove
from gddc.host.shipped import render
from gddc.model.evidence import Flag, ProofLine
from gddc.model.node import Check, Contract
from gddc.model.plan import Role, is_builder
from gddc.model.result import Ask
from gddc.model.sources import OWN_TEMPLATES
from gddc.state.decide.steps import Evidence


class Dependency(msgspec.Struct, frozen=True):
    node: str
    title: str
    summary: str
    resolution: str


class EarlierRound(msgspec.Struct, frozen=True):
    role: Role
    mended: str
    """The name of what it was to repair. Empty for a first round."""
    summary: str
    questions: tuple[str, ...]


class PacketScope(msgspec.Struct, frozen=True):
    paths: tuple[str, ...]
    anywhere: bool
    """The node has no `paths`, so all that is not excluded is in scope."""
    excluded: tuple[str, ...]


class Packet(msgspec.Struct, frozen=True):
    graph: str
    node: str
    variant: int | None
    option: str
    role: Role
    model: str
    effort: str
    budget_usd: float | None
    round: int
    contract: dict[str, object]
    scope: PacketScope
    main_branch: str
    checks: tuple[Check, ...]
    red_on_main: tuple[str, ...]
    scenarios: tuple[str, ...]
    tests_frozen: bool
    receipt_artifacts: tuple[str, ...]
    evidence: Evidence | None
    replan: str
    notes: tuple[str, ...]
    dependencies: tuple[Dependency, ...]
    review: str
    claim: str
    earlier_rounds: tuple[EarlierRound, ...]
    asks: tuple[Ask, ...]
    questions: tuple[str, ...]
    proof: ProofLine | None
    flags: tuple[Flag, ...]
    unseen: tuple[str, ...]


class CallFolder:
    """The files of one call. The agent may read `given` and write `out`."""

    def __init__(self, job: Path) -> None:
        self.job = job
        self.given, self.out = job / "in", job / "out"
        self.packet, self.brief = self.given / "packet.json", self.given / "package.md"
        self.patch = self.given / "patch.diff"
        self.transcript = job / "transcript.jsonl"

    def fill(self, packet: Packet, patch: bytes, artifacts: dict[str, str], brief: str) -> None:
        remove(self.job)
        for earlier in self.job.parent.glob(f"call-*/in/{self.patch.name}"):
            earlier.unlink()  # a node keeps only that of its last call
        self.given.mkdir(parents=True)
        self.out.mkdir()
        self.packet.write_bytes(msgspec.json.format(msgspec.json.encode(packet)))
        self.patch.write_bytes(patch)
        for name, source in artifacts.items():
            copy_if_plain(Path(source), self.given / "artifacts" / name)
        self.brief.write_text(brief, encoding="utf-8")


def brief_for(root: Path, packet: Packet, folder: CallFolder, via: str, **more: object) -> str:
    template = "builder" if is_builder(packet.role) else packet.role
    values = {"p": packet, "c": packet.contract, "folder": folder, "via": via, **more}
    return render(f"briefs/{template}.md", root / OWN_TEMPLATES, **values)


def spelled_out(contract: Contract) -> dict[str, object]:
    """Every field, so that an executor need not know the defaults."""
    return msgspec.structs.asdict(contract)
