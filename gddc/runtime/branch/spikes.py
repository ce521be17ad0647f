"""What lands of a Spike: its decision records. Its code stays on its branch."""

from gddc.host import trees
from gddc.host.both_added.applying import Applied
from gddc.host.repo import Repo
from gddc.model.text import one_line
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.decisions import decision_records


def chosen_of(facts: Facts) -> Facts:
    """The variant that its owner picked, or else the node itself."""
    picked = facts.answer.variant if facts.answer else 0
    return facts.variants[picked - 1].facts if picked else facts


def with_decision(repo: Repo, facts: Facts, onto: str) -> Applied:
    tree, taken = repo.tree_of(onto), []
    for record in decision_records(repo, chosen_of(facts).head):
        text = record.text
        if not trees.entry(repo, onto, record.path):
            if facts.variants and facts.answer:
                text = f"{text.rstrip()}\n{_variants_section(facts, facts.answer)}"
            tree = trees.with_entry(repo, tree, record.path, trees.store(repo, text.encode()))
        elif not trees.read_path(repo, onto, record.path).startswith(text.rstrip().encode()):
            taken.append(record.path)  # otherwise a person has merged it
    return Applied(tree, tuple(taken))


def _variants_section(facts: Facts, answer: ev.Answered) -> str:
    lines: list[str] = []
    for variant, option in zip(facts.node.each_variant(), facts.node.variants, strict=True):
        name = f"{variant.variant} ({one_line(option)})" if option else str(variant.variant)
        if variant.variant == answer.variant:
            chosen = f"Chosen: variant {name}, branch {variant.branch}. {one_line(answer.note)}"
            lines.insert(0, chosen.rstrip())
        else:
            lines.append(f"Variant {name}: not chosen, branch {variant.branch}")
    return "\n".join(["", "## Variants", *lines, ""])
