"""The decisions counted so far, each once, and the weights that follow from them."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from bug_hunter.core import artifacts, clock, json_text, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import source_name
from bug_hunter.core.locks import locked
from bug_hunter.core.output_folder import refuse_planted_links
from bug_hunter.findings.duplicates import DUPLICATE, calls_it_a_duplicate
from bug_hunter.findings.weights import HIGHEST_WEIGHT, LOWEST_WEIGHT, default_weight, rule_key

PRIOR_DECISIONS = 6  # the default weight counts as much as this many decisions
MOST_PER_RULE = 2  # towards its reviewer's weight, so that one noisy rule mutes no other
_KEPT_FIELDS = ("agent", "status", "rule", "review_id", "bucket_id", "fingerprint", "timestamp")

Totals = dict[str, int]  # accepted, rejected, total

OWNER_FIELD = "learned_for"


class Decision(TypedDict):
    agent: str
    status: Literal["accepted", "rejected"]
    rule: NotRequired[str]
    review_id: NotRequired[str]
    bucket_id: NotRequired[str]
    fingerprint: NotRequired[str]
    timestamp: NotRequired[str | float]
    reason: NotRequired[str]
    decided_via: NotRequired[str]


class History:
    """Wraps the content of a history file. Fields unknown to us stay in it."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._reviewers: dict[str, Totals] = data.setdefault("persona", {})
        self._rules: dict[str, dict[str, Totals]] = data.setdefault("rules", {})
        self._counted: list[Decision] = data.setdefault("decisions", [])
        self._by_identity = {key: row for row in self._counted for key in _identities(row)}

    @property
    def resolution_rate(self) -> float:
        accepted = sum(totals["accepted"] for totals in self._reviewers.values())
        return round(accepted / max(sum(map(_count, self._reviewers.values())), 1), 4)

    def not_yet_imported(self, decisions: Sequence[Decision]) -> Sequence[Decision]:
        """What is new in a file of decisions, which is then noted as imported.

        If a file grew at its end, its beginning is skipped, provided that those rows are too
        specific to have recurred by chance.
        """
        imports: list[str] = self.data.setdefault("imports", [])
        known, digest = set(imports), blake2b(digest_size=12)
        start, specific = 0, True
        for count, decision in enumerate(decisions, start=1):
            digest.update(json_text.dumps(decision, sort_keys=True))
            specific = specific and _is_specific(decision)
            if (specific or count == len(decisions)) and digest.hexdigest() in known:
                start = count
        if start < len(decisions):
            imports.append(digest.hexdigest())
        return decisions[start:]

    def add(self, decision: Decision) -> None:
        """Count a decision, in place of an earlier one on the same finding."""
        identities = [*_identities(decision)]
        counted = next(filter(None, map(self._by_identity.get, identities)), None)
        kept = cast(Decision, {k: v for k, v in decision.items() if k in _KEPT_FIELDS})
        if calls_it_a_duplicate(decision):
            kept["reason"] = DUPLICATE
        if counted is None:
            counted = kept
            self._counted += [kept] if identities else []
        elif _is_older(decision, counted):
            return
        else:
            self._tally(counted, -1)
            counted.pop("reason", None)
            counted.update(kept)
        self._tally(counted, 1)
        self._by_identity.update(dict.fromkeys(identities, counted))

    def _tally(self, decision: Decision, step: int) -> None:
        if decision.get("reason") == DUPLICATE:
            return
        tables = [(self._reviewers, decision["agent"])]
        if "rule" in decision:
            tables.append((self._rules.setdefault(decision["agent"], {}), decision["rule"]))
        for table, name in tables:
            totals = table.setdefault(name, {"accepted": 0, "rejected": 0})
            totals[decision["status"]] = max(totals[decision["status"]] + step, 0)
            totals["total"] = _count(totals)

    def weights(self) -> dict[str, float]:
        weights = {}
        for reviewer, totals in self._reviewers.items():
            rules = self._rules.get(reviewer, {})
            own = _weight(default_weight(reviewer), *_evidence(totals, [*rules.values()]))
            weights[reviewer] = own
            for rule, counts in rules.items():
                weights[rule_key(reviewer, rule)] = _weight(own, counts["accepted"], _count(counts))
        return dict(sorted(weights.items()))


def _count(totals: Totals) -> int:
    return totals["accepted"] + totals["rejected"]


def _evidence(totals: Totals, rules: list[Totals]) -> tuple[float, float]:
    """A reviewer's accepted and all decisions, with each rule's part in them capped."""
    accepted, count = float(totals["accepted"]), float(_count(totals))
    for rule in rules:
        if (excess := _count(rule) - MOST_PER_RULE) > 0:
            accepted -= excess * rule["accepted"] / _count(rule)
            count -= excess
    return max(accepted, 0.0), max(count, accepted, 0.0)


def _weight(prior: float, accepted: float, count: float) -> float:
    """The mean of the prior, a top mark per acceptance and a bottom mark per rejection."""
    marks = accepted * HIGHEST_WEIGHT + (count - accepted) * LOWEST_WEIGHT
    return round((prior * PRIOR_DECISIONS + marks) / (PRIOR_DECISIONS + count), 2)


def _identities(decision: Decision) -> Iterator[tuple[object, ...]]:
    """BUG-001 names a finding only together with its review, or with the time of the decision."""
    agent, review = decision["agent"], decision.get("review_id")
    if "fingerprint" in decision:
        yield agent, review, "fingerprint", decision["fingerprint"]
    if "bucket_id" in decision and review:
        yield agent, review, "bucket", decision["bucket_id"]
    elif "bucket_id" in decision and "timestamp" in decision and "fingerprint" not in decision:
        yield agent, decision["timestamp"], "time", decision["bucket_id"]


def _is_specific(decision: Decision) -> bool:
    described = "timestamp" in decision or ("bucket_id" in decision and "reason" in decision)
    return described or any(_identities(decision))


def _is_older(decision: Decision, counted: Decision) -> bool:
    """Without two times to compare, the one that arrives later is the later one."""
    times = [clock.seconds_of(each.get("timestamp")) for each in (decision, counted)]
    return times[0] is not None and times[1] is not None and times[0] < times[1]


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
        summary = {"updated_at": clock.now(), "resolution_rate": learned.resolution_rate}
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
    data = artifacts.read_json(source)
    rows = data.get("decisions", data) if isinstance(data, dict) else data
    if isinstance(rows, list):
        rows = [_tidy(row) if isinstance(row, dict) else row for row in rows if row]
    schemas.require(rows, "decisions", source_name(source))
    return cast(list[Decision], rows)


def _tidy(row: dict[str, Any]) -> dict[str, Any]:
    """A row as typed by hand: any letter case, stray spaces, empty fields."""
    pairs = ((k.strip().lower(), v.strip() if isinstance(v, str) else v) for k, v in row.items())
    tidy = {key: value for key, value in pairs if value not in ("", None)}
    if isinstance(status := tidy.get("status"), str):
        tidy["status"] = status.lower()
    return tidy
