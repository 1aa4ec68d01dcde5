import json
import subprocess
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.contracts import LOGIC, PERSONAS
from support import read_json
from support.model_reviews import NOTHING, claim, findings_of, finds, models_of, open_shop, review


@pytest.fixture
def shop(repo):
    return open_shop(repo)


def prepare(shop, capsys, *words):
    capsys.readouterr()
    assert main(["prepare", "--repo", str(shop.path), *words]) == 0
    return json.loads(capsys.readouterr().out)


def answer(tasks, logic):
    for task in tasks:
        reply = json.dumps(logic if task["agent"] == LOGIC.name else NOTHING)
        text = f"Here it is:\r\n```json\r\n{reply}\r\n```\r\n"
        Path(task["reply"]).write_text(text, encoding="utf-8-sig")


def test_an_agent_answers_the_prompts_and_runs_the_next_command(shop, capsys):
    told = prepare(shop, capsys, "--ci-mode", "--effort=high")
    tasks = told["tasks"]
    assert [(t["agent"], t["pass_id"]) for t in tasks] == [
        (persona.name, number) for number, persona in enumerate(PERSONAS, 1)
    ]
    assert all(task["reply"] in Path(task["prompt"]).read_text() for task in tasks)
    assert not Path("artifacts/verdict.json").exists()
    answer(tasks, finds(claim(line=1, agent="ruff")))
    done = subprocess.run(told["next"], shell=True, capture_output=True, cwd="/", check=False)
    assert done.returncode == 3
    (finding,) = read_json(Path("artifacts/raw_findings.json"))["findings"]
    assert (finding["line"], finding["agent"], finding["pass_id"]) == (6, LOGIC.name, 2)


def test_a_missing_or_unusable_reply_leaves_the_run_incomplete(shop, capsys):
    answer(prepare(shop, capsys)["tasks"], NOTHING)
    tasks = prepare(shop, capsys, "--effort=high")["tasks"]  # the earlier replies are gone
    answer(tasks[1:2], finds(claim()))
    Path(tasks[2]["reply"]).write_text("No bugs.")
    flags = "--prepared=artifacts/prepared", "--effort=high"
    status, verdict = review(shop, *flags, reviewer="secrets")
    assert (status, [r["status"] for r in models_of(verdict)]) == (4, ["missing", "ok", "unusable"])
    assert len(findings_of(verdict)) == 1


def test_replies_about_an_earlier_state_are_refused(shop, capsys):
    answer(prepare(shop, capsys)["tasks"], NOTHING)
    shop.write({"new.py": "count = 1\n"})
    assert review(shop, "--prepared", "artifacts/prepared", reviewer="secrets") == (2, None)
    assert "prepare` again" in capsys.readouterr().err
