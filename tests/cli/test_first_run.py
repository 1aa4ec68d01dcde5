import io
import sys
from types import SimpleNamespace

import pytest

from bug_hunter.cli import first_run
from support.model_reviews import by_role, model_says, open_shop, review


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def calls(repo, monkeypatch):
    """Reviews the shop, and counts the calls to the one model that is at hand."""
    shop = open_shop(repo)
    monkeypatch.setattr(first_run, "shutil", SimpleNamespace(which=lambda name: None))

    def run(*flags, typed=None):
        if typed is not None:
            screen = SimpleNamespace(isatty=lambda: True, write=sys.stderr.write, flush=list)
            monkeypatch.setattr(
                first_run, "sys", SimpleNamespace(stdin=Keyboard(typed), stderr=screen)
            )
        with model_says(by_role()) as model:
            assert review(shop, "--no-cache", *flags, reviewer=None)[0] == 0
        return len(model.turns)

    return run


def test_away_from_a_terminal_the_command_is_printed(calls, capsys):
    assert calls("--base", "main") == 0
    assert "--base main --reviewer anthropic\n" in capsys.readouterr().err


def test_a_yes_is_remembered_but_not_for_ci_or_named_reviewers(calls):
    assert [calls(typed="what?\nYes\n"), calls(typed="")] == [1, 1]
    assert [calls("--ci-mode"), calls("--reviewer=secrets")] == [0, 0]


def test_a_no_is_remembered_and_no_answer_is_not(calls, capsys):
    assert [calls(typed=""), calls(typed="\n"), calls(typed="y\n")] == [0, 0, 0]
    assert capsys.readouterr().err.count("from now on?") == 2
