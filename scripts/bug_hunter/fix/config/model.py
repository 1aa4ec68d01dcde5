"""The config as the phases use it. schemas/config_fix.json describes each key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

from bug_hunter.change.skipping import matches
from bug_hunter.core.approval import require_approval
from bug_hunter.core.config import Config

TESTS = "tests"
_SOURCE_SECRETS = (
    "JIRA_USER_EMAIL",
    "JIRA_API_TOKEN",
    "JIRA_PAT",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GOOGLE_API_KEY",
    "GOOGLE_CREDENTIALS_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
)
_SOURCE_ALIASES = {
    "local": "local_json",
    "json": "local_json",
    "sheets": "google_sheets",
    "github_issues": "github",
}


def source_type(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    return _SOURCE_ALIASES.get(name, name)


def kind_of(check_name: str) -> str:
    """`eslint:apps/web` is one of the `eslint` checks."""
    return check_name.partition(":")[0].lower()


@dataclass(frozen=True)
class IssueSource:
    type: str = "local_json"
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    name: str
    command: str
    root: Path  # the user's checkout, which has the tools
    timeout: float = 300
    workspace: str = ""
    pass_env: Sequence[str] = ()
    secret_names: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return kind_of(self.name)


@dataclass(frozen=True)
class DevServer:
    command: str
    port: int | None = None
    workspace: str = ""
    timeout: float = 120
    ready_path: str = "/"


@dataclass(frozen=True)
class Login:
    login_url: str = "/"
    login_trigger: Sequence[str] = ()
    pre_fill_actions: Sequence[Mapping[str, Any]] = ()
    username_selector: str = ""
    password_selector: str = "input[type=password]"
    submit_selector: str = ""
    success_indicator: str = ""
    username_env: str = "TEST_USERNAME"
    password_env: str = "TEST_PASSWORD"


@dataclass(frozen=True)
class BehaviorValidation:
    enabled: bool = False
    headless: bool = True
    executable: str | None = None
    channel: str | None = None
    allowed_origins: Sequence[str] = ()
    auth: Login | None = None

    @property
    def secret_names(self) -> tuple[str, ...]:
        login = self.auth or Login()
        return login.username_env, login.password_env


class FixSettings(TypedDict, total=False):
    """The `fix` key."""

    agent_timeout: float
    reviewers: list[str]
    judge: str
    worktrees: str
    harness_rules: str
    pass_env: list[str]


@dataclass(frozen=True)
class FixConfig:
    root: Path
    issue_source: IssueSource = field(default_factory=IssueSource)
    quality_checks: tuple[Check, ...] = ()
    tests: tuple[Check, ...] = ()
    dev_server: DevServer | None = None
    behavior_validation: BehaviorValidation = BehaviorValidation()
    shared_paths: tuple[str, ...] = ()
    is_sharing_detected: bool = False  # the config does not list `shared_paths`
    workspaces: tuple[str, ...] = ()
    settings: FixSettings = field(default_factory=FixSettings)
    mcp_servers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    review: Config = field(default_factory=Config)  # for the review of a fix
    path: Path | None = None
    source: bytes = b""  # the bytes that an approval covers
    needs_approval: str = ""  # what the file asks for, if it is not the user's own

    @property
    def secret_names(self) -> tuple[str, ...]:
        """Every variable in which a source or the login finds a credential."""
        return *_SOURCE_SECRETS, *self.behavior_validation.secret_names

    def require_approval(self, *, trusted: bool) -> None:
        if self.needs_approval:
            require_approval(self.root, self.source, self.needs_approval, trusted=trusted)

    def is_shared(self, path: str) -> bool:
        return matches(path, self.shared_paths)

    def for_failing_test(self, test: str) -> "FixConfig":
        """The config for fixing a failing test, which needs no dev server.

        The test's own package may be changed even if it was detected as shared, because there is no
        caller to guard instead.
        """
        file = test.partition("::")[0]
        shared = self.shared_paths
        if self.is_sharing_detected:
            shared = tuple(path for path in shared if not matches(file, (path,)))
        return replace(self, dev_server=None, shared_paths=shared)

    def checks_of(self, kind: str) -> tuple[Check, ...]:
        return tuple(check for check in self.quality_checks if check.kind == kind)

    def with_source(self, name: str) -> "FixConfig":
        """Switch to another issue source. The old one's options, such as its URL, are dropped."""
        kind = source_type(name)
        same = kind == self.issue_source.type
        return self if same else replace(self, issue_source=IssueSource(kind))
