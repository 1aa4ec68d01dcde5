"""Adding decisions to the history on disk, and writing the weights that follow."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

from bug_hunter.core import artifacts, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, source_name
from bug_hunter.core.locks import locked
from bug_hunter.core.output_folder import refuse_planted_links
from bug_hunter.fusion.history import Decision, History

OWNER_FIELD = "learned_for"


class Owner(TypedDict):
    project: str  # a random id, which says nothing about the project or the machine
    inside: bool  # whether the file was written within that project's checkout


class Learned(NamedTuple):
    resolution_rate: float
    weights: dict[str, float]


def learn(
    decisions: Sequence[Decision],
    history_path: Path,
    weights_path: Path,
    *,
    once: bool = False,
    claim: Callable[[], Owner | None] = lambda: None,
    prepare: Callable[[Sequence[Decision]], Sequence[Decision]] = list,
) -> Learned:
    """Count the decisions and write both files. Runs at the same time take turns.

    With `once`, a list that was given before adds nothing. That is for importing files; a
    person who changes their mind twice gives the same list twice, and means it.
    `prepare` sees what is about to be counted. If it raises, nothing is.
    `claim` gives the project that the files belong to from now on.
    """
    refuse_planted_links(history_path)
    refuse_planted_links(weights_path)
    history_path = history_path.resolve()  # one lock and one file, by whichever link
    if history_path == weights_path.resolve():
        raise InputError(f"{weights_path} cannot hold both the history and the weights")
    with locked(history_path.with_name(f".{history_path.name}.lock")):
        history = load_history(history_path)
        rows = prepare(history.not_yet_imported(decisions) if once else decisions)
        for decision in rows if once else _under_first_review(rows, history):
            history.add(decision)
        learned = Learned(history.resolution_rate, history.weights())
        now = datetime.now(UTC).isoformat(timespec="seconds")
        summary = {"updated_at": now, "resolution_rate": learned.resolution_rate}
        mark = {OWNER_FIELD: owner} if (owner := claim()) else {}
        artifacts.save(history_path, {**summary, **history.data} | summary | mark)
        artifacts.save(weights_path, {"suggested_weights": learned.weights, **mark})
    return learned


def _under_first_review(decisions: Sequence[Decision], history: History) -> Iterator[Decision]:
    """A finding that lives through ten pushes is in ten reviews, and still counts once."""
    reviews = {
        (row["agent"], row["fingerprint"]): row["review_id"]
        for row in history.data["decisions"]
        if "fingerprint" in row and "review_id" in row
    }
    for decision in decisions:
        row = decision.copy()
        first = reviews.get((row["agent"], row.get("fingerprint")))
        if first and first != row.get("review_id"):
            row["review_id"] = first
            row.pop("bucket_id", None)  # in that review, the number was another finding's
        yield row


def load_history(path: Path) -> History:
    try:
        return History(artifacts.load(path, "review_history") if path.exists() else {})
    except InputError as error:
        remedy = "The history was left as it is. Repair it, or move it away to start afresh."
        raise InputError(str(error), remedy=remedy) from error


def load_decisions(source: Path | None) -> list[Decision]:
    name = source_name(source)
    data = artifacts.parse_json(read_text(source), name)
    artifacts.check_version(data, name)
    rows = data.get("decisions", data) if isinstance(data, dict) else data
    if isinstance(rows, list):
        rows = [_tidy(row) if isinstance(row, dict) else row for row in rows if row]
    schemas.require(rows, "decisions", name)
    return cast(list[Decision], rows)


def _tidy(row: dict[str, Any]) -> dict[str, Any]:
    """A row as typed by hand: any letter case, stray spaces, empty fields."""
    pairs = ((k.strip().lower(), v.strip() if isinstance(v, str) else v) for k, v in row.items())
    tidy = {key: value for key, value in pairs if value not in ("", None)}
    if isinstance(status := tidy.get("status"), str):
        tidy["status"] = status.lower()
    return tidy
