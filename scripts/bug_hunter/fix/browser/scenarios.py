"""Checking the browser scenarios that an agent writes, and the types of their results."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os.path import normpath
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from bug_hunter.agents.replies import coerce
from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError

# failed: it ran, and an assertion did not hold. error: it could not be run to its assertions.
# skipped: there is no browser or dev server here, or the user switched validation off.
Status = Literal["passed", "failed", "error", "skipped"]

MAX_SCENARIOS = 20
MAX_UPLOAD_BYTES = 50 << 20
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}

Step = Mapping[str, Any]
Scenario = Mapping[str, Any]  # schemas/scenario.json


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    status: Status
    reason: str = ""
    console_errors: list[str] = field(default_factory=list)
    screenshots: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BrowserResult:
    status: Status
    reason: str = ""
    scenarios: list[ScenarioResult] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def combined_result(scenarios: Sequence[ScenarioResult]) -> BrowserResult:
    bad = [each for each in scenarios if each.status != "passed"]
    reason = "\n".join(f"{each.name}: {each.reason}" for each in bad)
    if any(each.status == "error" for each in bad):
        return BrowserResult("error", reason, list(scenarios))
    return BrowserResult("failed" if bad else "passed", reason, list(scenarios))


def parse_scenarios(given: Sequence[object]) -> list[Scenario]:
    """Raises InputError with every problem of them all."""
    if not 0 < len(given) <= MAX_SCENARIOS:
        raise InputError(f"a validation takes from 1 to {MAX_SCENARIOS} scenarios")
    scenarios = [coerce(each, schemas.load_schema("scenario")) for each in given]
    problems = [
        f"scenario {number}: {problem}"
        for number, scenario in enumerate(scenarios, 1)
        for problem in schemas.problems(scenario, "scenario") or _foreign_pages(scenario)
    ]
    if problems:
        raise InputError("the scenarios cannot be run:", problems=problems)
    return [
        {"actions": [], **each, "name": each.get("name") or f"scenario {number}"}
        for number, each in enumerate(scenarios, 1)
    ]


def _foreign_pages(scenario: Scenario) -> list[str]:
    visits = [step["value"] for step in scenario.get("actions", ()) if step["type"] == "goto"]
    return [
        f"{page!r} is not a path on the dev server, such as /cart"
        for page in (scenario["url_path"], *visits)
        if local_path(str(page)) is None
    ]


def local_path(page: str) -> str | None:
    """The part after the origin. An issue says localhost:3000, whichever port we serve on."""
    if re.search(r"[\x00-\x1f\\]", page):  # browsers drop or reinterpret these
        return None
    try:
        url = urlsplit(page.strip())
    except ValueError:
        return None
    if (url.scheme or url.netloc) and (url.scheme != "http" or url.hostname not in _LOCAL_NAMES):
        return None
    return url._replace(scheme="", netloc="", path=f"/{url.path.lstrip('/')}").geturl()


def origin_of(address: str) -> tuple[str, str | None, int | None]:
    url = urlsplit(address)
    return url.scheme, url.hostname, url.port or _DEFAULT_PORTS.get(url.scheme)


def upload(name: str, folder: Path, attachments: Sequence[Path]) -> Path:
    """The file that `set_files` means: an attachment of the issue, or a file of the worktree."""
    for path in attachments:
        if name in (str(path), path.name, path.name.partition("-")[2]):  # copies are numbered
            return path
    top = folder.resolve()
    try:
        path = Path(normpath(folder / name)).resolve(strict=True)
        is_inside = path.is_relative_to(top) and path.is_file()
    except (OSError, ValueError, RuntimeError):
        is_inside = False
    if not is_inside or any(part.startswith(".") for part in path.relative_to(top).parts):
        raise InputError(f"{name!r} is neither a visible file of the worktree nor an attachment")
    if path.stat().st_size > MAX_UPLOAD_BYTES:
        raise InputError(f"{name!r} is over the limit of {MAX_UPLOAD_BYTES >> 20} MiB")
    return path
