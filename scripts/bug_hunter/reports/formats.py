"""The table of report formats."""

from pkgutil import resolve_name

from bug_hunter.reports.view import ReportView

# Each is a function of this package from a `ReportView` to text, imported when it is used.
FORMATS = {
    "markdown": "markdown:render",
    "terminal": "terminal:render",
    "html": "html:render",
    "sarif": "sarif:render",
    "gitlab": "diagnostics:render_gitlab",
    "rdjson": "diagnostics:render_rdjson",
    "github": "github:render",
}


def render(view: ReportView, format_name: str) -> str:
    text: str = resolve_name(f"{__package__}.{FORMATS[format_name]}")(view)
    return text
