"""One validation: the server comes up, each scenario runs, and the evidence is kept."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from bug_hunter.core.errors import BugHunterError
from bug_hunter.fix.browser.chromium import why_unavailable
from bug_hunter.fix.browser.scenarios import BrowserResult, combined_result, parse_scenarios
from bug_hunter.fix.browser.server import answers, dev_server
from bug_hunter.fix.config import DevServer, FixConfig
from bug_hunter.redaction import redact_text

_LAST_WORD_SECONDS = 30.0


def validate(
    scenarios: Sequence[object],
    config: FixConfig,
    folder: Path,
    evidence_dir: Path,
    attachments: Sequence[Path] = (),
    *,
    origin: str | None = None,
    env: Mapping[str, str] | None = None,
) -> BrowserResult:
    """With `origin`, against a server that the caller has up; else against one for `folder`."""
    if reason := why_unavailable(config):
        return BrowserResult("skipped", reason)
    from bug_hunter.fix.browser.session import Site, run_scenarios

    try:
        parsed = parse_scenarios(scenarios)
        with ExitStack() as stack:
            server = None
            if origin is None:
                log = evidence_dir / "dev-server.log"
                server = stack.enter_context(dev_server(config, folder, log, env))
                origin = server.origin
            site = Site(origin.rstrip("/"), config, folder, evidence_dir, attachments)
            results = run_scenarios(parsed, site)
            ready_path = (config.dev_server or DevServer).ready_path
            is_up = answers(origin, ready_path, _LAST_WORD_SECONDS)
            if not is_up or (server and server.process.poll() is not None):
                return BrowserResult("error", "the dev server died during the scenarios", results)
    except BugHunterError as error:
        return BrowserResult("error", redact_text(str(error)))
    return combined_result(results)
