"""Damaged input, given to the real commands: an answer or a clear error, and never a crash.

For a long run: FUZZ_ROUNDS=2000 pytest tests/product/test_fuzz.py
"""

import copy
import json
import os
import traceback
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bug_hunter.cli.main import main
from support import ROOT, Repo, finding, read_json, write_json
from support.memory import BROKEN_TAX, SHOP, report

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "4"))
ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 0.5, -0.0, 1e308, 2**31, 2**63, 2**64, 10**30, -(10**30)),
    *(float("nan"), float("inf"), "", " ", "1", "²", "٣", "9" * 5000, "\0", "\ud800", "a\nb"),
    *("../..", "/", ".", "::", "a::", "%", "{0}", "{{ 1 }}", "[", "\\", "file://[", "é" * 300),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "2.0", "rejected", "critical"),
    *([], {}, [[]], [None], [{}], {"": None}, ["a"], [1], {"a": {"a": []}}),
]
ODD_BYTES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\r\n", b"\t", b'"', b"'", b"\\", b"\\777"),
    *(b"9" * 30, b"9" * 5000, b"-1", b"0", b"\xc2\xb2", b"\xe2\x80\xa8", b"[" * 3000, b"{", b"]"),
    *(b"@@ -0,0 +1 @@\n", b"diff --git ", b"--- ", b"+++ ", b"\\ No newline at end of file\n"),
    *(b"rename to ", b"GIT binary patch\n", b"../", b"&a ", b"*a", b"!!set ", b"? ", b"<<: "),
    *(b"&#0;", b"<![CDATA[", b"<testsuite>", b"2027-13-45", b"0x_", b"//", b"/*", b" = ", b":"),
]
CONFIG = {
    "threshold": 0.6,
    "fail_on_severity": "major",
    "skip": ["docs/", "*.gen.ts"],
    "review": ["vendor/fork"],
    "rules": ["rules"],
    "disable_rules": ["B006"],
}
RULE = {"id": "r", "language": "python", "message": "m", "rule": {"pattern": "rate($A)"}}
HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}
TRACES = """Traceback (most recent call last):
  File "/ci/shop/cart.py", line 5, in gross
shop/tax.py:4: TypeError
    at rate (file:///ci/shop/tax.py:4:7)
\tat shop.Tax.rate(Tax.java:4)
\t/ci/shop/tax.go:4 +0x4c5
thread 'main' panicked at shop/tax.rs:4:9:"""
REVIEW = "review --reviewer secrets --out-dir out"
MANIFEST = "asked/prepared/damaged.json"
# Where the damaged copy goes (IN, unless another place is named), its model, and the command.
CASES = {
    "diff": ("seed/redacted.diff", "review --repo . --out-dir out --diff-file IN"),
    "git diff": ("awkward.diff", "stage redact IN"),
    "shuffle": ("awkward.diff", "stage shuffle_diff IN"),
    "passes": ("seed/shuffled_passes.json", "stage run_reviewers IN --reviewer secrets"),
    "findings": (
        "seed/raw_findings.validated.json",
        "review --repo . --out-dir out --raw-findings IN",
    ),
    "sarif": ("seed.sarif", "review --repo . --out-dir out --raw-findings IN"),
    "rdjson": ("seed.rdjson", "review --repo . --out-dir out --raw-findings IN"),
    "bucket": ("seed/raw_findings.validated.json", "stage semantic_bucket IN"),
    "vote": ("seed/buckets.json", "stage weighted_vote IN"),
    "picker": ("seed/buckets.json", "stage debate_picker IN"),
    "weights": (
        "seed/weight_suggestion.json",
        "stage weighted_vote seed/buckets.json --weights IN",
    ),
    "debate": ("seed/verdict.json", "stage run_debate IN"),
    "curvature": ("seed/verdict.json", "stage curvature_score IN"),
    "world line": ("seed/verdict.json", "stage world_line IN"),
    **{
        f"{name} report": ("seed/verdict.json", f"stage render_report IN --format {name}")
        for name in ("markdown", "terminal", "html", "sarif", "gitlab", "rdjson", "github")
    },
    "decide": ("seed/verdict.json", "decide 1 reject --out-dir out", "out/verdict.json"),
    "decisions": ("decisions.json", "stage update_resolution_history IN --out-dir seed -o h.json"),
    "history": ("seed/review_history.json", "stage update_resolution_history decisions.json -o IN"),
    "junit": ("report.xml", "scan --junit IN"),
    "export": ("export.json", "memory import IN"),
    "fixbug": ("fixbug.json", "memory import IN"),
    "candidates": (
        "seed/debate_candidates.json",
        "stage run_debate seed/verdict.json --candidates IN",
    ),
    "manifest": ("asked/prepared/manifest.json", f"{REVIEW} --prepared {MANIFEST}", MANIFEST),
    "config": ("config.json", REVIEW, "bug-hunter.yaml"),
    "yaml config": ("config.yaml", REVIEW, "bug-hunter.yaml"),
    "rule": ("rule.json", "review --reviewer ast-grep --out-dir out", "rules/r.yml"),
    "settings": ("settings.json", "begin --agent claude", ".claude/settings.local.json"),
    "toml": ("config.toml", "begin --agent codex", ".codex/config.toml"),
}
# What a command accepted must not break those that read it later.
AFTERWARDS = {
    "export": ["scan", "history rate", "metrics", "status"],
    "fixbug": ["scan", "history rate"],
    "junit": ["history rate"],
    "findings": ["stage render_report out/verdict.json --format sarif", "metrics"],
    "decisions": ["metrics"],
    "settings": ["begin --undo"],
    "toml": ["begin --undo"],
}


def awkward_diff(repo):
    repo.commit({"a b.py": "x = 1\n" * 9, "é.txt": "a", "gone": "", "old": "moved\n" * 9})
    repo.write({"a b.py": "x = 2\r\n", "é.txt": "b", "gone": None, "old": None})
    repo.commit({"new": "moved\n" * 9, "image.png": b"\0\1\2"})
    return repo.git("show", "--binary", "-M")


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    """Sound inputs, most of them written by the commands themselves."""
    base = tmp_path_factory.mktemp("seeds")
    repo = Repo(base / "shop")
    repo.commit({**SHOP, ".gitignore": "/*\n!/shop\n!/tests\n!.gitignore\n"})
    repo.write({"shop/tax.py": BROKEN_TAX + "\n\ndef add(x, to=[]):\n    to.append(x)\n"})
    repo.write({"awkward.diff": awkward_diff(Repo(base / "other"))})
    repo.write({"config.yaml": "threshold: 0.6\nskip:\n  - docs/\n  - '*.ts'\nreview: [a]\n"})
    repo.write({"config.toml": 'model = "x"\n[mcp_servers.other]\ncommand = "y"\nargs = []\n'})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(repo.path)
        patch.setenv("BUG_HUNTER_HOME", str(base / "home"))
        place = {"file": "shop/tax.py", "line": 4}
        write_json(
            Path("raw.json"), [finding(**place), finding(**place, agent="b", type="security")]
        )
        write_json(Path("config.json"), CONFIG)
        write_json(Path("rule.json"), RULE)
        write_json(Path("settings.json"), {"hooks": {"PreToolUse": [HOOK]}, "env": {"a": "b"}})
        row = {"agent": "b", "status": "rejected", "bucket_id": "BUG-001", "reason": "r"}
        write_json(Path("decisions.json"), [{**row, "timestamp": "2026-01-01T00:00:00Z"}])
        events = [{"ts": "2026-03-01T10:22:00+00:00", "kind": "failure", "detail": "ImportError"}]
        write_json(Path("fixbug.json"), {"world_lines": {"shop.tax.rate": {"events": events}}})
        report(Path("report.xml"), "failed", trace=TRACES)
        for command in (
            "scan --junit report.xml",
            "review --out-dir seed --raw-findings raw.json --reviewer builtin",
            "decide 1 accept",
            "prepare --out-dir asked",
            "stage render_report seed/verdict.json --format sarif -o seed.sarif",
            "stage render_report seed/verdict.json --format rdjson -o seed.rdjson",
            "memory export -o export.json",
        ):
            assert main(command.split()) == 0
    return repo.path


def places(value):
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, list | dict) else ():
        yield value, key
        yield from places(value[key])


def damaged_value(value, random):
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        if not (everywhere := list(places(value))):
            break
        parent, key = random.choice(everywhere)
        alike = [odd for odd in ODD_VALUES if type(odd) is type(parent[key])]
        other, other_key = random.choice(everywhere)
        choices = random.choice((ODD_VALUES, alike, alike, [other[other_key]], []))
        if choices:
            parent[key] = copy.deepcopy(random.choice(choices))
        else:
            del parent[key]
    return json.dumps(value).encode()


def damaged_bytes(data, random):
    for _ in range(random.choice((1, 1, 2, 4))):
        start = random.randrange(len(data) + 1)
        end = start + random.choice((0, 0, 1, 1, 8, 60, len(data)))
        own_line = random.choice(data.splitlines(keepends=True) or [b""])
        data = data[:start] + random.choice((b"", own_line, *ODD_BYTES)) + data[end:]
    return data


def damaged(path, random):
    if path.suffix in (".json", ".sarif", ".rdjson") and random.random() < 0.85:
        return damaged_value(read_json(path), random)
    return damaged_bytes(path.read_bytes(), random)


@pytest.mark.parametrize("case", CASES)
def test_damaged_input_never_crashes_a_command(case, seeds, monkeypatch, capsysbinary):
    model, command, *place = CASES[case]
    target, crashes = Path(*place or ["IN"]), {}
    monkeypatch.chdir(seeds)
    monkeypatch.setenv("BUG_HUNTER_DEBUG", "1")
    if case == "rule":
        write_json(Path("bug-hunter.yaml"), {"rules": ["rules"]})

    @settings(max_examples=ROUNDS, derandomize="FUZZ_ROUNDS" not in os.environ)
    @given(st.randoms(use_true_random=True))
    def attempt(random):
        target.write_bytes(data := damaged(Path(model), random))
        try:
            for line in (command, *AFTERWARDS.get(case, ())):
                if main(line.split()) == 2:
                    break
        except Exception as error:  # noqa: BLE001 - so that one run lists every kind
            frames = traceback.extract_tb(error.__traceback__)
            ours = [each for each in frames if Path(each.filename).is_relative_to(ROOT / "scripts")]
            where = f"{ours[-1].filename}:{ours[-1].lineno}"
            if where not in crashes:
                (kept := seeds.parent / f"{case}.{len(crashes)}").write_bytes(data)
                crashes[where] = f"`{line}` on {kept}: {error!r:.200}"
        capsysbinary.readouterr()

    target.parent.mkdir(exist_ok=True)
    target.write_bytes(Path(model).read_bytes())
    assert main(command.split()) != 2, "the sound input must get further than a refusal"
    attempt()
    for each in (target, Path("bug-hunter.yaml")):
        each.unlink(missing_ok=True)
    assert not crashes, "\n".join(f"{where} {what}" for where, what in crashes.items())
