"""Issues in a CSV file."""

import chardet

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.table import MAX_TABLE_BYTES, Table, parse_csv

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# No spreadsheet writes these, and plain text with `~{` or an escape sequence looks like them.
_SEVEN_BIT = ("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")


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
        encoding = options.get("encoding") or _encoding(data)
        try:
            text = data.decode(encoding)
        except (UnicodeDecodeError, LookupError) as error:
            raise InputError(
                f"cannot read {path}: {error}",
                remedy="Save it as UTF-8, or set issue_source.encoding.",
            ) from error
        rows = parse_csv(text, str(path), options.get("columns", {}))
        # The folder of a file outside the project, such as Downloads, is not the project's to read.
        places = [path.parent] if path.is_relative_to(config.root) else []
        super().__init__(rows, str(path), config, [*places, config.root])


def _encoding(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, exclude_encodings=_SEVEN_BIT)
    return found["encoding"] or "utf-8"
