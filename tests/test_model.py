"""Any order of runs, answers, edits, kills and people's use of git keeps the promises."""

import hashlib
import itertools
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from world import LONG, World

NEEDS = {"a": [], "b": ["a"], "c": ["b"], "d": []}
nodes, picks = st.sampled_from(sorted(NEEDS)), st.integers(0, 3)

# Agents and checks log the files that they saw, so no promise is judged by gddc's own records.
SEEN = "$(grep -r '' src graphs rules.toml | LC_ALL=C sort | sha1sum)"
BUILD = f"""
echo "$GDDC_NODE $(grep -o 'wish-[0-9]*' "$GDDC_PACKET" | sort -u | tr '\\n' ' ') {SEEN}" \
    >> $LOG/inputs
flaw=; if [ -e $LOG/$GDDC_NODE.flaw ]; then flaw=$(cat $LOG/$GDDC_NODE.flaw); fi
rm -f $LOG/$GDDC_NODE.flaw src/$GDDC_NODE.stray
put src/$GDDC_NODE.txt "work-$GDDC_NODE-$N $flaw"
if [ "$flaw" = STRAY ]; then put src/$GDDC_NODE.stray "$N"; fi
echo "work-$GDDC_NODE-$N" >> $LOG/made
"""
EVENTS = ("reset", "revert", "gc", "clean", "switch", "teammate", "rolled-back", "held")


class Promises(RuleBasedStateMachine):
    def __init__(self, pushes, counts):
        super().__init__()
        self.pushes, self.counts = pushes, counts
        self.scratch = tempfile.TemporaryDirectory()
        self.world = world = World(Path(self.scratch.name))
        self.git, self.numbers = world.git, itertools.count(1)
        self.accepted, self.persons, self.judged = {name: set() for name in NEEDS}, set(), set()
        self.has_gone_back = self.has_a_new_g3 = self.is_sound = False
        world.offer("sort", "sha1sum")
        world.script("builder-build", BUILD)
        world.commit({"src/start.txt": "start\n"})

    @initialize(ahead=st.sampled_from([0, 2]), head_start=st.booleans())
    def begin(self, ahead, head_start):
        world = self.world

        def check(label, command):
            return f'{command} && echo "$GDDC_NODE {label} {SEEN}" >> {world.log}/passes'

        world.quick(
            review={"build_ahead": ahead},
            push_main=self.pushes,
            g2={"unit": check("g2-0", "! grep -rq BAD src && touch built.ignored")},
            g3={"full": check("g3-0", "! grep -rq UGLY src && test -e built.ignored")},
        )
        for name in NEEDS:
            world.node(name, depends_on=NEEDS[name], acceptance_criteria=["wish-0"])
        world.add_remote()
        self.first = self.git("rev-parse", "main")
        self.run(0)
        if head_start:
            self.answer(0, "accept", then_run=True)

    def teardown(self):
        try:
            if self.is_sound:
                self.all_lands_once_the_owner_does_as_told()
        finally:
            self.world.close()
            self.scratch.cleanup()

    def lines(self, name):
        path = self.world.log / name
        return path.read_text().splitlines() if path.exists() else []

    def text(self, revision, path):
        return self.git("show", f"{revision}:{path}")

    def shown(self, name, plan, work):
        """The wish and the work that a person would see."""
        wish = re.search(r"wish-\d+", self.text(plan, f"graphs/g/nodes/{name}.yaml"))[0]
        return wish, self.text(work, f"src/{name}.txt")

    def renumbered(self, text, label):
        return re.sub(rf"{label}-\d+", f"{label}-{next(self.numbers)}", text)

    def edit(self, path, label):
        """On whichever branch is checked out."""
        self.world.commit({path: self.renumbered((self.world.root / path).read_text(), label)})

    def a_persons_line(self):
        self.persons.add(line := f"person-{next(self.numbers)}")
        return line

    def back_on_main(self):
        self.is_sound = False
        self.git("switch", "-q", "main")

    @rule(name=nodes)
    def edit_a_contract(self, name):
        self.edit(f"graphs/g/nodes/{name}.yaml", "wish")

    @rule(gate=st.sampled_from(["g2", "g3"]))
    def edit_a_check(self, gate):
        self.edit("rules.toml", gate)
        self.has_a_new_g3 |= gate == "g3"

    @rule(name=nodes, flaw=st.sampled_from(["BAD", "UGLY", "STRAY"]))
    def spoil_the_next_round(self, name, flaw):
        (self.world.log / f"{name}.flaw").write_text(flaw)

    @rule()
    def commit_on_main(self):
        self.back_on_main()
        self.world.commit({"src/start.txt": f"{self.a_persons_line()}\n"})

    @rule(name=nodes, flaw=st.sampled_from(["", "BAD"]))
    def commit_on_a_branch(self, name, flaw):
        if self.git("branch", "--list", f"change/{name}"):
            text = f"{self.a_persons_line()} {flaw}\n"
            self.world.commit({f"src/{name}.txt": text}, branch=f"change/{name}")

    @rule(count=st.integers(1, 3), then_run=st.booleans())
    def reset_main(self, count, then_run):
        self.back_on_main()
        self.pull()
        commits = [*self.git("rev-list", f"{self.first}..main").split(), self.first]
        target = commits[min(count, len(commits) - 1)]
        self.persons -= set(re.findall(r"person-\d+", self.git("log", "-p", f"{target}..main")))
        self.git("reset", "-q", "--hard", target)
        self.git("push", "-qf", "origin", "main")
        self.has_gone_back = True
        self.happened("reset", then_run)

    @rule(pick=picks, then_run=st.booleans())
    def revert_a_landing_or_its_revert(self, pick, then_run):
        self.back_on_main()
        self.pull()
        last = [self.git("log", "-1", "--format=%H", "--", f"src/{name}.txt") for name in NEEDS]
        if commits := list(filter(None, last)):
            self.git("revert", "--no-edit", commits[pick % len(commits)])
            self.has_gone_back = True
            self.happened("revert", then_run)

    @rule(then_run=st.booleans())
    def collect_garbage(self, then_run):
        self.world.collect_garbage()
        self.happened("gc", then_run)

    @rule(then_run=st.booleans())
    def clean(self, then_run):
        self.git("clean", "-xfdq")
        self.happened("clean", then_run)

    @rule(older=st.booleans(), then_run=st.booleans())
    def switch_to_another_branch(self, older, then_run):
        self.git("switch", "-qc", f"side-{next(self.numbers)}", self.first if older else "main")
        self.happened("switch", then_run)

    @precondition(lambda self: self.pushes)
    @rule(gate=st.sampled_from(["", "", "g2", "g3"]), then_run=st.booleans())
    def a_teammate_pushes(self, gate, then_run):
        files = {f"src/teammate-{next(self.numbers)}.txt": "theirs\n"}
        if gate:
            rules = self.git("-C", self.world.remote, "show", "main:rules.toml")
            files["rules.toml"] = self.renumbered(rules, gate) + "\n"
        self.world.teammate_pushes(files)
        self.has_a_new_g3 |= gate == "g3"
        self.happened("teammate", then_run)

    def pull(self):
        self.git("pull", "-q", "--rebase", "-X", "ours", "origin", "main")

    def happened(self, event, then_run=False):
        self.counts[event] += 1
        if then_run:
            self.run(0)

    @rule(
        pick=picks,
        answer=st.sampled_from(["accept", "accept", "accept", "retry", "block"]),
        then_run=st.booleans(),
    )
    def answer(self, pick, answer, then_run):
        self.back_on_main()
        states = self.world.states()
        waiting = [n for n in NEEDS if states[n] in ("human-review", "rejected", "rolled-back")]
        if waiting:
            name = waiting[pick % len(waiting)]
            if states[name] == "human-review":
                receipt = self.world.status()[name]["receipt"]
                wish = f"wish-{next(self.numbers)}"
                self.world.gddc("review", name, answer, "--receipt", receipt, "--note", wish)
            else:
                self.world.do_as_told(name)
            self.note_the_answer(name, (states[name], answer) == ("human-review", "accept"))
        if then_run:
            self.run(0)

    def note_the_answer(self, name, accepts):
        if accepts:
            self.accepted[name].add(self.shown(name, "main", f"change/{name}"))
        else:
            self.accepted[name].clear()

    @rule(kill_at=st.just(0) | st.integers(1, 110))
    def run(self, kill_at):
        world, self.is_sound = self.world, False
        sources = ("--", "graphs", "rules.toml")
        is_foreign = self.git("diff", "--name-only", "main", *sources)
        before = len(self.lines("inputs")), len(self.judged)
        world.gddc("compile")
        world.killed_at(kill_at)
        note(world.stdout)
        was_killed = world.code < 0
        world.until_quiet()
        assert self.git("status", "--porcelain", *sources) == "", "people own the graph"
        self.judge_landings()
        if is_foreign and self.git("diff", "--name-only", "main", *sources):
            assert (len(self.lines("inputs")), len(self.judged)) == before, "main's rules hold"
            self.counts["held"] += 1
        if not was_killed:
            self.nothing_is_lost_or_silent()

    def judge_landings(self):
        self.git("fetch", "-q", "--no-write-fetch-head", self.world.remote, "+main:refs/theirs")
        listed = self.git("rev-list", "--grep=^Gddc-Node:", "main", "refs/theirs").split()
        for commit in set(listed) - self.judged:
            self.judged.add(commit)
            self.counts["landings"] += 1
            name = self.git("log", "-1", "--format=%(trailers:key=Gddc-Node,valueonly)", commit)[2:]
            how, path = self.git("diff", "--name-status", f"{commit}^", commit).split()
            assert path == f"src/{name}.txt"
            assert how == "A" or self.has_gone_back, "nothing lands twice"
            assert {f"src/{each}.txt" for each in NEEDS[name]} <= self.world.files(commit)
            assert self.shown(name, commit, commit) in self.accepted[name], "nothing unreviewed"
            self.world.run("git", "grep", "", commit, "--", "src", "graphs", "rules.toml")
            lines = sorted(self.world.stdout.replace(f"{commit}:", "").splitlines())
            seen = hashlib.sha1("".join(f"{line}\n" for line in lines).encode()).hexdigest()
            first, second = re.findall(r"g[23]-\d+", self.text(commit, "rules.toml"))
            wanted = {f"{name} {label} {seen}  -" for label in (first, second)}
            assert wanted <= set(self.lines("passes")), "nothing lands unchecked"
            if self.pushes:
                self.git("merge-base", "--is-ancestor", commit, "refs/theirs")
        self.git("update-ref", "-d", "refs/theirs")

    def nothing_is_lost_or_silent(self):
        on_main, status = self.world.files(), self.world.status()
        is_held = any(node["waiting_on"] == "g0" for node in status.values())
        for name, node in status.items():
            assert node["state"] not in ("ready", "building"), name
            assert node["state"] == "closed" or node["reason"], name
            is_there = f"src/{name}.txt" in on_main
            assert is_there or node["state"] != "closed", "closed means on main"
            assert not is_there or node["state"] != "rolled-back", name
            self.counts["rolled-back"] += node["state"] == "rolled-back"
        if not is_held:  # a call that a killed run left is collected once nodes may move
            kept = self.git("log", "--branches", "--patch", "--format=").replace("+", " ").split()
            assert {*self.lines("made"), *self.persons} - set(kept) == set()

    def all_lands_once_the_owner_does_as_told(self):
        self.back_on_main()
        self.pull()
        for _ in range(12):
            self.run(0)
            states = self.world.states()
            if set(states.values()) == {"closed"}:
                break
            for name in NEEDS:
                if (state := self.world.states()[name]) not in ("closed", "pending", "ready"):
                    if state in ("human-review", "rejected", "rolled-back"):
                        self.note_the_answer(name, state == "human-review")
                    self.world.do_as_told(name)
        assert set(states.values()) == {"closed"}, self.world.gddc("status")
        self.nothing_is_paid_twice()

    @invariant()
    def nothing_is_paid_twice(self):
        self.counts["steps"] += 1
        passes = self.lines("passes")
        # g3 needs what g2 built, and the checkout of an earlier tree or another candidate is gone.
        if self.has_gone_back or self.has_a_new_g3:
            passes = [line for line in passes if " g2-" not in line]
        for lines in (self.lines("inputs"), passes):
            assert [line for line in lines if lines.count(line) > 1] == []
        self.is_sound = True


@pytest.mark.parametrize("pushes", [False, True])
@pytest.mark.slow
def test_the_five_promises_hold_after_every_step(pushes):
    examples, steps = (14, 50) if LONG else (2, 15)
    counts = Counter()
    run_state_machine_as_test(
        lambda: Promises(pushes, counts),
        settings=settings(
            max_examples=examples,
            stateful_step_count=steps,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(dict(counts))
    assert counts["landings"] >= examples * len(NEEDS)
    if LONG:
        assert [event for event in EVENTS if not counts[event]] == ["teammate"] * (not pushes)
