"""Any order of runs, kills, answers and commits keeps the promises, where siblings meet.

Every node adds a line to one list. Three also rewrite one line, and two are red only together.
The oracle is what the checks logged and what the receipts showed, never gddc's own records.
"""

import hashlib
import random
from collections import Counter

import pytest
from world import DONE_OR_WAITS, LONG

NEEDS = {"a": [], "b": [], "c": ["a"], "d": [], "e": [], "f": ["d"]}
REWRITERS = "abd"
SEEN = "$(grep -r '' src | LC_ALL=C sort | sha1sum)"
BUILD = f"""
echo "$GDDC_NODE $(grep -o 'wish-[0-9]*' "$GDDC_PACKET" | sort -u | tr '\\n' ' ') {SEEN}" \
    >> $LOG/inputs
peace=; case $GDDC_NODE in b) test -e src/e.txt ;; e) test -e src/b.txt ;; *) false ;; esac \
    && peace=PEACE
put src/$GDDC_NODE.txt "work-$GDDC_NODE-$N $peace"
git show main:src/list > src/list
grep -q line-$GDDC_NODE src/list || echo line-$GDDC_NODE >> src/list
case $GDDC_NODE in [{REWRITERS}])
    git show main:src/motto > src/motto
    grep -q word-$GDDC_NODE src/motto || put src/motto "$(cat src/motto) word-$GDDC_NODE" ;;
esac
"""
FITS = "! grep -rq '^<<<<<<<' src && { grep -rq PEACE src || ! test -e src/b.txt -a -e src/e.txt; }"
MODES = {
    "plain": {},
    "push_main": {"push_main": True},
    "after_merge": {"review": {"after_merge": True}},
    "releases": {"release": {"promote": "true"}, "versions": {"mode": "semver"}},
}


class Owner:
    def __init__(self, world, mode, seed):
        self.world, self.git, self.mode, self.rng = world, world.git, mode, random.Random(seed)
        self.covered, self.judged, self.counts = {}, set(), Counter()
        world.offer("sort", "sha1sum")
        world.script("builder-build", BUILD)
        world.commit({"src/list": "start\n", "src/motto": "start\n"})
        usual = {
            "review": {"build_ahead": 2},
            "parallel": {"max": 3},
            "limits": {"builder_retries": 30},
            "g2": {"unit": f'{FITS} && echo "{SEEN}" >> {world.log}/passes'},
            "g3": None,
        }
        world.quick(**usual | MODES[mode])
        for name, needs in NEEDS.items():
            world.node(name, depends_on=needs, paths=["src/"])
        world.add_remote()
        world.gddc("compile")

    def lines(self, name):
        path = self.world.log / name
        return path.read_text().splitlines() if path.exists() else []

    def change(self, old, new):
        lines = self.git("diff", "-U0", old, new).splitlines()
        return sorted(line.strip() for line in lines if line[0] in "+-")

    def run(self, *names, kill_at=0):
        if names:
            said = self.world.doit(*names, code=DONE_OR_WAITS)
        else:
            self.world.killed_at(kill_at)
            said = self.world.stdout
        was_killed = self.world.code < 0
        print(said)
        self.world.until_quiet()
        self.counts["kills"] += was_killed
        for event in ("it conflicts", "the first red", "both are kept", "it needs", "reverted"):
            self.counts[event] += said.count(event)
        self.judge()
        if not (was_killed or names):
            for name, node in self.world.status().items():
                assert node["state"] not in ("ready", "building", "parked"), (name, node)

    def judge(self):
        for commit in set(self.git("rev-list", "--grep=^Gddc-", "main").split()) - self.judged:
            self.judged.add(commit)
            self.world.run("git", "grep", "", commit, "--", "src")
            lines = sorted(self.world.stdout.replace(f"{commit}:", "").splitlines())
            seen = hashlib.sha1("".join(f"{line}\n" for line in lines).encode()).hexdigest()
            assert f"{seen}  -" in self.lines("passes"), "nothing lands unchecked"
            name = self.git("log", "-1", "--format=%(trailers:key=Gddc-Node,valueonly)", commit)[2:]
            self.counts["landings"] += bool(name)
            if name and self.mode != "after_merge":
                assert [self.change(f"{commit}^", commit)] == self.covered[name], "nor unreviewed"
            if self.mode == "push_main":
                self.git("-C", self.world.remote, "merge-base", "--is-ancestor", commit, "main")
        assert len(set(self.lines("inputs"))) == len(self.lines("inputs")), "nothing is paid twice"

    def answer(self, name, word):
        shown, wish = self.world.json("review", name, "--json"), f"wish-{self.rng.randrange(10**9)}"
        if shown["receipt"] is None:  # it waits in the train for another node
            return
        self.world.gddc("review", name, word, "--receipt", shown["receipt"], "--note", wish)
        print(word, name)
        self.counts[word] += 1
        seen = shown["work"] if word == "accept" else ()
        self.covered[name] = [self.change(work["base"], work["commit"]) for work in seen]

    def in_state(self, *states):
        names = [name for name, state in self.world.states().items() if state in states]
        return self.rng.sample(names, len(names))

    def commit(self, path):
        self.git("pull", "-q", "--rebase", "origin", "main")
        text = self.git("show", f"main:{path}")
        mine = f"mine-{self.rng.randrange(10**9)}"
        self.world.commit({path: f"{mine} {text}\n" if "motto" in path else f"{text}\n{mine}\n"})
        print("commit", path)

    def step(self):
        rng = self.rng
        action = rng.choice(
            ["accept"] * 3 + ["retry", "retry", "block", "block", "commit", "commit"]
        )
        if action == "commit":
            self.run()  # a killed run's git may have left the checkout halfway
            self.commit(rng.choice(["src/motto", "src/list"]))
        for name in self.in_state("human-review", "rejected")[: action != "commit"]:
            cannot_be_reverted = self.mode == "after_merge" and name in REWRITERS
            if self.world.states()[name] == "rejected" or (
                action == "block" and cannot_be_reverted
            ):
                action = "retry"
            self.answer(name, action)
        match rng.choice(["whole", "whole", "killed", "named", "none"]):
            case "whole":
                self.run()
            case "killed":
                self.run(kill_at=rng.randint(1, 120))
            case "named":
                self.run(f"g/{rng.choice(list(NEEDS))}")

    def one_sitting_lands_all(self):
        self.run()
        while rejected := self.in_state("rejected"):
            self.answer(rejected[0], "retry")
            self.run()
        self.commit("src/list")
        self.run()
        for _ in range(1 + 2 * (self.mode == "after_merge")):  # where nothing is built ahead
            paid = len(self.lines("inputs"))
            for name in self.in_state("human-review"):
                self.answer(name, "accept")
            self.run()
        assert set(self.world.states().values()) == {"closed"}, self.world.gddc("status")
        assert len(self.lines("inputs")) == paid, "no call after the sitting"
        words = self.git("show", "main:src/list", "main:src/motto").split()
        wanted = [f"line-{name}" for name in NEEDS] + [f"word-{name}" for name in REWRITERS]
        assert sorted(word for word in words if word[:4] in ("line", "word")) == wanted


@pytest.mark.parametrize("seed", range(12 if LONG else 1))
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_the_promises_hold_in_the_train(world, mode, seed):
    owner = Owner(world, mode, f"{mode}{seed}")
    owner.run()
    for _ in range(16 if LONG else 8):
        owner.step()
    owner.one_sitting_lands_all()
    print("COUNTS", dict(owner.counts))
    assert owner.counts["landings"] >= len(NEEDS)
