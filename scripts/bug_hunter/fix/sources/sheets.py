"""Issues in a Google Sheet: by its link, or through the API when that needs credentials."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.extras import require_extra
from bug_hunter.core.files import decode, read_text
from bug_hunter.core.http import RefusedError
from bug_hunter.core.network import bearer, credential
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.table import MAX_TABLE_BYTES, Rows, Table, parse_csv
from bug_hunter.fix.sources.tracker import Tracker

DEFAULT_API = "https://sheets.googleapis.com"
_SCOPE = "https://www.googleapis.com/auth/spreadsheets.readonly"
_ADDRESS = re.compile(
    r"(?P<site>https?://[^/]+)/(?:a/[^/]+/)?spreadsheets/(?:u/\d+/)?d/(?P<published>e/)?(?P<id>[\w-]+)",
    re.ASCII,
)
_NAME = "the sheet"
_LOGIN_REMEDY = (
    "Share it with anyone who has the link. Or share it with a service account, "
    "and set GOOGLE_CREDENTIALS_FILE to that account's key file."
)


class GoogleSheet(Table):
    def __init__(self, config: FixConfig) -> None:
        self._options, self._root = config.issue_source.options, config.root
        url = self._options.get("sheet_url", "")
        if not (address := _ADDRESS.match(url)):
            raise InputError(
                "issue_source.sheet_url must be like https://docs.google.com/spreadsheets/d/ID/edit"
            )
        self._address = address
        self._gid = next(reversed(re.findall(r"[?&#]gid=([0-9]+)", url)), None)
        self._worksheet = str(self._options.get("worksheet", ""))
        super().__init__(self._download(), _NAME, config, [config.root])

    def _download(self) -> Rows:
        """Try the public link first, since Google's variables are often set for other tools."""
        if self._worksheet:  # only the API knows tabs by name
            if login := self._login():
                return self._through_api(login)
            if self._gid is None:
                raise InputError(
                    f"the tab {self._worksheet!r} cannot be found by name without credentials",
                    remedy="Open that tab, and copy its address, with the gid, into sheet_url.",
                )
        try:
            return self._by_link()
        except RefusedError:
            if login := self._login():
                return self._through_api(login)
            raise

    def _by_link(self) -> Rows:
        site, sheet = self._address["site"], self._address["id"]
        path = f"e/{sheet}/pub?output" if self._address["published"] else f"{sheet}/export?format"
        url = f"{site}/spreadsheets/d/{path}=csv" + (f"&gid={self._gid}" if self._gid else "")
        response = Tracker(site, {}, _LOGIN_REMEDY).download(url, MAX_TABLE_BYTES)
        if not response.headers.get("content-type", "").startswith("text/csv"):
            raise RefusedError(response.status_code, f"{_NAME} is private", _LOGIN_REMEDY)
        return parse_csv(decode(response.content, _NAME), _NAME, self._options.get("columns", {}))

    def _through_api(self, login: Mapping[str, str]) -> Rows:
        remote = Tracker(self._options.get("api_url", DEFAULT_API), login, _LOGIN_REMEDY)
        path = f"/v4/spreadsheets/{self._address['id']}"
        about = remote.get(path, fields="sheets.properties")
        title = self._tab([each["properties"] for each in about.get("sheets", ())])
        cells = quote("'" + title.replace("'", "''") + "'", safe="")
        rows = remote.get(f"{path}/values/{cells}").get("values", [])
        width = max(map(len, rows), default=0)  # the API drops the empty cells at a row's end
        return [[*map(str, row), *[""] * (width - len(row))] for row in rows]

    def _tab(self, tabs: list[dict[str, Any]]) -> str:
        for tab in tabs:
            if self._worksheet:
                is_wanted = tab["title"].strip().casefold() == self._worksheet.strip().casefold()
            else:
                is_wanted = self._gid in (None, str(tab.get("sheetId", 0)))
            if is_wanted:
                return str(tab["title"])
        titles = ", ".join(repr(tab["title"]) for tab in tabs)
        raise InputError(f"{_NAME} has no tab {self._worksheet or self._gid!r}; it has {titles}")

    def _login(self) -> dict[str, str]:
        variables = ("GOOGLE_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS")
        paths = (self._options.get("credentials_file"), *map(os.environ.get, variables))
        if named := next(filter(None, paths), None):
            return bearer(_access_token(self._root / Path(named).expanduser()))
        key = credential("GOOGLE_API_KEY")
        return {"x-goog-api-key": key} if key else {}


def _access_token(key_file: Path) -> str:
    require_extra("sheets")
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import Request
    from google.oauth2.service_account import Credentials

    key = parse_json(read_text(key_file), str(key_file))
    account: Any = Credentials  # the library is only partly typed
    try:
        login = account.from_service_account_info(key, scopes=[_SCOPE])
    except (ValueError, AttributeError):  # the message may quote the key
        raise InputError(f"{key_file} is not the key file of a service account") from None
    try:
        login.refresh(Request())
    except GoogleAuthError as error:
        raise InputError(f"Google gave no token for {key_file}: {error.args[0]}") from error
    return str(login.token)
