"""The calling agent as a back end: a task is left on disk, and a later run finds its reply.

Each run of `next` goes through all the stages again. A task that has been answered gets the same
reply and the same edits as before, so every run gets further than the last.
"""

import threading
from base64 import b64decode, b64encode
from collections import Counter
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from bug_hunter.agents import AgentError, Snapshot, Task
from bug_hunter.agents.protocol import Rule
from bug_hunter.agents.replies import read_reply, schema_request
from bug_hunter.agents.workspace import files_outside_git
from bug_hunter.core import artifacts
from bug_hunter.core.contracts import WAITING
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring, read_text, remove, write_bytes, write_text
from bug_hunter.core.output_folder import MANIFEST
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reviewers.models.prompts import filled
from bug_hunter.testing.checkout import replace_file

# In the project, where subagents may read without asking; hidden, so that test runners pass it by.
SNAPSHOT = Path(".snapshot/code")
PROMPT, REPLY, _EDITS = "{}.prompt.md", "{}.reply.json", "{}.edits.json"
_TOPIC_LENGTH = 8


class OpenTask(TypedDict):
    kind: str
    prompt: str
    reply: str
    workspace: NotRequired[str]  # the copy that it edits
    problem: NotRequired[str]  # why the reply that is there cannot be used


class Caller:
    name = "agent"
    enforces: frozenset[Rule] = frozenset()

    def __init__(self, source: Path, files: Snapshot) -> None:
        """`source` is a manifest, or its folder. `files` is what the reviewers read."""
        self.manifest = source.absolute() / MANIFEST.name if source.is_dir() else source.absolute()
        self.folder, self._files = self.manifest.parent, files
        self.snapshot = self.folder.resolve() / SNAPSHOT
        written = self.manifest.stat().st_mtime_ns if self.manifest.is_file() else 0
        self.identity = f"agent:{self.manifest}:{written}"  # each `prepare` starts afresh
        self.open_tasks: list[OpenTask] = []
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return None

    def start(self) -> None:
        """An existing reply is from an earlier review, or was planted by the change."""
        if self.folder.is_symlink():
            raise InputError(f"{self.folder} is a symbolic link", remedy="Remove it.")
        make_self_ignoring(self.folder)
        for pattern in (PROMPT, REPLY, _EDITS):
            for stale in list(self.folder.glob(pattern.format("*"))):
                stale.unlink()
        remove(self.snapshot.parent)
        self._write_snapshot()

    def finish(self) -> None:
        if not self.open_tasks:
            remove(self.snapshot.parent)

    def answer(self, task: Task) -> Any:
        name = self._name_of(task)
        prompt, reply = self.folder / PROMPT.format(name), self.folder / REPLY.format(name)
        is_shared = task.workspace is self._files
        copy = self.snapshot if is_shared else self.snapshot.with_name(name)
        edits = self.folder / _EDITS.format(name)
        opened = OpenTask(kind=task.label, prompt=str(prompt), reply=str(reply))
        if task.access == "write":
            opened["workspace"] = str(copy)
        # Edits are the difference from a copy. If that is lost, the task starts again.
        is_intact = "workspace" not in opened or edits.exists() or _has_original(copy)
        if prompt.exists() and is_intact and reply.is_file():
            data, problems = _read(reply, task, copy)
            if not problems:
                if task.access == "write":
                    _carry_over(copy, edits, task.files.folder)
                return data
            opened["problem"] = "; ".join(problems)
        elif not (prompt.exists() and is_intact):
            reply.unlink(missing_ok=True)
            if not is_shared:
                self._write_copy(task, copy)
            values = {"task": task, "reply": reply, "copy": copy, "form": schema_request(task)}
            text = filled("handed_out", **values)
            write_text(prompt, text if is_shared else text.replace(str(task.files.root), str(copy)))
        self.leave_open(opened)
        raise AgentError("missing", WAITING)

    def leave_open(self, task: OpenTask) -> None:
        with self._lock:
            if "workspace" not in task and not self.snapshot.exists():
                self._write_snapshot()
            self.open_tasks.append(task)

    def _name_of(self, task: Task) -> str:
        """A prompt is no key: it shows the memory and the output of tests, and those vary."""
        stem = f"{task.label}.{digest(task.topic, _TOPIC_LENGTH)}"
        with self._lock:
            self._asked[stem] += 1
            return f"{stem}.{self._asked[stem]}"

    def _write_snapshot(self) -> None:
        self._make_room()
        self._files.write_to(self.snapshot)

    def _write_copy(self, task: Task, copy: Path) -> None:
        """The task's own folder is gone when this run ends."""
        self._make_room()
        remove(copy)
        copy.mkdir()
        files, digests = task.files, {}
        for path in files.paths():
            if (content := read_inside(files.folder, path)) is not None:
                write_bytes(copy / path, content)
                digests[path] = digest(content)
        artifacts.save(_original_of(copy), {"files": digests})

    def _make_room(self) -> None:
        make_self_ignoring(self.snapshot.parent)
        write_text(self.snapshot.with_name(".ignore"), "!*\n")  # or ripgrep would pass over it


def _read(reply: Path, task: Task, copy: Path) -> tuple[Any, list[str]]:
    """A subagent is told where the copy is, and may name files by their whole path."""
    try:
        return read_reply(read_text(reply).replace(f"{copy.as_posix()}/", ""), task)
    except InputError as error:
        return None, [str(error)]


def _original_of(copy: Path) -> Path:
    return copy.with_name(f"{copy.name}.json")


def _has_original(copy: Path) -> bool:
    return copy.is_dir() and _original_of(copy).exists()


def _carry_over(copy: Path, kept: Path, workspace: Path) -> None:
    """Repeat the agent's edits in this run's workspace. Once they are kept, the copy can go."""
    if not kept.exists():
        before = artifacts.load(_original_of(copy), "task_files")["files"]
        now = {path: read_inside(copy, path) for path in {*before, *files_outside_git(copy)}}
        edits = {
            path: None if content is None else b64encode(content).decode()
            for path, content in sorted(now.items())
            if before.get(path) != (None if content is None else digest(content))
        }
        artifacts.save(kept, {"files": edits})
        remove(copy)
    for path, text in artifacts.load(kept, "task_files")["files"].items():
        replace_file(workspace, path, None if text is None else b64decode(text))
