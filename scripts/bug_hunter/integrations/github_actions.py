"""Showing a review's result in GitHub Actions, as annotations and in the step summary."""

import os
import sys
from pathlib import Path

from bug_hunter.core.contracts import Verdict
from bug_hunter.core.terminal import say
from bug_hunter.reports import github, markdown
from bug_hunter.reports.view import ReportView

MOST_SUMMARY_BYTES = 1 << 20  # of one step; GitHub drops a larger summary whole


def announce(verdict: Verdict, root: Path | None = None) -> None:
    """Does nothing elsewhere. The runner reads stderr too, so stdout stays free for JSON."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    view = ReportView(verdict)
    sys.stderr.write(github.render(view, root))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            _append_report(view, Path(summary))
        except OSError as error:  # a container may lack the file, which must not hide the gate
            say(f"The step summary was not written to {summary}: {error.strerror}.")


def _append_report(view: ReportView, summary: Path) -> None:
    with summary.open("ab") as stream:
        gap = b"\n\n" if stream.tell() else b""
        room = MOST_SUMMARY_BYTES - stream.tell() - len(gap)
        if report := markdown.render_within(view, room):
            stream.write(gap + report.encode(errors="replace"))
        else:
            say("The step summary is full, so the report was not added to it.")
