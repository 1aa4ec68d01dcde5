"""What the commands print for one repository, compared with the files in pinned/.

After a change that is meant to alter an output, rewrite the files and read their diff:

    REWRITE_PINNED=1 python -m pytest tests/compatibility/test_pinned_outputs.py
"""

import json
import os
import re
import shutil
import sys
from difflib import unified_diff
from pathlib import Path

from support import ROOT, cli, finding, read_json, script, write_json

PINNED = Path(__file__).parent / "pinned"
FORMATS = {
    "markdown": "report.md",
    "terminal": "report.txt",
    "html": "report.html",
    "sarif": "report.sarif",
    "gitlab": "report.gitlab.json",
    "rdjson": "report.rdjson",
    "github": "report.github.txt",
}
VARYING = {
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?": "<TIME>",
    r"\d{4}-W\d\d": "<WEEK>",
    r"just now|\d+ (second|minute)s? ago": "<AGO>",
    # The store holds times, and its size also depends on the version of SQLite.
    r'(?<="store_bytes": )\d+': "0",
    r"(?s)(?<=   memory    ).*?kB,\s+": "<STORE> (<SIZE>, ",  # its path decides where it wraps
}
TAX = 'def rate(country):\n    return {"de": 19, "fr": 20}[country] / 100\n'
CART = """from shop.tax import rate


def total(prices, country):
    return sum(prices) * (1 + rate(country))
"""
TEST = """from shop.cart import total


def test_total():
    assert total([100], "fr") == 120
"""
ORDERS = """import pickle


def restore(blob):
    return pickle.loads(blob)  # bug-hunter: ignore we sign the blob


def find(cursor, name):
    return cursor.execute(f"SELECT * FROM orders WHERE name = '{name}'")


def add(order, orders=[]):
    orders.append(order)
"""
BASE = {
    "bug-hunter.yaml": "threshold: 0.65\nskip: [docs/]\ndisable_rules: [B006]\n",
    "shop/__init__.py": "",
    "shop/tax.py": TAX,
    "shop/cart.py": CART,
    "tests/test_cart.py": TEST,
}
CHANGE = {
    "shop/tax.py": TAX.replace("/ 100", "/ 10"),
    "shop/orders.py": ORDERS,
    "docs/sample.py": "print(undefined)\n",
    "web/cart.js": "export function isFree(price) {\n  return price === NaN;\n}\n",
    "web/price.ts": "export function half(cents: number) {\n  return cents / 2;\n}\n",
    "stock/stock.go": "package stock\n\nfunc Same(a, b int) bool {\n\treturn a == a\n}\n",
    "ledger/lib.rs": "pub fn is_blank(sum: f64) -> bool {\n    sum == f64::NAN\n}\n",
    "Till.java": 'class Till {\n  boolean isCash(String by) {\n    return by == "cash";\n  }\n}\n',
}
WRONG_RATE = {"file": "shop/tax.py", "line": 2, "severity": "critical"}
MODEL_FINDINGS = [
    finding(
        **WRONG_RATE,
        description="The percentage is divided by 10, so the tax is ten times too high",
        fix_code=TAX.splitlines()[1],
    ),
    finding(
        **WRONG_RATE,
        description="Dividing the percentage by 10 makes the tax ten times too high",
        agent="System & Performance Reviewer",
    ),
    finding(file="web/price.ts", line=2, description="Half a <cent> is returned", confidence=0.62),
]
JUNIT = """<testsuite>
<testcase classname="tests.test_cart" name="test_total">{}</testcase>
</testsuite>"""
FAILURE = '<failure message="assert 300.0 == 120">tests/test_cart.py:5: AssertionError</failure>'


def outputs_of(repo, folder):
    """{file name: text} for a day's work: a failure, a review, a dismissal and another review."""

    def run(*words, status=0):
        done = cli(*words, cwd=repo.path)
        assert done.returncode == status, done.stderr
        return done.stdout

    def scan(outcome):
        (folder / "junit.xml").write_text(JUNIT.format(outcome))
        return run("scan", "--junit", folder / "junit.xml", "--json", "--top", "4")

    review = ["review", "--raw-findings", write_json(folder / "findings.json", MODEL_FINDINGS)]
    review += ["--reviewer", "builtin", "--fail-on-severity", "critical"]
    verdict = repo.path / "artifacts/verdict.json"

    repo.commit(BASE, "Open a shop")
    scan("")
    repo.git("switch", "-qc", "feature")
    repo.commit(CHANGE, "Add orders, stock and a till")
    outputs = {"scan.json": scan(FAILURE)}
    run(*review, status=3)
    [till] = [item for item in read_json(verdict)["accepted"] if item["file"] == "Till.java"]
    run("decide", till["bucket_id"], "reject", "--reason", "these strings are interned")
    outputs["review.json"] = run(*review, status=3)
    outputs["verdict.json"] = verdict.read_text("utf-8")
    for name, file in FORMATS.items():
        rendered = script("render_report", verdict, "--format", name, cwd=repo.path)
        assert rendered.returncode == 0, rendered.stderr
        outputs[file] = rendered.stdout
    for name, *words in (["status"], ["history", "rate"], ["metrics"]):
        outputs[f"{name}.txt"] = run(name, *words)
        outputs[f"{name}.json"] = run(name, *words, "--json")
    outputs["prepare.json"] = run("prepare", "--out-dir", folder / "out")
    for task in json.loads(outputs["prepare.json"])["tasks"]:
        prompt = Path(task["prompt"])
        outputs[f"prompt.{prompt.name}"] = prompt.read_text("utf-8")
    return outputs


def masked(text, folder):
    for path, mask in ((folder, "<PLACE>"), (sys.executable, "<PYTHON>"), (ROOT, "<SOURCE>")):
        text = text.replace(str(path), mask)
    for pattern, mask in VARYING.items():
        text = re.sub(pattern, mask, text)
    return text


def test_the_outputs_are_as_pinned(repo, tmp_path, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2024-01-01T12:00Z")
    monkeypatch.setenv("TZ", "UTC")
    outputs = {name: masked(text, tmp_path) for name, text in outputs_of(repo, tmp_path).items()}
    if os.environ.get("REWRITE_PINNED"):
        shutil.rmtree(PINNED, ignore_errors=True)
        PINNED.mkdir()
        for name, text in outputs.items():
            (PINNED / name).write_bytes(text.encode())

    pinned = {path.name: path.read_text("utf-8") for path in PINNED.iterdir()}
    assert sorted(outputs) == sorted(pinned)
    differences = [
        line
        for name, text in outputs.items()
        for line in unified_diff(
            pinned[name].split("\n"), text.split("\n"), name, name, lineterm=""
        )
    ]
    assert not differences, "\n".join([*differences, __doc__])
