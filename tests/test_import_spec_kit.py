"""Spec Kit lists: the scope that a task's words give it, and an order in which all can land."""

from collections import Counter

import pytest
import yaml

from gddc.authoring.importers.scopes import FileTree
from gddc.authoring.importers.task_list import parse
from gddc.authoring.importers.task_order import in_landing_order

REPO = ["shop/cart.py", "shop/util.py", "a/twin.py", "b/twin.py", "test/test_cart.py", "README.md"]
CART = "shop/cart.py shop/__init__.py test/**"
FEATURE = """\
# Tasks: Coupons

## Phase 1: User Story 1 - Redeem a coupon

**Goal**: A coupon lowers the total

**Independent Test**: Pay with TEN and save a tenth

### Tests, which must fail first

- [ ] T001 [P] [US1] Unit test for the discount in tests/test_coupon.py

### Implementation

- [ ] T002 [US1] Create the Coupon class in src/coupon.py
- [ ] T003 [US1] Implement the line that shows it in receipt.md in ReceiptWriter

## Phase 2: Polish

- [ ] T004 Run the linter
"""


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("Add a total to the cart in shop/cart.py", CART),
        ("Add a total in `cart.py`", CART),
        ("Update **shop/cart.py** with a total, per docs/plan.md", CART),
        ("Add a total in shop/cart.py, as described in shop/util.py", CART),
        ("Load prices.json in shop/cart.py", CART),
        (
            "Add a total in shop/cart.py that calls shop/util.py",
            "shop/cart.py shop/util.py shop/__init__.py test/**",
        ),
        ("Create the store in api/store.go", "api/store.go test/** api/*_test.*"),
        ("Create the page in web/pay/+page.svelte", "web/pay/+page.svelte test/**"),
        ("Create the layout in src/pay/", "src/pay/** test/**"),
        ("Update README.md with the new flag", "README.md"),
        # The file is only mentioned.
        ("Implement the logic that fills mail.html in Mailer", ""),
        ("Add a parser for docs/prices.csv", ""),
        ("Save each order to data/orders.json", ""),
        ("Add support for Vue.js", ""),
        ("Add a config option to write totals to out/day.json", ""),
        ("Count the TODOs in shop/cart.py in DebtMeter", ""),
        ("Add retries to the client, like those in shop/util.py", ""),
        ("Build the exporter using the helpers in shop/util.py", ""),
        ("Add the totals that are defined in shop/cart.py to the receipt", ""),
        # The work goes further than the file.
        ("Rename Cart to Basket in shop/cart.py", ""),
        ("Add httpx to pyproject.toml", ""),
        ("Add a query in db/orders.sql and regenerate", ""),
        ("Add a total in shop/cart.py" + " and so on" * 1_000, ""),
        # It is not clear which file is meant.
        ("Add a total in twin.py", ""),
        ("Create db/<timestamp>_coupons.sql", ""),
        ("Add a total in ../other/cart.py", ""),
    ],
    ids=lambda value: value[:50],
)
def test_a_scope_is_where_the_work_goes_with_room_for_tests_or_else_there_is_none(text, scope):
    assert FileTree(REPO, []).scope_for(text) == scope.split()


@pytest.mark.parametrize(
    ("files", "path", "tests"),
    [
        ([], "src/a.py", "tests/**"),
        ([], "lib/a.dart", "test/**"),
        ([], "app/src/main/java/A.java", "app/src/test/**"),
        (["api/tests/test_x.py", "web/tests/x.js"], "api/src/a.py", "api/tests/**"),
        (["api/tests/test_x.py"], "web/a.vue", "tests/** web/*.test.*"),
        (["api/tests/test_x.py"], "tools/a.py", "api/tests/**"),
        (["web/x.spec.ts"], "web/ui/a.vue", "web/ui/*.spec.*"),
    ],
)
def test_tests_go_where_the_repo_keeps_them(files, path, tests):
    scope = FileTree(files, []).scope_for(f"Create {path}")
    assert [each for each in scope if "*" in each] == tests.split()


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        (["Write tests for pay", "Add pay", "Add refunds", "Run the linter"], "2 3 1 4"),
        (["Add pay", "Write tests for pay"], "1 2"),
        (["Create test fixtures", "Add pay"], "1 2"),
        (["## Tests First", "Test pay", "## Core", "Add pay", "## Polish", "Tidy"], "4 2 6"),
        (["## Polish", "Run all tests", "Tidy"], "2 3"),
    ],
)
def test_tests_that_would_fail_come_after_their_code(lines, order):
    text = "\n".join(s if s[0] == "#" else f"- [ ] T{n} {s}" for n, s in enumerate(lines, 1))
    runs, _ = in_landing_order(parse(text, Counter())[1])
    assert [item.id[1:] for run in runs for item in run] == order.split()


def test_a_phase_within_a_phase_keeps_the_outer_goal():
    text = "## Phase 1\nGoal: pay\n\x1b[1m### Phase 1a\nBy card\n- [ ] T1 A\n## Phase 2\n- [ ] T2 B"
    assert [phase.notes for phase in parse(text, Counter())[1]] == [["Goal: pay", "By card"], []]


def test_each_feature_gets_a_graph_of_its_name(shell):
    for name in ("001-coupons", "002-gifts"):
        shell.write(f"specs/{name}/tasks.md", FEATURE)
        assert f"Wrote graphs/{name}: 4 nodes" in shell.gddc("import", f"specs/{name}/tasks.md")


def test_code_is_not_held_to_the_tests_that_it_must_pass(shell):
    shell.write("tasks.md", "- [ ] T001 Make the cases in tests/test_pay.py pass\n")
    shell.gddc("import", "tasks.md")
    assert "paths" not in yaml.safe_load(
        (shell.root / "graphs/spec-kit/nodes/t001.yaml").read_text()
    )


@pytest.mark.slow
def test_a_feature_lands_as_it_was_imported(world):
    world.rules(review={"always": False}, g2={"unit": "test ! -e tests/test_coupon.py -o -e src"})
    world.commit({"specs/001-coupons/tasks.md": FEATURE, "specs/001-coupons/spec.md": "Why\n"})
    world.gddc("import", "specs/001-coupons/tasks.md")
    world.script("t001.builder-build", "put tests/test_coupon.py test")
    world.script("t002.builder-build", "put src/coupon.py code; put src/__init__.py export")
    world.script("t004.builder-build", "result 'summary: it is clean'")
    world.publish()
    for _ in range(5):
        world.go(code=None)
        world.accept(*(name for name, at in world.states().items() if at == "human-review"))
    assert set(world.states().values()) == {"closed"}
    assert world.landed() == ["001-coupons/t002", "001-coupons/t003", "001-coupons/t001"]
    for said in ("A coupon lowers the total", "save a tenth", "specs/001-coupons/: spec.md"):
        assert said in world.brief("t002", "builder-test")
