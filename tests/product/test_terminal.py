"""Every command in the terminals, pipes and locales that people have."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import time

import pytest

from bug_hunter.cli.main import COMMANDS, STAGE_SCRIPTS, main
from bug_hunter.core import terminal
from support import cli, finding, write_json

EVERY = [
    [],
    ["stage"],
    *([name] for name in COMMANDS),
    *(["stage", name] for name in STAGE_SCRIPTS),
]
BUG_HUNTER = [sys.executable, "-P", "-m", "bug_hunter"]
posix = pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell or signals")


def help_of(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["help", *words])
    return capsys.readouterr().out


def examples_in(text):
    block = re.search(r"^examples?:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)
    return [line.strip() for line in block[1].splitlines() if "bug-hunter " in line]


@pytest.mark.parametrize("words", EVERY, ids=" ".join)
def test_help_has_examples_with_real_flags_and_fits_forty_columns(words, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    text = help_of(words, capsys)
    prose = re.split(r"\nexamples?:", text.partition("\n\n")[2])[0]
    assert max(map(len, prose.splitlines())) <= 40
    assert examples_in(text)
    for example in examples_in(text):
        typed = shlex.split(example.rpartition("bug-hunter ")[2].partition(" -- ")[0])
        named = typed[:2] if typed[0] in ("stage", "memory") else typed[:1]
        flags = {word for word in typed if re.match(r"--\w", word)}
        if flags:
            assert flags <= set(re.findall(r"--[\w-]+", help_of(named, capsys).split("\nopt")[1]))


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ([], "examples:"),
        (["reveiw"], "`bug-hunter review`"),
        (["redact"], "`bug-hunter stage redact`"),
        (["stage", "x"], "Choose from collect_diff"),
    ],
)
def test_a_wrong_command_is_helped(typed, said, capsys):
    assert main(typed) == 2
    assert said in capsys.readouterr().err


def test_a_usage_error_repeats_no_secret(capsys):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0dF1hJ3"
    with pytest.raises(SystemExit, match="2"):
        main(["status", token, "\x1b[2J"])
    assert not re.search(f"{token}|\x1b", capsys.readouterr().err)


@pytest.fixture
def review(tmp_path):
    raw = write_json(
        tmp_path / "raw.json", [finding(description="größer → 界", severity="critical")]
    )
    return ["review", "--raw-findings", str(raw), "--fail-on-severity", "critical"]


@pytest.mark.parametrize(
    "env", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}], ids=str
)
def test_output_is_utf8_in_any_locale(review, env):
    done = cli(*review, env={**env, "PYTHONCOERCECLOCALE": "0"})
    assert (done.returncode, "größer → 界" in done.stderr) == (3, True)


def test_no_color_wins_and_a_narrow_terminal_is_respected(review, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    main(review)
    assert "\x1b[" in capsys.readouterr().err
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "40")
    main(review)
    text = capsys.readouterr().err
    assert "\x1b" not in text
    commands = ("Next:", "Right or wrong?", "Report:")  # which must stay whole to be copied
    assert all(len(line) <= 40 or line.strip().startswith(commands) for line in text.splitlines())
    assert "Right or wrong? bug-hunter decide BUG-001" in text


def test_a_table_is_stacked_where_it_does_not_fit(review, repo, monkeypatch, capsys):
    repo.commit({"app.py": "x = 1\n"})
    main([*review, "--repo", str(repo.path)])
    capsys.readouterr()
    monkeypatch.setenv("COLUMNS", "40")
    assert main(["metrics"]) == 0
    text = capsys.readouterr().out
    assert "reported 1, accepted 0" in text
    assert max(map(len, text.splitlines())) <= 40


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_is_quiet_and_never_green(review, stream):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    done = subprocess.run([*BUG_HUNTER, *review], **streams, check=False)
    os.close(writer)
    assert done.returncode in (2, 4)
    assert b"Error" not in (done.stderr or b"")


@posix
def test_closed_streams_leave_the_status_alone(review):
    line = f"{shlex.join([*BUG_HUNTER, *review])} <&- >&- 2>&-"
    assert subprocess.run(line, shell=True, check=False).returncode == 3


@posix
def test_an_agent_does_not_outlive_a_terminated_review(repo, tmp_path):
    repo.commit({"app.py": "x = 1\n"})
    os.mkfifo(alive := tmp_path / "alive")
    agent = f"command:sh -c 'exec sleep 60 > {alive}'"
    command = [*BUG_HUNTER, "review", "--reviewer", f"logic={agent}", "--passes", "1"]
    with subprocess.Popen(command, cwd=repo.path) as process, alive.open("rb") as held:
        time.sleep(0.1)
        process.terminate()
        assert process.wait() == 130
        os.set_blocking(held.fileno(), False)
        for _ in range(100):  # the pipe ends once its last writer has gone
            with contextlib.suppress(BlockingIOError):
                if os.read(held.fileno(), 1) == b"":
                    return
            time.sleep(0.05)
    pytest.fail("the agent still runs")


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("kind", ["xterm", "dumb"])
def test_progress_fits_its_line_and_makes_way_for_a_message(kind, monkeypatch):
    monkeypatch.setattr(terminal, "_FIRST_MESSAGE_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", kind)
    with terminal.progress("x" * 100):
        while not screen.getvalue():
            time.sleep(0.001)
        terminal.say("news")
    if kind == "dumb":
        assert "\x1b" not in screen.getvalue()
    else:
        drawn = screen.getvalue().split("\r\x1b[K")
        assert "news\n" in drawn
        assert max(map(len, drawn)) < 40
