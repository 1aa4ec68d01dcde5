"""Who was placed to make a finding, so that their silence means something."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bug_hunter.core.contracts import Finding, FindingType, ReviewerRecord
from bug_hunter.core.gate import has_finished
from bug_hunter.core.personas import PERSONAS

_PERSONA_REMITS = {persona.name: persona.remit for persona in PERSONAS}


def analyzers_of(records: Iterable[ReviewerRecord]) -> frozenset[str]:
    return frozenset(record["name"] for record in records if record.get("kind") == "analyzer")


def watchers_of(
    records: Sequence[ReviewerRecord], findings: Iterable[Finding]
) -> dict[tuple[str, FindingType], set[str]]:
    """For each file and type, the reviewers who saw the file and whose remit covers the type.

    What a record does not declare is taken from what the reviewer reported. A reviewer may have
    several records, one for each shard; only those that finished count.
    """
    files: dict[str, set[str]] = defaultdict(set)
    types: dict[str, set[FindingType]] = defaultdict(set)
    for finding in findings:
        files[finding["agent"]].add(finding["file"])
        types[finding["agent"]].add(finding["type"])
    unlisted = files.keys() - {record["name"] for record in records}
    analyzers = analyzers_of(records)
    watchers: dict[tuple[str, FindingType], set[str]] = defaultdict(set)
    for record in (*records, *(ReviewerRecord(name=name) for name in unlisted)):
        name = record["name"]
        if name in analyzers or not has_finished(record):
            continue
        for kind in record.get("remit") or _PERSONA_REMITS.get(name) or types[name]:
            for file in record.get("files", files[name]):
                watchers[file, kind].add(name)
    return watchers
