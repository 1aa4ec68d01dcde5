"""The Action, the GitLab template and the hook, each run as its system would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import ROOT, Repo
from support.reviews import Branch
from support.scripted_forges import TOKEN, GitHub, GitLab, hosted

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = (ROOT / "references/ci/github.yml").read_text()
INJECTION = 'def find(db, name):\n    return db.execute(f"SELECT * FROM t WHERE a = {name}")\n'
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def program(name):
    path = shutil.which(name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if path is None:
        pytest.fail(f"missing {name}: run `make clients`", pytrace=False)
    return path


def test_no_expression_is_pasted_into_a_script_and_the_review_has_no_token():
    steps = {step.get("name"): step for step in ACTION["runs"]["steps"]}
    assert not [step for step in steps.values() if "${{" in step.get("run", "")]
    assert not [step for step in steps.values() if "continue-on-error" in step]
    assert "token" not in str(steps["Review"]).lower()
    assert len([line for line in WORKFLOW.splitlines() if not line.startswith("#")]) <= 10


@pytest.mark.clients
def test_actionlint_accepts_the_action_its_steps_and_the_example(repo):
    """actionlint reads only the head of an action, so its steps are also given as a workflow's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repo.write(
        {
            "action.yml": (ROOT / "action.yml").read_text(),
            ".github/workflows/example.yml": WORKFLOW.replace("YOUR-ORG/bug-hunter@main", "./"),
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
        }
    )
    command = [program("actionlint"), "-shellcheck", program("shellcheck")]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def run_action(forge, temp, **inputs):
    """Whether the job is green. No step's condition keeps it from running after a failure."""
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in {"token": TOKEN, **inputs}.items()}
    values["steps.python.outputs.python-path"] = sys.executable
    job = os.environ | forge.environment(temp) | {"GITHUB_TOKEN": "", "GITHUB_ACTIONS": "true"}
    job |= {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": temp / "output"}
    green = True
    for step in filter(lambda step: "run" in step, ACTION["runs"]["steps"]):
        if green or "!cancelled()" in step.get("if", ""):
            env = {
                key: values[re.fullmatch(r"\$\{\{ (.*) }}", v)[1]] for key, v in step["env"].items()
            }
            done = subprocess.run([*BASH, step["run"]], cwd=forge.repo.path, env=job | env)
            green = green and done.returncode == 0
            outputs = (line.split("=", 1) for line in (temp / "output").read_text().splitlines())
            values |= {f"steps.install.outputs.{name}": value for name, value in outputs}
    return green


def forget(*folders):
    for folder in folders:
        shutil.rmtree(folder)


@pytest.mark.clients
def test_the_action_is_red_until_a_writer_dismisses_and_red_when_the_review_fails(repo, tmp_path):
    Branch(repo).repo.commit({"find.py": INJECTION})
    with hosted(GitHub, repo) as forge:
        assert not run_action(forge, tmp_path)
        [comment] = forge.inline
        forge.reply(comment, "writer", "false positive: name is a constant")
        forget(repo.path / ".bug-hunter", tmp_path / "bug-hunter/review")
        assert run_action(forge, tmp_path)
        assert "the gate passed" in forge.summary
        assert (tmp_path / "bug-hunter/review/weight_suggestion.json").exists()
        assert not run_action(forge, tmp_path, args="--reviewer no-such-reviewer")
        assert "not reviewed" in forge.summary


@pytest.mark.clients
def test_the_gitlab_job_is_red_until_a_writer_dismisses(repo, tmp_path):
    job = yaml.safe_load((ROOT / "references/ci/gitlab.yml").read_text())["bug-hunter"]
    Branch(repo).repo.commit({"find.py": INJECTION})
    with hosted(GitLab, repo) as forge:
        env = os.environ | job["variables"] | forge.environment(tmp_path)
        env |= {"BUG_HUNTER_SOURCE": ROOT, "TMPDIR": tmp_path}
        command = [*BASH, "\n".join(job["before_script"] + job["script"])]
        assert subprocess.run(command, cwd=repo.path, env=env).returncode == 3
        assert "injection" in (repo.path / job["artifacts"]["reports"]["codequality"]).read_text()
        forge.react(forge.inline[0], "writer", up=False)
        forget(repo.path / ".bug-hunter")
        assert subprocess.run(command, cwd=repo.path, env=env).returncode == 0


@pytest.mark.clients
def test_pre_commit_stops_a_staged_bug_and_lets_its_fix_through(repo, tmp_path):
    hooks = Repo(tmp_path / "hooks")
    for name in ("scripts", "schemas", "subskills"):
        shutil.copytree(ROOT / name, hooks.path / name)
    for path in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(path, hooks.path)
    source = {"repo": str(hooks.path), "rev": hooks.commit(), "hooks": [{"id": "bug-hunter"}]}
    repo.commit({".pre-commit-config.yaml": yaml.safe_dump({"repos": [source]})})
    env = os.environ | {"PRE_COMMIT_HOME": tmp_path / "pre-commit"}

    def run(*command):
        return subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)

    assert run(program("pre-commit"), "install").returncode == 0
    repo.write({"find.py": INJECTION})
    repo.git("add", "find.py")
    stopped = run("git", "commit", "-m", "bug")
    assert stopped.returncode == 1
    assert "SQL injection" in stopped.stderr
    repo.write({"find.py": 'def find(db, name):\n    return db.execute("SELECT ?", [name])\n'})
    assert run("git", "commit", "-am", "fixed").returncode == 0
    assert not repo.git("status", "--porcelain")
