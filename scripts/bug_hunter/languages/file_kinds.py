"""Which files are source code.

There are too many languages to list, so a text file is source unless it is known to be a document,
data or settings.
"""

import re
from collections.abc import Callable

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
_TYPESCRIPT = (".ts", ".tsx", ".mts")
_XML_START = rb"(\xef\xbb\xbf)?\s*<(\?xml\s|!DOCTYPE\s|TS\s+(version|language)=|TS>\s*<context>)"
# A packet starts with `G` and its stream's number. A camcorder's has a timestamp before that.
_VIDEO_START = rb"""([^/"'`#]{4})?(G)[\x00-\x08@-_][\x00-\x08\x0e-\x1f]"""
_PACKET_BYTES = 188


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].lower().rpartition(".")
    return suffix if stem else ""


def is_source_code(path: str, first_line: Callable[[], bytes], text: Callable[[], bytes]) -> bool:
    """The content is asked for only where the name does not settle it."""
    name = re.sub(_TEMPLATE_ENDING, "", path.rpartition("/")[2].lower())
    suffix = suffix_of(name)
    if suffix in _NOT_SOURCE or re.search(_NOT_SOURCE_NAME, path):
        return False
    if suffix in _PAGES:
        return bool(re.search(_SCRIPT_IN_PAGE, text()))
    if not suffix or name.startswith(".env."):
        return first_line().startswith((b"#!", b"<?php"))
    return not re.match(_DATA_START, first_line()) or suffix in _XML_PROGRAMS


def has_misleading_suffix(path: str, content: bytes) -> bool:
    """Whether a file only shares TypeScript's suffix: XML from Qt or Tiled, or an MPEG video."""
    return path.lower().endswith(_TYPESCRIPT) and (_is_xml(content) or _is_video(content))


def _is_xml(content: bytes) -> bool:
    return re.match(_XML_START, content) is not None and content.rstrip().endswith(b">")


def _is_video(content: bytes) -> bool:
    if not (match := re.match(_VIDEO_START, content)):
        return False
    offset = match.start(2)
    return set(content[offset :: _PACKET_BYTES + offset]) == set(b"G")
