"""A branch's proofs, kept from one review to the next."""

from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import artifacts
from bug_hunter.core.contracts import Verdict, VerdictItem, all_items, is_proven
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.findings.identity import match, record_of
from bug_hunter.findings.loading import load_verdict
from bug_hunter.memory.checkouts import origin_of


class Earlier(NamedTuple):
    """Each item is as the earlier review left it, with its proof."""

    reported: dict[str, VerdictItem]  # by the bucket that reports it now
    overlooked: list[VerdictItem]  # proven, and no reviewer reports it now


def earlier_proofs(root: Path, verdict: Verdict) -> Earlier:
    folder = state_path(root) / "proofs"
    if not folder.is_dir() or not (path := folder / _file_name(root)).exists():
        return Earlier({}, [])
    then, now = all_items(load_verdict(path)), all_items(verdict)
    for proof in (item["proof"] for item in then):
        if "fix" in proof and proof["fix"]["status"] == "failed":
            del proof["fix"]  # or a review that asks for no patch would be incomplete for it
    pairs = match([record_of(item, "") for item in then], [record_of(item, "") for item in now])
    return Earlier(
        {now[new]["bucket_id"]: then[old] for old, new in pairs.items()},
        [item for index, item in enumerate(then) if index not in pairs and is_proven(item)],
    )


def keep_proofs(root: Path, verdict: Verdict, unsettled: list[VerdictItem]) -> None:
    """They are stored as a verdict. `unsettled` are earlier ones that could not be run again."""
    items = [*(item for item in all_items(verdict) if "proof" in item), *unsettled]
    path = state_dir(root) / "proofs" / _file_name(root)
    if items:
        artifacts.save(path, {"threshold": verdict["threshold"], "accepted": items, "rejected": []})
    else:
        path.unlink(missing_ok=True)


def _file_name(root: Path) -> str:
    origin = origin_of(root)
    return f"{origin.branch or f'detached-{origin.worktree}'}.json"
