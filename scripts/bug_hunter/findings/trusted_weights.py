"""The weights of a run. In CI mode, a change cannot bring weights that silence its reviewers."""

from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core import git
from bug_hunter.core.files import decode
from bug_hunter.core.terminal import say
from bug_hunter.findings.weights import load_weights, parse_weights

if TYPE_CHECKING:
    from bug_hunter.change import Change


def trusted_weights(
    path: Path, change: "Change | None", *, distrust: bool, is_named: bool = False
) -> dict[str, float]:
    if not distrust:
        return load_weights(path)
    if change and change.root:
        if not _is_touched(path, change, change.root):
            return load_weights(path)
        relative = path.parent.resolve() / path.name
        inside = relative.is_relative_to(change.root) and path.parent.absolute() == relative.parent
        before = (
            change.trusted_file(relative.relative_to(change.root).as_posix()) if inside else None
        )
        say(f"{path} is part of the change, so the base's weights are used")
        return parse_weights(decode(before, str(path)), str(path)) if before else {}
    if not is_named and git.ask(path.parent, "ls-files", "--", path.name):
        say(f"{path} may be part of the change, so it is used only if named with --weights")
        return {}
    return load_weights(path)


def _is_touched(path: Path, change: "Change", root: Path) -> bool:
    """Also through a link that the change made."""
    touched = {str(root / file.path).casefold() for file in change.files}
    steps = {step.parent.resolve() / step.name for step in (path, *path.parents)} | {path.resolve()}
    return any(str(step).casefold() in touched for step in steps)
