"""GitHub and GitLab on loopback: one pull request of a real repository, under their rules.

The pull request is from the checked-out branch into `main`. `push()` moves its head, and
`merge()` merges it and starts the next one.
"""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from support.loopback import serve

TOKEN, READ_TOKEN = "token-of-the-test", "token-that-only-reads"
ROLES = {"owner": 50, "writer": 30, "reader": 20}


class Refusal(Exception):
    pass


def require(condition, status, message):
    if not condition:
        raise Refusal(status, {"message": message})


def lines_of(patch):
    """{new line: (hunk, old line or None)}"""
    found, hunk, old, new = {}, 0, 0, 0
    for line in patch.split("\n"):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            hunk, old, new = hunk + 1, int(header[1]), int(header[2])
        elif line[:1] in ("+", " "):
            found[new] = hunk, old if line[0] == " " else None
            old, new = old + (line[0] == " "), new + 1
        elif line[:1] == "-":
            old += 1
    return found


class Forge:
    def __init__(self, repo):
        self.repo, self.notes, self.ids = repo, [], count(1)
        self.page_size, self.read_only, self.takes_positions = 100, False, True
        self.faults = []  # (method, answer), each given once in place of the real answer
        self.refusals = {}  # {pattern of "METHOD path": status}, for what a server lacks
        self.number, self.merged, self.reviews = 7, {}, []
        self.push()

    def push(self):
        def ask(*words):
            return self.repo.git(*words).decode()

        self.head, self.base = ask("rev-parse", "HEAD").strip(), ask("merge-base", "main", "HEAD")
        self.base = self.base.strip()
        parts = ask("diff", "-M", self.base, self.head).split("diff --git ")[1:]
        self.files = [
            (*re.match(r"a/(.*) b/(.*)", part).groups(), "".join(part.partition("@@ ")[1:]))
            for part in parts
        ]

    def merge(self):
        """Squashes it into `main`, and branches off again."""
        self.repo.git("switch", "-q", "main")
        self.repo.git("merge", "-q", "--squash", self.head)
        commit = self.repo.commit()
        self.merged[self.number] = {"notes": self.notes, "commit": commit, "at": _now()}
        self.number, self.notes, self.reviews = self.number + 1, [], []
        self.repo.git("switch", "-qC", "feature")
        return commit

    def enqueue(self, ahead):
        """Checks out what a queue that squashes would test. Returns its parent and itself."""
        self.repo.git("switch", "-q", "--detach", "main")
        parent = self.repo.commit(ahead)
        self.repo.git("merge", "-q", "--squash", self.head)
        return parent, self.repo.commit()

    def notes_of(self, number):
        require(int(number) in (self.number, *self.merged), 404, "Not Found")
        return self.notes if int(number) == self.number else self.merged[int(number)]["notes"]

    def listed(self, request, rows, **newest_merged_first):
        """Without these parameters, a forge lists other requests or takes another order."""
        is_right = newest_merged_first.items() <= request.query.items()
        return self.paged(request, rows[::-1] if is_right else [])

    def lines(self, path):
        return next((lines_of(patch) for _, new, patch in self.files if new == path), {})

    def add(self, author, body, **fields):
        require(0 < len(body) <= self.longest_body, 422, "Body is too long")
        note = {"id": next(self.ids), "author": author, "body": body, "created_at": _now()}
        self.notes.append(note | {"path": None, "parent": None, "emoji": [], **fields})
        return self.notes[-1]

    def reply(self, note, author, body):
        self.add(author, body, parent=note["id"], path=note["path"])

    def react(self, note, author, *, up):
        name = self.thumbs[up]
        note["emoji"].append({"id": next(self.ids), "author": author, "name": name, "at": _now()})

    def note(self, number):
        notes = (note for each in (self.number, *self.merged) for note in self.notes_of(each))
        return next(note for note in notes if note["id"] == int(number))

    def edit(self, request, number):
        require(self.note(number)["author"] == self.we, 403, "not yours")
        require(len(request.json["body"]) <= self.longest_body, 422, "Body is too long")
        self.note(number)["body"] = request.json["body"]
        return 200, {}

    @property
    def inline(self):
        return [n for n in self.notes if n["author"] == self.we and n["path"] and not n["parent"]]

    @property
    def summary(self):
        [note] = [n for n in self.notes if n["author"] == self.we and not n["path"]]
        return note["body"]

    @property
    def writes(self):
        return [r for r in self.server.requests if r.method != "GET" and "graphql" not in r.path]

    def paged(self, request, rows):
        size = min(int(request.query.get("per_page", 20)), self.page_size)
        page = int(request.query.get("page", 1))
        link = {"link": f'<{self.server.url}{request.path}?page={page + 1}>; rel="next"'}
        return 200, rows[(page - 1) * size : page * size], link if page * size < len(rows) else {}

    def answer(self, request):
        try:
            token = request.headers["authorization"].removeprefix("Bearer ")
            require(token in (TOKEN, READ_TOKEN), 401, "Bad credentials")
            for pattern, status in self.refusals.items():
                require(not re.search(pattern, f"{request.method} {request.path}"), status, "No")
            is_write = request.method != "GET" and "graphql" not in request.path
            only_reads = self.read_only or token == READ_TOKEN
            require(not (is_write and only_reads), 403, "Resource not accessible by integration")
            if (
                self.faults
                and self.faults[0][0] == request.method
                and "graphql" not in request.path
            ):
                return self.faults.pop(0)[1]
            for route, handler in self.routes().items():
                if found := re.fullmatch(route, f"{request.method} {request.path}"):
                    return handler(request, *found.groups())
        except Refusal as refusal:
            return refusal.args
        return 404, {"message": "Not Found"}


class GitHub(Forge):
    we, longest_body, thumbs = "github-actions[bot]", 65_536, ("-1", "+1")

    def environment(self, folder, source="team/shop"):
        head = {"sha": self.head, "repo": {"full_name": source}}
        pull = {"number": self.number, "head": head, "base": {"sha": self.base}}
        return self._job(folder, {"pull_request": pull})

    def push_job(self, folder, before, commit):
        return self._job(folder, {"before": before}) | {"GITHUB_SHA": commit}

    def queue_job(self, folder, parent, commit):
        branch = f"refs/heads/gh-readonly-queue/main/pr-{self.number}-{parent}"
        group = {"head_ref": branch, "head_sha": commit, "base_sha": parent}
        return self._job(folder, {"merge_group": group}) | {"GITHUB_SHA": commit}

    def _job(self, folder, event):
        (folder / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_API_URL": f"{self.server.url}/api/v3",
            "GITHUB_REPOSITORY": "team/shop",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_TOKEN": TOKEN,
        }

    def routes(self):
        repo = "/api/v3/repos/team/shop"
        files = [{"filename": new, "patch": patch.rstrip("\n")} for _, new, patch in self.files]
        viewer = {"data": {"viewer": {"login": self.we}}}
        pull = f"{repo}/pulls/{self.number}"
        closed = [{"number": 1, "merged_at": None, "merge_commit_sha": self.head}] + [
            {"number": n, "merged_at": m["at"], "updated_at": m["at"]}
            | {"merge_commit_sha": m["commit"]}
            for n, m in self.merged.items()
        ]
        order = {"state": "closed", "sort": "updated", "direction": "desc"}
        return {
            "GET /api/v3/user": lambda r: (403, {"message": "Resource not accessible"}),
            "POST /api/graphql": lambda r: (200, viewer),
            f"GET {repo}/pulls": lambda r: self.listed(r, closed, **order),
            f"GET {pull}": lambda r: (200, {"head": {"sha": self.head}, "base": {"ref": "main"}}),
            f"GET {pull}/files": lambda r: self.paged(r, files),
            f"GET {pull}/reviews": lambda r: self.paged(r, self.reviews),
            rf"GET {repo}/pulls/\d+/reviews": lambda r: (200, []),
            rf"GET {repo}/(pulls|issues)/(\d+)/comments": self.comments,
            rf"GET {repo}/pulls/comments/(\d+)/reactions": self.reactions,
            f"GET {repo}/collaborators/(.+)/permission": self.permission,
            f"POST {pull}/reviews": self.review,
            f"POST {repo}/issues/{self.number}/comments": self.comment,
            rf"PATCH {repo}/(pulls|issues)/comments/(\d+)": self.edit_comment,
        }

    def comment(self, request):
        return 201, self.add(self.we, request.json["body"]) | {"user": {"login": self.we}}

    def add_review(self, author, body, *, pending=False):
        when = {"state": "PENDING"} if pending else {"state": "COMMENTED", "submitted_at": _now()}
        self.reviews.append({"id": next(self.ids), "user": {"login": author}, "body": body} | when)

    def comments(self, request, kind, number):
        rows = [
            note
            | {"user": {"login": note["author"]}, "in_reply_to_id": note["parent"]}
            | {"reactions": {"total_count": len(note["emoji"])}}
            for note in self.notes_of(number)
            if bool(note["path"]) == (kind == "pulls")
        ]
        return self.paged(request, rows)

    def edit_comment(self, request, kind, number):
        require(bool(self.note(number)["path"]) == (kind == "pulls"), 404, "Not Found")
        return self.edit(request, number)

    def reactions(self, request, number):
        rows = [
            {"id": e["id"], "user": {"login": e["author"]}, "content": e["name"]}
            | {"created_at": e["at"]}
            for e in self.note(number)["emoji"]
        ]
        return self.paged(request, rows)

    def permission(self, request, name):
        return 200, {"permission": {50: "admin", 30: "write"}.get(ROLES.get(name), "read")}

    def review(self, request):
        review = request.json
        require(review["event"] == "COMMENT" and review["body"], 422, "would stay pending")
        require(review["commit_id"] == self.head and self.takes_positions, 422, "Unprocessable")
        for comment in review["comments"]:
            lines, last = self.lines(comment["path"]), comment["line"]
            require(last in lines and comment["side"] == "RIGHT", 422, "Line could not be resolved")
            if first := comment.get("start_line"):
                in_hunk = first < last and first in lines and lines[first][0] == lines[last][0]
                require(in_hunk and comment["start_side"] == "RIGHT", 422, "Not the same hunk")
        for comment in review["comments"]:
            span = comment.get("start_line", comment["line"]), comment["line"]
            self.add(self.we, comment["body"], path=comment["path"], span=span)
        self.add_review(self.we, review["body"])
        return 200, {}


class GitLab(Forge):
    we, longest_body, thumbs = "project_5_bot", 1_000_000, ("thumbsdown", "thumbsup")
    people = (we, *ROLES, "stranger")

    def environment(self, folder, source="team/shop"):
        return self._job(self.head) | {
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_MERGE_REQUEST_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5" if source == "team/shop" else "6",
            "CI_MERGE_REQUEST_IID": str(self.number),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.base,
        }

    def push_job(self, folder, before, commit, branch="main"):
        push = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": before}
        opened = {"CI_OPEN_MERGE_REQUESTS": f"team/shop!{self.number}"}
        where = {"CI_COMMIT_BRANCH": branch, **(opened if branch == "feature" else {})}
        return self._job(commit) | push | where

    def queue_job(self, folder, parent, commit):
        return self.environment(folder) | {
            "CI_COMMIT_SHA": commit,
            "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": self.head,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": parent,
        }

    def _job(self, commit):
        return {
            "CI_API_V4_URL": f"{self.server.url}/api/v4",
            "CI_PROJECT_ID": "5",
            "CI_PROJECT_PATH": "team/shop",
            "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_SHA": commit,
            "GITLAB_TOKEN": TOKEN,
        }

    def person(self, name):
        return {"id": self.people.index(name), "username": name}

    @property
    def refs(self):
        return {"base_sha": self.base, "start_sha": self.base, "head_sha": self.head}

    def routes(self):
        project = "/api/v4/projects/(?:5|team%2Fshop)"
        merge = f"{project}/merge_requests/{self.number}"
        files = [{"old_path": old, "new_path": new, "diff": text} for old, new, text in self.files]
        merged = [
            {"iid": n, "updated_at": m["at"], "sha": "0" * 40}
            | {"merge_commit_sha": None, "squash_commit_sha": m["commit"]}
            for n, m in self.merged.items()
        ]
        order = {"state": "merged", "order_by": "updated_at"}
        request = {"sha": self.head, "diff_refs": self.refs, "target_branch": "main"}
        return {
            "GET /api/v4/user": lambda r: (200, self.person(self.we)),
            f"GET {merge}": lambda r: (200, request),
            f"GET {merge}/diffs": lambda r: self.paged(r, files),
            f"GET {merge}/changes": lambda r: (200, {"changes": files}),
            f"GET {project}/merge_requests": lambda r: self.listed(r, merged, **order),
            rf"GET {project}/merge_requests/(\d+)/discussions": self.discussions,
            rf"GET {project}/merge_requests/\d+/notes/(\d+)/award_emoji": self.reactions,
            rf"GET {project}/members/all/(\d+)": self.member,
            f"POST {merge}/discussions": self.discuss,
            f"POST {merge}/notes": self.comment,
            rf"PUT {merge}/notes/(\d+)": self.edit,
            rf"PUT {merge}/discussions/d(\d+)": self.resolve,
        }

    def comment(self, request):
        return 201, self.add(self.we, request.json["body"]) | {"author": self.person(self.we)}

    def discussions(self, request, number):
        threads = {}
        for note in self.notes_of(number):
            row = note | {"author": self.person(note["author"]), "system": False}
            row["type"] = "DiffNote" if note["path"] else None
            threads.setdefault(f"d{note['parent'] or note['id']}", []).append(row)
        return self.paged(request, [{"id": name, "notes": rows} for name, rows in threads.items()])

    def reactions(self, request, number):
        rows = [
            e | {"user": self.person(e["author"]), "created_at": e["at"]}
            for e in self.note(number)["emoji"]
        ]
        return self.paged(request, rows)

    def member(self, request, number):
        require(self.people[int(number)] in ROLES, 404, "404 Not found")
        return 200, {"access_level": ROLES[self.people[int(number)]]}

    def discuss(self, request):
        body, at = request.json["body"], request.json["position"]
        lines, line = self.lines(at["new_path"]), at["new_line"]
        require(self.refs.items() <= at.items() and at["position_type"] == "text", 400, "position")
        is_placed = line in lines and lines[line][1] == at.get("old_line") and at["old_path"]
        require(is_placed and self.takes_positions, 400, "line_code can't be blank")
        below = re.search(r"(?m)^`+suggestion:-0\+(\d+)$", body)
        span = line, line + int(below[1] if below else 0)
        return 201, self.add(self.we, body, path=at["new_path"], span=span)

    def resolve(self, request, number):
        self.note(number)["resolved"] = request.json["resolved"]
        return 200, {}


def gitlab_pipeline(config, variables, stages=("build",), own_jobs=True):
    """The jobs that GitLab makes of an included file, beside the project's own in this pipeline."""

    def holds(condition):
        code = re.sub(r"\$(\w+)", lambda name: repr(variables.get(name[1])), condition)
        return eval(code.replace("&&", "and").replace("||", "or").replace("null", "None"))

    jobs = {}
    for name in (name for name in config if not name.startswith(".")):
        job = {"stage": "test"} | config.get(config[name].get("extends"), {}) | config[name]
        assert job["stage"] in (".pre", *stages, ".post"), "chosen stage does not exist"
        rule = next((rule for rule in job["rules"] if holds(rule["if"])), {"when": "never"})
        if rule.get("when") != "never":
            assert all(need["optional"] or need["job"] in jobs for need in job["needs"])
            jobs[name] = job | rule | {"variables": job["variables"] | rule.get("variables", {})}
    is_made = own_jobs or any(job["stage"] not in (".pre", ".post") for job in jobs.values())
    return jobs if is_made else {}


def _now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@contextmanager
def hosted(kind, repo):
    forge = kind(repo)
    with serve(forge.answer) as forge.server:
        yield forge
