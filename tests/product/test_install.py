"""The package as users get it, run far from the checkout. These tests use the package index."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bug_hunter.cli.main import COMMANDS, STAGE_SCRIPTS
from support import ROOT, Repo
from support.memory import BROKEN_TAX, SHOP, report

pytestmark = pytest.mark.clients

BIN = "Scripts" if os.name == "nt" else "bin"
BUG = "\n\ndef add(x, to=[]):\n    to.append(x)\n"
LOOP = [
    "begin --agent all --init-hook",
    "review",
    "prepare --out-dir ../prepared",
    *(f"stage render_report artifacts/verdict.json --format {name}" for name in ("html", "sarif")),
    "apply 1",
    "decide 1 accept",
    "scan --junit ../report.xml",
    "history rate",
    "metrics",
    "status",
    "setup",
    "approve",
    "fix tests/test_cart.py::test_total --next",
    "memory export -o ../export.json",
    "reset --yes",
    "memory import ../export.json",
    "begin --undo",
]


def run(*command, cwd=None, env=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        check=False,
    )
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the project's present files, at a path with spaces."""
    copy = Repo(tmp_path_factory.mktemp("source") / "bug hunter")
    listed = Repo(ROOT).git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(lambda name: (ROOT / name).is_file(), os.fsdecode(listed).split("\0")):
        (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy.path / name)
    copy.commit()
    return copy.path


@pytest.fixture
def shop(tmp_path):
    repo = Repo(tmp_path / "the shop")
    repo.commit({**SHOP, "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n"})
    repo.commit({"shop/tax.py": BROKEN_TAX + BUG})
    report(tmp_path / "report.xml", "failed")
    return repo.path


def with_pip(source, folder):
    """A wheel that was built from the sdist."""
    run("uv", "build", "--out-dir", folder / "dist", source)
    run(sys.executable, "-m", "venv", folder / "venv")
    [wheel] = (folder / "dist").glob("*.whl")
    run(folder / "venv" / BIN / "python", "-m", "pip", "install", "--no-compile", wheel)
    return folder / "venv" / BIN


def with_uv(source, folder):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    run("uv", "tool", "install", "--python", sys.executable, f"git+{source.as_uri()}", env=places)
    return folder / "bin"


@pytest.mark.parametrize("install", [with_pip, with_uv])
def test_every_command_works_once_installed(install, source, shop, tmp_path):
    program = shutil.which("bug-hunter", path=install(source, tmp_path / "in stall"))
    for words in ([name] for name in COMMANDS):
        run(program, *words, "--help")
    for name in STAGE_SCRIPTS:
        run(program, "stage", name, "--help")
    for line in LOOP:
        run(program, *line.split(), cwd=shop)
    for line in ("dashboard -o ../page.html", "mcp"):
        advice = run(program, *line.split(), cwd=shop, status=2).stderr.splitlines()[-1]
        run(*shlex.split(advice, posix=os.name != "nt"))
        run(program, *line.split(), cwd=shop)


def test_a_fresh_clone_reviews_with_make_alone(source, shop, tmp_path):
    run("git", "clone", source, clone := tmp_path / "fresh clone")
    tools = {str(Path(shutil.which(name)).parent) for name in ("git", "make", "sh")}
    python = Path(sys.base_prefix, BIN, "python3")
    command = ["make", "--no-print-directory", "review", f"REPO={shop}", f"PYTHON={python}"]
    done = run(*command, cwd=clone, env={"PATH": os.pathsep.join(tools)})
    verdict = json.loads((clone / json.loads(done.stdout)["artifacts"]["verdict"]).read_bytes())
    assert [item["file"] for item in verdict["accepted"]] == ["shop/tax.py"]
    assert Repo(clone).git("status", "--porcelain") == b""
