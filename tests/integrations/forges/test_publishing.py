import json
import os
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.integrations.forges import github, merged
from support import write_json
from support.reports import TESTED_FIX, proof, with_proofs
from support.reviews import AGENT, BASE, BUG, BUGGY, FIX, FIXED, LINE, Branch, off_by_one
from support.scripted_forges import GitHub, GitLab, hosted

OUTSIDE = off_by_one(file="old.py", line=2, description="Division by zero", fix_code="")
on_both = pytest.mark.parametrize("pull", [GitHub, GitLab], indirect=True)


class Pull(Branch):
    def enter_job(self, **options):
        self.enter(self.forge.environment(Path.cwd(), **options))

    def enter(self, variables):
        for name in [name for name in os.environ if name.startswith(("CI_", "GITHUB_"))]:
            self.monkeypatch.delenv(name)
        for name, value in variables.items():
            self.monkeypatch.setenv(name, value)

    def push(self, files):
        self.repo.commit(files)
        self.forge.push()

    def publish(self, *flags):
        return main(["publish", "--repo", str(self.repo.path), "--out-dir", "artifacts", *flags])

    def publish_with(self, *changes):
        """Publishes the last review, with these fields in its items."""
        path = Path("artifacts/verdict.json")
        write_json(path, with_proofs(json.loads(path.read_text("utf-8")), *changes))
        assert self.publish() == 0

    def job(self, findings, variables=None, **options):
        """The steps of a CI job, and the status of its review."""
        self.enter(variables or self.forge.environment(Path.cwd()))
        assert self.publish("--read-answers") == 0
        status = self.review(findings, "--ci-mode", **options)
        assert self.publish() == 0
        return status


@pytest.fixture
def pull(request, repo, monkeypatch):
    monkeypatch.setattr(github, "WRITE_PAUSE_SECONDS", 0)
    pull = Pull(repo)
    with hosted(getattr(request, "param", GitHub), repo) as pull.forge:
        pull.monkeypatch = monkeypatch
        pull.enter_job()
        yield pull


@on_both
def test_a_finding_is_said_once_and_marked_when_fixed(pull):
    forge = pull.forge
    forge.page_size = 1
    assert pull.job([off_by_one(), OUTSIDE]) == 3
    [comment] = forge.inline
    assert (comment["path"], comment["span"]) == ("app.py", (LINE, LINE))
    assert "```suggestion" in comment["body"]
    assert f"\n{FIX}\n```" in comment["body"]
    assert "`old.py:2` Division by zero" in forge.summary
    written = len(forge.writes)
    assert pull.publish() == 0
    assert len(forge.writes) == written

    pull.lose_cache()
    pull.repo.git("reset", "-q", "main")  # a rewritten branch, and other words a line aside
    pull.push({"app.py": f"import os\n{BUGGY}"})
    pull.job([off_by_one(description="`page` is off by one, and loses an order"), OUTSIDE])
    assert len(forge.inline) == 1

    pull.push({"app.py": FIXED})
    assert pull.job([]) == 0
    assert f"Fixed in `{forge.head[:8]}`" in comment["body"]
    assert comment.get("resolved", forge.we == GitHub.we)
    assert "**Fixed (1)**" in forge.summary
    assert "not known to be fixed (1)" in forge.summary
    assert pull.totals == (1, 0)

    pull.push({"app.py": BUGGY})
    assert pull.job([off_by_one()]) == 3
    assert len(forge.inline) == 1
    assert "Fixed" not in comment["body"]


@on_both
def test_a_comment_is_updated_once_its_finding_is_proven(pull):
    forge, proven = pull.forge, {"proof": proof(fix=TESTED_FIX)}
    pull.job([off_by_one(line=LINE), OUTSIDE | {"line": 1}])
    [comment] = forge.inline
    pull.publish_with(proven, {"proof": proof("unprovable", reason="it needs Windows")})
    assert "Unproven (cannot be tested here): it needs Windows." in comment["body"]
    assert "```suggestion" in comment["body"]
    assert "def test_a_page_is_full" in forge.summary  # it has no comment of its own

    huge = {"status": "failed", "output": "/close\n@everyone ```\n" + "é\n" * 90_000, "runs": 3}
    pull.publish_with(proven, {"proof": proof(head=huge, fix=TESTED_FIX, evidence="@everyone")})
    assert forge.inline == [comment]
    assert "**Proven critical logic:**" in comment["body"]
    assert "```suggestion" not in comment["body"]
    assert "\n/close" not in comment["body"]
    assert comment["body"].count("@everyone") == 1  # in the fence
    assert "**Proven by a test (2)**" in forge.summary
    written = len(forge.writes)
    assert pull.publish() == 0
    assert len(forge.writes) == written

    pull.publish_with({}, {"outcome": "preexisting", "proof": proof("preexisting")})
    assert "**Preexisting critical logic:**" in comment["body"]
    assert "**Preexisting (1)**" in forge.summary


@on_both
def test_only_a_writer_dismisses_and_it_outlasts_the_cache(pull):
    forge = pull.forge
    pull.job([off_by_one(), OUTSIDE])
    [comment] = forge.inline
    outside = forge.summary.split("- `")[1].partition("`")[0]
    forge.reply(comment, "reader", "False positive")
    forge.react(comment, "stranger", up=False)
    forge.add("reader", f"bug-hunter reject {outside} no")
    assert pull.job([off_by_one(), OUTSIDE]) == 3
    assert pull.totals == (0, 0)

    forge.react(comment, "writer", up=False)
    forge.add("owner", f"/bug-hunter reject {outside} never called")
    pull.lose_cache()
    pull.push({"app.py": f"import os\n{BUGGY}"})
    for _ in range(2):
        assert pull.job([off_by_one(line=LINE + 1), OUTSIDE]) == 0
        assert (pull.outcomes, pull.totals) == (["dismissed"] * 2, (0, 2))
    assert "owner on the pull request: never called" in forge.summary

    forge.reply(comment, "owner", "Good catch, after all.")
    assert pull.job([off_by_one(line=LINE + 1), OUTSIDE]) == 3
    assert pull.totals == (1, 1)


def test_a_dismissal_ends_with_its_line(pull):
    pull.job([off_by_one()])
    pull.forge.reply(pull.forge.inline[0], "writer", "not a bug: pages overlap")
    pull.push({"app.py": BUGGY.replace("size - 1", "size - 5")})
    for _ in range(2):
        assert pull.job([off_by_one()]) == 3
        assert len(pull.forge.inline) == 2


def dismiss_and_merge(pull):
    pull.job([off_by_one()])
    pull.forge.react(pull.forge.inline[0], "writer", up=False)
    commit = pull.forge.merge()
    pull.lose_cache()
    return commit


@on_both
def test_the_job_of_the_merge_learns_what_the_pull_request_decided(pull):
    forge = pull.forge
    pull.job([off_by_one()])
    [comment] = forge.inline
    job = forge.push_job(Path.cwd(), forge.base, forge.merge())
    pull.lose_cache()
    assert pull.job([off_by_one()], job) == 3
    forge.react(comment, "writer", up=False)  # which does not update the request
    assert (pull.job([off_by_one()], job), pull.totals) == (0, (0, 1))


@on_both
def test_answers_are_rebuilt_from_merged_requests_and_end_with_their_function(pull):
    dismiss_and_merge(pull)
    elsewhere = BUGGY.replace("SETTING_0 = 0", "SETTING_0 = 1")
    pull.push({"app.py": elsewhere})
    assert (pull.job([off_by_one()]), pull.outcomes, pull.totals) == (0, ["dismissed"], (0, 1))
    pull.forge.server.requests.clear()
    pull.push({"app.py": elsewhere.replace("start, size", "start, size=0")})
    assert (pull.job([off_by_one()]), pull.totals) == (3, (0, 1))
    assert not [each for each in pull.forge.server.requests if "/7/" in each.path]


def test_a_merged_dismissal_does_not_pass_to_a_copy_of_its_line(pull):
    dismiss_and_merge(pull)
    pull.push({"app.py": f"{BUGGY}\n\ndef other(orders, start, size):\n{BUG}\n"})
    assert [pull.job([off_by_one(line=LINE + 4)]) for _ in range(2)] == [3, 3]


def test_merged_requests_that_were_not_read_are_left_for_the_next_run(pull, monkeypatch):
    dismiss_and_merge(pull)
    pull.push({"a.py": ""})
    pull.forge.merge()
    pull.push({"b.py": ""})
    pull.enter_job()
    for refused in ("/pulls$", "/7/comments", "/reactions", "/permission"):
        pull.forge.refusals = {refused: 403}
        assert (pull.publish("--read-answers"), pull.totals) == (0, (0, 0))
    pull.forge.refusals = {}
    assert (pull.publish("--read-answers"), pull.totals) == (0, (0, 1))
    pull.lose_cache()
    monkeypatch.setattr(merged, "MOST_READ_IN_A_RUN", 1)
    for totals in ((0, 0), (0, 1)):
        assert (pull.publish("--read-answers"), pull.totals) == (0, totals)


def test_a_command_counts_in_the_body_of_a_review_once_it_is_submitted(pull):
    pull.job([off_by_one()])
    command = f"Fine.\r\nbug-hunter reject {pull.forge.summary.split('- `')[1][:8]} pages overlap"
    pull.forge.add_review("writer", command, pending=True)
    pull.forge.add_review("reader", command)
    assert pull.job([off_by_one()]) == 3
    pull.forge.add_review("writer", command)
    assert pull.job([off_by_one()]) == 0


@on_both
def test_a_queue_reviews_its_own_request_and_speaks_only_if_it_stops_it(pull):
    forge = pull.forge
    pull.job([])
    job = forge.queue_job(Path.cwd(), *forge.enqueue(ahead={"ahead.py": "x = 1\n"}))
    assert (pull.job([], job), len(forge.writes)) == (0, 1)
    assert pull.verdict["change"]["files"] == ["app.py"]
    assert pull.job([off_by_one()], job) == 3
    forge.react(forge.inline[0], "writer", up=False)
    pull.lose_cache()
    assert pull.job([off_by_one()], job) == 0


def test_markers_in_the_comments_of_others_count_for_nothing(pull):
    pull.job([off_by_one()])
    for note in pull.forge.notes:
        note["author"] = "owner"
    pull.forge.react(pull.forge.notes[0], "writer", up=False)
    assert pull.job([off_by_one()]) == 3
    assert len(pull.forge.inline) == 1
    assert "gate failed" in pull.forge.summary


def test_a_review_that_did_not_finish_is_not_clean_and_fixes_nothing(pull):
    pull.job([off_by_one()])
    pull.push({"app.py": FIXED})
    reviewers = [{"name": AGENT, "status": "ok"}, {"name": "ruff", "status": "failed"}]
    assert pull.job([], reviewers=reviewers) == 4
    assert "incomplete" in pull.forge.summary
    assert "✅" not in pull.forge.summary + pull.forge.inline[0]["body"]
    assert pull.publish("--failed") == 0
    assert "not reviewed" in pull.forge.summary


def test_lines_of_the_merge_commit_are_found_in_the_head(pull, monkeypatch, capsys):
    pull.repo.git("switch", "-q", "main")
    pull.repo.commit({"app.py": f"import os\nimport sys\n{BASE}"})
    pull.repo.git("switch", "-q", "--detach")
    pull.repo.git("merge", "-q", "--no-edit", "feature")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    pull.review([off_by_one(line=LINE + 2)], "--base", "main", "--ci-mode")
    assert f"::error file=app.py,line={LINE},endLine={LINE}," in capsys.readouterr().err
    assert pull.publish() == 0
    assert pull.forge.inline[0]["span"] == (LINE, LINE)


def test_an_annotation_follows_a_file_that_the_target_renamed(pull, monkeypatch, capsys):
    pull.repo.git("switch", "-q", "--detach", "main")
    pull.repo.commit({"app.py": None, "shop.py": BASE.partition("\n")[2]})
    pull.repo.git("merge", "-q", "--no-edit", "feature")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    pull.review([off_by_one(file="shop.py", line=LINE - 1)], "--base", "HEAD^", "--ci-mode")
    assert f"::error file=app.py,line={LINE}," in capsys.readouterr().err


@on_both
def test_ranges_unchanged_lines_and_refused_places(pull):
    both = "def page(orders, start, size):\n" + FIX
    pull.review([off_by_one(line=LINE - 1, end_line=LINE, fix_code=both)])
    assert pull.publish() == 0
    assert pull.forge.inline[0]["span"] == (LINE - 1, LINE)
    pull.forge.notes.clear()
    pull.forge.takes_positions = False
    assert pull.publish() == 0
    assert not pull.forge.inline
    assert "Without a comment of their own (1)" in pull.forge.summary


def test_a_dry_run_and_a_moved_head_send_nothing(pull, capsys):
    pull.review([off_by_one()])
    capsys.readouterr()
    assert pull.publish("--dry-run") == 0
    shown = capsys.readouterr()
    assert [each["method"] for each in json.loads(shown.out)["requests"]] == ["POST", "POST"]
    assert f"on app.py:{LINE}" in shown.err
    pull.push({"app.py": FIXED})
    assert pull.publish() == 4
    assert not pull.forge.writes


def test_a_read_only_token_is_expected_of_a_fork_only(pull, capsys):
    pull.review([off_by_one()])
    pull.forge.read_only = True
    assert pull.publish() == 4
    assert "pull-requests: write" in capsys.readouterr().err
    pull.enter_job(source="someone/shop")
    assert pull.publish() == 0


def test_rate_limits_are_waited_out_and_nothing_else_is_sent_again(pull):
    forge = pull.forge
    pull.review([off_by_one()])
    forge.faults = [("GET", (302, {}, {"location": f"{forge.server.url}/elsewhere"}))]
    assert pull.publish() == 4
    assert len(forge.server.requests) == 1
    forge.faults = [("POST", (502, {}))]
    assert (pull.publish(), len(forge.writes)) == (4, 1)
    forge.faults = [("POST", (403, {"message": "secondary rate limit"}, {"retry-after": "0"}))]
    assert (pull.publish(), len(forge.inline)) == (0, 1)


def test_a_flood_of_findings_fits_the_limits_and_is_not_repeated(pull):
    calls = [f"    total_{n} = fetch_{n}(orders)" for n in range(0, 600, 5)]
    pull.push({"app.py": BUGGY.replace(BUG, "\n\n\n\n\n".join(calls))})
    findings = [
        off_by_one(line=LINE + n, description=f"`fetch_{n}` fails. {'é' * 900}", fix_code="")
        for n in range(0, 600, 5)
    ]
    pull.review(findings)
    assert [pull.publish(), pull.publish()] == [0, 0]
    assert (len(pull.forge.inline), len(pull.forge.writes)) == (30, 2)
    assert "more, in the job's report" in pull.forge.summary


@on_both
def test_the_address_of_a_pull_request_is_enough(pull, monkeypatch):
    page = "pull/7/files" if isinstance(pull.forge, GitHub) else "-/merge_requests/7"
    pull.review([off_by_one()])
    for name in ("GITHUB_API_URL", "CI_API_V4_URL"):
        monkeypatch.delenv(name, raising=False)
    assert main(["publish"]) == 2
    assert main(["publish", "--pr", f"{pull.forge.server.url}/team/shop/{page}"]) == 0
    assert len(pull.forge.inline) == 1


def test_a_dismissal_does_not_pass_to_a_like_bug_that_is_added_beside_it(pull):
    pull.job([off_by_one()])
    pull.forge.react(pull.forge.inline[0], "writer", up=False)
    pull.push({"app.py": BUGGY.replace(BUG, f"    orders = orders[1 : size - 1]\n{BUG}")})
    assert pull.job([off_by_one()]) == 3
    assert len(pull.forge.inline) == 2


OPTIONAL = r"/user$|graphql|reactions|award_emoji|permission|members|/diffs|PUT .*/discussions"


@on_both
@pytest.mark.parametrize("status", [403, 404])
def test_a_forge_that_refuses_all_that_is_optional_still_gets_each_finding_once(pull, status):
    forge = pull.forge
    forge.refusals = {OPTIONAL: status}
    pull.job([off_by_one(), OUTSIDE])
    forge.reply(forge.inline[0], "writer", "false positive")
    forge.react(forge.inline[0], "writer", up=False)
    assert pull.job([off_by_one(), OUTSIDE]) == 3
    pull.push({"app.py": FIXED})
    pull.job([])
    assert len(forge.inline) == 1
    assert "**Fixed (1)**" in forge.summary


@pytest.mark.parametrize(("author", "comments"), [("writer", 2), ("app[bot]", 2), ("reader", 4)])
def test_an_unknown_account_is_never_taken_to_be_an_outsiders(pull, author, comments):
    forge = pull.forge
    forge.refusals, forge.we = {"/user$|graphql": 404}, author
    pull.job([off_by_one()])
    pull.lose_cache()
    pull.job([off_by_one()])
    assert len(forge.notes) == comments


def test_a_command_that_an_earlier_accounts_review_quotes_decides_nothing(pull):
    pull.job([off_by_one()])
    name = pull.forge.summary.split("- `")[1].partition("`")[0]
    pull.forge.add("owner", f"{pull.forge.inline[0]['body']}\nbug-hunter reject {name} quoted")
    assert pull.job([off_by_one()]) == 3


def test_a_fork_is_excused_also_when_its_job_names_the_pull_request(pull):
    pull.review([off_by_one()])
    pull.forge.read_only = True
    pull.enter_job(source="someone/shop")
    assert pull.publish("--pr", f"{pull.forge.server.url}/team/shop/pull/7") == 0


def test_an_answer_of_another_shape_is_no_crash(pull, capsys):
    pull.review([off_by_one()])
    pull.forge.faults = [("GET", (200, [{"something": "else"}]))]
    assert pull.publish() == 4
    assert "has no `id`" in capsys.readouterr().err


def test_findings_that_were_reviewed_without_their_code_are_known_by_the_diff(pull):
    def publish(finding):
        main(["review", "--raw-findings", str(write_json(Path("raw.json"), [finding]))])
        pull.enter_job()
        assert main(["publish"]) == 0

    publish(off_by_one())
    pull.push({"app.py": "import os\n" * 20 + BUGGY})
    publish(off_by_one(line=LINE + 20, description="Each page loses an order: off by one"))
    assert len(pull.forge.inline) == 1
