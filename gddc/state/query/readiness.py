"""The part of g0 that runs nothing: whether the repo, the sandbox and the executors are there."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from gddc.host.programs import is_runnable, resolve_command
from gddc.host.repo import NoRepoError
from gddc.model.plan import PlannedNode, Recipe
from gddc.model.rules import PROGRAMS, Agent, Rules
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Adopt, AtGate, Call, CloseTicket, Publish, Push, SettleMove
from gddc.state.query.project import Project
from gddc.state.query.work_repo import WorkRepo

NO_ACP_EXTRA = "an `acp` executor needs gddc's extra. In gddc's clone, run: pip install '.[acp]'"

_SAFE_SCHEDULER = r"tls://\S+|(tcp://)?(localhost|127(\.\d{1,3}){3}|\[::1\]):\d{1,5}"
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
        staff, role = facts.recipe.staff, step.role if isinstance(step, Call) else None
        if not (staff.by_person or facts.history.calls.submission):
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
            missing = [*self._of_machine(node.graph, rules), *_of_settings(rules, recipe)]
            if builds:
                missing += self._of_builders(rules, recipe, has_own_check)
            if reviews and "agent-review" in recipe.built_gates:
                missing += self._of_reviewer(rules, recipe.staff.reviewer)
            self._known[key] = "\n".join(dict.fromkeys(missing)) or None
        return self._known[key]

    def _of_repo(self, graph: str) -> str | None:
        try:
            return self._project.work_repo(graph).repo.too_old
        except NoRepoError as error:
            return str(error)

    def _of_machine(self, graph: str, rules: Rules) -> Iterator[str]:
        if problem := self._of_repo(graph):
            yield problem
        elif rules.workers.scheduler:
            work = self._project.work_repo(graph)
            if (main := work.find_main_tip()) and work.repo.has(f"{main}:.gitmodules"):
                yield "workers cannot fill submodules. Delete [workers] from the rules."
        if rules.sandbox.mode == "on" and not rules.workers.scheduler:
            from gddc.host.sandbox import choice  # ctypes, which an idle run does not need

            if choice.available() is None:
                yield choice.NO_SANDBOX
            for name in (*rules.sandbox.write, *rules.sandbox.release.write):
                if not (self._project.layout.root / Path(name).expanduser()).exists():
                    yield f"[sandbox] write names {name}, which does not exist. Create it."

    def _of_builders(self, rules: Rules, recipe: Recipe, has_own_check: bool) -> Iterator[str]:
        staff = recipe.staff
        if staff.wanted:
            yield _add(
                f"no executor that it allows ({', '.join(staff.wanted)}) is defined",
                _executor(staff.wanted[0]),
            )
        elif not staff.builder.executor:
            yield _add("it has no Builder", f'[builder]\nexecutor = "claude"  # {_OTHERS}')
        if not (has_own_check or recipe.g2 or recipe.g3):
            yield _add(
                "no check would judge its code", '[g2]\ntests = "COMMAND THAT RUNS THE TESTS"'
            )
        for agent in (staff.builder, staff.orchestrator, *[staff.tester] * recipe.risk.tests_first):
            if agent.executor:
                yield from self._of_executor(rules, agent)

    def _of_reviewer(self, rules: Rules, reviewer: Agent) -> Iterator[str]:
        if reviewer.executor:
            yield from self._of_executor(rules, reviewer)
        else:
            toml = f'[reviewer]\nexecutor = "codex"  # {_OTHERS}'
            yield _add("it needs a Reviewer of another family than its Builder", toml)

    def _of_executor(self, rules: Rules, agent: Agent) -> Iterator[str]:
        name = agent.executor
        if rules.label(name):
            if rules.merge.via == "local" and not rules.push_main:
                toml = '[merge]\nvia = "pull-request"'
                yield _add(
                    f"`{name}` sees only GitHub, so it needs push_main = true or pull requests",
                    toml,
                )
        elif name not in rules.executors:
            if not (rules.workers.scheduler or is_runnable(name)):
                yield f"the program `{name}` is not on PATH. Install it, and log in."
            if not PROGRAMS.get(name, name) and "/" not in agent.model:
                yield f'{name} has the family of its model. Name one: model = "PROVIDER/MODEL"'
        elif not rules.workers.scheduler:
            program = resolve_command(self._project.layout.root, rules.executors[name].argv)[0]
            if not is_runnable(program):
                yield (
                    f"the executor `{name}` runs {program}, which is missing or not executable. "
                    f"Install it, or change [executors.{name}]."
                )
            if rules.speaks_acp(name) and find_spec("acp") is None:
                yield NO_ACP_EXTRA


def diverged(work: WorkRepo) -> str:
    return (
        f"{work.main} and {work.remote}/{work.main} have diverged.\nIn {work.repo.top}, on "
        f"{work.main}, run: git pull --rebase {work.remote} {work.main}"
    )


def _of_settings(rules: Rules, recipe: Recipe) -> Iterator[str]:
    needs_github = rules.merge.via != "local" or rules.label(recipe.staff.builder.executor)
    if needs_github and find_spec("githubkit") is None:
        yield "GitHub needs gddc's extra `github`. In gddc's clone, run: pip install '.[github]'"
    if scheduler := rules.workers.scheduler:
        if not re.fullmatch(_SAFE_SCHEDULER, scheduler):
            yield (
                f"whoever can reach {scheduler} could run any command on the workers. Use "
                "tls://HOST:PORT, or tcp://127.0.0.1:PORT."
            )
        elif rules.worktree.copy:
            yield "[worktree] copy does not reach workers. Have `setup` make those files."
        elif find_spec("distributed") is None:
            yield "[workers] needs gddc's extra. In gddc's clone, run: pip install '.[workers]'"
    steps = rules.release
    if "release" in recipe.built_gates and steps != type(steps)() and not steps.simulated:
        if not steps.promote:
            yield "[release] has no `promote` step. Add one, or set simulated = true."
        if steps.observe and not steps.rollback:
            yield "[release] has `observe` but no `rollback`. Add one, or set simulated = true."


def _executor(name: str) -> str:
    return f'[executors.{name}]\ncommand = ["./{name}.sh"]'


def _add(problem: str, toml: str) -> str:
    return f"{problem}. Add to rules.toml:\n{toml}"
