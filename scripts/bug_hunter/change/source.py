"""Which changed files are source code, and so need a reader.

Languages are too many to list. A text file is source unless it is known to be a document,
data or settings.
"""

import re
from collections.abc import Callable

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.patching import NEW
from bug_hunter.core.files import UTF16_MARKS

_DOCUMENTS = (
    "md mdx markdown rst adoc asciidoc txt text rtf org tex bib sty pod rdoc textile wiki man "
    "1 2 3 4 5 6 7 8 9 texi mmd puml dot drawio excalidraw svg eps css scss sass less styl "
    "bugfix feature doc removal misc license"
)
_DATA = (
    "json jsonc json5 jsonl ndjson geojson yaml yml toml xml xsd dtd csv tsv psv dat data "
    "ini cfg conf cnf config properties env plist lock sum mod work map snap golden out log "
    "expected stdout stderr diff patch sarif har po pot xlf xliff resx strings arb ftl srt vtt ics "
    "pem crt cer key pub asc sig sha256 md5 list lst dic cff typed webmanifest iml service "
    "desktop proto graphql gql avsc sln csproj props pbxproj storyboard xib ui qrc "
    "tfvars tfstate p12 pfx jks keystore der gpg enc secret secrets kdbx ovpn pdf png jpg zip"
)
_BUILD_SETTINGS = "gradle cmake mk am ac pro bazel gemspec podspec cabal dockerfile"
_NOT_SOURCE = frozenset(f"{_DOCUMENTS} {_DATA} {_BUILD_SETTINGS}".split())
_TEMPLATE_ENDING = r"(\.(in|example|sample|dist|template|tmpl|j2|jinja2?))+$"
_NOT_SOURCE_NAME = (
    r"(^|/)(LICEN[SC]E|COPYING|README|CHANGELOG|NOTICE|CREDITS|VERSION|Dockerfile|Makefile)"
    r"[.-][^/]*$|\.gradle\.kts$"
)
_PAGES = ("html", "htm", "xhtml")
_SCRIPT_IN_PAGE = rb"(?i)<script\b|<\?php|<%|\son[a-z]+\s*="
_DATA_START = rb"(\xef\xbb\xbf)?(<\?xml |<!DOCTYPE TS>|version https://git-lfs\.)"
_XML_PROGRAMS = ("php", "jsp", "jspx", "xsl", "xslt")


def has_code_to_read(file: ChangedFile, read: Callable[[str], bytes | None]) -> bool:
    """A deletion, a plain move or a new mode leaves nothing to read."""
    if file.status == "deleted":
        return False
    if file.skip_reason == "encrypted":
        has_text = True
    elif file.kind == "binary":  # git calls UTF-16 text binary too
        has_text = (read(file.path) or b"").startswith(UTF16_MARKS)
    else:
        has_text = file.kind == "text" and (file.is_new_code or any(p.hunks for p in file.parts))
    return has_text and is_source(file)


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].lower().rpartition(".")
    return suffix if stem else ""


def is_source(file: ChangedFile) -> bool:
    name = re.sub(_TEMPLATE_ENDING, "", file.path.rpartition("/")[2].lower())
    suffix = suffix_of(name)
    if suffix in _NOT_SOURCE or re.search(_NOT_SOURCE_NAME, file.path):
        return False
    if suffix in _PAGES:
        return bool(re.search(_SCRIPT_IN_PAGE, b"".join(file.known_lines.values())))
    top = b"".join(file.first_lines(NEW, 1))
    if not suffix or name.startswith(".env."):
        return top.startswith((b"#!", b"<?php"))
    # Such as Qt's translations, whose suffix is TypeScript's.
    return not re.match(_DATA_START, top) or suffix in _XML_PROGRAMS
