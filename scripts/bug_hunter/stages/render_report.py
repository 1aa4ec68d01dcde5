"""Write a verdict in a form for people or for another tool."""

from importlib import import_module

from bug_hunter.core.contracts import Candidates, Verdict
from bug_hunter.reports.view import ReportView

# Each is a module of `reports` with `render(view: ReportView) -> str`.
FORMATS = ("markdown", "terminal", "html", "sarif", "gitlab", "rdjson", "github")


def render_report(
    verdict: Verdict, debate: Candidates | None = None, format_name: str = "markdown"
) -> str:
    text: str = import_module(f"bug_hunter.reports.{format_name}").render(
        ReportView(verdict, debate)
    )
    return text
