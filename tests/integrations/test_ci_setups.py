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
from support.proving import ADDS_UP, BUGGY_TOTAL, SKIPS_LAST, TOTAL, Model, answer
from support.reviews import Branch
from support.scripted_forges import READ_TOKEN, TOKEN, GitHub, GitLab, gitlab_pipeline, hosted

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = (ROOT / "references/ci/github.yml").read_text()
PROOFS_WORKFLOW = (ROOT / "references/ci/github-proofs.yml").read_text()
TEMPLATE = yaml.safe_load((ROOT / "references/ci/gitlab.yml").read_text())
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
            ".github/workflows/proofs.yml": PROOFS_WORKFLOW.replace(
                "YOUR-ORG/bug-hunter@main", "./"
            ),
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
        }
    )
    command = [program("actionlint"), "-shellcheck", program("shellcheck")]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


# Like setup-python's outside a hosted runner, it starts only with its library on the path.
# It installs nothing: its virtual environment leads to ours.
RELOCATED_PYTHON = """#!/bin/bash
[[ $LD_LIBRARY_PATH == {folder}/lib* ]] || {{ echo "cannot open libpython" >&2; exit 127; }}
case "${{0##*/}} $*" in
  "python -I -m venv "*)
    mkdir -p "$4/bin" && ln -sf "$0" "$4/bin/python" && ln -sf "$0" "$4/bin/bug-hunter" ;;
  "python -I -m pip "*) ;;
  python*) exec {python} "$@" ;;
  *) exec {python} -P -m bug_hunter "$@" ;;
esac
"""


@pytest.fixture
def python(tmp_path):
    path = tmp_path / "toolcache/bin/python"
    path.parent.mkdir(parents=True)
    path.write_text(RELOCATED_PYTHON.format(folder=path.parents[1], python=sys.executable))
    path.chmod(0o755)
    return path


@pytest.fixture
def model(repo, tmp_path):
    """It finds and proves a major bug, which fails the gate only with its proof."""
    repo.commit({"cart.py": TOTAL})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("switch", "-qc", "feature")
    repo.commit({"cart.py": BUGGY_TOTAL})
    found = SKIPS_LAST | {"quote": BUGGY_TOTAL.splitlines()[1], "fix_code": TOTAL.splitlines()[1]}
    scripted = Model(tmp_path / "model", answer(ADDS_UP), others=[{"findings": [found]}])
    path = tmp_path / "ask"  # arguments are split at spaces
    path.write_text(f"#!/bin/sh\nexec {scripted.spec.removeprefix('command:')}\n")
    path.chmod(0o755)
    return f"command:{path}"


def run_action(forge, temp, python=sys.executable, runner=(), **inputs):
    """Whether the job is green. No step's condition keeps it from running after a failure."""
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in {"token": TOKEN, **inputs}.items()}
    values["steps.python.outputs.python-path"] = python
    job = os.environ | forge.environment(temp) | {"GITHUB_TOKEN": "", "GITHUB_ACTIONS": "true"}
    job |= {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": temp / "output"}
    job |= {"RUNNER_OS": "Linux", **dict(runner)}
    green = True
    for step in filter(lambda step: "run" in step, ACTION["runs"]["steps"]):
        modes = re.findall(r"inputs.publish == '(\w+)'", condition := step.get("if", ""))
        is_wanted = not modes or values["inputs.publish"] in modes
        if is_wanted and (green or "!cancelled()" in condition):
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


def test_the_workflows_job_that_runs_code_cannot_write():
    prove, gate = yaml.safe_load(PROOFS_WORKFLOW)["jobs"].values()
    assert set(prove["permissions"].values()) == {"read"}
    assert not re.search(r"secrets\.|--prove|'run'", str(gate))
    assert all("merge_group" in text for text in (WORKFLOW, PROOFS_WORKFLOW))


@pytest.mark.clients
def test_the_action_proves_in_one_container_and_publishes_in_another(repo, tmp_path, python, model):
    container = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    prove = {"token": READ_TOKEN, "publish": "read"}
    prove["args"] = f"--reviewer {model} --prove --disposable-machine"
    with hosted(GitHub, repo) as forge:
        assert run_action(forge, tmp_path, python, **prove)
        handed = shutil.copy(tmp_path / "bug-hunter/review/raw_findings.json", tmp_path)
        repo.write({"left_by_setup.py": ""})
        assert not run_action(forge, tmp_path, python, **prove)
        assert not forge.writes
        repo.git("clean", "-qfdx")
        forget(tmp_path / "bug-hunter", tmp_path / "model")
        assert not run_action(forge, tmp_path, python, container, findings=handed)
        assert "Proven major" in forge.inline[0]["body"]
        assert "gate failed" in forge.summary
        assert not run_action(forge, tmp_path, python, findings=tmp_path / "missing.json")
        assert "not reviewed" in forge.summary


def test_the_gitlab_jobs_join_a_pipeline_and_never_make_one(repo, tmp_path):
    def jobs(variables, **project):
        return list(gitlab_pipeline(TEMPLATE, variables | {"BUG_HUNTER_MODEL": "m"}, **project))

    Branch(repo)
    with hosted(GitLab, repo) as forge:
        request, fork = (forge.environment(tmp_path, source) for source in ("team/shop", "fork"))
        main, branch, new = (forge.push_job(None, "", "", b) for b in ("main", "feature", "new"))
        train = forge.queue_job(tmp_path, "", "")
    assert jobs(request, own_jobs=False) == []
    assert jobs(request) == jobs(branch) == ["bug-hunter-prove", "bug-hunter"]
    assert jobs(fork) == jobs(train) == jobs(main) == jobs(new) == ["bug-hunter"]
    assert list(gitlab_pipeline(TEMPLATE, request)) == ["bug-hunter"]


@pytest.mark.clients
@pytest.mark.parametrize("name", ["bug-hunter-prove", "bug-hunter"])
def test_shellcheck_accepts_the_gitlab_jobs(name):
    script = "\n".join(TEMPLATE[".bug-hunter"]["before_script"] + TEMPLATE[name]["script"])
    command = [program("shellcheck"), "--shell=bash", "-"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def run_pipeline(forge, temp, variables, python=None, scopes=()):
    """The status of each job. `scopes` holds the variables of each environment."""
    statuses = []
    for job in gitlab_pipeline(TEMPLATE, variables).values():
        env = os.environ | job["variables"] | variables | {"BUG_HUNTER_SOURCE": ROOT}
        env |= {"TMPDIR": temp, **dict(scopes).get(job["environment"]["name"], {})}
        if python:
            env |= {"PATH": f"{python.parent}:{env['PATH']}"}
            env |= {"LD_LIBRARY_PATH": python.parents[1] / "lib"}
        shutil.rmtree(forge.repo.path / ".bug-hunter", ignore_errors=True)
        done = [
            subprocess.run([*BASH, "\n".join(lines)], cwd=forge.repo.path, env=env)
            for lines in (job["before_script"] + job["script"], job.get("after_script", []))
        ]
        statuses.append(done[0].returncode)
    return statuses


@pytest.mark.clients
def test_the_gitlab_job_is_red_until_a_writer_dismisses(repo, tmp_path, python):
    report = repo.path / TEMPLATE["bug-hunter"]["artifacts"]["reports"]["codequality"]
    Branch(repo).repo.commit({"find.py": INJECTION})
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.commit({"later.py": "x = 1\n"})
    with hosted(GitLab, repo) as forge:
        branch = forge.push_job(tmp_path, "HEAD^", forge.head, "feature")
        assert run_pipeline(forge, tmp_path, branch) == [3]
        assert "injection" in report.read_text()
        forge.react(forge.inline[0], "writer", up=False)
        assert run_pipeline(forge, tmp_path, forge.environment(tmp_path), python) == [0]
        merge = forge.push_job(tmp_path, forge.base, forge.merge())
        assert run_pipeline(forge, tmp_path, merge, python) == [0]
        assert report.read_text() == "[]\n"


@pytest.mark.clients
def test_gitlab_proves_in_a_job_without_the_token_that_writes(repo, tmp_path, python, model):
    scopes = {
        "bug-hunter": {"GITLAB_TOKEN": TOKEN},
        "bug-hunter-prove": {"GITLAB_READ_TOKEN": READ_TOKEN},
    }
    (python.parent / "bwrap").symlink_to(shutil.which("false"))  # or the job would install it
    with hosted(GitLab, repo) as forge:
        job = forge.environment(tmp_path)
        job |= {"BUG_HUNTER_MODEL": model, "BUG_HUNTER_ARGS": "--disposable-machine"}
        assert run_pipeline(forge, tmp_path, job, python, scopes) == [2, 2]
        assert "not reviewed" in forge.summary
        del job["GITLAB_TOKEN"]
        assert run_pipeline(forge, tmp_path, job, python, scopes) == [0, 3]
        assert "Proven major" in forge.inline[0]["body"]
        forge.react(forge.inline[0], "writer", up=False)
        assert run_pipeline(forge, tmp_path, job, python, scopes) == [0, 0]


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
