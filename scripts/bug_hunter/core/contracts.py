"""The artifacts as Python types. `schemas/` defines them; these let mypy follow them.

They are plain dicts, so that fields unknown to us pass through every stage.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast, get_args

FindingType = Literal["security", "concurrency", "performance", "logic"]
Severity = Literal["critical", "major", "minor"]
FINDING_TYPES: tuple[FindingType, ...] = get_args(FindingType)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # worst first
WAITING = "a task is waiting for the agent's reply"  # why a debate, proof or fix is unfinished

Outcome = Literal[
    "accepted",
    "borderline",  # disputed: just under the threshold
    "outvoted",  # disputed: critical, and lost only to others' silence or to learned weights
    "unlocated",  # disputed: its place is neither in the diff nor in the checkout
    "below_threshold",
    "style",
    "dismissed",  # by the user
    "refuted",  # by a debate, with cited lines that exist
    "preexisting",  # its test fails in the same way without the change
    "faint",  # a suspicion that was worth a test, and that no test bore out; reports leave it out
]
ProofOutcome = Literal[
    "regression", "defect", "preexisting", "intended", "not_reproduced", "unprovable"
]


class Snippet(TypedDict):
    """Redacted source around a finding."""

    start: int
    lines: list[str]


class FixCheck(TypedDict):
    """Verified: the fix applies, parses and brings no new analyzer finding. No test was run."""

    status: Literal["verified", "unverified"]
    reason: str


BasisScope = Literal["function", "file", "change"]


class Basis(TypedDict):
    """The code that a model's finding rests on. schemas/basis.json describes it."""

    name: str
    scope: BasisScope
    fingerprint: str
    code: str
    repeat: int


class Finding(TypedDict):
    file: str
    line: int
    type: FindingType
    severity: Severity
    description: str
    confidence: float
    agent: str
    fix_code: NotRequired[str]
    pass_id: NotRequired[int]
    end_line: NotRequired[int]
    rule: NotRequired[str]
    fix_replaces_lines: NotRequired[bool]  # fix_code stands in for line..end_line as it is
    proven: NotRequired[bool]  # the tests reviewer saw a test fail for it; never debated
    quote: NotRequired[str]  # the line, as a model quoted it
    title: NotRequired[str]
    contradicts: NotRequired[str]  # the words of a description or a rule that the code goes against
    basis: NotRequired[Basis]
    standing: NotRequired[bool]  # from an earlier review, and its basis is unchanged
    fix_check: NotRequired[FixCheck]  # set by the debate stage on each finding with a fix
    # Set by validation:
    snippet: NotRequired[Snippet]
    unlocated: NotRequired[bool]
    style: NotRequired[bool]


class ReviewerRecord(TypedDict):
    """Which files a reviewer read and how it ended, so that "found nothing" is not a crash."""

    name: str
    kind: NotRequired[str]  # "analyzer" or "model"
    remit: NotRequired[list[FindingType]]
    files: NotRequired[list[str]]
    backend: NotRequired[str]  # the back end that answered for a persona
    without_tools: NotRequired[bool]  # it could not read or search, and saw only its prompt
    missed: NotRequired[list[str]]  # files for this reviewer whose text it could not get
    relaxed: NotRequired[list[str]]  # test code, in which some rules were left off
    scanner: NotRequired[bool]  # it came as SARIF or rdjson
    untouched: NotRequired[int]  # a scanner's findings in code that the change did not touch
    status: NotRequired[str]  # "ok", or how it failed
    detail: NotRequired[str]


class SkippedFile(TypedDict):
    file: str
    reason: str


class ChangeSummary(TypedDict):
    description: str
    base: str | None
    head: str | None
    files: list[str]
    source: NotRequired[list[str]]  # those with code to read
    added: int
    removed: int
    skipped: list[SkippedFile]
    audit: NotRequired[bool]  # existing code was reviewed, and no change


class SetAside(TypedDict):
    """Input that could not be understood as a finding."""

    source: str
    problems: list[str]
    text: str


class Spent(TypedDict):
    """What the models were asked in one run, review and debate together."""

    calls: int
    cached: int  # answers that were taken from the cache instead
    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars; None if a back end's price is not known
    seconds: float


class Citation(TypedDict):
    file: str
    line: int
    quote: str


class Debate(TypedDict):
    """Only "confirmed" and "refuted" change an outcome, and both have evidence."""

    ruling: Literal["confirmed", "refuted", "undecided", "failed"]
    reason: str  # the judge's, or why there is no ruling
    evidence: list[Citation]  # checked to exist
    backend: str
    advocate: NotRequired[str]
    sceptic: NotRequired[str]


class Ruling(TypedDict):
    claims: list[str]  # a digest of each finding that was debated
    debate: Debate


class Observation(TypedDict):
    """What a proof's tests did on one version of the code."""

    status: Literal["passed", "failed", "cannot_run", "flaky"]
    output: str
    runs: int


class TestedFix(TypedDict):
    """What `--fix` made of a proven finding."""

    status: Literal["tested", "partly_tested", "failed"]
    reason: str  # what was checked, or why there is no patch
    patch: NotRequired[str]  # the fix and its test, as a diff against the reviewed code


class Proof(TypedDict):
    """schemas/proof.json describes it."""

    outcome: ProofOutcome
    reason: str
    tests: list[str]
    evidence: str
    backend: str
    attempts: int
    change: str
    test_patch: NotRequired[str]
    build: NotRequired[str]
    command: NotRequired[str]
    head: NotRequired[Observation]
    base: NotRequired[Observation]
    draft_fix: NotRequired[str]
    uses_mocks: NotRequired[bool]
    quote: NotRequired[str]
    fix: NotRequired[TestedFix]


class CarriedProof(TypedDict):
    claims: list[str]  # a digest of each finding that it is about
    proof: Proof


class ShardMark(TypedDict):
    number: int
    total: int
    plan: str  # the same in all shards of one review


class Settings(TypedDict):
    """What the config says, and whether the review is in CI mode. Flags win over it."""

    threshold: float
    fail_on_severity: str
    ci_mode: bool


class RunContext(TypedDict, total=False):
    """What each stage hands on unchanged, so that the last artifact tells the whole run."""

    review_id: str
    change: ChangeSummary
    settings: Settings
    reviewers: list[ReviewerRecord]
    set_aside: list[SetAside]
    spent: Spent
    debates: list[Ruling]  # held earlier; the debate stage applies and removes them
    proofs: list[CarriedProof]  # likewise, for the stage that proves


class Findings(RunContext):
    findings: list[Finding]
    shard: NotRequired[ShardMark]


class FileLine(TypedDict):
    file: str
    line: int


class Bucket(TypedDict):
    bucket_id: str
    file: str
    line: int
    primary_type: FindingType
    type_conflict: bool
    types: list[FindingType]
    severities: list[Severity]
    evidence_count: int
    findings: list[Finding]  # the one that states the bug best comes first
    also_at: NotRequired[list[FileLine]]  # where others placed it, far from `line`


def findings_in_place(bucket: Bucket) -> list[Finding]:
    """The findings whose code and fix belong to the bucket's own place."""
    far = {(each["file"], each["line"]) for each in bucket.get("also_at", ())}
    near = [each for each in bucket["findings"] if (each["file"], each["line"]) not in far]
    return near or bucket["findings"]


class Buckets(RunContext):
    buckets: list[Bucket]


class Candidate(TypedDict):
    bucket_id: str
    file: str
    line: int
    score: float
    type_conflict: bool
    reason: str
    findings: list[Finding]


class Candidates(TypedDict):
    candidates: list[Candidate]


class VerdictItem(Bucket):
    score: float
    consensus_strength: float
    severity: Severity
    outcome: Outcome
    disputed: bool
    fingerprint: str
    score_reasons: list[str]
    rank_reasons: list[str]
    function: NotRequired[str]  # set by the world line stage; empty outside any
    debate: NotRequired[Debate]
    proof: NotRequired[Proof]
    proof_error: NotRequired[str]  # why a proof that was due could not be attempted
    rank_boost: NotRequired[float]  # added to the score to order items of one severity
    rank_parts: NotRequired[dict[str, dict[str, float]]]  # stage, reason, share of rank_boost


class Impact(TypedDict):
    """What the graph and the memory know about the changed code. Entries are node ids."""

    changed: list[str]
    dependants: list[str]
    dependant_count: int
    tests: list[str]
    test_count: int
    singularities: list[str]
    is_partial: NotRequired[bool]


class Verdict(RunContext):
    threshold: float
    weights: dict[str, float]
    accepted: list[VerdictItem]
    rejected: list[VerdictItem]
    fail_on_severity: NotRequired[Severity]  # in a gated run
    fail_on_proven: NotRequired[Severity]  # a lower bar, for proven findings
    impact: NotRequired[Impact]
    notes: NotRequired[list[str]]  # what a reader should know, such as a damaged memory


def context_of(artifact: RunContext) -> RunContext:
    keys = RunContext.__annotations__
    return cast(RunContext, {key: value for key, value in artifact.items() if key in keys})


def all_items(verdict: Verdict) -> list[VerdictItem]:
    return [*verdict["accepted"], *verdict["rejected"]]


def is_proven(item: VerdictItem) -> bool:
    """Whether a test that we ran shows that the change has this bug."""
    return "proof" in item and item["proof"]["outcome"] in ("regression", "defect")


def ranked(items: Iterable[VerdictItem]) -> list[VerdictItem]:
    """Report order: proven first, then by severity, then by score and what the memory adds."""
    return sorted(
        items,
        key=lambda item: (
            not is_proven(item),
            SEVERITIES.index(item["severity"]),
            -(item["score"] + item.get("rank_boost", 0.0)),
            len(item["bucket_id"]),
            item["bucket_id"],
        ),
    )


def with_items(verdict: Verdict, items: Iterable[VerdictItem]) -> Verdict:
    """A copy of the verdict that holds these items, ranked, each in the list of its outcome."""
    ordered = ranked(items)
    return {
        **verdict,
        "accepted": [item for item in ordered if item["outcome"] == "accepted"],
        "rejected": [item for item in ordered if item["outcome"] != "accepted"],
    }


class Persona(NamedTuple):
    name: str
    weight: float
    remit: tuple[FindingType, ...]


SECURITY = Persona("Security & Concurrency Sentinel", 4.0, ("security", "concurrency"))
LOGIC = Persona("Logic & Correctness Reviewer", 3.0, ("logic",))
PERFORMANCE = Persona("System & Performance Reviewer", 3.0, ("performance",))
PERSONAS = (SECURITY, LOGIC, PERFORMANCE)


def owner_of(finding_type: FindingType) -> Persona:
    return next(persona for persona in PERSONAS if finding_type in persona.remit)
