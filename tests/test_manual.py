"""The manual stays true: its examples run, its commands parse and its links lead somewhere."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from bug_hunter.cli.main import COMMANDS
from support import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "references").glob("*.md")]


def shell_blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def test_the_examples_run():
    examples = "\n".join(shell_blocks(ROOT / "references" / "EXAMPLES.md"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"BH": str(ROOT), "PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = ["bash", "-euo", "pipefail", "-c", examples]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "with_tax  likely cause, singularity" in done.stdout
    assert "besides 1 rejected" in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_flags_exist(page):
    lines = "\n".join(shell_blocks(page)).replace("\\\n", " ")
    for name, rest in re.findall(r"^bug-hunter ([a-z]+)([^|&;<>#\n]*)", lines, re.MULTILINE):
        assert name in (*COMMANDS, "stage")
        if name != "stage":
            parser = argparse.ArgumentParser(exit_on_error=False)
            import_module(f"bug_hunter.cli.{name}").configure(parser)
            words = shlex.split(re.sub(r"--repo \S+", "--repo .", rest.replace("--help", "")))
            assert parser.parse_args(words), rest


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
