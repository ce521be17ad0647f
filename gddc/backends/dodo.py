"""The plan as doit's task table, and that table as dodo.py."""

from gddc.host.layout import contract_file, rules_file, stamp_file
from gddc.host.shipped import render
from gddc.model.base import digest
from gddc.model.plan import Gate, Plan
from gddc.model.text import quoted
from gddc.state.decide.gate import definition

HEADER = "# Written by `gddc compile`."

CONTRACT = contract_file("{graph}/{id}")
RULES = rules_file("{graph}", "").removesuffix(".json")
STAMP = stamp_file("{graph}/{id}", "")
DEPENDENCIES = "{dependencies}"

Gates = dict[Gate, list[str]]
"""Each gate of a node, with the templates of its `file_dep`."""
Table = dict[str, tuple[Gates, list[str]]]


def table_of(plan: Plan) -> Table:
    blocks = [_block(recipe.gates) for recipe in plan.recipes]
    return {key: (blocks[node.recipe], list(node.depends_on)) for key, node in plan.nodes.items()}


def _block(gates: tuple[Gate, ...]) -> Gates:
    before = [DEPENDENCIES, *(STAMP + gate for gate in gates)]
    return {
        gate: [
            CONTRACT,
            *(f"{RULES}{name}.json" for name in definition(gate).rule_tables),
            previous,
        ]
        for gate, previous in zip(gates, before, strict=False)
    }


def render_dodo(plan: Plan) -> tuple[str, str]:
    """The text of dodo.py, and the digest of its table."""
    names: dict[tuple[Gate, ...], str] = {}
    for recipe in plan.recipes:
        if recipe.gates not in names:
            special = {(): "NO_GATES", ("human-review",): "REVIEW_ONLY"}
            stem = special.get(recipe.gates) or (
                recipe.risk.color.upper() if "g3" in recipe.gates else "SPIKE"
            )
            taken = sum(name.startswith(stem) for name in names.values())
            names[recipe.gates] = f"{stem}_{taken + 1}" if taken else stem
    blocks = {
        name: {
            quoted(gate): ", ".join(map(_expression, deps)) for gate, deps in _block(gates).items()
        }
        for gates, name in names.items()
    }
    rows = [
        (quoted(key), names[plan.recipe(node).gates], quoted(node.depends_on))
        for key, node in plan.nodes.items()
    ]
    table = digest(blocks, rows)
    constants = {"CONTRACT": CONTRACT, "RULES": RULES, "STAMP": STAMP, "DEPENDENCIES": DEPENDENCIES}
    text = render(
        "dodo.py", header=HEADER, constants=constants, blocks=blocks, rows=rows, table=table
    )
    return text, table


def _expression(template: str) -> str:
    for name, prefix in (("RULES", RULES), ("STAMP", STAMP)):
        if template.startswith(prefix):
            return f"{name} + {quoted(template.removeprefix(prefix))}"
    return "CONTRACT" if template == CONTRACT else "DEPENDENCIES"
