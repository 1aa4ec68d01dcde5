"""GitHub and GitLab on loopback: one pull request of a real repository, under their rules.

The pull request is from the checked-out branch into `main`. `push()` moves its head.
"""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from support.loopback import serve

TOKEN = "token-of-the-test"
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
        return next(note for note in self.notes if note["id"] == int(number))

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
            require(request.headers["authorization"] == f"Bearer {TOKEN}", 401, "Bad credentials")
            for pattern, status in self.refusals.items():
                require(not re.search(pattern, f"{request.method} {request.path}"), status, "No")
            is_write = request.method != "GET" and "graphql" not in request.path
            require(
                not (is_write and self.read_only), 403, "Resource not accessible by integration"
            )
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
        event = {"pull_request": {"number": 7, "head": head, "base": {"sha": self.base}}}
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
        merged = [{"number": 7, "merged_at": _now()}]
        return {
            "GET /api/v3/user": lambda r: (403, {"message": "Resource not accessible"}),
            "POST /api/graphql": lambda r: (200, viewer),
            f"GET {repo}/pulls/7": lambda r: (200, {"head": {"sha": self.head}}),
            f"GET {repo}/pulls/7/files": lambda r: self.paged(r, files),
            rf"GET {repo}/commits/\w+/pulls": lambda r: self.paged(r, merged),
            f"GET {repo}/(pulls|issues)/7/comments": self.comments,
            rf"GET {repo}/pulls/comments/(\d+)/reactions": self.reactions,
            f"GET {repo}/collaborators/(.+)/permission": self.permission,
            f"POST {repo}/pulls/7/reviews": self.review,
            f"POST {repo}/issues/7/comments": self.comment,
            rf"PATCH {repo}/(pulls|issues)/comments/(\d+)": self.edit_comment,
        }

    def comment(self, request):
        return 201, self.add(self.we, request.json["body"]) | {"user": {"login": self.we}}

    def comments(self, request, kind):
        rows = [
            note
            | {"user": {"login": note["author"]}, "in_reply_to_id": note["parent"]}
            | {"reactions": {"total_count": len(note["emoji"])}}
            for note in self.notes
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
        return 200, {}


class GitLab(Forge):
    we, longest_body, thumbs = "project_5_bot", 1_000_000, ("thumbsdown", "thumbsup")
    people = (we, *ROLES, "stranger")

    def environment(self, folder, source="team/shop"):
        return {
            "CI_API_V4_URL": f"{self.server.url}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5" if source == "team/shop" else "6",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.base,
            "CI_COMMIT_SHA": self.head,
            "GITLAB_TOKEN": TOKEN,
        }

    def person(self, name):
        return {"id": self.people.index(name), "username": name}

    @property
    def refs(self):
        return {"base_sha": self.base, "start_sha": self.base, "head_sha": self.head}

    def routes(self):
        project = "/api/v4/projects/(?:5|team%2Fshop)"
        merge = f"{project}/merge_requests/7"
        files = [{"old_path": old, "new_path": new, "diff": text} for old, new, text in self.files]
        merged = [{"iid": 7, "state": "merged"}]
        return {
            "GET /api/v4/user": lambda r: (200, self.person(self.we)),
            f"GET {merge}": lambda r: (200, {"sha": self.head, "diff_refs": self.refs}),
            f"GET {merge}/diffs": lambda r: self.paged(r, files),
            f"GET {merge}/changes": lambda r: (200, {"changes": files}),
            rf"GET {project}/repository/commits/\w+/merge_requests": lambda r: (200, merged),
            f"GET {merge}/discussions": self.discussions,
            rf"GET {merge}/notes/(\d+)/award_emoji": self.reactions,
            rf"GET {project}/members/all/(\d+)": self.member,
            f"POST {merge}/discussions": self.discuss,
            f"POST {merge}/notes": self.comment,
            rf"PUT {merge}/notes/(\d+)": self.edit,
            rf"PUT {merge}/discussions/d(\d+)": self.resolve,
        }

    def comment(self, request):
        return 201, self.add(self.we, request.json["body"]) | {"author": self.person(self.we)}

    def discussions(self, request):
        threads = {}
        for note in self.notes:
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


def _now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@contextmanager
def hosted(kind, repo):
    forge = kind(repo)
    with serve(forge.answer) as forge.server:
        yield forge
