"""Adding the review to the git pre-commit hook, and removing it."""

import os
import re
import shlex
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.integrations.install.insertions import TAG, without_our_lines
from bug_hunter.integrations.install.json_editing import newline_of
from bug_hunter.integrations.install.plan import EXECUTABLE, FileUpdate, Plan
from bug_hunter.integrations.invocation import own_command

_SHELL_SCRIPT = re.compile(rb"#![^\n]*\b(?:ba|da|k|z)?sh\b")
_SHEBANG = "#!/bin/sh\n"
_BACKUP_SUFFIX = ".before-bug-hunter"
_RUN_BACKUP = f'[ ! -x "$0{_BACKUP_SUFFIX}" ] || "$0{_BACKUP_SUFFIX}" "$@" || exit\n'
_CREATED_BY_US = "made the hook"  # a stored note: do not reword


def add_hook(plan: Plan) -> None:
    """An existing shell script gains a line. Any other hook is moved aside, and run after ours."""
    hook, line = _hook_path(plan.root), _review_line()
    if hook is None:
        raise InputError(
            "core.hooksPath names a folder that all your repositories share",
            remedy="Give this repository its own with `git config core.hooksPath FOLDER`, or add "
            "`bug-hunter review --staged --fail-on-severity critical` to the shared hook yourself.",
        )
    plan.refuse_links(hook.parent)
    if _is_executable_shell_script(hook):
        plan.add(hook, lambda file: _with_line(file.text, line))
        return
    script = f"{_SHEBANG}{line} {TAG}\n"
    if os.path.lexists(hook):
        if os.path.lexists(_backup_of(hook)):
            raise InputError(f"{_backup_of(hook)} is in the way", remedy="Rename it.")
        plan.changes.append(FileUpdate(hook, "moved", _backup_of(hook)))
        script += _RUN_BACKUP
    else:
        plan.note_if_empty(hook)
    plan.notes_on(hook).add(_CREATED_BY_US)
    plan.changes.append(FileUpdate(hook, "created", os.fsencode(script), EXECUTABLE))


def remove_hook(plan: Plan) -> None:
    hook = _hook_path(plan.root)
    if hook is None or plan.link_in(hook) or not _is_executable_shell_script(hook):
        return
    text = hook.read_bytes().decode(errors="surrogateescape")
    if TAG not in text:
        return
    is_only_ours = without_our_lines(text).removesuffix(_RUN_BACKUP) == _SHEBANG
    if is_only_ours and os.path.lexists(_backup_of(hook)):
        plan.changes.append(FileUpdate(_backup_of(hook), "moved", hook))
    elif is_only_ours and _CREATED_BY_US in plan.notes_on(hook):
        plan.changes.append(FileUpdate(hook, "removed", None))
    else:  # the user's later lines stay, and so does the call of their earlier hook
        plan.remove(hook, lambda file: without_our_lines(file.text))
    plan.notes_on(hook).clear()


def _with_line(script: str, line: str) -> str:
    """The line goes right after the `#!`, since the rest of a script may `exec` or `exit`."""
    script = without_our_lines(script)
    shebang = re.split(r"\r?\n", script, maxsplit=1)[0]
    return f"{shebang}{newline_of(script)}{line} {TAG}{script[len(shebang) :]}"


def _backup_of(hook: Path) -> Path:
    return hook.with_name(hook.name + _BACKUP_SUFFIX)


def _is_executable_shell_script(hook: Path) -> bool:
    if hook.is_symlink() or not hook.is_file() or not os.access(hook, os.X_OK):
        return False
    with hook.open("rb") as stream:
        return bool(_SHELL_SCRIPT.match(stream.readline(200)))


def _hook_path(root: Path) -> Path | None:
    """None if the hook would run in the user's other repositories too."""
    common = git.common_folder(root)
    if common is None:
        raise InputError(f"{root} is not a git repository", remedy="Run `git init` first.")
    # Skip the "command" scope: we switch hooks off on the command line of every git we run.
    words = git.paths(root, "config", "-z", "--show-scope", "--path", "--get-all", "core.hooksPath")
    settings = [pair for pair in zip(words[::2], words[1::2], strict=True) if pair[0] != "command"]
    if not settings:
        return common.resolve() / "hooks" / "pre-commit"
    scope, folder = settings[-1]
    hook = Path(os.path.normpath(root / folder / "pre-commit"))
    return hook if scope in ("local", "worktree") or hook.is_relative_to(root) else None


def _review_line() -> str:
    """A tracked hook also runs for people who do not have this installation."""
    command = [word.replace(os.sep, "/") for word in own_command()]
    review = shlex.join([*command, "review", "--staged", "--fail-on-severity", "config"])
    out_dir = '--out-dir "$(git rev-parse --git-path bug-hunter-review)"'
    missing = "bug-hunter is not installed there any more, so this commit was NOT reviewed."
    return (
        f"if [ -x {shlex.quote(command[0])} ]; then {review} {out_dir} >/dev/null || exit; "
        f"else echo {shlex.quote(f'{command[0]}: {missing}')} >&2; fi"
    )
