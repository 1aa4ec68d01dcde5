from pathlib import Path

from bug_hunter.change.collect import collect_change
from bug_hunter.cli.main import main
from bug_hunter.core.config import Config
from bug_hunter.redaction import MASK
from bug_hunter.reviewers.analyzers import fix_trials
from bug_hunter.reviewers.debate.fixes import check_fixes
from bug_hunter.reviewers.request import ReviewRequest
from support import finding, read_json, write_json

FILES = {
    "app.py": "import os\n\n\ndef run(name):\n    return old_bug(name)\n",
    "app.ts": "export function one(): number {\n  return 2;\n}\n",
    "data.json": '{\n  "size": 1\n}\n',
    "notes.txt": "text\n",
    "App.vue": "<template><p/></template>\n",
}


def test_a_fix_is_verified_only_if_it_applies_parses_and_brings_no_finding(repo):
    repo.commit()
    repo.write(FILES)
    verified = "brings no new analyzer finding"
    cases = [
        ("app.py", 5, "    return old_bug(name.strip())", {}, verified),
        ("app.py", 5, "return name", {"fix_replaces_lines": False}, verified),
        ("app.py", 5, "    return (name", {}, "does not parse"),
        ("app.py", 5, "    return old_bug(os.system('ls ' + name))", {}, "a new finding"),
        ("app.py", 5, "    return old_bug(1)", {"rule": "F821"}, "still finds"),
        ("app.py", 5, "    return old_bug(name)", {}, "changes nothing"),
        ("app.py", 5, f"    return '{MASK}'", {}, "redacted"),
        ("app.py", 5, "run([])", {"fix_replaces_lines": False, "rule": "S602"}, "an example"),
        ("app.py", 9, "pass", {}, "not in the file"),
        ("../app.py", 1, "pass", {}, "not in the checkout"),
        ("app.ts", 2, "  return 1;", {}, verified),
        ("app.ts", 2, "  return 1 +;", {}, "does not parse"),
        ("data.json", 2, '  "size": 2', {}, verified),
        ("data.json", 2, '  "size": 2,', {}, "does not parse"),
        ("App.vue", 1, "<template><p</template>", {}, "no parser"),
        ("notes.txt", 1, "more", {}, "no parser"),
    ]
    findings = [
        finding(file=file, line=line, fix_code=fix, **{"fix_replaces_lines": True} | more)
        for file, line, fix, more, _ in cases
    ]
    check_fixes(findings, ReviewRequest(collect_change(repo.path), Config()))
    for each, (*_, reason) in zip(findings, cases, strict=True):
        assert reason in each["fix_check"]["reason"], each
        assert (each["fix_check"]["status"] == "verified") == (reason == verified)
    assert (repo.path / "app.py").read_text() == FILES["app.py"]


def test_input_cannot_call_its_own_fix_verified():
    forged = finding(fix_code="pass", fix_check={"status": "verified", "reason": "trust me"})
    assert main(["review", "--raw-findings", str(write_json(Path("raw.json"), [forged]))]) == 0
    (item,) = read_json(Path("artifacts/verdict.json"))["accepted"]
    assert item["findings"][0]["fix_check"]["status"] == "unverified"


def test_many_fixes_share_a_few_copies_and_each_gets_its_own_answer(repo, monkeypatch):
    repo.commit()
    text = "".join(f"def f{n}(x):\n    return x is 'a'\n" for n in range(300))
    repo.write({"big.py": text})
    monkeypatch.setattr(fix_trials, "MAX_CHECKED_BYTES", 40 * len(text))
    fixes = dict.fromkeys(range(300), "    y = x\n    return y == 'a'")
    bad = {7: "    return (x", 8: "    return x is 'b'", 9: "    return y == 'a'"}
    findings = [
        finding(file="big.py", line=2 * n + 2, fix_code=fix, fix_replaces_lines=True, rule="F632")
        for n, fix in (fixes | bad).items()
    ]
    check_fixes(findings, ReviewRequest(collect_change(repo.path), Config()))
    checks = enumerate(each["fix_check"] for each in findings)
    assert {n: check["reason"] for n, check in checks if check["status"] != "verified"} == {
        7: "the file does not parse with it",
        8: "F632 still finds the bug",
        9: "it brings a new finding: F821",
    }
