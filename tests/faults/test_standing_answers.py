"""A model's answer stands as long as the code that it rests on, on a branch and a pull request."""

import json
import shutil
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.contracts import LOGIC
from bug_hunter.integrations.forges import github
from bug_hunter.integrations.forges.markers import marked, posts_in, unmarked
from support import Repo
from support.model_reviews import NOTHING, by_role, claim, finds, model_says, review, role_of
from support.scripted_forges import GitHub, GitLab, hosted
from support.scripted_model import Refusal

pytestmark = pytest.mark.clients  # many whole reviews

BUG = "    return price(item) * RATE"
HEAD = "from lib import price\n\nRATE = 100\n\n\n"
TOTAL = f"def total(item):\n    check(item)\n{BUG}\n"
OTHER = "\n\ndef other():\n    return 1\n"
APP = HEAD + TOTAL
LIB = "def price(item):\n    return cents(item)\n\n\ndef cents(item):\n    return item * 100\n"
CALLER = "from app import total\n\n\ndef pay(item):\n    return total(item)\n"
SAID = "`price` already gives cents, so the total is a hundredfold"
FOUND = finds(claim(file="app.py", line=8, quote=BUG, description=SAID, fix_code=""))
OPEN = "Findings that are still open"


class Shop:
    """One model all along, so that its cached answers count."""

    def __init__(self, repo):
        self.repo, self.answers = repo, {"logic": FOUND}
        repo.commit({"lib.py": LIB})
        repo.git("switch", "-qc", "feature")
        repo.commit({"app.py": APP, "pay.py": CALLER})

    def script(self, turn):
        return by_role(**self.answers)(turn)

    def review(self, *words, repo=None, **answers):
        self.answers, asked = answers, len(self.model.turns)
        status, self.verdict = review(repo or self.repo, "--ci-mode", *words)
        self.turns = self.model.turns[asked:]
        return status

    @property
    def places(self):
        return [f"{item['file']}:{item['line']}" for item in self.verdict["accepted"]]

    @property
    def was_reminded(self):
        prompts = [turn.prompt for turn in self.turns if role_of(turn) == "logic"]
        return any(SAID in prompt.partition(OPEN)[2] for prompt in prompts)


@pytest.fixture
def shop(repo):
    shop = Shop(repo)
    with model_says(shop.script) as shop.model:
        yield shop


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"app.py": f"import os\n{HEAD}LIMIT = 3\n{OTHER}{TOTAL}"}, "app.py:14"),
        ({"app.py": APP.replace("    check", "    # first\n\n    check")}, "app.py:10"),
        ({"app.py": None, "sums.py": APP, "pay.py": CALLER.replace("app", "sums")}, "sums.py:8"),
        ({"app.py": APP + OTHER, "lib.py": LIB + OTHER, "pay.py": CALLER + OTHER}, "app.py:8"),
        ({"app.py": APP + OTHER, "tests/test_app.py": CALLER.replace("pay", "test")}, "app.py:8"),
    ],
    ids=["moved", "commented", "renamed", "unrelated functions", "a new test"],
)
def test_an_overlooked_finding_keeps_gating(shop, files, place):
    assert shop.review(logic=FOUND) == 3
    shop.repo.commit(files)
    for flags in ([], ["--no-cache"]):
        assert (shop.review(*flags), shop.places) == (3, [place])
    assert f"Kept from an earlier review: {place}" in shop.verdict["notes"][0]
    assert review(shop.repo, "--raw-findings=artifacts/raw_findings.json", reviewer=None)[1][
        "accepted"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": APP.replace("check(item)", "item /= 100")},
        {"app.py": APP.replace("RATE = 100", "RATE = 1")},
        {"lib.py": LIB.replace("cents(item)\n", "item\n")},
        {"lib.py": LIB.replace(" * 100", "")},
        {"pay.py": CALLER.replace("total(item)", "total(item) / 100")},
        {"checks.py": "def check(item):\n    item.scale = 0.01\n"},
    ],
    ids=["function", "constant", "callee", "indirect callee", "caller", "unresolved callee"],
)
def test_when_its_code_changes_the_reviewer_is_asked_and_told(shop, files):
    assert shop.review(logic=FOUND) == 3
    shop.repo.commit(files)
    assert (shop.review(logic=Refusal(401)), shop.places) == (4, [])
    assert (shop.review(), shop.was_reminded) == (0, True)


def test_an_import_from_elsewhere_is_a_change_and_a_renamed_module_is_none(shop):
    app = f"from random import check\n{APP}"
    shop.repo.commit({"app.py": app})
    assert shop.review(logic=FOUND) == 3
    app = app.replace("from lib", "from prices")
    shop.repo.commit({"app.py": app, "lib.py": None, "prices.py": LIB})
    assert shop.review() == 3
    shop.repo.commit({"app.py": app.replace("random", "secrets")})
    assert (shop.review(), shop.was_reminded) == (0, True)


def test_a_cached_answer_that_never_heard_of_it_does_not_clear_it(shop):
    assert shop.review() == 0
    shop.repo.commit({"lib.py": LIB.replace("100", "1000")})
    assert shop.review(logic=FOUND) == 3
    shop.repo.commit({"lib.py": LIB})
    assert (shop.review(), shop.was_reminded) == (0, True)
    assert (shop.review(), shop.turns) == (0, [])


def test_a_clean_answer_ends_with_its_callee(shop):
    assert shop.review() == 0
    shop.repo.commit({"lib.py": LIB.replace("100", "1000")})
    assert shop.review(logic=lambda turn: FOUND if "### app.py (" in turn.prompt else NOTHING) == 3


def test_languages_without_a_parser_follow_the_same_rule(shop):
    total, price = (
        "def total(item)\n  price(item) * 100\nend\n",
        "def price(item)\n  item * 100\nend\n",
    )
    shop.repo.commit({"app.rb": total, "lib.rb": price})
    found = claim(file="app.rb", quote="  price(item) * 100", description=SAID, fix_code="")
    assert shop.review(logic=finds(found)) == 3
    shop.repo.commit({"app.rb": f"def zero\n  0\nend\n\n{total}"})
    assert (shop.review(), shop.places) == (3, ["app.rb:6"])
    shop.repo.commit({"lib.rb": price.replace(" * 100", "")})
    assert (shop.review(), shop.was_reminded) == (0, True)


def test_a_removed_line_that_is_put_back_ends_its_finding(shop):
    guarded = "def save(row):\n    write(row)\n    commit()\n"
    shop.repo.commit({"db.py": guarded + OTHER})
    shop.repo.git("branch", "-f", "main")
    shop.repo.commit({"db.py": guarded.replace("    commit()\n", "") + OTHER})
    assert shop.review(logic=finds(claim(file="db.py", quote="    commit()", fix_code=""))) == 3
    shop.repo.commit({"db.py": guarded.replace("commit()", "commit(row)") + OTHER})
    assert shop.review() == 0


def test_it_belongs_to_its_branch_and_ends_when_rejected(shop):
    assert shop.review(logic=FOUND) == 3
    shop.repo.git("switch", "-qc", "other", "main")
    shop.repo.commit({"app.py": APP + OTHER, "pay.py": CALLER})
    assert (shop.review(), shop.was_reminded) == (0, False)
    shop.repo.git("switch", "-q", "feature")
    shop.repo.commit({"app.py": f"import os\n{APP}"})
    assert review(shop.repo, "--ci-mode", reviewer="ruff")[0] == 0  # and it forgets nothing
    assert shop.review() == 3
    assert main(["decide", "BUG-001", "reject"]) == 0
    shop.repo.commit({"app.py": f"import sys\n{APP}"})
    assert (shop.review(), shop.verdict["rejected"], shop.was_reminded) == (0, [], False)


def test_jobs_that_share_a_memory_keep_their_merge_requests_apart(shop, monkeypatch):
    def job(number, files, **answers):
        monkeypatch.setenv("CI_MERGE_REQUEST_REF_PATH", f"refs/merge-requests/{number}/head")
        shop.repo.git("switch", "-q", "--detach", "main")
        shop.repo.commit({**files, "pay.py": CALLER})
        return shop.review("--base", "main", **answers)

    assert job(1, {"app.py": APP}, logic=FOUND) == 3
    assert (job(2, {"app.py": APP.replace(" * RATE", "")}), shop.was_reminded) == (0, False)
    assert job(1, {"app.py": APP + OTHER}) == 3


def test_it_follows_a_renamed_function_but_does_not_pass_to_an_old_twin(shop):
    twin = APP.replace("total", "twin") + OTHER + "\n\n"
    shop.repo.commit({"app.py": twin, "pay.py": None})
    shop.repo.git("branch", "-f", "main")
    shop.repo.commit({"app.py": twin + TOTAL})
    assert (shop.review(logic=finds({**FOUND["findings"][0], "line": 17})), shop.places) == (
        3,
        ["app.py:17"],
    )
    shop.repo.write({"app.py": (renamed := twin + TOTAL.replace("total", "amount"))})
    shop.repo.git("add", "-A")
    shop.repo.write({"app.py": f"unstaged = 1\n{renamed}"})
    assert (shop.review("--staged"), shop.places) == (3, ["app.py:17"])
    shop.repo.commit({"app.py": f"{twin}LIMIT = 1\n"})
    assert shop.review() == 0


def test_a_weaker_repeat_does_not_replace_it(shop):
    assert shop.review(logic=FOUND) == 3
    for words in (SAID, "Suspicious arithmetic"):
        weaker = {**FOUND["findings"][0], "confidence": 0.3, "description": words}
        assert shop.review("--no-cache", logic=finds(weaker)) == 3
        assert shop.verdict["rejected"] == []


def rules(ruling):
    evidence = [{"file": "app.py", "line": 8, "quote": BUG}]
    return {"reason": "So it is.", "evidence": evidence, "ruling": ruling}


@pytest.mark.parametrize(
    ("first", "second", "before", "after"),
    [("confirmed", "refuted", 3, 0), ("refuted", "confirmed", 0, 3)],
)
def test_a_ruling_stands_until_its_code_changes(shop, first, second, before, after):
    assert shop.review(logic=FOUND, judge=rules(first)) == before
    shop.repo.commit({"app.py": f"import os\n{APP}"})
    assert shop.review(logic=FOUND, judge=rules(second)) == before
    shop.repo.commit({"lib.py": LIB.replace("100", "10")})
    assert shop.review(logic=FOUND, judge=rules(second)) == after


def test_prepared_prompts_follow_the_same_rule(shop, capsys):
    def prepared(logic):
        capsys.readouterr()
        assert main(["prepare", "--repo", str(shop.repo.path)]) == 0
        tasks = json.loads(capsys.readouterr().out)["tasks"]
        for task in tasks:
            reply = logic if task["agent"] == LOGIC.name else NOTHING
            Path(task["reply"]).write_text(json.dumps(reply))
        was_reminded = any(SAID in Path(task["prompt"]).read_text() for task in tasks)
        flags = ("--ci-mode", "--prepared", "artifacts/prepared")
        return review(shop.repo, *flags, reviewer="secrets")[0], was_reminded

    assert prepared(FOUND) == (3, False)
    shop.repo.commit({"app.py": APP + OTHER})
    assert prepared(NOTHING) == (3, False)
    shop.repo.commit({"lib.py": LIB.replace(" * 100", "")})
    assert prepared(NOTHING) == (0, True)


class Pull:
    def __init__(self, shop, forge, monkeypatch):
        self.shop, self.forge, self.monkeypatch = shop, forge, monkeypatch

    def push(self, files):
        self.shop.repo.commit(files)
        self.forge.push()

    def check_out(self):
        """A new machine. GitHub gives it the head merged into its target."""
        for folder in ("clone", "artifacts"):
            shutil.rmtree(folder, ignore_errors=True)
        self.shop.repo.git("clone", "-q", ".", Path("clone").absolute())
        self.clone = Repo(Path("clone").absolute())
        if isinstance(self.forge, GitHub):
            self.clone.git("switch", "-q", "--detach", "origin/main")
            self.clone.git("merge", "-q", "--no-ff", "--no-edit", self.forge.head)
        else:
            self.clone.git("switch", "-q", "--detach")
        for name, value in self.forge.environment(Path.cwd()).items():
            self.monkeypatch.setenv(name, value)

    def publish(self, *flags):
        flags = ("--repo", str(self.clone.path), "--out-dir", "artifacts", *flags)
        assert main(["publish", *flags]) == 0

    def job(self, *, is_cached=False, **answers):
        """The steps of action.yml and of references/ci/gitlab.yml."""
        if not is_cached:
            self.check_out()
        self.publish("--read-answers")
        status = self.shop.review(repo=self.clone, **answers)
        self.publish()
        return status


@pytest.fixture
def pull(request, shop, monkeypatch):
    monkeypatch.setattr(github, "WRITE_PAUSE_SECONDS", 0)
    with hosted(getattr(request, "param", GitHub), shop.repo) as forge:
        yield Pull(shop, forge, monkeypatch)


on_both = pytest.mark.parametrize("pull", [GitHub, GitLab], indirect=True)
RENAMED = {"app.py": None, "pay.py": CALLER.replace("app", "sums")}


@on_both
@pytest.mark.parametrize("is_inline", [True, False])
def test_a_pull_request_needs_no_cache(pull, is_inline):
    forge = pull.forge
    forge.takes_positions = is_inline
    assert pull.job(logic=FOUND, judge=rules("confirmed")) == 3
    pull.push({**RENAMED, "sums.py": f"import os\n{APP}{OTHER}"})
    assert pull.job(judge=rules("refuted")) == 3
    assert "gate failed" in forge.summary
    assert "`sums.py:9`" in forge.summary
    pull.push({"lib.py": LIB.replace(" * 100", "")})
    assert (pull.job(), pull.shop.was_reminded) == (0, True)
    assert "gate passed" in forge.summary
    pull.push({"lib.py": LIB})
    assert (pull.job(), len(forge.inline)) == (3, is_inline)


@on_both
def test_neither_a_dismissed_finding_nor_a_strangers_marker_stands(pull):
    pull.job(logic=FOUND)
    [comment] = pull.forge.inline
    pull.forge.react(comment, "writer", up=False)
    assert (pull.job(), pull.shop.was_reminded) == (0, False)
    comment["emoji"].clear()
    for note in pull.forge.notes:
        note["author"] = "stranger"
    assert (pull.job(), pull.shop.was_reminded) == (0, False)


def test_a_deleted_dismissal_ends_also_in_a_cached_memory(pull):
    pull.job(logic=FOUND)
    [comment] = pull.forge.inline
    pull.forge.react(comment, "writer", up=False)
    assert pull.job(is_cached=True) == 0
    pull.forge.refusals = {"reactions": 403}
    assert pull.job(is_cached=True) == 0
    pull.forge.refusals = {}
    comment["emoji"].clear()
    assert [pull.job(is_cached=True), pull.job(is_cached=True)] == [3, 3]


def test_the_merge_of_shards_that_never_saw_the_pull_request_keeps_it(pull):
    pull.job(logic=FOUND)
    pull.check_out()
    assert pull.shop.review("--shard", "1/1", repo=pull.clone) == 0
    shutil.move("artifacts/raw_findings.json", "shard.json")
    pull.publish("--read-answers")
    assert review(pull.clone, "--ci-mode", "--raw-findings=shard.json", reviewer=None)[0] == 3


def test_a_review_that_was_not_given_the_open_findings_does_not_pass_in_the_summary(pull):
    pull.job(logic=FOUND)
    pull.check_out()
    pull.shop.review(repo=pull.clone)
    pull.publish()
    assert "the review is incomplete" in pull.forge.summary


def test_the_marker_of_an_earlier_release_is_read_and_completed(pull):
    pull.job(logic=FOUND)
    [comment] = pull.forge.inline
    [post] = posts_in(comment["body"], "finding")
    del post["claim"], post["finding"]["function"]
    comment["body"] = marked("finding", [post], unmarked(comment["body"]))
    assert (pull.job(logic=FOUND), pull.shop.was_reminded) == (3, True)
    assert (pull.job(), len(pull.forge.inline)) == (3, 1)


EDITED = f"{BUG} + 0"
LOGGED = APP.replace("    check(item)\n", "    check(item)\n    log(item)\n")
STEPS = [
    ({"app.py": LOGGED}, "app.py", BUG),
    ({**RENAMED, "sums.py": LOGGED}, "sums.py", BUG),
    ({"sums.py": LOGGED.replace(BUG, EDITED)}, "sums.py", EDITED),
]
AT_ONCE = [({**RENAMED, "sums.py": LOGGED.replace(BUG, EDITED)}, "sums.py", EDITED)]


@on_both
@pytest.mark.parametrize("steps", [STEPS, AT_ONCE], ids=["in turn", "at once"])
def test_a_line_added_a_file_renamed_and_a_line_edited_are_no_fix(pull, steps):
    pull.job(logic=FOUND)
    for files, path, quote in steps:
        pull.push(files)
        assert pull.job(logic=finds({**FOUND["findings"][0], "file": path, "quote": quote})) == 3
    [comment] = pull.forge.inline
    assert "Fixed" not in comment["body"] + pull.forge.summary
    pull.push({"sums.py": LOGGED.replace(" * RATE", "")})
    assert pull.job() == 0
    assert "Fixed in" in comment["body"]


def test_nor_are_they_on_a_branch(shop):
    shop.review(logic=FOUND)
    [(files, path, quote)] = AT_ONCE
    shop.repo.commit(files)
    shop.review(logic=finds({**FOUND["findings"][0], "file": path, "quote": quote}))
    assert not Path("artifacts/review_history.json").exists()
    shop.repo.commit({"sums.py": LOGGED.replace(" * RATE", "")})
    shop.review()
    assert Path("artifacts/review_history.json").exists()


@pytest.mark.parametrize("reviewed", ["the last commit", "edits that are not pushed"])
def test_a_review_of_other_code_than_the_pull_requests_fixes_nothing(pull, reviewed):
    pull.job(logic=FOUND)
    pull.push({"app.py": LOGGED, "pay.py": CALLER + OTHER})
    pull.clone = repo = pull.shop.repo
    pull.monkeypatch.delenv("GITHUB_EVENT_PATH")
    if reviewed == "the last commit":
        pull.shop.review("--base", "HEAD^")
    else:
        repo.write({"app.py": LOGGED.replace(" * RATE", "")})
        pull.shop.review()
    pull.publish("--pr", f"{pull.forge.server.url}/team/shop/pull/7")
    assert "not known to be fixed (1)" in pull.forge.summary


def test_a_dismissal_does_not_pass_to_the_same_line_in_another_function(pull):
    pull.job(logic=FOUND)
    pull.forge.react(pull.forge.inline[0], "writer", up=False)
    mended = APP.replace(" * RATE", "")
    pull.push({"app.py": f"{mended}\n\n{TOTAL.replace('total', 'refund')}"})
    assert (pull.job(logic=FOUND), len(pull.forge.inline)) == (3, 2)


def test_the_title_of_the_summary_says_what_was_not_read(pull):
    pull.push({"billing.rb": "def bill\n  1\nend\n"})
    pull.check_out()
    main(["review", "--ci-mode", "--repo", str(pull.clone.path), "--fail-on-severity=critical"])
    pull.publish()
    title = unmarked(pull.forge.summary).partition("\n")[0]
    assert "1 of 3 changed source files was not read" in title
    assert "✅" not in title
