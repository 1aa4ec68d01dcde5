"""The interface of a back end: tasks, replies, usage and errors."""

import threading
import time
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from bug_hunter.agents.workspace import Workspace
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.files import read_bytes
from bug_hunter.redaction import redact_text

if TYPE_CHECKING:
    from bug_hunter.testing.sandbox import Sandbox

Access = Literal["read", "write"]
Status = Literal["failed", "timeout", "unusable", "over_budget", "missing"]
Rule = Literal["mcp_servers", "limits", "result_limits", "requires"]

DEFAULT_TIMEOUT_SECONDS = 600.0
EXPECTED_OUTPUT_TOKENS = 1000
_BYTES_PER_TOKEN = 3  # code is denser than prose, and an estimate should err upwards
_LONGEST_REASON = 600


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    dollars: float | None = 0.0  # None: the price is not known
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.dollars, other.dollars
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if mine is None or theirs is None else mine + theirs,
            self.seconds + other.seconds,
        )


NOTHING = Usage()


def estimate_tokens(*texts: str) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts) // _BYTES_PER_TOKEN


class Meter:
    """Tracks what a running call spends. This base class sets no limits."""

    def __init__(self) -> None:
        self.spent = NOTHING
        self.is_blind = False  # the model had no tools, and saw only its prompt
        self.cancelled = threading.Event()

    def dollars_left(self) -> float | None:
        return None

    def before_turn(self, upcoming: Usage) -> None:
        """Waits for room for one more request, or raises AgentError."""

    def check(self) -> None:
        """Raises AgentError if a cap is passed. It is for programs, which cannot be paused."""


@dataclass(frozen=True)
class McpServer:
    command: str
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolRules:
    """Keys are tool names; an MCP tool may be named with or without its `mcp__SERVER__`."""

    limits: Mapping[str, int] = field(default_factory=dict)  # calls in one task; 0 forbids
    result_limits: Mapping[str, int] = field(default_factory=dict)  # characters
    requires: Mapping[str, Sequence[str]] = field(default_factory=dict)  # one of these came first
    blocked_messages: Mapping[str, str] = field(default_factory=dict)  # what to do instead


@dataclass(frozen=True)
class Task:
    system: str
    prompt: str
    schema: Mapping[str, Any]  # of the reply: an object, with no `$ref`
    workspace: Workspace | Path  # a folder is edited in place, but read through a snapshot
    access: Access = "read"
    images: Sequence[Path] = ()
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    label: str = ""
    topic: str = ""  # with the label, it tells this task from the others, also in a later run
    # What is wrong with a reply's data. By default, whatever breaks `schema`.
    problems: Callable[[Any], Sequence[str]] | None = None
    hidden: Sequence[Path] = ()  # what a write task's tools and commands may not read
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    rules: ToolRules = field(default_factory=ToolRules)
    # For a write task on code that nobody has vouched for: its commands are confined like a test.
    sandbox: "Sandbox | None" = None
    # A tool for models that have no shell. It gets the tests' files or ids, and returns the output.
    run_tests: Callable[[Sequence[str]], str] | None = None
    repairing: bool = False  # set by the guard: the form of the answer now matters most
    meter: Meter = field(default_factory=Meter)  # set by the guard

    def __post_init__(self) -> None:
        if self.access == "write" and not isinstance(self.workspace, Path):
            raise ValueError("a write task needs the folder of a worktree, not a snapshot")

    @property
    def files(self) -> Workspace:
        return Workspace(self.workspace) if isinstance(self.workspace, Path) else self.workspace

    def require_time_left(self, backend: str, deadline: float) -> None:
        """Raises AgentError after Ctrl-C, or past `deadline` on the monotonic clock."""
        if self.meter.cancelled.is_set():
            raise AgentError("failed", "interrupted")
        if time.monotonic() >= deadline:
            raise AgentError("timeout", f"{backend} gave no answer in {round(self.timeout, 1):g} s")


@dataclass(frozen=True)
class Reply:
    data: Any  # JSON that passed the task's check
    usage: Usage
    is_blind: bool = False


class AgentError(IncompleteError):
    """A call that gave no usable reply. `usage` is what it cost."""

    def __init__(self, status: Status, reason: str, usage: Usage = NOTHING) -> None:
        reason = redact_text(reason).strip()  # before it is cut, which could disguise a secret
        if len(reason) > _LONGEST_REASON:
            reason = f"{reason[: _LONGEST_REASON // 2]} … {reason[-_LONGEST_REASON // 2 :]}"
        super().__init__(reason)
        self.status, self.reason, self.usage = status, reason, usage


class _BackendInfo(Protocol):
    @property
    def name(self) -> str:
        """For people, such as `openai:qwen3`."""

    @property
    def identity(self) -> str:
        """For cache keys: it changes when another model would answer, and holds no secret."""

    @property
    def enforces(self) -> frozenset[Rule]:
        """The parts of a write task that it can hold a model to."""

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """Dollars to expect, or None if it can tell neither before nor after a call."""


class Adapter(_BackendInfo, Protocol):
    """One way to reach a model. The guard makes a Backend of it."""

    def answer(self, task: Task) -> Any:
        """The model's text or data, unchecked. Keeps `task.meter.spent` up to date."""


class Backend(_BackendInfo, Protocol):
    def ask(self, task: Task) -> Reply:
        """Raises AgentError. It may be called from several threads at once."""


def unenforced(backend: Backend, task: Task) -> list[Rule]:
    """What the task asks for and the back end cannot do. Tell the user before starting."""
    asked: dict[Rule, Mapping[str, object]] = {
        "mcp_servers": task.mcp_servers,
        "limits": task.rules.limits,
        "result_limits": task.rules.result_limits,
        "requires": task.rules.requires,
    }
    return [rule for rule, value in asked.items() if value and rule not in backend.enforces]


MAX_IMAGE_BYTES = 5 << 20
# Images are recognised by content, or a text file named like one would be sent unredacted.
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Image(NamedTuple):
    media_type: str
    base64: str

    def anthropic_block(self) -> dict[str, Any]:
        source = {"type": "base64", "media_type": self.media_type, "data": self.base64}
        return {"type": "image", "source": source}


def load_image(path: Path) -> Image:
    try:
        data = read_bytes(path)
    except InputError as error:
        raise AgentError("failed", str(error)) from error
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind is None or len(data) > MAX_IMAGE_BYTES:
        limit = f"{MAX_IMAGE_BYTES >> 20} MiB"
        raise AgentError("failed", f"{path} is not a PNG, JPEG, GIF or WebP image of up to {limit}")
    return Image(f"image/{kind}", b64encode(data).decode())
