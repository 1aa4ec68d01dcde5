"""Issues from files, Jira, Google Sheets and GitHub. See references/FIX.md."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import save_attachments
from bug_hunter.fix.sources.issue import Attachment, Issue, IssueNotFoundError, issue_from_fields
from bug_hunter.fix.sources.protocol import Source
from bug_hunter.redaction.scrub import credentials_in

__all__ = [
    "SOURCES",
    "Attachment",
    "Issue",
    "IssueNotFoundError",
    "fetch_issue",
    "issue_from_fields",
    "search_issues",
]

# Each is imported when it is used, so local issues do not wait for an HTTP client.
SOURCES = {
    "local_json": "local_json:LocalJson",
    "csv": "table:CsvFile",
    "jira": "jira:Jira",
    "google_sheets": "sheets:GoogleSheet",
    "github": "github:GitHub",
}


def fetch_issue(issue_id: str, config: FixConfig, folder: Path) -> Issue:
    """The issue, redacted, with copies of its attachments in `folder`."""
    if not issue_id.strip():
        raise InputError("the issue's id is empty")
    record = _open(config).fetch(issue_id.strip())
    credentials = credentials_in(config.secret_names)
    issue = issue_from_fields(record.fields, record.place, credentials)
    return replace(issue, attachments=save_attachments(record.attached, folder, credentials))


def search_issues(query: str, config: FixConfig) -> list[str]:
    return list(dict.fromkeys(_open(config).search(query.strip())))


def _open(config: FixConfig) -> Source:
    if (name := config.issue_source.type) not in SOURCES:
        raise InputError(f"{name!r} is no issue source", remedy=f"Use {', '.join(SOURCES)}.")
    source: Source = resolve_name(f"{__name__}.{SOURCES[name]}")(config)
    return source
