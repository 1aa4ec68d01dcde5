"""Issues in the rows of a hand-kept table, and the CSV file as a source."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.errors import InputError
from bug_hunter.core.extras import require_extra
from bug_hunter.core.files import decode, read_bytes
from bug_hunter.core.terminal import say
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.attachments import listed_attachments
from bug_hunter.fix.sources.issue import IssueNotFoundError, field_columns, plain_id
from bug_hunter.fix.sources.protocol import RawIssue, search_filter

MAX_TABLE_BYTES = 32 << 20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100  # rows
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .xls files start
_ENCODING_REMEDY = "Save it as UTF-8, or set issue_source.encoding."

Rows = list[list[str]]


class _Header(NamedTuple):
    row: int
    columns: dict[str, list[int]]


def parse_csv(text: str, name: str, named: Mapping[str, str]) -> Rows:
    """Uses the separator that yields a header row, which is surer than counting characters."""
    csv.field_size_limit(MAX_TABLE_BYTES)
    lines = io.StringIO(text.removeprefix("\ufeff").replace("\0", ""), newline=None).readlines()
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            if _find_header(csv.reader(lines, delimiter=separator, skipinitialspace=True), named):
                break
    else:
        separator = ","
    rows: Rows = []
    start = 1
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            rows.append(row)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}:{start}: a quoted cell is not closed properly ({error})",
            remedy='Put the whole cell in quotes, and write a quote inside it as "".',
        ) from error
    return rows


def _find_header(rows: Iterable[list[str]], named: Mapping[str, str]) -> _Header | None:
    for number, row in enumerate(islice(rows, _HEADER_WITHIN)):
        if {"issue_id", "summary"} <= (columns := field_columns(row, named)).keys():
            return _Header(number, columns)
    return None


class Table:
    def __init__(self, rows: Rows, name: str, config: FixConfig, places: Sequence[Path]) -> None:
        named = config.issue_source.options.get("columns", {})
        if not (header := _find_header(rows, named)):
            raise InputError(
                f"{name} has no row with the headings issue_id and summary (or ID and Title)",
                remedy="Name yours under issue_source.columns, such as `summary: Problem`.",
            )
        if missing := [named[field] for field in named.keys() - header.columns.keys()]:
            raise InputError(f"{name} has no column {', '.join(map(repr, sorted(missing)))}")
        self._name, self._places, self._columns = name, places, header.columns
        self._headings = rows[header.row]
        self._rows = [  # with the row numbers that a spreadsheet shows
            (number, row)
            for number, row in enumerate(rows[header.row + 1 :], header.row + 2)
            if row != self._headings and "".join(row).strip()
        ]

    def fetch(self, issue_id: str) -> RawIssue:
        wanted = plain_id(issue_id)
        found = [
            (at, row)
            for at, row in self._rows
            if _comparable_id(self._id(row)) == _comparable_id(wanted)
        ]
        found = [(at, row) for at, row in found if self._id(row) == wanted] or found
        if not found:
            raise IssueNotFoundError(f"{self._name} has no issue {issue_id!r}")
        number, row = found[0]
        fields = self._fields(row)
        if any(self._fields(other) != fields for _, other in found):
            rows = ", ".join(str(at) for at, _ in found[:10])
            raise InputError(
                f"{self._name} has different issues with the id {wanted!r}, in rows {rows}",
                remedy="Give each an id of its own.",
            )
        place = f"{self._name}, row {number},"
        if "".join(row[len(self._headings) :]).strip():
            raise InputError(
                f"{place} has more cells than there are headings",
                remedy="Put quotes around a cell that holds the separator.",
            )
        return RawIssue(place, fields, listed_attachments(fields.get("attachments"), self._places))

    def search(self, query: str) -> list[str]:
        wanted, ids = search_filter(query, [*self._headings, *self._columns]), []
        for number, row in self._rows:
            fields = self._fields(row)
            # A row without a summary is a footer, a section's title or an id for later use.
            if fields["summary"] and wanted(dict(zip(self._headings, row, strict=False)) | fields):
                if fields["issue_id"]:
                    ids.append(fields["issue_id"])
                else:
                    say(f"{self._name}, row {number}, has no id and is left out")
        return ids

    def _id(self, row: list[str]) -> str:
        return plain_id(next(iter(self._cells(row, "issue_id")), ""))

    def _cells(self, row: list[str], field: str) -> list[str]:
        return [row[at].strip() for at in self._columns[field] if at < len(row) and row[at].strip()]

    def _fields(self, row: list[str]) -> dict[str, str]:
        """An export repeats a heading for each comment or attachment."""
        fields = {field: "\n".join(self._cells(row, field)) for field in self._columns}
        return fields | {"issue_id": self._id(row)}


def _comparable_id(issue_id: str) -> str:
    return issue_id.casefold().removeprefix("#")


class CsvFile(Table):
    def __init__(self, config: FixConfig) -> None:
        options = config.issue_source.options
        if "path" not in options:
            raise InputError("no CSV file is named", remedy="Set issue_source.path.")
        path = (config.root / options["path"]).resolve()
        if path.is_file() and path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MiB")
        if (data := read_bytes(path)).startswith(_WORKBOOKS):
            raise InputError(f"{path} is a workbook", remedy="Save it as CSV.")
        text = _text_of(data, str(path), options.get("encoding"))
        rows = parse_csv(text, str(path), options.get("columns", {}))
        # Attachments are not read from a folder outside the project, such as Downloads.
        places = [path.parent] if path.is_relative_to(config.root) else []
        super().__init__(rows, str(path), config, [*places, config.root])


def _text_of(data: bytes, name: str, encoding: str | None) -> str:
    if not encoding:
        with suppress(InputError):
            return decode(data, name)
    try:
        return data.decode(encoding or _guess_code_page(data, name))
    except (UnicodeDecodeError, LookupError) as error:
        raise InputError(f"cannot read {name}: {error}", remedy=_ENCODING_REMEDY) from error


def _guess_code_page(data: bytes, name: str) -> str:
    """Spreadsheets on Windows save in a code page, and the file does not say which."""
    try:
        require_extra("encodings")
    except InputError as error:
        remedy = f"{_ENCODING_REMEDY} To have its code page guessed instead, {error}"
        raise InputError(f"{name} is not Unicode text", remedy=remedy) from error
    import chardet

    return chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
