"""The skills and the plugin, as files."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bug_hunter import __version__
from bug_hunter.cli.main import main
from bug_hunter.integrations.install.agents import CLAUDE_EVENTS
from support import ROOT, finding, read_json, script, write_json
from support.failing_project import BROKEN_RATES, PROJECT

STAGES = ("input", "parallel-review", "fusion", "judgement", "learning", "isolation")
PAGES = [ROOT / "SKILL.md", *(ROOT / "subskills" / stage / "SKILL.md" for stage in STAGES)]


def quoted_commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [shlex.split(line) for block in blocks for line in block.splitlines() if line.strip()]


def answer_and_finish(prepared):
    for task in prepared["tasks"]:
        reply = finding(file="shop/rates.py", line=2, quote=BROKEN_RATES.splitlines()[1])
        write_json(Path(task["reply"]), {"findings": [reply]})
    assert main(["review", *prepared["next_argv"][2:]]) == 0
    findings = read_json(Path(prepared["out_dir"], "raw_findings.json"))["findings"]
    assert len(findings) == len(prepared["tasks"]) > 0


@pytest.mark.parametrize("page", PAGES, ids=["main", *STAGES])
def test_a_skill_is_well_formed(page):
    text = page.read_text(encoding="utf-8")
    heading = yaml.safe_load(text.split("---\n")[1])
    assert heading["name"] == ("bug-hunter" if page.parent == ROOT else page.parent.name)
    assert 0 < len(heading["description"]) <= 1024
    assert all((page.parent / link).is_file() for link in re.findall(r"\]\((.+?)\)", text))


def test_every_quoted_command_runs(repo, monkeypatch, capsys):
    repo.commit(PROJECT)
    repo.git("switch", "-qc", "feature")
    repo.commit({"shop/rates.py": BROKEN_RATES})
    monkeypatch.chdir(repo.path)
    commands = [command for page in PAGES for command in quoted_commands(page)]
    assert len(commands) > len(PAGES)
    for program, *words in commands:
        capsys.readouterr()
        if program == "git":
            subprocess.run([program, *words], check=True)
            continue
        assert main(words) == (3 if "major" in words else 0), words
        if words[0] == "prepare":
            answer_and_finish(json.loads(capsys.readouterr().out))


def test_the_scan_command_runs_through_the_launcher(repo):
    repo.commit(PROJECT)
    [(_, *words)] = quoted_commands(ROOT / "subskills/commands/scan.md")
    words[words.index("python")] = sys.executable
    done = script("run", *words, cwd=repo.path)
    assert done.returncode == 0, done.stderr
    assert "2 passed" in done.stdout


def test_the_plugin_agrees_with_the_package():
    assert read_json(ROOT / ".claude-plugin/plugin.json")["version"] == __version__
    hooks = read_json(ROOT / ".claude-plugin/hooks.json")["hooks"]
    assert {name: group.get("matcher", "") for name, [group] in hooks.items()} == CLAUDE_EVENTS
