"""The scenarios that a node's branch holds."""

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.base import digest
from gddc.model.patterns import matches, pattern
from gddc.model.plan import PlannedNode
from gddc.model.rules import Acceptance
from gddc.state.events import Inspected


def inspect(
    repo: Repo, node: PlannedNode, acceptance: Acceptance, base: str, tip: str, key: str = ""
) -> Inspected:
    """The digest covers what the branch changes and what the node names outright.

    Other scenarios that its patterns match come from main, and may change without a new approval.
    """
    present = trees.listing(repo, tip, acceptance.dir, recursive=True)
    changed = [c.path for c in trees.changes(repo, base, tip) if acceptance.is_scenario(c.path)]
    named = [text for text in node.features if pattern(text).is_literal]
    content = [(path, present.get(path)) for path in sorted({*changed, *named})]
    planned = [p for p in present if acceptance.is_scenario(p) and matches(node.features, p)]
    files = tuple(path for path in planned if path in changed or path in named) or tuple(planned)
    unplanned = tuple(path for path in changed if not matches(node.features, path))
    return Inspected(key, digest(content), files, unplanned)
