"""GitHub's own merge queue, which only its GraphQL API can reach."""

from gddc.host.github.api import Api, RejectedQueryError
from gddc.model.base import Frozen
from gddc.model.text import one_line

_PLACE = """
query Place($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id merged isMergeQueueEnabled isInMergeQueue
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { id reason beforeCommit { oid } } }
      }
    }
  }
}"""
_ENQUEUE = """
mutation Enqueue($pull: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $pull, expectedHeadOid: $head}) { clientMutationId }
}"""
_DEQUEUE = """
mutation Dequeue($pull: ID!) {
  dequeuePullRequest(input: {id: $pull}) { clientMutationId }
}"""


class Removal(Frozen):
    id: str = ""
    reason: str = ""
    commit: str = ""
    """What the queue checked: the pull request, on top of those ahead of it."""


class Place(Frozen):
    """Where a pull request stands with the queue. By default, there is no queue."""

    pull: str = ""
    has_queue: bool = False
    is_queued: bool = False
    is_merged: bool = False
    last_removal: Removal = Removal()


def place_of(api: Api, number: int) -> Place:
    try:
        found = api.graphql(_PLACE, owner=api.owner, name=api.name, number=number)
    except RejectedQueryError as error:
        if "doesn't exist on type" in str(error):  # a server from before merge queues
            return Place()
        raise
    pull = found["repository"]["pullRequest"]
    removal = Removal()
    for event in pull["timelineItems"]["nodes"]:
        commit = event["beforeCommit"]["oid"] if event["beforeCommit"] else ""
        removal = Removal(event["id"], one_line(event["reason"] or "").lower(), commit)
    return Place(
        pull["id"], pull["isMergeQueueEnabled"], pull["isInMergeQueue"], pull["merged"], removal
    )


def enqueue(api: Api, place: Place, commit: str) -> None:
    """Adds the pull request to the queue, if its head is still `commit`."""
    api.graphql(_ENQUEUE, pull=place.pull, head=commit)


def dequeue(api: Api, place: Place) -> None:
    api.graphql(_DEQUEUE, pull=place.pull)
