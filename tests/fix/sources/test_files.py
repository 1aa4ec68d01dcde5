import csv
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import FixConfig, IssueSource
from bug_hunter.fix.sources import Issue, IssueNotFoundError, fetch_issue, search_issues

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
CLEAN = 'issue_id,summary,steps,status\n12,Café fails,"Open /\nClick, twice",Open\nB-2,Old,,Done\n'


def local(repo, **fields):
    repo.write({"issues/sources/A-1.json": json.dumps({"summary": "Wrong", **fields})})
    return fetch_issue("a-1", FixConfig(repo.path), repo.path.parent / "out")


def table(folder, data, **options):
    (folder / "bugs.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return FixConfig(folder, IssueSource("csv", {"path": "bugs.csv", **options}))


def test_a_local_issue_is_redacted_and_round_trips(repo, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "plain-words-only")
    repo.write({"issues/shots/a b.jpg": PNG, "issues/sources/log.txt": f"used {TOKEN}"})
    attachments = [{"type": "screenshot", "path": "issues\\shots\\a b.jpg"}, "log.txt"]
    issue = local(
        repo, Steps=f"a\nb {TOKEN}", comments=["plain-words-only"], attachments=attachments
    )
    assert (issue.issue_id, len(issue.reproduction_steps)) == ("A-1", 2)
    assert [(path.name, path.read_bytes()) for path in issue.images] == [("1-a_b.png", PNG)]
    everything = json.dumps(issue.to_json()) + issue.files[1].read_text()
    assert TOKEN not in everything
    assert "plain-words-only" not in everything
    assert schemas.problems(issue.to_json(), "issue") == []
    assert Issue.from_json(json.loads(json.dumps(issue.to_json()))) == issue


def test_attachments_cannot_pull_in_other_files(repo, tmp_path):
    (tmp_path / "private.png").write_bytes(PNG)
    repo.write({".env": "A=1", "movie.mp4": b"\0\0\0\x18ftyp\xff", "big.png": PNG + bytes(5 << 20)})
    (repo.path / "link.png").symlink_to(tmp_path / "private.png")
    names = ["../private.png", str(tmp_path / "private.png"), "link.png", ".env", ".git/config"]
    issue = local(repo, attachments=[*names, "file:///a.png", "movie.mp4", "big.png", "gone.png"])
    assert issue.files == []
    assert [bool(each.skipped) for each in issue.attachments] == [True] * 9


@pytest.mark.parametrize("issue_id", ["../other", "*", "A-1\0", "A-1.json/../A-1"])
def test_an_id_is_no_path(repo, issue_id):
    local(repo)
    repo.write({"issues/other.json": '{"summary": "x"}'})
    with pytest.raises(IssueNotFoundError):
        fetch_issue(issue_id, FixConfig(repo.path), repo.path)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(each) for each in ("utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\nBugs, by week;;\n\n Issue ID ;TITLE;Steps;State\n;;;\n"
        '12,0;Café fails;"Open /\nClick, twice"\n',
        "Issue id\tIssue key\tSummary\tSteps\n"
        '9\t12.0\tCafé fails\t"Open /\n\nClick, twice"\nTotal\n',
        CLEAN + CLEAN,
    ],
)
def test_a_table_as_people_keep_it(tmp_path, data):
    config = table(tmp_path, data)
    assert search_issues("", config) == ["12"]
    steps = ("Open /", "Click, twice")
    assert fetch_issue("12", config, tmp_path) == Issue(
        "12", "Café fails", reproduction_steps=steps
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Błąd przy zapisie zamówienia"),
        ("cp1251", "Ошибка при сохранении заказа"),
        ("cp950", "搜尋清除按鈕點擊無反應"),
        ("ascii", "Searching for a+AGEAYgBj-b or ~{<:Ky~} fails"),
        ("utf-8", "It prints \x1b[31mé\x1b(B"),
    ],
)
def test_code_pages(tmp_path, encoding, text):
    data = f"issue_id,summary,module\r\nBUG-1,{text},Cart\r\n".encode(encoding)
    assert fetch_issue("bug-1", table(tmp_path, data), tmp_path).summary == text


@given(st.text(st.sampled_from('ab é漢😀",;\t|\n'), max_size=20), st.sampled_from(",;\t|"))
def test_any_cell_survives_any_separator(tmp_path, text, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([["id", "title"], ["1", f"<{text}>"]])
    assert fetch_issue("1", table(tmp_path, stream.getvalue()), tmp_path).summary == f"<{text}>"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("id,title\n1,a\n\n1.0,b\n", "rows 2, 4"),
        ('id,title\n1,"open\n2,b\n', "bugs.csv:2: a quoted cell"),
        ("id,title\n1,a, and b\n", "more cells"),
        ("id,title\n1,\n", "row 2, has no summary"),
        ("Nr,Problem\n1,a\n", "issue_source.columns"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        fetch_issue("1", table(tmp_path, data), tmp_path)


def test_own_headings_and_searches(tmp_path):
    data = "Nr,Problem,Priority,Status\n1,Cart empty,Very high,\n2,Cart slow,Low,\n3,Old,Low,Done\n"
    config = table(tmp_path, data, columns={"issue_id": "Nr", "summary": "problem"})
    assert search_issues("priority='very high'", config) == ["1"]
    assert search_issues("cart SLOW", config) == ["2"]
    assert search_issues("status=done", config) == ["3"]
    with pytest.raises(InputError, match="prio"):
        search_issues("prio=low", config)


def test_without_chardet_only_an_unnamed_code_page_asks_for_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert search_issues("café", table(tmp_path, CLEAN.encode(encoding))) == ["12"]
    data = CLEAN.encode("cp1252")
    assert search_issues("café", table(tmp_path, data, encoding="cp1252")) == ["12"]
    with pytest.raises(
        InputError, match=r"(?s)bugs\.csv.*issue_source\.encoding.*install.*chardet"
    ):
        search_issues("", table(tmp_path, data))
