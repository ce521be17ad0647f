"""rules.toml. Each class is a table, and its fields are the keys with their defaults."""

from typing import Annotated, Literal, NewType

from msgspec import Meta, field

from gddc.model.base import Frozen
from gddc.model.hosts import local_ports
from gddc.model.node import Color

PathPattern = NewType("PathPattern", str)
Patterns = tuple[PathPattern, ...]
Host = NewType("Host", str)
Count = Annotated[int, Meta(ge=0)]
AtLeastOne = Annotated[int, Meta(ge=1)]
Slots = Annotated[int, Meta(ge=1, le=256)]
Seconds = Annotated[float, Meta(gt=0, le=1e8)]
Budget = Annotated[float, Meta(gt=0, le=1e9)]
Usd = Annotated[float, Meta(ge=0, le=1e9)]
Command = Annotated[str, Meta(pattern=r"\S")]
Argv = Annotated[tuple[str, ...], Meta(min_length=1)]

USUAL_TESTS = (
    "**/test/**", "**/tests/**", "**/__tests__/**", "**/spec/**", "**/conftest.py",
    "**/test_*.*", "**/*_test.*", "**/*.test.*", "**/*_spec.*", "**/*.spec.*",
)  # fmt: skip

PROGRAMS = {"claude": "anthropic", "codex": "openai", "gemini": "google", "opencode": ""}
"""Each has a module of its name in `gddc.executors`. One with no family has that of its model."""
BUILT_IN_FAMILIES = PROGRAMS | {"jules": "google", "human": "human"}
EXECUTOR_KINDS = ("command", "acp", "label")
"""An `[executors.NAME]` has exactly one of these keys, unless it is that of a built-in program."""
_MAKERS = {"claude": "anthropic", "gpt": "openai", "codex": "openai", "gemini": "google"}


def _maker_of(model: str) -> str:
    return next((family for word, family in _MAKERS.items() if word in model.lower()), "")


class Review(Frozen):
    always: bool = True
    after_merge: bool = False
    build_ahead: Annotated[int, Meta(ge=0, le=100)] = 0


class Limits(Frozen):
    builder_retries: AtLeastOne = 3
    replans: Count = 1
    reviewer_fixes: Count = 1
    agent_timeout_s: Seconds = 3600
    command_seconds: Seconds = 1800
    remote_seconds: Seconds = 60
    unknown_call_usd: Usd = 1
    node_usd: Budget | None = None
    day_usd: Budget | None = None


class Merge(Frozen):
    via: Literal["local", "pull-request"] = "local"


class Spike(Frozen):
    max_usd: Budget = 5


class Parallel(Frozen):
    max: Slots = 2
    checks: Slots | None = None
    folder: str = ""


class Acceptance(Frozen):
    dir: PathPattern = PathPattern("features")
    tests: Patterns | None = None

    @property
    def hidden(self) -> str:
        return f"{self.dir}/hidden"

    def is_scenario(self, path: str) -> bool:
        """Whether only a person may write this file."""
        return (
            path.startswith(f"{self.dir}/")
            and path.endswith(".feature")
            and not path.startswith(f"{self.dir}/regression/")
        )

    @property
    def test_patterns(self) -> tuple[str, ...]:
        return (*USUAL_TESTS, f"{self.dir}/**") if self.tests is None else self.tests


class Worktree(Frozen):
    setup: str = ""
    copy: Patterns = ()


class Grants(Frozen):
    variables: tuple[str, ...] = field(default=(), name="pass")
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()


class SandboxGrants(Grants):
    hide: tuple[str, ...] = ()


class Sandbox(SandboxGrants):
    mode: Literal["on", "off"] = "on"
    release: SandboxGrants = SandboxGrants()
    hosts: tuple[Host, ...] = ()
    network: Literal["private", "shared"] = "private"


class Protected(Frozen):
    all: Patterns = ()
    builder_build: Patterns = ()
    builder_test: Patterns = ()


class Release(Frozen):
    simulated: bool = False
    build: str = ""
    deploy_pre: str = ""
    tests_pre: str = ""
    demo: str = ""
    promote: str = ""
    observe: str = ""
    rollback: str = ""


class Versions(Frozen):
    mode: Literal["none", "semver"] = "none"
    changelog: PathPattern | None = None


class Notify(Frozen):
    command: str = ""


class GitHub(Frozen):
    repo: str = ""
    remote: str = ""


class Workers(Frozen):
    scheduler: str = ""


class Zone(Frozen):
    color: Color
    paths: Patterns
    reason: str = ""


class Agent(Frozen):
    executor: str = ""
    model: str = ""
    effort: str = ""


class Builder(Agent):
    green: Agent = Agent()
    yellow: Agent = Agent()
    red: Agent = Agent()


class MainBuilder(Builder):
    repair: Agent = Agent()


class Executor(Grants):
    """The table of a built-in program has only grants."""

    hosts: tuple[Host, ...] = ()
    command: Argv | None = None
    acp: Argv | None = None
    label: str = ""
    family: str = ""

    @property
    def argv(self) -> tuple[str, ...]:
        """The program that it starts, with its arguments. Empty for one that works from issues."""
        return self.command or self.acp or ()

    @property
    def is_built_in(self) -> bool:
        return not (self.argv or self.label)


class Price(Frozen):
    input: Usd
    output: Usd
    cached: Usd | None = None


class Cells(Frozen):
    """Changes to one row of the risk table. An unset cell keeps its built-in value."""

    tests_first: bool | None = None
    reviewer: bool | None = None
    mutation: bool | None = None
    review: Literal["quick", "deep"] | None = None
    g4_if_g1: bool | None = None
    human_plan: bool | None = None


class ColorCells(Cells):
    fast: Cells = Cells()
    full: Cells = Cells()


class Colors(Frozen):
    green: ColorCells = ColorCells()
    yellow: ColorCells = ColorCells()
    red: ColorCells = ColorCells()


class Rules(Frozen):
    main_branch: str = ""
    push_main: bool = False
    same_family_accepted: bool = False
    review: Review = Review()
    limits: Limits = Limits()
    merge: Merge = Merge()
    spike: Spike = Spike()
    parallel: Parallel = Parallel()
    acceptance: Acceptance = Acceptance()
    worktree: Worktree = Worktree()
    sandbox: Sandbox = Sandbox()
    protected: Protected = Protected()
    g2: dict[str, Command] = field(default_factory=dict)
    g3: dict[str, Command] = field(default_factory=dict)
    release: Release = Release()
    versions: Versions = Versions()
    repos: dict[str, str] = field(default_factory=dict)
    notify: Notify = Notify()
    github: GitHub = GitHub()
    workers: Workers = Workers()
    zones: tuple[Zone, ...] = field(default=(), name="zone")
    color: Colors = Colors()
    builder: MainBuilder = MainBuilder()
    builder_test: Builder = Builder()
    orchestrator: Agent = Agent()
    reviewer: Agent = Agent()
    executors: dict[str, Executor] = field(default_factory=dict)
    prices: dict[str, Price] = field(default_factory=dict)

    @property
    def red_zones(self) -> tuple[Zone, ...]:
        return tuple(zone for zone in self.zones if zone.color == "red")

    @property
    def uses_a_remote(self) -> bool:
        return self.push_main or self.merge.via != "local"

    @property
    def releases(self) -> bool:
        return self.release != Release() or self.versions.mode != "none"

    @property
    def passed_variables(self) -> tuple[str, ...]:
        """Those that any job is given."""
        grants = (self.sandbox, self.sandbox.release, *self.executors.values())
        return tuple(name for each in grants for name in each.variables)

    def executor(self, name: str) -> Executor:
        return self.executors.get(name, Executor())

    def check_slots(self, *, is_shared_here: bool) -> int:
        """How many checks may run at once. Those that share ports could judge each other's work."""
        shares = is_shared_here or self.sandbox.mode == "off" or self.sandbox.network == "shared"
        usual = 1 if shares or local_ports(self.sandbox.hosts) else self.parallel.max
        return self.parallel.checks or usual

    def defines(self, executor: str) -> bool:
        return executor in self.executors or executor in BUILT_IN_FAMILIES

    def family(self, agent: Agent) -> str:
        built_in = BUILT_IN_FAMILIES.get(agent.executor)
        if (defined := self.executors.get(agent.executor)) and not defined.is_built_in:
            maker = _maker_of(agent.model) if defined.acp else ""
            return defined.family.lower() or maker or built_in or agent.executor
        # A gateway such as `openrouter/` serves the models of many makers.
        provider, _, model = agent.model.lower().partition("/")
        return built_in or _maker_of(model) or provider or agent.executor

    def label(self, executor: str) -> str:
        """The label of an agent that works from GitHub issues. Empty for any other."""
        if executor in self.executors:
            return self.executors[executor].label
        return "jules" if executor == "jules" else ""
