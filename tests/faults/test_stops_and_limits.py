"""A review that is ended keeps its verdict, obeys its config, and cannot spend without limit."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from bug_hunter.core.approval import approve
from bug_hunter.core.config import load_config
from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import load_fix_config
from bug_hunter.reviewers.models.options import DEFAULT_MAX_TOKENS, ModelOptions
from support import read_json, scripted_model
from support.model_reviews import by_role, model_says, models_of, open_shop, review

INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"
GATED = "fail_on_severity: minor\n"


@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_verdict_on_what_had_finished(repo, tmp_path, name):
    open_shop(repo).write({"db.py": INJECTION})
    os.mkfifo(asked := tmp_path / "asked")
    model = f"logic=command:sh -c 'exec sleep 20 > {asked}'"
    words = ["review", "--repo", repo.path, "--reviewer", "ast-grep", "--reviewer", model]
    heed = partial(signal.signal, getattr(signal, name), signal.SIG_DFL)  # even under nohup
    command = [sys.executable, "-P", "-m", "bug_hunter", *words]
    with subprocess.Popen(command, preexec_fn=heed) as run, asked.open():
        for _ in range(1 if name == "SIGINT" else 2):  # `timeout` and shells send theirs twice
            run.send_signal(getattr(signal, name))
        assert run.wait() == 130
    verdict = read_json(Path("artifacts/verdict.json"))
    assert [item["file"] for item in verdict["accepted"]] == ["db.py"]
    assert {record["detail"] for record in models_of(verdict)} == {"interrupted"}


def test_a_model_without_a_price_stops_at_the_default_cap(repo, monkeypatch):
    monkeypatch.setattr(scripted_model, "INPUT_TOKENS", 6_000_000)
    with model_says(by_role()) as model:
        status, verdict = review(open_shop(repo), "--jobs", 1, "--effort=high")
        assert (status, len(model.turns)) == (4, 2)
        assert "--max-tokens" in models_of(verdict)[-1]["detail"]
        assert review(repo, "--max-tokens", 20_000_000, "--effort=high")[0] == 0


@pytest.mark.parametrize("setting", ["max_tokens: 900000000", "max_cost: 900000"])
def test_only_an_approved_config_lifts_the_default_cap(repo, monkeypatch, setting):
    monkeypatch.setattr(scripted_model, "INPUT_TOKENS", 6_000_000)
    open_shop(repo, {"bug-hunter.yaml": f"models: {{{setting}}}"})
    config = load_config(repo.path)
    assert ModelOptions().caps(config.models, is_approved=False)[0] == DEFAULT_MAX_TOKENS
    assert ModelOptions().caps({"max_tokens": 5}, is_approved=False)[0] == 5
    assert ModelOptions().caps(config.models, is_approved=True)[0] in (None, 900_000_000)
    if "max_tokens" in setting:  # the scripted model has no price
        with model_says(by_role()) as model:
            assert (review(repo, "--jobs", 1, "--effort=high")[0], len(model.turns)) == (4, 2)
            approve(repo.path, config.source)
            assert review(repo, "--effort=high")[0] == 0


@pytest.mark.parametrize("name", ["bug-hunter.yml", ".bug-hunter.yaml", "Bug_Hunter.YML"])
def test_another_spelling_of_the_config_is_obeyed(repo, name):
    repo.commit({name: GATED + "shared_paths: [common]\n"})
    assert load_fix_config(repo.path).path.name == name
    repo.write({"db.py": INJECTION})
    assert review(repo, reviewer=None)[0] == 3


@pytest.mark.parametrize("name", ["bug-hunter.yaml", "bug-hunter.yml", ".bughunter.yml"])
def test_in_ci_only_the_config_of_the_base_counts_however_either_is_spelled(repo, name):
    base = repo.commit({"bug-hunter.yml": "skip: [old.py]\n"})
    repo.write({"bug-hunter.yml": None})
    repo.commit({name: "skip: [db.py]\n", "db.py": INJECTION, "old.py": "x = 1\n"})
    _, verdict = review(repo, "--ci-mode", "--base", base, reviewer=None)
    assert [each["file"] for each in verdict["change"]["skipped"]] == ["old.py"]


@pytest.mark.parametrize(
    "names",
    [["bug-hunter.toml"], [".github/bug-hunter.yml"], ["bug-hunter.yaml", "bug-hunter.yml"]],
)
def test_a_config_that_would_not_be_read_stops_the_run(repo, capsys, names):
    repo.commit(dict.fromkeys(names, GATED))
    assert review(repo, reviewer=None) == (2, None)
    assert names[-1] in capsys.readouterr().err
    with pytest.raises(InputError, match="config"):
        load_fix_config(repo.path)
