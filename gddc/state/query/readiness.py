"""The part of g0 that runs nothing: whether the repo, the sandbox and the executors are there."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from gddc.host.programs import is_runnable, resolve_command
from gddc.host.repo import NoRepoError
from gddc.host.sandbox.policy import Fence
from gddc.model.plan import PlannedNode, Recipe
from gddc.model.rules import PROGRAMS, Agent, Grants, Rules
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Adopt, AtGate, Call, CloseTicket, Publish, Push, SettleMove
from gddc.state.query.project import Project
from gddc.state.query.work_repo import WorkRepo
lazy from gddc.host.github.address import NO_GITHUB_EXTRA
lazy from gddc.host.sandbox import choice

NO_ACP_EXTRA = "an `acp` executor needs gddc's extra. In gddc's clone, run: pip install '.[acp]'"

_SAFE_SCHEDULER = r"tls://\S+|(tcp://)?(localhost|127(\.\d{1,3}){3}|\[::1\]):\d{1,5}"
_NO_FAMILY = 'has the family of its model. Name one: model = "PROVIDER/MODEL"'
_OTHERS = f"or another of {', '.join(PROGRAMS)}, or one of your [executors]"


class Readiness:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[tuple[str, int, bool, bool, bool], str | None] = {}

    def missing_for_step(self, facts: Facts, step: AtGate) -> str | None:
        """What keeps this step from starting. An agent's node needs all before its first step."""
        node = facts.node
        work = self._project.find_work_repo(node.graph)
        if work and work.pushes and not isinstance(step, Adopt | Publish) and work.has_diverged():
            return diverged(work)
        if isinstance(step, Adopt | SettleMove | Push | CloseTicket):
            return self._of_repo(node.graph)
        role = step.role if isinstance(step, Call) else None
        if builder_of(facts).needs_agents and not facts.history.calls.submission:
            return self.missing_for(node)
        # Work that was handed in needs only the agent that is about to be called.
        return self._missing(
            node, builds=role not in (None, "reviewer"), reviews=role == "reviewer"
        )

    def missing_for(self, node: PlannedNode) -> str | None:
        return self._missing(node, builds=True, reviews=True)

    def _missing(self, node: PlannedNode, *, builds: bool, reviews: bool) -> str | None:
        has_own_check = bool(node.checks) or node.kind in ("No-code", "Spike")
        key = (node.graph, node.recipe, has_own_check, builds, reviews)
        if key not in self._known:
            recipe, rules = self._project.plan.recipe(node), self._project.plan.rules(node)
            staff, reviews = recipe.staff, reviews and "agent-review" in recipe.built_gates
            agents = [staff.builder, staff.repairer, staff.orchestrator]
            agents += [staff.tester] * recipe.risk.tests_first
            agents = [
                each for each in agents * builds + [staff.reviewer] * reviews if each.executor
            ]
            missing = [*self._of_machine(node.graph, rules, agents), *_of_releases(rules, recipe)]
            missing += _of_builders(recipe, has_own_check) if builds else ()
            if reviews and not staff.reviewer.executor:
                toml = f'[reviewer]\nexecutor = "codex"  # {_OTHERS}'
                missing.append(_add("it needs a Reviewer of another family than its Builder", toml))
            for agent in agents:
                is_vague = rules.executor(agent.executor).is_built_in and "/" not in agent.model
                if is_vague and PROGRAMS.get(agent.executor) == "":
                    missing.append(f"{agent.executor} {_NO_FAMILY}")
            missing += _of_github(rules, staff.builder, agents)
            self._known[key] = "\n".join(dict.fromkeys(missing)) or None
        return self._known[key]

    def _of_repo(self, graph: str) -> str | None:
        try:
            return self._project.work_repo(graph).repo.too_old
        except NoRepoError as error:
            return str(error)

    def _of_machine(self, graph: str, rules: Rules, agents: list[Agent]) -> Iterator[str]:
        """What is missing where the jobs run."""
        if problem := self._of_repo(graph):
            yield problem
        if rules.workers.scheduler:
            yield from _of_workers(rules, self._project.find_work_repo(graph))
        else:
            yield from _of_this_machine(rules, self._project.layout.root, agents)


def diverged(work: WorkRepo) -> str:
    return (
        f"{work.main} and {work.remote}/{work.main} have diverged.\nIn {work.repo.top}, on "
        f"{work.main}, run: git pull --rebase {work.remote} {work.main}"
    )


def _of_builders(recipe: Recipe, has_own_check: bool) -> Iterator[str]:
    if wanted := recipe.staff.wanted:
        toml = f'[executors.{wanted[0]}]\ncommand = ["./{wanted[0]}.sh"]'
        yield _add(f"no executor that it allows ({', '.join(wanted)}) is defined", toml)
    elif not recipe.staff.builder.executor:
        yield _add("it has no Builder", f'[builder]\nexecutor = "claude"  # {_OTHERS}')
    if not (has_own_check or recipe.g2 or recipe.g3):
        yield _add("no check would judge its code", '[g2]\ntests = "COMMAND THAT RUNS THE TESTS"')


def _of_this_machine(rules: Rules, root: Path, agents: list[Agent]) -> Iterator[str]:
    if rules.sandbox.mode == "on":
        if obstacle := choice.obstacle(Fence.of(rules.sandbox)):
            yield obstacle
        tables: dict[str, Grants] = {
            "sandbox": rules.sandbox,
            "sandbox.release": rules.sandbox.release,
        }
        tables |= {f"executors.{a.executor}": rules.executor(a.executor) for a in agents}
        for table, name in ((key, path) for key, each in tables.items() for path in each.write):
            if not (root / Path(name).expanduser()).exists():
                yield f"[{table}] write names {name}, which does not exist. Create it."
    for name in (agent.executor for agent in agents if not rules.label(agent.executor)):
        if (defined := rules.executor(name)).is_built_in:
            if not is_runnable(name):
                yield f"the program `{name}` is not on PATH. Install it, and log in."
        elif not is_runnable(program := resolve_command(root, defined.argv)[0]):
            yield (
                f"the executor `{name}` runs {program}, which is missing or not executable. "
                f"Install it, or change [executors.{name}]."
            )
        if defined.acp and find_spec("acp") is None:
            yield NO_ACP_EXTRA


def _of_workers(rules: Rules, work: WorkRepo | None) -> Iterator[str]:
    if work and (main := work.find_main_tip()) and work.repo.has(f"{main}:.gitmodules"):
        yield "workers cannot fill submodules. Delete [workers] from the rules."
    if not re.fullmatch(_SAFE_SCHEDULER, scheduler := rules.workers.scheduler):
        yield (
            f"whoever can reach {scheduler} could run any command on the workers. Use "
            "tls://HOST:PORT, or tcp://127.0.0.1:PORT."
        )
    elif rules.worktree.copy:
        yield "[worktree] copy does not reach workers. Have `setup` make those files."
    elif find_spec("distributed") is None:
        yield "[workers] needs gddc's extra. In gddc's clone, run: pip install '.[workers]'"


def _of_github(rules: Rules, builder: Agent, agents: list[Agent]) -> Iterator[str]:
    is_local = rules.merge.via == "local"
    if (not is_local or rules.label(builder.executor)) and find_spec("githubkit") is None:
        yield NO_GITHUB_EXTRA
    for name in (agent.executor for agent in agents if rules.label(agent.executor)):
        if not rules.uses_a_remote:
            problem = f"`{name}` sees only GitHub, so it needs push_main = true or pull requests"
            yield _add(problem, '[merge]\nvia = "pull-request"')


def _of_releases(rules: Rules, recipe: Recipe) -> Iterator[str]:
    steps = rules.release
    if "release" in recipe.built_gates and steps != type(steps)() and not steps.simulated:
        if not steps.promote:
            yield "[release] has no `promote` step. Add one, or set simulated = true."
        if steps.observe and not steps.rollback:
            yield "[release] has `observe` but no `rollback`. Add one, or set simulated = true."


def _add(problem: str, toml: str) -> str:
    return f"{problem}. Add to rules.toml:\n{toml}"
