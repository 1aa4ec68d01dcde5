"""A review's result where a job of GitHub Actions shows it: on the diff and in the summary."""

import os
import sys
from pathlib import Path

from bug_hunter.core.contracts import Verdict
from bug_hunter.core.terminal import say
from bug_hunter.reports import github, markdown
from bug_hunter.reports.view import ReportView

MOST_SUMMARY_BYTES = 1 << 20  # of one step; GitHub drops a larger summary whole


def announce(verdict: Verdict) -> None:
    """Does nothing elsewhere. The runner reads stderr too, so stdout stays free for JSON."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    view = ReportView(verdict)
    sys.stderr.write(github.render(view))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            _append_report(view, Path(summary))
        except OSError as error:  # as in a container without the file; the gate must still speak
            say(f"The step summary was not written to {summary}: {error.strerror}.")


def _append_report(view: ReportView, summary: Path) -> None:
    with summary.open("ab") as stream:
        gap = b"\n\n" if stream.tell() else b""
        room = MOST_SUMMARY_BYTES - stream.tell() - len(gap)
        if report := markdown.render_within(view, room):
            stream.write(gap + report.encode(errors="replace"))
        else:
            say("The step summary is full, so the report was not added to it.")
