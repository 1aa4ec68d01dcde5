"""What came of a validation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

# failed: it ran, and an assertion did not hold. error: it could not be run to its assertions.
# skipped: there is no browser or dev server here, or the user switched validation off.
Status = Literal["passed", "failed", "error", "skipped"]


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


def summed_up(scenarios: Sequence[ScenarioResult]) -> BrowserResult:
    bad = [each for each in scenarios if each.status != "passed"]
    reason = "\n".join(f"{each.name}: {each.reason}" for each in bad)
    if any(each.status == "error" for each in bad):
        return BrowserResult("error", reason, list(scenarios))
    return BrowserResult("failed" if bad else "passed", reason, list(scenarios))
