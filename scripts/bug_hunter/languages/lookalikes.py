"""Files that only share a suffix with source code. Each begins as no valid program can."""

import re

_TYPESCRIPT = (".ts", ".tsx", ".mts")
_XML_START = rb"(\xef\xbb\xbf)?\s*<(\?xml\s|!DOCTYPE\s|TS\s+(version|language)=|TS>\s*<context>)"
# A packet starts with `G` and its stream's number. A camcorder's has a timestamp before that.
_VIDEO_START = rb"""([^/"'`#]{4})?(G)[\x00-\x08@-_][\x00-\x08\x0e-\x1f]"""
_PACKET_BYTES = 188


def is_foreign(path: str, content: bytes) -> bool:
    """Qt's translations and Tiled's tile sets are XML, and MPEG transport streams are video."""
    return path.lower().endswith(_TYPESCRIPT) and (_is_xml(content) or _is_video(content))


def _is_xml(content: bytes) -> bool:
    return re.match(_XML_START, content) is not None and content.rstrip().endswith(b">")


def _is_video(content: bytes) -> bool:
    if not (match := re.match(_VIDEO_START, content)):
        return False
    offset = match.start(2)
    return set(content[offset :: _PACKET_BYTES + offset]) == set(b"G")
