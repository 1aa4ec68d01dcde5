"""`bug-hunter begin`: setting a repository up for agents, and undoing that.

Every edit is an insertion, and its undoing cuts exactly that out of the file as it then stands.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.extras import has_extra
from bug_hunter.core.state import state_path
from bug_hunter.integrations.install import git_hook
from bug_hunter.integrations.install.agents import AGENTS, is_server
from bug_hunter.integrations.install.parts import TAG, File
from bug_hunter.integrations.install.plan import Plan
from bug_hunter.memory.recording.spool import is_opted_in, opt_in, opt_out


def hide_created(plan: Plan) -> None:
    names = [plan.name_of(each.path) for each in plan.changes if each.action == "created"]
    if names and (path := _exclude_file(plan)):
        plan.add(path, lambda file: "".join(map(_entry, names)) + _without(file, names))
        # First, since a second run would not know what one that was cut short had created.
        plan.changes.sort(key=lambda change: change.path != path)


def show_again(plan: Plan, names: Iterable[str]) -> None:
    if path := _exclude_file(plan):
        plan.remove(path, lambda file: _without(file, names))


def _entry(name: str) -> str:
    """A comment cannot share a pattern's line."""
    return f"{TAG}\n/{name}\n"


def _without(file: File, names: Iterable[str]) -> str:
    ours = "|".join(re.escape(_entry(name)) for name in names)
    return re.sub(ours, "", file.text)


def _exclude_file(plan: Plan) -> Path | None:
    """This clone's own ignore rules. One that is a link may serve other repositories too."""
    found = git.ask(plan.root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    return Path(found) if found and not plan.link_in(Path(found)) else None


_OPTED_IN = "switched recording on"


def set_up(root: Path, agents: Sequence[str], *, hook: bool) -> list[str]:
    """What was done, a line each."""
    plan, can_serve = Plan(root), has_extra("mcp")
    for agent in agents:
        for name, part in AGENTS[agent].files().items():
            if can_serve or not is_server(part):
                plan.add(root / name, part.add)
    hide_created(plan)
    if hook:
        git_hook.add_hook(plan)
    opts_in = bool(agents) and not is_opted_in(root)
    if opts_in:
        plan.notes_on(root).add(_OPTED_IN)
    plan.save_notes()  # first, so that a set-up which a full disk cuts short can be undone too
    done = _carry_out(plan)
    if opts_in:
        opt_in(root)
        done.append("switched on the recording of pytest runs")
    return done


def undo(root: Path, agents: Sequence[str], *, hook: bool) -> list[str]:
    """With no agent and no hook named, everything. The memory stays."""
    plan, everything = Plan(root), not (agents or hook)
    leaving = AGENTS if everything else agents
    parts = {name: part for agent in leaving for name, part in AGENTS[agent].files().items()}
    for name, part in parts.items():
        plan.remove(root / name, part.remove)
    show_again(plan, parts)
    if hook or (everything and git.top_level(root)):
        git_hook.remove_hook(plan)
    is_last = everything or set(agents) == set(AGENTS)
    opts_out = is_last and _OPTED_IN in plan.notes_on(root)
    if opts_out:
        plan.notes_on(root).clear()
    done = _carry_out(plan)
    if opts_out:
        opt_out(root)
        done.append("switched off the recording of pytest runs")
    _remove_if_unused(state_path(root))
    return done


def _carry_out(plan: Plan) -> list[str]:
    plan.carry_out()
    return [
        f"{action} {plan.name_of(path)}" + (f" to {to.name}" if isinstance(to, Path) else "")
        for path, action, to, _ in plan.changes
    ]


def _remove_if_unused(state: Path) -> None:
    if state.is_dir() and [path.name for path in state.iterdir()] == [".gitignore"]:
        (state / ".gitignore").unlink()
        state.rmdir()
