"""Offering a model to a user who has named none. No model is called unless the user chose it."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from bug_hunter.core.approval import user_dir
from bug_hunter.core.files import read_text, write_text
from bug_hunter.core.terminal import say

_NONE = "none"
_ANY_MODEL = "openai:MODEL"


def is_open_to_a_model(args: Namespace) -> bool:
    """Hooks and CI do only what their command says, whoever runs them."""
    has_chosen = args.reviewers or args.raw_findings or args.prepared or args.shard
    return not (has_chosen or args.ci_mode or args.pre_commit or os.environ.get("CI"))


def chosen_model(args: Namespace) -> str | None:
    """The user's standing choice. At a terminal, one who has made none is asked."""
    record = _record()
    if record.exists():
        if (kept := read_text(record).strip()) in (_NONE, ""):
            return None
        say(f"Reviewing with {kept}, as you chose. `--reviewer builtin` calls no model.")
        return kept
    can_ask = sys.stdin.isatty() and sys.stderr.isatty() and args.diff_file != Path("-")
    if not (can_ask and (found := _available()) and (choice := _ask(found))):
        return None
    write_text(record, f"{choice}\n")
    say(f"Your answer is kept in {record}. Delete that file to be asked again.")
    return None if choice == _NONE else choice


def hints(args: Namespace) -> list[str]:
    """How to run this very review with a model, unless the user has declined one."""
    from bug_hunter.integrations.invocation import shell_line

    if _record().exists():
        return []
    found = _available()
    words = ["bug-hunter", "review", *args.typed_words, "--reviewer", (found or ["claude"])[0]]
    first = "" if found else "install Claude Code or Codex, or set ANTHROPIC_API_KEY, and "
    return [f"Most bugs take a model to find. For that, {first}run:", f"  {shell_line(words)}"]


def _record() -> Path:
    return user_dir() / "reviewer"


def _available() -> list[str]:
    found = [program for program in ("claude", "codex") if shutil.which(program)]
    if os.environ.get("ANTHROPIC_API_KEY"):
        found.append("anthropic")
    if os.environ.get("OPENAI_API_KEY"):
        found.append("openai" if os.environ.get("OPENAI_MODEL") else _ANY_MODEL)
    return found


def _ask(found: list[str]) -> str | None:
    """None if the input ends without an answer."""
    names = {each.partition(":")[0]: each for each in found}
    answers = names | dict.fromkeys(("y", "yes"), found[0]) | dict.fromkeys(("", "n", "no"), _NONE)
    first, *others = names
    say("Without a model, a review finds only known patterns. A model finds most real bugs.")
    say("It is sent your change and the code around it, with secrets masked, at your cost.")
    question = f"Review with {first}, now and from now on? [{'/'.join(['y', 'N', *others])}] "
    while (answer := _answer(question)) is not None:
        if (choice := answers.get(answer.lower())) == _ANY_MODEL:
            model = _answer("Which OpenAI model? ")
            return f"openai:{model}" if model else None
        if choice:
            return choice
    return None


def _answer(question: str) -> str | None:
    """Not `input`, which may write to stdout, where only JSON belongs."""
    sys.stderr.write(question)
    sys.stderr.flush()
    return line.strip() if (line := sys.stdin.readline()) else None
