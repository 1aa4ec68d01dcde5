"""All that a release stored opens whole. Add a folder for a new release; never rebuild one.

write_stored_data.py tells how each folder came about. Its shop/orders.py had these findings:

    line  4  a rule's, dismissed with `decide`
    line  9  a rule's, under an inline ignore
    line 13  a rule's, which was then fixed
    line 17  a model's, accepted with `decide`
    line 21  a model's, dismissed with `decide`
    line 25  a model's, dismissed on the pull request
    line 29  a rule's, still open
"""

import gzip
import json
import sys
from contextlib import closing
from http.client import HTTPConnection
from itertools import count
from pathlib import Path

import pytest

from compatibility.stored_data import (
    ANSWERS,
    FIX,
    FORGES,
    PLACE,
    REPRODUCTION,
    STOPS,
    do_step,
    install_fix_key,
    seal,
    serving_hub,
)
from support import Repo, cli, read_json, write_json
from support.scripted_forges import hosted

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())
OUTCOMES = {4: "dismissed", 9: "dismissed", 21: "dismissed", 25: "dismissed"}
OUTCOMES |= {17: "accepted", 29: "accepted"}
TOTALS = ("failures_recorded", "fixes_recorded", "runs", "reviews", "findings", "decisions")


class Shop(Repo):
    """The repository that a release worked in, with nothing of that release in it yet."""

    def __init__(self, release, place):
        super().__init__(place / "shop")
        self.release, self.place = release, place
        self.git("bundle", "unbundle", release / "shop.bundle")
        self.git("fetch", "-qu", release / "shop.bundle", "refs/heads/*:refs/heads/*")
        self.git("switch", "-qf", "orders")

    def stored(self, name):
        return read_json(self.release / name)

    def restore(self):
        """Put back what the release left in the checkout, as if it had run in this place."""
        checkout = self.release / "checkout"
        for path in filter(Path.is_file, checkout.rglob("*")):
            name, data = path.relative_to(checkout).as_posix(), path.read_bytes()
            if path.suffix == ".gz":
                data = gzip.decompress(data)
            else:
                data = data.replace(PLACE.encode(), self.place.as_posix().encode())
            name = name.removesuffix(".gz").replace("dot.", ".")
            self.write({name: data, f"{name.partition('/')[0]}/.gitignore": "*\n"})

    def run(self, *words, **options):
        done = cli(*words, cwd=self.path, **options)
        assert done.returncode == 0, done.stderr
        return done

    def ask(self, *words):
        return json.loads(self.run(*words).stdout)

    def review(self):
        """The outcome of each line's finding."""
        findings = self.release / "findings.json"
        self.run("review", "--raw-findings", findings, "--reviewer", "builtin")
        verdict = read_json(self.path / "artifacts/verdict.json")
        return {item["line"]: item["outcome"] for item in verdict["accepted"] + verdict["rejected"]}

    def decision_counts(self):
        reviewers = read_json(self.path / "artifacts/review_history.json")["persona"]
        return {name: (each["accepted"], each["rejected"]) for name, each in reviewers.items()}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def shop(request, tmp_path):
    return Shop(request.param, tmp_path)


def cut_to(old, new):
    """`new` without the fields that `old` lacks, since a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    return new


def picked(rows, *fields):
    return [[row[field] for field in fields] for row in rows]


def assert_memory_is_whole(shop):
    old, new = shop.stored("export.json"), shop.ask("memory", "export")
    assert len(new["events"]) == len(old["events"])
    for event in old["events"]:
        assert event in [cut_to(event, each) for each in new["events"]]
    assert cut_to(old["documents"], new["documents"]) == old["documents"]

    shown, status = shop.stored("shown.json"), shop.ask("status", "--json")
    for key in (*(f"total_{name}" for name in TOTALS), "failing_tests"):
        assert status[key] == shown["status"][key], key
    # The old name leads to the renamed function, and so to its fix.
    rate, old_rate = shop.ask("history", "rate", "--json"), shown["history"]["tax_rate"]
    assert rate["node"]["id"] == "shop/tax.py::tax_rate"
    assert rate["node"]["last_fix"]["diff"] == old_rate["node"]["last_fix"]["diff"]


@pytest.mark.clients  # slow
def test_a_store_keeps_every_event_on_its_function(shop):
    shop.restore()
    assert_memory_is_whole(shop)
    for name, history in shop.stored("shown.json")["history"].items():
        events = shop.ask("history", name, "--json")["events"]
        fields = ("at", "kind", "detail", "diff")
        assert picked(events, *fields) == picked(history["events"], *fields), name


@pytest.mark.clients  # slow
def test_an_export_brings_every_event_and_decision_to_a_new_clone(shop):
    for _ in range(2):
        shop.run("memory", "import", shop.release / "export.json")
    assert_memory_is_whole(shop)
    assert shop.review() == OUTCOMES


def test_metrics_count_what_they_counted(shop):
    shop.restore()
    old, new = shop.stored("shown.json")["metrics"], shop.ask("metrics", "--json")
    assert cut_to(old["total"], new["total"]) == old["total"]
    for table in ("weeks", "reviewers", "rules", "weights"):
        fields = ("name", "accepted", "rejected")
        assert picked(new[table], *fields) == picked(old[table], *fields), table


def test_dismissals_hold_and_nothing_is_counted_again(shop):
    shop.restore()
    counts = shop.decision_counts()
    assert shop.review() == OUTCOMES
    assert shop.decision_counts() == counts
    assert shop.ask("status", "--json")["total_decisions"] == 6
    weights = shop.stored("checkout/artifacts/weight_suggestion.json")["suggested_weights"]
    used = read_json(shop.path / "artifacts/verdict.json")["weights"]
    assert cut_to(weights, used) == weights


def test_a_finding_that_was_left_open_is_seen_to_be_fixed(shop):
    shop.restore()
    accepted, rejected = shop.decision_counts()["ruff"]
    orders = (shop.path / "shop/orders.py").read_text()
    shop.commit({"shop/orders.py": orders.replace("orderz", "orders")})
    assert 29 not in shop.review()
    assert shop.decision_counts()["ruff"] == (accepted + 1, rejected)


def test_a_test_that_was_left_failing_is_seen_to_be_fixed(shop):
    shop.restore()
    shop.write({"shop/cart.py": (shop.path / "shop/cart.py").read_text().replace("lower", "upper")})
    shop.run("scan", "--", sys.executable, "-m", "pytest")
    fix = shop.ask("history", "label", "--json")["node"]["last_fix"]
    assert fix["tests"] == ["tests/test_cart.py::test_label"]
    assert "-    return name.lower()" in fix["diff"]


def test_a_new_decision_replaces_a_stored_one_and_keeps_the_others(shop):
    shop.restore()
    counts = shop.decision_counts()
    verdict = shop.stored("checkout/artifacts/verdict.json")
    [item] = [each for each in verdict["rejected"] if each["line"] == 21]
    shop.run("decide", item["bucket_id"], "accept")
    assert shop.decision_counts() == counts | {item["findings"][0]["agent"]: (2, 0)}
    assert shop.review() == OUTCOMES | {21: "accepted"}


@pytest.mark.parametrize("has_memory", [True, False], ids=["memory", "new clone"])
@pytest.mark.parametrize("kind", FORGES)
@pytest.mark.clients  # it waits a second between writes, as GitHub asks
def test_a_pull_request_keeps_its_comments_and_answers(shop, kind, has_memory):
    if has_memory:
        shop.restore()
    with hosted(kind, shop) as forge:
        forge.notes = shop.stored(f"{kind.__name__.lower()}.json")
        posted = [note["id"] for note in forge.notes]
        forge.ids = count(max(posted) + 1)
        job = forge.environment(shop.place)
        shop.run("publish", "--read-answers", env=job)
        assert shop.review()[25] == "dismissed"
        shop.run("publish", env=job)
    assert [note["id"] for note in forge.notes] == posted
    assert [note["span"] for note in forge.inline if "Fixed in" in note["body"]] == [[13, 13]]
    assert "there are ten orders at most" in forge.summary


def pool_for(key, url):
    """The status and the answer for a client that has nothing to add."""
    nothing = json.dumps({"schema_version": "1.0", "rules": {}, "fixes": {}})
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("PUT", "/v1/experience", nothing, headers)
        answer = connection.getresponse()
        return answer.status, json.load(answer) if answer.status == 200 else None


def test_a_hub_keeps_its_keys_and_its_pool(shop):
    database, hub = shop.place / "hub.sqlite", shop.stored("hub.json")
    database.write_bytes(gzip.decompress((shop.release / "hub.sqlite.gz").read_bytes()))
    shop.restore()
    with serving_hub([sys.executable, "-P", "-m", "bug_hunter"], database) as url:
        assert pool_for(hub["revoked"], url)[0] == 401
        assert pool_for(hub["in_use"], url) == (200, hub["sent"])
        shop.run("api", hub["in_use"], "--url", url)
        shop.run("sync", "yes")
        assert shop.ask("status", "--json")["hub"]["pooled_rules"] == len(hub["sent"]["rules"])
        assert pool_for(hub["in_use"], url) == (200, hub["sent"])


@pytest.mark.parametrize("issue", STOPS, ids=STOPS.values())
@pytest.mark.clients  # many runs of pytest
def test_an_unfinished_fix_goes_on_to_the_end(shop, issue):
    shop.restore()
    worktree = shop.place / "shop-bugfix" / issue
    shop.git("worktree", "add", "-q", worktree, f"bugfix/{issue}")
    Repo(worktree).write(shop.stored("worktrees.json")[issue])
    # The signed state names folders, so it is signed again here, in the release's own way.
    install_fix_key()
    for path in shop.path.glob(".bug-hunter/fix/*/*/*.json"):
        state = read_json(path)
        write_json(path, state | {"seal": seal(path, state["content"])})

    steps = list(ANSWERS)
    for step in steps[steps.index(STOPS[issue]) + 1 :]:
        assert do_step(shop.run, issue) == step
    batch = shop.stored(f"checkout/dot.bug-hunter/fix/issues/{issue}/case.json")["content"]["batch"]
    summary = shop.ask("fix", "--batch-id", batch, "--next")
    assert (summary["next"], [row["status"] for row in summary["issues"]]) == (None, ["fixed"])
    assert shop.git("rev-parse", f"bugfix/{issue}^") == shop.git("rev-parse", "orders")
    assert FIX.encode() in shop.git("show", f"bugfix/{issue}:shop/cart.py")
    assert shop.git("show", f"bugfix/{issue}:tests/test_split.py") == REPRODUCTION.encode()
