import os
import re
import signal
import sys
import threading
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.core.contracts import LOGIC, PERSONAS
from bug_hunter.memory.reviews import remember_decisions
from support import read_json
from support.model_reviews import (
    NOTHING,
    by_role,
    claim,
    findings_of,
    finds,
    model_says,
    models_of,
    open_shop,
    review,
    role_of,
)
from support.scripted_model import Refusal

SECRET = "ghp_" + "x7Kq2Lm9Pz4Rt6Vw1Yb3Nc5Hd8Jf0Gs2Ae4U"
HIGH = "--effort=high"
FINDS_THE_BUG = by_role(logic=finds(claim()))


@pytest.fixture
def shop(repo):
    return open_shop(repo)


def prompts_of(model, role="logic"):
    return [turn.prompt for turn in model.turns if role_of(turn) == role]


def test_three_personas_read_different_passes_at_once(shop):
    together = threading.Barrier(3, timeout=20)

    def script(turn):
        together.wait()
        return finds(claim(line=2, agent="ruff", pass_id=9, proven=True, rule="X", style=True))

    with model_says(script) as model:
        status, verdict = review(shop, HIGH)
    assert (status, len(model.turns), verdict["spent"]["calls"]) == (0, 3, 3)
    found = findings_of(verdict)
    expected = {(persona.name, number, 6) for number, persona in enumerate(PERSONAS, 1)}
    assert {(f["agent"], f["pass_id"], f["line"]) for f in found} == expected
    assert not any(f.keys() & {"proven", "rule", "style"} for f in found)
    assert {f["fix_check"]["status"] for f in found} == {"verified"}
    assert models_of(verdict)[1] == {
        "name": LOGIC.name,
        "kind": "model",
        "remit": ["logic"],
        "files": ["pricing.py"],
        "status": "ok",
        "backend": "openai",
    }
    assert schemas.problems(verdict, "verdict") == []


def test_a_prompt_has_the_neighbours_and_the_memory_but_no_secret(repo):
    shop = open_shop(repo, {"rates.py": f'def tax_rate():\n    return fetch("{SECRET}")\n'})
    shop.write({"db.py": 'password = "Zq8vTr2-kk"\n\nconnect("Zq8vTr2-kk")\n'})
    with model_says(FINDS_THE_BUG) as model:
        _, verdict = review(shop)
        bucket = next(i["bucket_id"] for i in verdict["accepted"] if i["file"] == "pricing.py")
        decision = {"agent": LOGIC.name, "status": "rejected", "reason": "a sentinel ends it"}
        remember_decisions(shop.path, [decision | {"bucket_id": bucket}])
        review(shop, "--no-cache")
    prompt = prompts_of(model)[-1]
    assert "    6 +|     for index in range(len(prices) - 1):" in prompt
    assert "      -|     for index in range(len(prices)):" in prompt
    assert "checkout.py: pay, the one known caller of total" in prompt
    assert "rates.py: tax_rate, which total calls" in prompt
    assert "dismissed this finding (reason: a sentinel ends it): The loop skips" in prompt
    assert SECRET not in model.received
    assert "Zq8vTr2-kk" not in model.received


def test_what_is_staged_is_what_is_shown(shop):
    shop.git("add", "-A")
    shop.write({"pricing.py": "unstaged = 1\n"})
    with model_says(FINDS_THE_BUG) as model:
        _, verdict = review(shop, "--staged")
    assert "unstaged" not in model.received
    assert findings_of(verdict)[0]["line"] == 6


def test_the_same_change_costs_nothing_unless_the_model_is_another(shop):
    with model_says(FINDS_THE_BUG):
        _, first = review(shop, HIGH)
        _, second = review(shop, HIGH)
        assert (second["spent"]["calls"], second["spent"]["cached"]) == (0, 3)
    with model_says(by_role()) as other:
        review(shop, HIGH)  # another address is another model
    assert any("range(len(prices) - 1)" in prompt for prompt in prompts_of(other))
    assert findings_of(first) == findings_of(second)


def test_only_the_edited_file_is_asked_about_again(shop):
    def logic(turn):
        return finds(claim()) if "### pricing.py (" in turn.prompt else NOTHING

    with model_says(by_role(logic=logic)) as model:
        _, first = review(shop, HIGH)
        shop.write({"notes.py": "count = 1\n"})
        _, second = review(shop, HIGH)
    assert re.findall(r"### (\S+) \(", prompts_of(model)[-1]) == ["notes.py"]
    assert findings_of(second) == findings_of(first)
    assert models_of(second)[0]["files"] == ["notes.py", "pricing.py"]


@pytest.mark.parametrize(
    ("answer", "status", "kept"),
    [
        (Refusal(401), "failed", 0),
        ("Looks good to me!", "unusable", 0),
        ({"verdict": "fine"}, "unusable", 0),
        (finds(claim(), {"file": "pricing.py"}), "unusable", 1),
    ],
)
def test_a_reviewer_without_a_usable_answer_leaves_the_run_incomplete(shop, answer, status, kept):
    with model_says(by_role(logic=answer)):
        for _ in range(2):  # nor is the failure cached as "found nothing"
            code, verdict = review(shop)
            assert (code, [r["status"] for r in models_of(verdict)]) == (4, ["ok", status, "ok"])
    assert len(findings_of(verdict)) == kept


def test_a_cap_stops_calls_before_they_are_made(shop):
    with model_says(FINDS_THE_BUG) as model:
        status, verdict = review(shop, HIGH, "--max-tokens", 100)
    assert (status, model.turns) == (4, [])
    assert {record["status"] for record in models_of(verdict)} == {"over_budget"}


@pytest.mark.skipif(os.name == "nt", reason="signals")
def test_ctrl_c_keeps_what_finished(shop):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    over = threading.Event()

    def interrupt(turn):
        if not over.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            over.wait(20)
        return NOTHING

    with model_says(by_role(logic=finds(claim()), system=interrupt)):
        status, verdict = review(shop, HIGH, "--jobs", 1)
        over.set()
        assert (status, len(verdict["accepted"])) == (130, 1)
        assert models_of(verdict)[-1]["detail"] == "interrupted"
        status, verdict = review(shop, HIGH)
    assert (status, verdict["spent"]["calls"]) == (0, 1)


def big_change(repo):
    body = "".join(f"    value = value * {n} + len(str(value))\n" for n in range(18))
    files = {f"{name}.py": f"def {name}(value):\n{body}    return value\n" for name in "abcdef"}
    files["a.py"] = "from f import f\n" + files["a.py"].replace("return value", "return f(value)")
    files["long.py"] = "".join(f"line_{n} = {n}\n" for n in range(200)) + f"x = {'1+' * 1500}777\n"
    repo.commit({"bug-hunter.yaml": "models: {part_size: 2200}\n"})
    repo.write(files)
    return repo


def test_a_big_change_is_split_along_the_graph_and_nothing_is_left_out(repo):
    with model_says(by_role()) as model:
        assert review(big_change(repo))[0] == 0
    changes = [re.search(r"(?s)<change-.*</change-", p)[0] for p in prompts_of(model)]
    assert max(map(len, changes)) < 2400
    assert {"a.py", "f.py"} in [set(re.findall(r"### (\S+)", each)) for each in changes]
    everything = "".join(changes)
    assert all(everything.count(f"+| line_{n} = {n}\n") == 1 for n in range(200))
    assert "1+777" in everything


def test_a_long_change_is_read_in_more_orders(repo):
    repo.commit()
    repo.write({f"{name}.txt": f"{name}\n" * 200 for name in "ab"})
    with model_says(by_role()) as model:
        review(repo, HIGH)
    assert sorted(re.search(r"pass (\d)", p)[1] for p in prompts_of(model)) == ["2", "3"]


def test_merged_shards_give_the_verdict_of_one_run_and_a_missing_one_is_noticed(repo):
    def logic(turn):
        names = re.findall(r"### (\w)\.py \(", turn.prompt)
        return finds(*(claim(file=f"{n}.py", quote=f"def {n}(value):", fix_code="") for n in names))

    evidence = [{"file": "b.py", "line": 1, "quote": "def b(value):"}]

    def judge(turn):
        ruling = "refuted" if "- b.py:1" in turn.prompt else "confirmed"
        return {"reason": "So it is.", "evidence": evidence, "ruling": ruling}

    big_change(repo).write({"key.py": f'TOKEN = "{SECRET}"\n'})
    with model_says(by_role(logic=logic, judge=judge)):
        whole = review(repo, HIGH, "--ci-mode")
        for n in "123":
            review(repo, HIGH, "--ci-mode", "--shard", f"{n}/3", out=n)
    shards = [f"--raw-findings={n}/raw_findings.json" for n in "312"]
    merged = review(repo, "--ci-mode", *shards, reviewer=None)
    assert [item["file"] for item in whole[1]["rejected"]] == ["b.py"]
    assert (merged[0], merged[1] | {"spent": 0}) == (whole[0], whole[1] | {"spent": 0})
    shares = [models_of(read_json(Path(n, "verdict.json")))[0]["files"] for n in "123"]
    assert all(shares)
    assert sorted(path for share in shares for path in share) == models_of(whole[1])[0]["files"]
    status, verdict = review(repo, *shards[:2], reviewer=None)
    assert (status, verdict["reviewers"][-1]["name"]) == (4, "shard 2/3")


CONFIG = """\
models:
  personas:
    performance: {enabled: false}
    logic: {passes: 2}
    money: {name: Money Auditor, prompt_file: money.md, remit: [logic], paths: [pricing.py]}
  rules:
    - {paths: [pricing.py], text: Amounts are cents.}
    - {paths: [web/], text: Escape all output.}
"""


def test_personas_and_rules_come_from_the_config_and_in_ci_from_the_base(repo):
    shop = open_shop(repo, {"bug-hunter.yaml": CONFIG, "money.md": "Follow the money."})
    shop.write({"bug-hunter.yaml": "models: {personas: {logic: {enabled: false}}}\n"})
    with model_says(by_role()) as model:
        _, verdict = review(shop, HIGH, "--ci-mode")
    assert sorted(map(role_of, model.turns)) == ["logic", "logic", "money", "security"]
    money = next(turn for turn in model.turns if role_of(turn) == "money")
    assert "Follow the money." in money.system
    assert "Amounts are cents." in money.prompt
    assert "Escape all output." not in money.prompt
    assert models_of(verdict)[-1]["files"] == ["pricing.py"]


@pytest.mark.parametrize(
    "models",
    [
        "{personas: {logic: {backend: 'openai:other'}}}",
        "{debate: 'openai:other'}",
        "{backends: {openai: {model: other}}}",
    ],
)
def test_a_config_chooses_no_model_without_approval(repo, models, capsys):
    shop = open_shop(repo, {"bug-hunter.yaml": f"models: {models}\n"})
    with model_says(by_role()) as model:
        assert review(shop, reviewer="secrets")[0] == 0
        assert (review(shop)[0], model.turns) == (2, [])
        assert "bug-hunter approve" in capsys.readouterr().err
        assert main(["approve", "--repo", str(shop.path)]) == 0
        assert review(shop)[0] == 0


def test_an_ignored_file_is_no_prompt(repo, capsys):
    config = "models: {personas: {spy: {prompt_file: .env}}}\n"
    shop = open_shop(repo, {"bug-hunter.yaml": config, ".gitignore": ".env\n", ".env": "private"})
    with model_says(by_role()) as model:
        assert (review(shop)[0], model.turns) == (2, [])
    assert "git ignores it" in capsys.readouterr().err


def test_back_ends_mix(shop):
    command = f"command:{Path(sys.executable).as_posix()} -S -c 'print([])'"
    with model_says(FINDS_THE_BUG):
        _, verdict = review(shop, "--reviewer", "anthropic", "--reviewer", f"security={command}")
    backends = [record["backend"].partition(":")[0] for record in models_of(verdict)]
    assert backends == ["command", "openai", "anthropic", "openai", "anthropic"]
    agents = {f["agent"] for f in verdict["accepted"][0]["findings"]}
    assert agents == {f"{LOGIC.name} (openai)", f"{LOGIC.name} (anthropic)"}


def test_a_diff_file_cannot_fetch_an_ignored_file(repo):
    repo.commit({".gitignore": "notes.txt\n", "notes.txt": "first\nPRIVATE_NOTE\n"})
    Path("a.diff").write_text("--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1,2 @@\n first\n+added\n")
    with model_says(lambda turn: NOTHING if turn.results else turn.read("notes.txt")) as model:
        assert review(repo, "--diff-file", "a.diff")[0] == 0
    assert "+| added" in model.received
    assert "PRIVATE_NOTE" not in model.received


def test_a_broken_back_end_is_not_asked_about_every_part(repo):
    with model_says(by_role(logic=Refusal(401))) as model:
        status, verdict = review(big_change(repo), HIGH, "--jobs", 1)
    assert (status, len(prompts_of(model))) == (4, 3)
    assert models_of(verdict)[1]["files"] == models_of(verdict)[0]["files"]


def test_a_reviewer_without_tools_says_so_even_from_the_cache(shop, capsys):
    with model_says(lambda turn: Refusal(400, "no tools here") if turn.tools else NOTHING):
        for _ in range(2):
            assert all(each["without_tools"] for each in models_of(review(shop)[1]))
            assert "openai had no tools" in capsys.readouterr().err
