"""Have a release write all that its users can store, for test_stored_data.py to open.

    PYTHONPATH=tests python tests/compatibility/write_stored_data.py PATH/TO/bug-hunter NEW_FOLDER

The release needs pytest and its `hub` extra beside it. An import refuses events from the future,
so the clock must not be ahead of any machine that runs the tests.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from compatibility.stored_data import (
    ANSWERS,
    FORGES,
    PLACE,
    STOPS,
    do_step,
    install_fix_key,
    seal,
    serving_hub,
)
from support import Repo, finding, read_json, write_json
from support.scripted_forges import hosted

TAX = """def rate(country):
    table = {"de": 19, "fr": 20}
    return table.get(country, 0) / 100
"""
CART = """from shop.tax import rate


def total(prices, country):
    return sum(prices) * (1 + rate(country))


def split(cents, parts):
    return [cents // parts] * parts


def label(name):
    return name.lower()
"""
TESTS = """from shop.cart import label, total


def test_total():
    assert total([100], "fr") == 120


def test_label():
    assert label("a") == "A"
"""
ORDERS = """import pickle


def add(order, orders=[]):
    orders.append(order)


def restore(blob):
    return pickle.loads(blob)  # bug-hunter: ignore we sign the blob


def first(orders):
    return ordrs[0]


def page(orders, start, size):
    return orders[start : start + size - 1]


def average(prices):
    return sum(prices) / len(prices)


def newest(orders):
    return sorted(orders)[-1]


def last(orders):
    return orderz[-1]
"""
PERSONAS = ("Logic & Correctness Reviewer", "System & Performance Reviewer")
FINDINGS = [
    finding(file="shop/orders.py", line=17, description="Each page loses its last order"),
    finding(file="shop/orders.py", line=21, description="No prices means a division by zero"),
    finding(
        file="shop/orders.py",
        line=25,
        type="performance",
        agent=PERSONAS[1],
        description="The whole list is sorted to find one maximum",
    ),
]
ISSUE = {
    "summary": "Shares do not add up",
    "expected": "100 cents in three parts are 34, 33 and 33",
    "actual": "They are 33 three times",
}
NODES = ("tax_rate", "label", "add", "restore", "first", "page", "average", "newest", "last")


class Writer:
    def __init__(self, program, place, target):
        self.program, self.place, self.target = program, place, target
        self.repo = Repo(place / "shop")

    def run(self, *words, **options):
        done = subprocess.run(
            [self.program, *words],
            cwd=self.repo.path,
            input=options.get("stdin", ""),
            env=os.environ | options.get("env", {}),
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, (words, done.stderr)
        return done

    def keep(self, name, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode() + b"\n"
        if name.endswith(".sqlite"):
            assert bytes(self.place) not in data, name
            name, data = f"{name}.gz", gzip.compress(data, mtime=0)
        else:
            data = data.replace(bytes(self.place), PLACE.encode())
        (self.target / name).parent.mkdir(parents=True, exist_ok=True)
        (self.target / name).write_bytes(data)

    def scan(self):
        python = self.program.with_name("python")
        self.run("scan", "--", python, "-m", "pytest")

    def review(self):
        self.run("review", "--raw-findings", self.place / "findings.json", "--reviewer", "builtin")

    def decide(self, line, decision, reason):
        accepted = read_json(self.repo.path / "artifacts/verdict.json")["accepted"]
        [bucket] = [item["bucket_id"] for item in accepted if item["line"] == line]
        self.run("decide", bucket, decision, "--reason", reason)

    def break_fix_and_rename(self):
        """`test_label` fails throughout."""
        files = {"shop/__init__.py": "", "shop/tax.py": TAX, "shop/cart.py": CART}
        files |= {f"issues/sources/{i}.json": json.dumps(ISSUE | {"issue_id": i}) for i in STOPS}
        ignored = "__pycache__/\n/issues/reports/\n"
        self.repo.commit(
            files | {"tests/test_cart.py": TESTS, ".gitignore": ignored}, "Open a shop"
        )
        self.scan()
        for text in (TAX.replace("/ 100", "/ 10"), TAX):
            self.repo.write({"shop/tax.py": text})
            self.scan()
        renamed = {name: files[name].replace("rate", "tax_rate") for name in files}
        self.repo.commit(renamed, "Rename the rate")
        self.scan()

    def review_a_pull_request(self):
        self.repo.git("switch", "-qc", "orders")
        self.repo.commit({"shop/orders.py": ORDERS}, "Add orders")
        write_json(self.place / "findings.json", FINDINGS)
        with hosted(FORGES[0], self.repo) as github, hosted(FORGES[1], self.repo) as gitlab:

            def publish(*flags):
                for forge in (github, gitlab):
                    forge.push()
                    self.run("publish", *flags, env=forge.environment(self.place))

            self.review()
            publish()
            self.decide(4, "reject", "the list is meant to be shared")
            self.decide(17, "accept", "seen in production")
            self.decide(21, "reject", "a cart is never empty")
            for forge in (github, gitlab):
                [comment] = [note for note in forge.inline if note["span"] == (25, 25)]
                forge.reply(comment, "writer", "False positive: there are ten orders at most")
            self.repo.commit({"shop/orders.py": ORDERS.replace("ordrs", "orders")}, "Mend a typo")
            publish("--read-answers")
            self.review()
            publish()
            for forge in (github, gitlab):
                self.keep(f"{type(forge).__name__.lower()}.json", forge.notes)

    def share_with_a_hub(self):
        database = self.place / "hub.sqlite"
        keys = {n: self.run("hub", "issue", n, "--db", database).stdout.strip() for n in ("a", "b")}
        self.run("hub", "revoke", "b", "--db", database)
        with serving_hub([self.program], database) as url:
            self.run("api", keys["a"], "--url", url)
            self.run("sync", "yes")
        sent = json.loads(self.run("sync", "--dry-run").stdout)
        self.run("api", "--forget")
        self.keep("hub.sqlite", database.read_bytes())
        self.keep("hub.json", {"in_use": keys["a"], "revoked": keys["b"], "sent": sent})

    def leave_fixes_unfinished(self):
        install_fix_key()
        for issue, stop in STOPS.items():
            for step in ANSWERS:
                assert do_step(self.run, issue) == step
                if step == stop:
                    break

    def keep_repository(self):
        uncommitted = {}
        for issue in STOPS:
            worktree = Repo(self.place / "shop-bugfix" / issue)
            names = [line[3:] for line in worktree.git("status", "-s").decode().splitlines()]
            uncommitted[issue] = {name: (worktree.path / name).read_text() for name in names}
        self.keep("worktrees.json", uncommitted)
        # The state of a fix names commits that are on no branch.
        for line in self.repo.git("fsck", "--no-reflogs").decode().splitlines():
            if line.startswith("dangling commit"):
                self.repo.git("update-ref", f"refs/dangling/{line.split()[2]}", line.split()[2])
        refs = ("--branches", "--glob=refs/dangling", "--glob=refs/bug-hunter")
        self.repo.git("bundle", "create", "-q", self.target / "shop.bundle", *refs)

    def keep_everything(self):
        root = self.repo.path
        self.keep("findings.json", FINDINGS)
        self.keep("export.json", self.run("memory", "export").stdout.encode())
        shown = {
            name: json.loads(self.run(name, "--json").stdout) for name in ("status", "metrics")
        }
        histories = {n: json.loads(self.run("history", n, "--json").stdout) for n in NODES}
        self.keep("shown.json", shown | {"history": histories})
        self.keep_repository()
        shutil.rmtree(root / ".bug-hunter/cache")
        learned = ("verdict.json", "review_history.json", "weight_suggestion.json", ".project")
        paths = [*(root / "artifacts" / name for name in learned), *root.glob(".bug-hunter/**/*")]
        for path in filter(Path.is_file, paths):
            if path.name in ("case.json", "batch.json"):
                stored = read_json(path)
                assert stored["seal"] == seal(path, stored["content"]), "the signature has changed"
            if path.name not in (".gitignore", "prompt.md") and not path.name.endswith("lock"):
                name = f"checkout/{path.relative_to(root)}"
                self.keep(name.replace("/.", "/dot."), path.read_bytes())


def main(program, target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder).resolve()
        os.environ.update(BUG_HUNTER_HOME=str(place / "home"), PYTHONDONTWRITEBYTECODE="1")
        os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        for role in ("AUTHOR", "COMMITTER"):
            person = {"NAME": "test", "EMAIL": "test@example.invalid", "DATE": "2024-01-01T12:00Z"}
            os.environ.update({f"GIT_{role}_{key}": value for key, value in person.items()})
        writer = Writer(program, place, target)
        writer.break_fix_and_rename()
        writer.review_a_pull_request()
        writer.share_with_a_hub()
        writer.leave_fixes_unfinished()
        writer.keep_everything()


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
