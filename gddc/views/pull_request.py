"""The receipt as the body of a pull request."""

from pathlib import Path

from gddc.host.files import read_if_there
from gddc.host.shipped import render
from gddc.model.text import decode, unmentioning
from gddc.state.decide.facts import Progress
from gddc.state.query.project import Project
from gddc.views.receipt import receipt_of

_LONGEST_BODY = 60_000


def pull_request_body(project: Project, progress: Progress) -> str:
    receipt, facts = receipt_of(project, progress), progress.facts
    texts = {
        name: decode(read_if_there(Path(receipt.artifacts[name]), 10_000) or b"", "replace")
        for name in facts.node.receipt_artifacts
        if name in receipt.artifacts
    }
    body = render(
        "pull_request.md",
        r=receipt,
        c=receipt.contract,
        receipt=facts.receipt,
        artifacts=texts,
        closes=facts.node.closes,  # a merge queue may write a commit message of its own
    )
    body = unmentioning(body)
    if len(body) > _LONGEST_BODY:
        return f"{body[:_LONGEST_BODY]}\n\n(Cut. `gddc review {receipt.node}` has it all.)"
    return body
