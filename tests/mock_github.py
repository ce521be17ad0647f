"""A GitHub on loopback, over a real bare repo. githubkit's models vouch for each reply."""

import json
import re
import ssl
import subprocess
import threading
import time
import types
import typing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from githubkit_schemas.latest import models
from pydantic import BaseModel

PAGE = 2
TOKEN = "made-up"
ACTIONS = {"slug": "github-actions"}


def filled(kind, given=None):
    """`given`, with a plain value for each other field that the schema requires."""
    options = (
        typing.get_args(kind)
        if typing.get_origin(kind) in (typing.Union, types.UnionType)
        else [kind]
    )
    model = next((o for o in options if isinstance(o, type) and issubclass(o, BaseModel)), None)
    if given is not None and not (model and isinstance(given, dict)):
        return given
    if given is None and type(None) in options:
        return None
    if model:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        assert set(given or ()) <= set(fields), (
            f"{model.__name__} has no {set(given) - set(fields)}"
        )
        wanted = (
            name
            for name, field in fields.items()
            if field.is_required() or (given or {}).get(name) is not None
        )
        return {name: filled(fields[name].annotation, (given or {}).get(name)) for name in wanted}
    origin = typing.get_origin(options[0])
    if origin is typing.Literal:
        return typing.get_args(options[0])[0]
    return {list: [], int: 1, float: 1, bool: False, datetime: now()}.get(
        origin or options[0], "text"
    )


def valid(model, values):
    reply = filled(model, values)
    model.model_validate(reply)
    return reply


def now(ahead=0):
    return datetime.fromtimestamp(time.time() + ahead, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class RefusedError(Exception):
    pass


class Listing(typing.NamedTuple):
    """A list whose pages each come inside an object."""

    model: type
    key: str
    items: list


class MockGitHub(ThreadingHTTPServer):
    def __init__(self, bare, env, slug="team/notes"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.bare, self.env, self.slug = bare, env, slug
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.items, self.requests = {}, []
        self.login = "bot"
        self.writers = {"lead", "peer"}
        self.methods = {"squash", "rebase", "merge"}
        self.protection = self.limited_until = self.after_issue = None
        self.versions = {"2022-11-28", "2026-03-10"}
        self.secondary_limit = None
        self.runs, self.statuses, self.unfinished_workflows = [], {}, set()
        self.queue = self.after_enqueue = None
        """The numbers in its merge queue, if it has one."""
        self.knows_queues = self.knows_links = True
        self.forbidden = ()
        """The ends of the paths that the token may not read."""
        self.ahead = 0
        """How many seconds its clock is ahead."""
        self.tls, self.next_pages_at = None, None
        self.tokens = set()
        """Each host that was asked, with the token that it got."""
        self.git("init", "-q", "--bare", "-b", "main")
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def git(self, *words, **env):
        command = ["git", f"--git-dir={self.bare}", *words]
        return subprocess.run(
            command, env=self.env | env, check=True, capture_output=True, text=True
        ).stdout.strip()

    def stand_in_for(self, *hosts):
        """The variables that make it the proxy for HTTPS, where it answers as these hosts."""
        key, certificate = self.bare / "key.pem", self.bare / "certificate.pem"
        names = ",".join(f"DNS:{host}" for host in hosts)
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=mock"]
        command += ["-addext", f"subjectAltName={names}", "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        return {"HTTPS_PROXY": self.url, "SSL_CERT_FILE": str(certificate)}

    def add(self, **item):
        number = len(self.items) + 1
        usual = {
            "number": number,
            "state": "open",
            "reviews": [],
            "remarks": [],
            "comments": [],
            "labels": [],
            "events": [],
            "removals": [],
        }
        self.items[number] = usual | item
        if "head" in item:
            self.items[number]["seen"] = self.head_of(number)
        return number

    def add_pull(self, head, body, **more):
        return self.add(**{"head": head, "base": "main", "title": "Work", "body": body, **more})

    def add_issue(self, title, body=None, **more):
        """`blocked_by` and `parent` take numbers. With `repo`, it is another repo's issue."""
        return self.add(title=title, body=body, **more)

    def linked(self, item, how):
        number, items = item["number"], self.items.values()
        match how:
            case "blocked_by":
                return [self.items[each] for each in item.get("blocked_by", ())]
            case "blocking":
                return [each for each in items if number in each.get("blocked_by", ())]
            case "sub_issues":
                return [each for each in items if each.get("parent") == number]

    def api_url(self, item):
        return f"{self.url}/repos/{item.get('repo', self.slug)}/issues/{item['number']}"

    def summary_of_links(self, item):
        def states(how):
            return [each["state"] for each in self.linked(item, how)]

        parts, blockers, blocked = map(states, ("sub_issues", "blocked_by", "blocking"))
        return {
            "parent_issue_url": item.get("parent") and self.api_url(self.items[item["parent"]]),
            "sub_issues_summary": {"total": len(parts), "completed": parts.count("closed")},
            "issue_dependencies_summary": {
                "blocked_by": blockers.count("open"),
                "blocking": blocked.count("open"),
                "total_blocked_by": len(blockers),
                "total_blocking": len(blocked),
            },
        }

    def pulls(self):
        return [item for item in self.items.values() if "head" in item]

    def issues(self):
        return [item for item in self.items.values() if "head" not in item]

    def head_of(self, number):
        return self.git("rev-parse", self.items[number]["head"])

    def a_second_later(self):
        self.ahead += 1
        return now(self.ahead)

    def notice_pushes(self):
        """Like GitHub, it may point an approval at the commit of a later force-push."""
        for pull in self.pulls():
            old, new = pull["seen"], self.head_of(pull["number"])
            if pull["state"] != "open" or old == new:
                continue
            pull["seen"] = new
            if pull["number"] in (self.queue or ()):
                self.remove_from_queue(pull["number"], "manual")
            if self.git("rev-list", f"{new}..{old}"):
                event = {"event": "head_ref_force_pushed", "created_at": self.a_second_later()}
                pull["events"].append(event)
                for review in pull["reviews"]:
                    if (review["state"], review["commit_id"]) == ("APPROVED", old):
                        review["commit_id"] = new

    def review(self, number, by, state, body="", commit=None, remarks=()):
        self.notice_pushes()
        item, ident = (
            self.items[number],
            sum(len(each["reviews"]) for each in self.items.values()) + 1,
        )
        item["reviews"].append(
            {
                "id": ident,
                "user": {"login": by},
                "state": state,
                "body": body,
                "commit_id": commit or self.head_of(number),
                "submitted_at": self.a_second_later(),
            }
        )
        item["remarks"] += [
            {"pull_request_review_id": ident, "path": "src/a.txt", "line": 1, "body": text}
            for text in remarks
        ]

    def check(self, revision, name, conclusion, log="", notes=(), seconds=0):
        """A job of Actions, which ran for `seconds`. With no conclusion it is still running."""
        started, ended = self.a_second_later(), now(self.ahead + seconds)
        shown = {
            "id": len(self.runs) + 1,
            "name": name,
            "head_sha": self.git("rev-parse", revision),
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "started_at": started,
            "completed_at": ended if conclusion else None,
            "app": ACTIONS,
        }
        self.runs.append({"shown": shown, "log": log, "notes": notes})
        return shown

    def status(self, revision, context, state, description=None):
        of_commit = self.statuses.setdefault(self.git("rev-parse", revision), {})
        of_commit[context] = {"context": context, "state": state, "description": description}

    def about_commit(self, commit, what):
        match what:
            case "check-runs":
                runs = (run["shown"] for run in self.runs if run["shown"]["head_sha"] == commit)
                found = [valid(models.CheckRun, run) for run in runs]
                return Listing(
                    models.ReposOwnerRepoCommitsRefCheckRunsGetResponse200, "check_runs", found
                )
            case "check-suites":
                apps = [{"slug": "idle"}, *[ACTIONS] * (commit in self.unfinished_workflows)]
                found = [valid(models.CheckSuite, {"app": a, "status": "queued"}) for a in apps]
                model = models.ReposOwnerRepoCommitsRefCheckSuitesGetResponse200
                return Listing(model, "check_suites", found)
            case "status":
                statuses = self.statuses.get(commit, {}).values()
                found = [valid(models.SimpleCommitStatus, status) for status in statuses]
                return Listing(models.CombinedCommitStatus, "statuses", found)
        raise RefusedError(404, "Not Found")

    def merge_group(self, number):
        """The commit that the queue checks."""
        tree = self.git("merge-tree", "--write-tree", "main", self.head_of(number))
        return self.git("commit-tree", tree, "-p", "main", "-m", "A merge group")

    def remove_from_queue(self, number, reason, commit=None):
        self.queue.remove(number)
        removals = self.items[number]["removals"]
        before = commit and {"oid": commit}
        removals.append(
            {"id": f"removal-{len(removals)}", "reason": reason, "beforeCommit": before}
        )

    def merge_from_queue(self, number):
        self.remove_from_queue(number, "merged")
        return self.squash(
            number, self.login, self.git("log", "-1", "--format=%B", self.head_of(number))
        )

    def graphql(self, query, variables):
        """githubkit has no models for these replies."""
        if not self.knows_queues:
            return {
                "errors": [
                    {"message": "Field 'isInMergeQueue' doesn't exist on type 'PullRequest'"}
                ]
            }
        if query.lstrip().startswith("query"):
            item = self.items[variables["number"]]
            pull = {
                "id": f"PR_{item['number']}",
                "merged": "merged_as" in item,
                "isMergeQueueEnabled": self.queue is not None,
                "isInMergeQueue": item["number"] in (self.queue or ()),
                "timelineItems": {"nodes": item["removals"][-1:]},
            }
            return {"data": {"repository": {"pullRequest": pull}}}
        number = int(variables["pull"].removeprefix("PR_"))
        if "dequeuePullRequest" in query:
            self.remove_from_queue(number, "manual")
            return {"data": {"dequeuePullRequest": {"clientMutationId": None}}}
        if self.protection or number in self.queue or variables["head"] != self.head_of(number):
            said = self.protection or "Pull request cannot be queued"
            return {"errors": [{"type": "UNPROCESSABLE", "message": said}]}
        self.queue.append(number)
        if self.after_enqueue:
            self.after_enqueue()
        return {"data": {"enqueuePullRequest": {"clientMutationId": None}}}

    def comments(self):
        found = (comment for item in self.items.values() for comment in item["comments"])
        return sorted(found, key=lambda comment: comment["id"])

    def comment(self, number, by, body):
        made = {"id": len(self.comments()) + 1, "user": {"login": by}, "body": body}
        self.items[number]["comments"].append(made)
        return made

    def squash(self, number, by, message):
        tree = self.git("merge-tree", "--write-tree", "main", self.head_of(number))
        commit = self.git("commit-tree", tree, "-p", "main", "-m", message)
        return self.close_as_merged(number, by, commit)

    def rebase(self, number, by):
        """Main has not moved, so each commit keeps its tree."""
        commit = "main"
        for each in self.git("rev-list", "--reverse", f"main..{self.head_of(number)}").split():
            date, subject = self.git("log", "-1", "--format=%aI%n%s", each).splitlines()
            dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": now(60)}
            commit = self.git(
                "commit-tree", f"{each}^{{tree}}", "-p", commit, "-m", subject, **dates
            )
        return self.close_as_merged(number, by, commit)

    def close_as_merged(self, number, by, commit):
        self.git("update-ref", "refs/heads/main", commit)
        self.items[number] |= {"state": "closed", "merged_as": commit, "merged_by": by}
        self.items[number]["events"] += [
            {"event": "merged", "commit_id": commit},
            {"event": "closed"},
        ]
        return commit

    def shown(self, item, model):
        values = {key: item[key] for key in ("number", "state", "title", "body")}
        values |= {
            "html_url": f"https://github.example/{self.slug}/{item['number']}",
            "updated_at": now(),
        }
        if model is models.Issue:
            values |= {
                "url": self.api_url(item),
                "user": {"login": item.get("by", self.login)},
                "labels": item["labels"],
                "pull_request": {} if "head" in item else None,
            }
            return valid(model, values | (self.summary_of_links(item) if self.knows_links else {}))
        source = {"full_name": item.get("fork", self.slug)}
        values |= {
            "head": {"ref": item["head"], "sha": self.head_of(item["number"]), "repo": source},
            "base": {"ref": item["base"], "repo": {"full_name": self.slug}},
            "draft": item.get("draft", False),
            "merged_at": now() if "merged_as" in item else None,
        }
        if model is models.PullRequest and "merged_by" in item:
            values["merged_by"] = {"login": item["merged_by"]}
        return valid(model, values)

    def answer(self, method, path, query, body):
        self.notice_pushes()
        if path.endswith(self.forbidden):
            raise RefusedError(403, "Resource not accessible by personal access token")
        if path == "/graphql":
            return self.graphql(**body)
        if path.startswith("/commits/"):
            return self.about_commit(*path.split("/")[2:])
        found = re.search(r"/(\d+)", path)
        number = int(found[1]) if found else 0
        item = self.items.get(number)
        match method, re.sub(r"/\d+", "/N", path):
            case "GET", "/pulls":
                head = query.get("head", ":").partition(":")[2]
                chosen = (
                    p
                    for p in reversed(self.pulls())
                    if query["state"] in ("all", p["state"]) and head in ("", p["head"])
                )
                return [self.shown(pull, models.PullRequestSimple) for pull in chosen]
            case "POST", "/pulls":
                return self.shown(self.items[self.add(**body)], models.PullRequest)
            case "GET" | "PATCH", "/pulls/N" | "/issues/N":
                item.update(body)
                return self.shown(
                    item, models.PullRequest if path.startswith("/pulls") else models.Issue
                )
            case "GET", "/pulls/N/reviews":
                return [valid(models.PullRequestReview, review) for review in item["reviews"]]
            case "GET", "/pulls/N/comments":
                return [
                    valid(models.PullRequestReviewComment, remark) for remark in item["remarks"]
                ]
            case "PUT", "/pulls/N/merge":
                return self.merge(item, body)
            case "GET", "/issues/N/events":
                return [valid(models.IssueEvent, event) for event in item["events"]]
            case "GET", "/issues":
                labels = set(filter(None, query.get("labels", "").split(",")))
                return [
                    self.shown(each, models.Issue)
                    for each in self.items.values()
                    if query["state"] in ("all", each["state"])
                    and labels <= set(each["labels"])
                    and "repo" not in each
                ]
            case "GET", (
                "/issues/N/sub_issues"
                | "/issues/N/dependencies/blocked_by"
                | "/issues/N/dependencies/blocking"
            ) if self.knows_links:
                linked = self.linked(item, path.rpartition("/")[2])
                return [self.shown(each, models.Issue) for each in linked]
            case "POST", "/issues":
                made = self.shown(self.items[self.add(**body)], models.Issue)
                if self.after_issue:
                    self.after_issue()
                return made
            case "POST", "/issues/N/comments":
                return valid(
                    models.IssueComment, self.comment(item["number"], self.login, body["body"])
                )
            case "GET", "/issues/N/comments":
                return [valid(models.IssueComment, comment) for comment in item["comments"]]
            case "PATCH", "/issues/comments/N":
                comment = self.comments()[number - 1]
                comment.update(body)
                return valid(models.IssueComment, comment)
            case "GET", "/check-runs/N/annotations":
                notes = self.runs[number - 1]["notes"]
                place = {"path": "src/a.txt", "start_line": 1}
                return [valid(models.CheckAnnotation, place | {"message": n}) for n in notes]
            case "GET", "/actions/jobs/N/logs":
                return "".join(
                    f"{now()} {line}\n" for line in self.runs[number - 1]["log"].splitlines()
                )
            case "GET", _ if path.endswith("/permission"):
                level = "write" if path.split("/")[2] in self.writers else "read"
                return valid(models.RepositoryCollaboratorPermission, {"permission": level})
        raise RefusedError(404, "Not Found")

    def merge(self, item, body):
        if body["sha"] != self.head_of(item["number"]):
            raise RefusedError(409, "Head branch was modified. Review and try the merge again.")
        if body["merge_method"] not in self.methods:
            raise RefusedError(
                405,
                f"{body['merge_method'].capitalize()} merges are not allowed on this repository.",
            )
        if self.queue is not None:
            raise RefusedError(405, "Changes must be made through the merge queue")
        if self.protection:
            raise RefusedError(405, self.protection)
        commit = self.squash(
            item["number"], self.login, f"{body['commit_title']}\n\n{body['commit_message']}"
        )
        return valid(models.PullRequestMergeResult, {"sha": commit, "merged": True})


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        server, url = self.server, urlsplit(self.path)
        query, length = dict(parse_qsl(url.query)), int(self.headers.get("Content-Length") or 0)
        body = json.loads(self.rfile.read(length)) if length else {}
        host, token = self.headers["Host"], self.headers.get("Authorization", "").rpartition(" ")[2]
        server.tokens.add((host, token))
        is_server = server.tls and not host.startswith("api.")
        path = url.path.removeprefix("/api/v3" if is_server else "")
        path = path.removeprefix(f"/repos/{server.slug}")
        server.requests.append(f"{self.command} {path}")
        status, headers = 200, {}
        try:
            if TOKEN not in token:
                raise RefusedError(401, "Bad credentials")
            if self.headers.get("X-GitHub-Api-Version", "2022-11-28") not in server.versions:
                raise RefusedError(400, "Bad Request")
            if time.time() < (server.limited_until or 0):
                headers = {
                    "x-ratelimit-remaining": "0",
                    "x-ratelimit-reset": str(int(server.limited_until)),
                }
                raise RefusedError(403, "API rate limit exceeded")
            if server.secondary_limit:
                raise RefusedError(
                    server.secondary_limit, "You have exceeded a secondary rate limit"
                )
            reply = server.answer(self.command, path, query, body)
        except RefusedError as refusal:
            status, reply = refusal.args[0], valid(models.BasicError, {"message": refusal.args[1]})
        listing = reply if isinstance(reply, Listing) else None
        reply = listing.items if listing else reply
        if isinstance(reply, list):
            page = int(query.get("page", 1))
            if len(reply) > page * PAGE:
                origin = server.next_pages_at or (f"https://{host}" if server.tls else server.url)
                headers["Link"] = (
                    f'<{origin}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
                )
            reply = reply[(page - 1) * PAGE : page * PAGE]
        if listing:
            reply = valid(listing.model, {listing.key: reply})
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for name, value in (
            headers | {"Content-Type": "application/json", "Content-Length": len(data)}
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as secure:
            Handler(secure, self.client_address, self.server)

    do_GET = do_POST = do_PATCH = do_PUT = handle_any

    def date_time_string(self, timestamp=None):
        return super().date_time_string(time.time() + self.server.ahead)

    def log_message(self, *_):
        pass
