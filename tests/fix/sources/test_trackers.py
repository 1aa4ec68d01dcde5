import gzip
import json
from base64 import b64encode

import pytest

from bug_hunter.core.errors import BugHunterError, IncompleteError, InputError
from bug_hunter.fix.config import FixConfig, IssueSource
from bug_hunter.fix.sources import IssueNotFoundError, fetch_issue, search_issues
from bug_hunter.fix.sources.jira import joined_jql
from support.loopback import serve

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
SECRET = "plain-words-only"


@pytest.fixture
def source(tmp_path, monkeypatch):
    for name in ("JIRA_API_TOKEN", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, SECRET)
    return lambda kind, **options: FixConfig(tmp_path, IssueSource(kind, options))


@pytest.fixture
def elsewhere():
    """Another host, which must never see a credential."""
    with serve(lambda request: (200, PNG)) as server:
        yield server
    assert not [
        each
        for each in server.requests
        if {"authorization", "cookie"} & set(map(str.lower, each.headers))
    ]


def node(kind, *content, **attrs):
    children = [
        {"type": "text", "text": each} if isinstance(each, str) else each for each in content
    ]
    return {"type": kind, "content": children, "attrs": attrs}


def test_a_cloud_issue(source, elsewhere, tmp_path, monkeypatch):
    monkeypatch.setenv("JIRA_USER_EMAIL", "dev@example.com")
    steps = node("orderedList", *(node("listItem", node("paragraph", s)) for s in ("Open", "Pay")))
    intro = node("paragraph", node("mention", text="@Dev"), f" used {SECRET}")
    comments = [{"author": {"displayName": "Dev"}, "body": node("paragraph", c)} for c in "abc"]

    def answer(request):
        if request.path.endswith("/comment"):
            return 200, {"total": 3, "comments": comments[int(request.query["startAt"]) :][:2]}
        if request.path.endswith("/content/7"):
            return 303, b"", {"location": f"{elsewhere.url}/media", "set-cookie": "session=1"}
        if request.path == "/huge":
            return 200, PNG + bytes(6 << 20)
        attachments = [
            {"id": 7, "filename": "../../up.png", "content": f"{elsewhere.url}/direct"},
            {"id": 8, "filename": "huge.png", "size": 1, "content": f"{jira.url}/huge"},
        ]
        fields = {
            "summary": "Cannot pay",
            "description": node("doc", intro, node("heading", "Steps to reproduce"), steps),
            "components": [{"name": "Cart"}],
            "customfield_1": "A receipt",
            "comment": {"total": 3, "comments": comments[:1]},
            "attachment": attachments,
        }
        return 200, {"key": "S-1", "fields": fields, "names": {"customfield_1": "Expected Result"}}

    with serve(answer) as jira:
        issue = fetch_issue("s-1", source("jira", url=jira.url), tmp_path / "out")
    basic = b64encode(f"dev@example.com:{SECRET}".encode()).decode()
    assert jira.requests[0].path == "/rest/api/3/issue/S-1"
    assert jira.requests[0].headers["authorization"] == f"Basic {basic}"
    assert (issue.module, issue.expected) == ("Cart", "A receipt")
    assert issue.reproduction_steps == ("Open", "Pay")
    assert issue.comments == ("Dev: a", "Dev: b", "Dev: c")
    assert issue.description.startswith("@Dev used")
    assert SECRET not in issue.description
    assert issue.images == [tmp_path / "out" / "1-up.png"]
    assert "over the limit" in issue.attachments[1].skipped
    assert [each.path for each in elsewhere.requests] == ["/media"]


def test_cloud_search_waits_when_throttled_and_stops_at_a_repeated_token(source):
    answers = [
        (429, {}, {"retry-after": "0"}),
        (200, {"issues": [{"key": "S-1"}], "nextPageToken": "t"}),
        (200, {"issues": [{"key": "S-2"}], "nextPageToken": "t"}),
    ]
    with serve(lambda request: answers.pop(0)) as jira:
        config = source("jira", url=jira.url, deployment="cloud", jql_base="project = S")
        assert search_issues("a = 1 OR b = 2", config) == ["S-1", "S-2"]
    last = jira.requests[-1]
    assert (last.method, last.path) == ("POST", "/rest/api/3/search/jql")
    assert (last.json["jql"], last.json["nextPageToken"]) == (
        "(project = S) AND (a = 1 OR b = 2)",
        "t",
    )


def test_data_center_search_pages_by_what_it_got(source):
    keys = [f"S-{number}" for number in range(5)]

    def answer(request):
        page = keys[int(request.query["startAt"]) :][:2]
        return 200, {"total": 5, "issues": [{"key": key} for key in page]}

    with serve(answer) as jira:
        assert search_issues("text ~ 'a&b#c'", source("jira", url=f"{jira.url}/jira/")) == keys
    first = jira.requests[0]
    assert (first.path, first.query["jql"]) == ("/jira/rest/api/2/search", "text ~ 'a&b#c'")
    assert first.headers["authorization"] == f"Bearer {SECRET}"


def test_an_order_stays_outside_the_brackets():
    joined = joined_jql("a = 1 ORDER BY rank", 'text ~ "order by"')
    assert joined == '(a = 1) AND (text ~ "order by") ORDER BY rank'


@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        (
            (200, {"issues": []}, {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}),
            InputError,
            "refused",
        ),
        ((401, {"message": SECRET}), InputError, "JIRA_API_TOKEN"),
        ((400, {"errorMessages": ["No field 'x'"]}), InputError, "No field"),
        ((400, {"echo": SECRET}), InputError, "400"),
        ((429, {}, {"retry-after": "3600"}), IncompleteError, "later"),
        ((200, b"<html>Log in"), IncompleteError, "login page"),
        ((200, {}), IncompleteError, "no list"),
        ((200, gzip.compress(b"{}"), {"content-encoding": "gzip"}), IncompleteError, "compressed"),
        ((302, b"", {"location": "/again"}), IncompleteError, "without end"),
    ],
)
def test_a_refusal_is_never_an_empty_list(source, answer, kind, message):
    with serve(lambda request: answer) as jira, pytest.raises(kind, match=message) as caught:
        search_issues("x = 1", source("jira", url=jira.url))
    assert SECRET not in str(caught.value)


def test_an_api_call_is_not_followed_to_another_host(source, elsewhere, tmp_path):
    redirect = (307, b"", {"location": elsewhere.url})
    with serve(lambda request: redirect) as jira, pytest.raises(InputError, match="redirects"):
        fetch_issue("S-1", source("jira", url=jira.url), tmp_path)
    assert elsewhere.requests == []


@pytest.mark.parametrize("kind", ["jira", "github"])
def test_odd_ids_are_not_sent_and_unknown_ones_are_not_found(source, tmp_path, kind):
    with serve(lambda request: (404, {})) as server:
        config = source(kind, url=server.url, api_url=server.url, repository="o/r")
        for issue_id in ("../../user", "1?a=b", "S-1/comment", "other/repo#1", "404"):
            with pytest.raises(IssueNotFoundError):
                fetch_issue(issue_id, config, tmp_path)
    assert len(server.requests) == 1


def test_a_github_issue(source, elsewhere, repo, tmp_path):
    def answer(request):
        if request.path.startswith("/repos/o/r"):  # it has been renamed
            query = "&".join(f"{key}={value}" for key, value in request.query.items())
            return 301, {}, {"location": f"/repositories/1{request.path[10:]}?{query}"}
        if request.path.endswith("/comments"):
            link = (
                {} if "page" in request.query else {"link": f'<{elsewhere.url}?page=2>; rel="next"'}
            )
            return 200, [{"user": None, "body": request.query.get("page", "1")}], link
        if request.path == "/shot":
            return 200, PNG
        images = f'<img width="9" src="{api.url}/shot?jwt=a&amp;b=c"><img src="{elsewhere.url}/x">'
        body = "### Steps to reproduce\r\n1. Open\r\n\r\n### Expected behavior\r\n_No response_"
        return 200, {"title": "Broken", "body": body, "body_html": images, "comments": 2}

    repo.git("remote", "add", "origin", "git@git.example.com:o/r.git")
    with serve(answer) as api:
        config = FixConfig(repo.path, IssueSource("github", {"api_url": api.url}))
        issue = fetch_issue("#12", config, tmp_path / "out")
    assert (issue.issue_id, issue.reproduction_steps, issue.expected) == ("12", ("Open",), "")
    assert issue.comments == ("ghost: 1", "ghost: 2")
    assert (len(issue.images), elsewhere.requests) == (1, [])
    *calls, image = api.requests
    assert {each.headers["authorization"] for each in calls} == {f"Bearer {SECRET}"}
    assert (image.query, image.headers["authorization"]) == ({"jwt": "a", "b": "c"}, None)


def test_github_searches_leave_out_pull_requests_and_refuse_a_part(source, tmp_path):
    items = [{"number": 1}, {"number": 2, "pull_request": {}}]
    answers = [
        (403, {"message": "secondary rate limit"}, {"retry-after": "0"}),
        (200, items),
        (200, {"items": items}),
        (200, {"items": items, "incomplete_results": True}),
        (200, items[1]),
    ]
    with serve(lambda request: answers.pop(0)) as api:
        config = source("github", api_url=api.url, repository="o/r")
        assert search_issues("", config) == search_issues("label:bug", config) == ["1"]
        assert api.requests[-1].query["q"] == "repo:o/r is:issue is:open label:bug"
        with pytest.raises(IncompleteError, match="only a part"):
            search_issues("slow", config)
        with pytest.raises(IssueNotFoundError, match="pull request"):
            fetch_issue("2", config, tmp_path)


def sheet(source, server, **options):
    url = f"{server.url}/spreadsheets/d/ID/edit?usp=sharing#gid=7"
    return source("google_sheets", sheet_url=url, api_url=server.url, **options)


def private_sheet(request):
    if request.path == "/token":
        return 200, {"access_token": "granted", "expires_in": 3600}
    if request.path.endswith("/export"):
        return 200, b"<html>Sign in", {"content-type": "text/html"}
    if "/values/" in request.path:
        return 200, {
            "values": [["Bugs"], [], ["ID", "Title", "Actual"], [12.0, "a"], [3, "b", "", "?"]]
        }
    tabs = [{"title": "Notes"}, {"sheetId": 7, "title": "Q1/'27"}]
    return 200, {"sheets": [{"properties": tab} for tab in tabs]}


def test_a_link_shared_sheet(source, tmp_path):
    content = (200, "ID,Title\r\n12,Café".encode(), {"content-type": "text/csv"})
    with (
        serve(lambda request: content) as storage,
        serve(lambda request: (307, b"", {"location": storage.url})) as docs,
    ):
        assert fetch_issue("12", sheet(source, docs), tmp_path).summary == "Café"
    assert docs.requests[0].query == {"format": "csv", "gid": "7"}


def test_a_private_sheet_needs_credentials(source, monkeypatch):
    with serve(private_sheet) as google:
        with pytest.raises(BugHunterError, match="private"):
            search_issues("", sheet(source, google))
        monkeypatch.setenv("GOOGLE_API_KEY", SECRET)
        assert search_issues("", sheet(source, google)) == ["12", "3"]
        last = google.requests[-1]
        assert (last.headers["x-goog-api-key"], last.query) == (SECRET, {})
        assert last.path == "/v4/spreadsheets/ID/values/%27Q1%2F%27%2727%27"
        with pytest.raises(InputError, match="it has 'Notes'"):
            search_issues("", sheet(source, google, worksheet="Bugs"))


def test_a_service_account(source, tmp_path, monkeypatch):
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    monkeypatch.setenv("GOOGLE_CREDENTIALS_FILE", "key.json")
    with serve(private_sheet) as google:
        account = {"client_email": "bot@example.com", "token_uri": f"{google.url}/token"}
        (tmp_path / "key.json").write_text(json.dumps(account | {"private_key": pem.decode()}))
        assert fetch_issue("3", sheet(source, google), tmp_path).summary == "b"
        assert google.requests[-1].headers["authorization"] == "Bearer granted"
        (tmp_path / "key.json").write_text(json.dumps(account | {"private_key": "torn"}))
        with pytest.raises(InputError, match="not the key file"):
            search_issues("", sheet(source, google))
