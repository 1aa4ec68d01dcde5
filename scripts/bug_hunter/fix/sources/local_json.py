"""Issues kept as issues/sources/ID.json."""

from pathlib import Path
from typing import Any

from bug_hunter.core.artifacts import check_version, parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import MAX_SOURCE_BYTES, decode
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import listed_attachments
from bug_hunter.fix.sources.issue import IssueNotFoundError, named_fields
from bug_hunter.fix.sources.protocol import RawIssue, search_filter
from bug_hunter.redaction.paths import read_inside

DEFAULT_FOLDER = "issues/sources"


class LocalJson:
    def __init__(self, config: FixConfig) -> None:
        named = config.issue_source.options.get("sources_dir")
        self._root, self._folder = config.root, (config.root / (named or DEFAULT_FOLDER)).resolve()
        if not (named or self._folder.is_relative_to(self._root)):
            raise InputError(
                f"{DEFAULT_FOLDER} is a link that leads out of the project",
                remedy="If you mean it, name the folder as issue_source.sources_dir.",
            )

    def fetch(self, issue_id: str) -> RawIssue:
        # The id is looked up among the names, and never made into a path.
        files = self._files()
        found = [path for path in files if path.stem == issue_id]
        found = found or [path for path in files if path.stem.casefold() == issue_id.casefold()]
        if len(found) != 1:
            raise IssueNotFoundError(
                f"{self._folder} has no issue {issue_id!r}",
                remedy='Write ID.json there, with at least {"issue_id": "ID", "summary": "..."}.',
            )
        fields = {"issue_id": found[0].stem} | self._read(found[0])
        attached = listed_attachments(fields.get("attachments"), (self._folder, self._root))
        return RawIssue(str(found[0]), fields, attached)

    def search(self, query: str) -> list[str]:
        issues = {path.stem: self._read(path) for path in self._files()}
        wanted = search_filter(query, {key for fields in issues.values() for key in fields})
        return [name for name, fields in issues.items() if wanted(fields)]

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[!.]*.[jJ][sS][oO][nN]"))

    def _read(self, path: Path) -> dict[str, Any]:
        if (data := read_inside(self._folder, path.name)) is None:
            raise InputError(f"{path} is a link, no file, or over {MAX_SOURCE_BYTES >> 20} MiB")
        if not data.strip():
            raise InputError(f"{path} is empty")
        record = parse_json(decode(data, str(path)), str(path))
        if not isinstance(record, dict):
            raise InputError(f"{path} must hold one issue, as an object with a summary")
        check_version(record, str(path))
        return record | named_fields(record)
