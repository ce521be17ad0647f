"""Any order of runs, answers, edits, commits and kills keeps the five promises."""

import itertools
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from world import LONG, World

NEEDS = {"a": [], "b": ["a"], "c": ["b"], "d": []}
nodes = st.sampled_from(sorted(NEEDS))

# Agents and checks log the files that they saw, so no promise is judged by gddc's own records.
SEEN = "$(grep -r '' src | LC_ALL=C sort | tr '\\n' ' ')"
BUILD = f"""
echo "$GDDC_NODE $(grep -o 'wish-[0-9]*' "$GDDC_PACKET" | sort -u | tr '\\n' ' ') {SEEN}" \
    >> $LOG/inputs
flaw=; if [ -e $LOG/$GDDC_NODE.flaw ]; then flaw=$(cat $LOG/$GDDC_NODE.flaw); fi
rm -f $LOG/$GDDC_NODE.flaw src/$GDDC_NODE.stray
put src/$GDDC_NODE.txt "work-$GDDC_NODE-$N $flaw"
if [ "$flaw" = STRAY ]; then put src/$GDDC_NODE.stray "$N"; fi
echo "work-$GDDC_NODE-$N" >> $LOG/made
"""


class Promises(RuleBasedStateMachine):
    steps = landings = 0

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.world = World(Path(self.scratch.name))
        self.numbers = itertools.count(1)
        self.wishes, self.accepted, self.commands, self.persons = {}, {}, {}, []
        self.world.offer("sort")
        self.world.quick()
        self.world.script("builder-build", BUILD)
        self.world.commit({"src/start.txt": "start\n"})
        self.judged = self.world.git("rev-parse", "main")

    def teardown(self):
        self.world.close()
        self.scratch.cleanup()

    def lines(self, name):
        path = self.world.log / name
        return path.read_text().splitlines() if path.exists() else []

    def sources(self):
        files = [self.world.root / "rules.toml", *self.world.root.glob("graphs/**/*.*")]
        return {path: path.read_bytes() for path in files}

    def work(self, revision, name):
        return self.world.git("show", f"{revision}:src/{name}.txt")

    @initialize(ahead=st.sampled_from([0, 2]))
    def begin(self, ahead):
        self.world.rules(review={"build_ahead": ahead})
        for name in NEEDS:
            self.edit_a_contract(name)
        for gate in ("g2", "g3"):
            self.edit_a_check(gate)
        self.run(0)

    @rule(name=nodes)
    def edit_a_contract(self, name):
        self.wishes[name] = f"wish-{next(self.numbers)}"
        self.world.node(name, depends_on=NEEDS[name], acceptance_criteria=[self.wishes[name]])

    @rule(gate=st.sampled_from(["g2", "g3"]))
    def edit_a_check(self, gate):
        self.commands[gate] = label = f"{gate}-{next(self.numbers)}"
        name, word = {"g2": ("unit", "BAD"), "g3": ("full", "UGLY")}[gate]
        log = f'echo "$GDDC_NODE {label} {SEEN}" >> {self.world.log}/passes'
        self.world.rules(**{gate: {name: f"! grep -rq {word} src && {log}"}})

    @rule(name=nodes, flaw=st.sampled_from(["BAD", "UGLY", "STRAY"]))
    def spoil_the_next_round(self, name, flaw):
        (self.world.log / f"{name}.flaw").write_text(flaw)

    @rule()
    def commit_on_main(self):
        self.persons.append(f"person-{next(self.numbers)}")
        self.world.commit({"src/start.txt": f"{self.persons[-1]}\n"})

    @rule(name=nodes, flaw=st.sampled_from(["", "BAD"]))
    def commit_on_a_branch(self, name, flaw):
        if self.world.git("branch", "--list", f"change/{name}"):
            self.persons.append(f"person-{next(self.numbers)}")
            text = f"{self.persons[-1]} {flaw}\n"
            self.world.commit({f"src/{name}.txt": text}, branch=f"change/{name}")

    @rule(
        pick=st.integers(0, 3),
        answer=st.sampled_from(["accept", "accept", "accept", "retry", "block"]),
        then_run=st.booleans(),
    )
    def answer(self, pick, answer, then_run):
        states = self.world.states()
        waiting = [name for name in NEEDS if states[name] in ("human-review", "rejected")]
        if waiting:
            name = waiting[pick % len(waiting)]
            answer = "retry" if states[name] == "rejected" else answer
            receipt = self.world.json("review", name, "--json")["receipt"]
            wish = f"wish-{next(self.numbers)}"
            self.world.gddc("review", name, answer, "--receipt", receipt, "--note", wish)
            seen = (self.wishes[name], self.work(f"change/{name}", name))
            self.accepted[name] = seen if answer == "accept" else None
        if then_run:
            self.run(0)

    @rule(kill_at=st.just(0) | st.integers(1, 90))
    def run(self, kill_at):
        before = self.sources()
        self.world.gddc("compile")
        self.world.killed_at(kill_at)
        note(self.world.stdout)
        was_killed = self.world.code < 0
        self.world.until_quiet()
        assert self.sources() == before, "people own the graph"
        self.judge_landings()
        if not was_killed:
            self.nothing_is_lost_or_silent()

    def judge_landings(self):
        git = self.world.git
        for commit in git("rev-list", "--reverse", f"{self.judged}..main").split():
            self.judged = commit
            name = git("log", "-1", "--format=%(trailers:key=Gddc-Node,valueonly)", commit)[2:]
            if not name:
                continue
            Promises.landings += 1
            assert git("diff", "--name-only", f"{commit}^", commit) == f"src/{name}.txt"
            self.world.run("git", "grep", "", commit, "--", "src")
            lines = self.world.stdout.replace(f"{commit}:", "").splitlines()
            tree = "".join(f"{line} " for line in sorted(lines))
            for label in self.commands.values():
                assert f"{name} {label} {tree}" in self.lines("passes"), "nothing lands unchecked"
            assert self.accepted.get(name) == (self.wishes[name], self.work(commit, name))
            landed = self.world.landed()
            assert landed.count(name) == 1
            assert set(NEEDS[name]) <= set(landed[: landed.index(name)])

    def nothing_is_lost_or_silent(self):
        for name, node in self.world.status().items():
            assert node["state"] not in ("ready", "building"), name
            assert node["state"] == "closed" or node["reason"], name
        kept = self.world.git("log", "--branches", "--patch", "--format=").replace("+", " ").split()
        assert {*self.lines("made"), *self.persons} - set(kept) == set()

    @invariant()
    def nothing_is_paid_twice(self):
        Promises.steps += 1
        for lines in (self.lines("inputs"), self.lines("passes")):
            assert [line for line in lines if lines.count(line) > 1] == []


def test_the_five_promises_hold_after_every_step():
    examples, steps = (20, 50) if LONG else (2, 15)
    run_state_machine_as_test(
        Promises,
        settings=settings(
            max_examples=examples,
            stateful_step_count=steps,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(f"{Promises.steps} steps, {Promises.landings} landings")
