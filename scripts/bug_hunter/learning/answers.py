"""A pull request's answers, kept between reading them and reviewing its head."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from bug_hunter.core import artifacts, git
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.learning.decisions import Ruling, last_words
from bug_hunter.memory.store import open_store

FILE_NAME = "answers.json"


def keep_answers(root: Path, answers: Sequence[Ruling]) -> None:
    head = git.commit_of(root, "HEAD")
    artifacts.save(state_dir(root) / FILE_NAME, {"head": head, "answers": answers})


def kept_answers(root: Path) -> list[Ruling]:
    """Those read at this commit, unless somebody has decided otherwise since."""
    path = state_path(root) / FILE_NAME
    if not path.exists():
        return []
    kept = artifacts.load(path, "answers")
    if not kept["answers"] or kept["head"] != git.commit_of(root, "HEAD"):
        return []
    with open_store(root) as store:
        words = last_words(store)
    return [
        answer
        for answer in kept["answers"]
        if (word := words.get(answer["finding"]["fingerprint"])) is None
        or word.data["status"] == answer["status"]
        or word.time <= datetime.fromisoformat(answer["timestamp"]).timestamp()
    ]
