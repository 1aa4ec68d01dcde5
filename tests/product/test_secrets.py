"""Secrets planted wherever text comes in, then sought in all that is written, said or sent."""

import os
import sys
from pathlib import Path

from bug_hunter.cli.main import main
from support import finding, write_json
from support.memory import SHOP, TAX, report
from support.model_reviews import by_role, finds, model_says

PLACES = ("added", "removed", "context", "caller", "commit", "finding", "junit", "reason", "test")
SECRETS = {
    place: f"ghp_{n}aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0dF1h{n}" for n, place in enumerate(PLACES, 1)
}


def with_token(place):
    return f'    token = "{SECRETS[place]}"\n'


def test_no_secret_is_written_said_or_sent(repo, tmp_path, monkeypatch, capfd):
    head, body = TAX.split("\n", 1)
    before = f"{head}\n{with_token('context')}{with_token('removed')}{body}"
    after = before.replace(SECRETS["removed"], SECRETS["added"]).replace("/ 100", "/ 10")
    caller = SHOP["shop/cart.py"].replace("    return net", f"{with_token('caller')}    return net")
    leaky = f"\n\ndef test_login():\n{with_token('test')}    assert total([1], 'fr') == token\n"
    tests = SHOP["tests/test_cart.py"] + leaky
    repo.commit(
        {**SHOP, "shop/tax.py": before, "shop/cart.py": caller, "tests/test_cart.py": tests}
    )
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(repo.path)
    assert main(["scan", "--junit", str(report(tmp_path / "r.xml", "passed"))]) == 0
    repo.commit({"shop/tax.py": after}, f"fix: use {SECRETS['commit']}")
    told = f"It sends {SECRETS['finding']}"
    claim = finding(file="shop/tax.py", line=6, description=told, fix_code=told, extra={"a": told})
    raw = write_json(tmp_path / "raw.json", [claim])
    failed = report(tmp_path / "r.xml", "failed", *[f"401 for {SECRETS['junit']}"] * 2)
    reviewers = ["--reviewer", "builtin", "--reviewer", "openai", "--raw-findings", raw]
    lines = [
        ["scan", "--junit", failed],
        ["scan", "--", sys.executable, "-m", "pytest", "--tb=no", "-rN", "-p", "no:cacheprovider"],
        ["review", *reviewers],
        ["decide", "1", "reject", "--reason", f"only {SECRETS['reason']}"],
        ["review", *reviewers, "--no-cache"],
        *(
            ["stage", "render_report", "artifacts/verdict.json", "--format", name]
            for name in ("html", "sarif", "gitlab", "rdjson", "github")
        ),
        ["prepare", "--out-dir", out / "prepared"],
        ["history", "rate"],
        ["history", "test_login", "--json"],
        ["scan", "--json"],
        ["dashboard", "-o", out / "dashboard.html"],
        ["memory", "export", "-o", out / "export.json"],
    ]
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with model_says(by_role(logic=finds(claim))) as model:
        assert [main(list(map(str, line))) for line in lines] == [0] * len(lines)
    folders = (out, Path("artifacts"), Path(".bug-hunter"), Path(os.environ["BUG_HUNTER_HOME"]))
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    found = {str(path): path.read_text(encoding="latin-1") for path in files}
    found |= {"the requests": model.received, "the terminal": "".join(capfd.readouterr())}
    assert "percent / 10" in model.received
    assert not [
        (place, where)
        for where, text in found.items()
        for place, secret in SECRETS.items()
        if secret[:12] in text
    ]
