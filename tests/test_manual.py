"""The manual stays true: its commands run or parse, its output is real, and its links lead on."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from bug_hunter.cli import main, reference
from bug_hunter.core.config import parse_config
from bug_hunter.fix.config.loading import build_fix_config
from support import ROOT, Repo, read_json

MANUAL = sorted((ROOT / "references").glob("*.md"))
PAGES = [*ROOT.glob("*.md"), *MANUAL]
EXAMPLES = ROOT / "references" / "examples"
MOST_WORDS = 18_000
ANSWERS = ("accept", "reject")  # written in a pull request's comments
FOREIGN_FLAGS = {"--all-files", "--files", "--from-ref"}  # pre-commit's
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text("utf-8"))


def spans(page):
    return re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))


def commands(page):
    """The words of each command, whether it stands in a block or in a sentence."""
    lines = "\n".join(blocks(page, "sh")).splitlines()
    lines += re.findall(r"(?m)^\$ (.*)", "\n".join(blocks(page, "console")))
    lines += [" ".join(span.split()) for span in spans(page)]
    for line in lines:
        for part in re.split(r" (?:\|\|?|&&|>) ", line):
            if part.startswith(("bug-hunter ", "make ", "python benchmarks/")):
                yield shlex.split(part, comments=True)


@cache
def parser_of(name):
    parser = main.Parser(prog=name)
    main._command(name).configure(parser)
    return parser


@cache
def known_flags():
    helps = [parser_of(name).format_help() for name in (*main.COMMANDS, *main.STAGE_SCRIPTS)]
    helps += (path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py"))
    return set(re.findall(r"--[\w-]+", " ".join(helps))) | FOREIGN_FLAGS


def check_command(program, name, *rest):
    if program == "make":
        assert re.search(rf"(?m)^{name}:", (ROOT / "Makefile").read_text())
    elif program == "python":
        assert (ROOT / name).exists()
    elif name == "stage" and rest[0] in ("NAME", "--help"):
        assert rest[-1] == "--help"
    elif name == "stage":
        assert rest[0] in main.STAGE_SCRIPTS
        parser_of(rest[0]).parse_args(rest[1:])
    elif name not in ANSWERS:
        assert name in main.COMMANDS
        line = re.sub(r"--repo \S+", "--repo .", shlex.join(rest)).removesuffix("--help")
        if line:  # a sentence may name a command without its arguments
            parser_of(name).parse_args(shlex.split(line))


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"BH": str(ROOT), "PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = ["bash", "-euo", "pipefail", "-c", f"exec 2>&1; {script}"]
    return subprocess.run(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True, check=False
    )


def opening(name):
    command, *output = blocks(ROOT / "references" / name, "console")[0].splitlines()
    return command.removeprefix("$ "), output


def assert_shown(lines, printed):
    """In their order. `…` stands for what is left out, and lines may wrap at another width."""
    pieces = (" ".join(piece.split()) for line in lines for piece in line.split("…"))
    rest = " ".join(printed.split())
    for piece in filter(None, pieces):
        assert piece in rest, printed
        rest = rest.partition(piece)[2]


@pytest.mark.clients  # slow
def test_the_examples_run(tmp_path):
    done = shell("\n".join(blocks(ROOT / "references" / "EXAMPLES.md", "sh")), tmp_path)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "besides 1 rejected" in done.stdout
    assert_shown(opening("SCAN.md")[1], done.stdout)


def test_the_pages_open_with_what_their_commands_print(repo):
    repo.git("apply", EXAMPLES / "shop.diff")
    repo.commit()
    repo.git("apply", EXAMPLES / "shop_change.diff")
    for name in (
        "OPERATIONS",
        "CI",
        "FORMAT",
        "CONTRACTS",
        "TROUBLESHOOTING",
        "ARCHITECTURE",
        "AGENTS",
    ):
        command, output = opening(f"{name}.md")
        assert_shown(output, shell(command, repo.path).stdout)


@pytest.mark.clients  # slow
def test_the_page_on_fixing_opens_with_a_real_fix(tmp_path):
    project = Repo(tmp_path / "invoices")
    shutil.copytree(EXAMPLES / "invoices", project.path, dirs_exist_ok=True)
    project.commit()
    command, output = opening("FIX.md")
    assert_shown(output, shell(command, project.path).stdout)


@pytest.mark.clients  # slow
def test_the_demo_fixes_a_bug_and_prints_what_the_pages_show(tmp_path, capfd):
    runpy.run_path(str(ROOT / "scripts/demo.py"))["prove_and_fix"](
        tmp_path / "shop", tmp_path / "out"
    )
    verdict, printed = read_json(tmp_path / "out/verdict.json"), capfd.readouterr().err
    proven, unproven = (item["proof"] for item in verdict["accepted"])
    assert (proven["outcome"], unproven["outcome"]) == ("regression", "not_reproduced")
    assert "[1, 2, 4, 5]" in proven["head"]["output"]
    assert proven["fix"]["status"] == "tested"
    assert "last + 1]" in (tmp_path / "shop/shop/orders.py").read_text()
    assert "replies were recorded" in printed
    for name in ("PROOFS.md", "EXAMPLES.md"):
        assert_shown(opening(name)[1], printed)


@every_page
def test_commands_parse(page):
    found = list(commands(page))
    assert found, "the page has no command"
    for words in found:
        check_command(*words)


@pytest.mark.parametrize("words", ["review --nope", "nope", "stage nope", "decide BUG-001 maybe"])
def test_a_wrong_command_would_be_noticed(words):
    with pytest.raises((AssertionError, SystemExit, main.InputError)):
        check_command("bug-hunter", *words.split())


@pytest.mark.parametrize("page", [ROOT / "README.md", *MANUAL], ids=lambda page: page.name)
def test_flags_in_sentences_exist(page):
    named = {span.split()[0] for span in spans(page) if re.match(r"--\w", span)}
    assert named <= known_flags()


def test_the_configs_are_valid(tmp_path):
    configs = [
        b for page in PAGES for b in blocks(page, "yaml") if b.startswith("# bug-hunter.yaml")
    ]
    assert configs
    for text in configs:
        config = parse_config(text.encode())
        assert config.review_section().source == build_fix_config(tmp_path, config).source


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in MANUAL) <= MOST_WORDS


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_code_points_at_pages_that_exist():
    folders = ("scripts", "schemas", "subskills", "references/ci")
    files = (path for folder in folders for path in (ROOT / folder).rglob("*.*"))
    texts = (
        path.read_text("utf-8") for path in files if path.suffix in (".py", ".json", ".md", ".yml")
    )
    named = {name for text in texts for name in re.findall(r"references/(\w+\.md)", text)}
    assert named <= {page.name for page in MANUAL}
