"""`bug-hunter begin`: setting a repository up for agents, and undoing that.

Every edit is an insertion. Undoing removes exactly that, and keeps what the user changed since.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.extras import has_extra
from bug_hunter.core.state import state_path
from bug_hunter.integrations.install import git_hook
from bug_hunter.integrations.install.agents import AGENTS, is_server
from bug_hunter.integrations.install.insertions import TAG, EditedFile
from bug_hunter.integrations.install.plan import Plan
from bug_hunter.memory.recording.spool import is_opted_in, opt_in, opt_out

_OPTED_IN = "switched recording on"  # a stored note: do not reword


def set_up(root: Path, agents: Sequence[str], *, hook: bool) -> list[str]:
    """Returns a line for each thing that was done."""
    plan, has_mcp = Plan(root), has_extra("mcp")
    for agent in agents:
        for name, insertion in AGENTS[agent].files().items():
            if has_mcp or not is_server(insertion):
                plan.add(root / name, insertion.add)
    _exclude_created_files(plan)
    if hook:
        git_hook.add_hook(plan)
    opts_in = bool(agents) and not is_opted_in(root)
    if opts_in:
        plan.notes_on(root).add(_OPTED_IN)
    plan.save_notes()  # first, so that an interrupted set-up can be undone too
    done = _apply(plan)
    if opts_in:
        opt_in(root)
        done.append("switched on the recording of pytest runs")
    return done


def undo(root: Path, agents: Sequence[str], *, hook: bool) -> list[str]:
    """Undoes everything if no agent and no hook is named. The memory is never removed."""
    plan, everything = Plan(root), not (agents or hook)
    removed = AGENTS if everything else agents
    insertions = {
        name: insertion for agent in removed for name, insertion in AGENTS[agent].files().items()
    }
    for name, insertion in insertions.items():
        plan.remove(root / name, insertion.remove)
    _remove_exclusions(plan, insertions)
    if hook or (everything and git.top_level(root)):
        git_hook.remove_hook(plan)
    is_last = everything or set(agents) == set(AGENTS)
    opts_out = is_last and _OPTED_IN in plan.notes_on(root)
    if opts_out:
        plan.notes_on(root).clear()
    done = _apply(plan)
    if opts_out:
        opt_out(root)
        done.append("switched off the recording of pytest runs")
    _remove_if_unused(state_path(root))
    return done


def _exclude_created_files(plan: Plan) -> None:
    names = [plan.name_of(each.path) for each in plan.changes if each.action == "created"]
    if names and (path := _exclude_file(plan)):
        plan.add(
            path, lambda file: "".join(map(_exclusion, names)) + _without_exclusions(file, names)
        )
        # Write it first: after an interruption, a second run cannot tell which files we created.
        plan.changes.sort(key=lambda change: change.path != path)


def _remove_exclusions(plan: Plan, names: Iterable[str]) -> None:
    if path := _exclude_file(plan):
        plan.remove(path, lambda file: _without_exclusions(file, names))


def _exclusion(name: str) -> str:
    """The tag has its own line, because git allows no comment after a pattern."""
    return f"{TAG}\n/{name}\n"


def _without_exclusions(file: EditedFile, names: Iterable[str]) -> str:
    ours = "|".join(re.escape(_exclusion(name)) for name in names)
    return re.sub(ours, "", file.text)


def _exclude_file(plan: Plan) -> Path | None:
    """The clone's own ignore file, unless it is a link, which other repositories may share."""
    found = git.ask(plan.root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    return Path(found) if found and not plan.link_in(Path(found)) else None


def _apply(plan: Plan) -> list[str]:
    plan.apply()
    return [
        f"{action} {plan.name_of(path)}" + (f" to {to.name}" if isinstance(to, Path) else "")
        for path, action, to, _ in plan.changes
    ]


def _remove_if_unused(state: Path) -> None:
    if state.is_dir() and [path.name for path in state.iterdir()] == [".gitignore"]:
        (state / ".gitignore").unlink()
        state.rmdir()
