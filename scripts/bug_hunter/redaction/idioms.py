"""Places that hold a secret without naming it: URLs, headers, commands, calls, special files."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bug_hunter.redaction.lines import Hit, Line, Section, pattern
from bug_hunter.redaction.names import Strictness
from bug_hunter.redaction.values import is_secret


class Idiom(NamedTuple):
    cues: str  # words, one of which starts the match
    rest: str  # matched against the lowered line; the group that matches last is the secret
    kind: str = "password"
    strictness: Strictness = Strictness.ANY
    lead: str = ""  # for a secret that comes before the cue


_WORD = r"""(?:\\?"([^"\n\\]{1,200})|'([^'\n]{1,200})|([^\s"'`;|)\\-][^\s"'`;|)\\]{0,200}))"""
_STRING = r"""[bun]?(?:"([^"\n]{1,200})"|'([^'\n]{1,200})')"""
_ARGUMENT = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,60}),\s*"""
_OPTIONS = r"\b[^\n|;]{0,200}? "
_USER = r"""[^\s:/"'`]{0,100}:"""
# The last word of a line, which may be one of the lines in a string.
_LAST_WORD = (
    r"""((?:(?!\\[nr]["'`])\S){4,200}?)"""
    r"""(?=\r?$|\\[nr](?:["'`\\ ]|machine|default)|["'`]+(?:[\s,;)\]}]|\.\w+\())"""
)
_IN_URL = "password in a URL"

_IDIOMS = (
    Idiom("://", rf"""{_USER}(?!\d+[/?])([^\s/"'`]{{1,300}})@[\w\[${{%<]""", _IN_URL),
    Idiom("://", rf"""{_USER}(?!\d+\b)([^\s@"'`]{{1,100}})@\w""", _IN_URL, Strictness.GENERATED),
    Idiom("://", r"([\w-]{16,200}):?(?:x-oauth-basic)?@", "token in a URL", Strictness.RANDOM),
    Idiom(
        "hooks.slack.com/", r"\w+/\w+/\w+/(?:\d+/)?(\w{16,})", "Slack webhook", Strictness.GENERATED
    ),
    Idiom(
        "?appid= &appid= ?code= &code= ?access= &access= ?signature= &signature=",
        r"([\w%+/=-]{20,})",
        "token in a URL",
        Strictness.RANDOM,
    ),
    Idiom("jdbc:oracle:", r"\w+:\w+/([^\s@]{1,100})@"),
    Idiom("sqlplus", r" (?:-\w+ )?\w+/([^\s@]{1,100})"),
    Idiom("bearer", r" +([\w.~+/=|:-]{8,})", "bearer token", Strictness.GENERATED),
    Idiom("basic", r" +([a-z0-9+/]{12,}+=*)(?![\w.-])", "Basic credentials", Strictness.RANDOM),
    Idiom(
        "authorization",
        r"""["'\]]{0,2} ?[:=, ] ?["'`]?[a-z][\w-]{1,20} ([\w.~+/=|:-]{8,})""",
        "authorization header",
        Strictness.GENERATED,
    ),
    Idiom("curl http", rf"""{_OPTIONS}(?:-u ?|--(?:proxy-)?user[ =])["']?{_USER}([^\s"']+)"""),
    Idiom("curl", rf"""{_OPTIONS}-u ?["']?([\w-]{{16,}}):""", "API key", Strictness.RANDOM),
    Idiom("mysql mariadb", rf"\w{{0,8}}{_OPTIONS}-p(?!\d+\b[: ]){_WORD}"),
    Idiom("sshpass", rf" -p ?{_WORD}"),
    Idiom(
        "login mongo sqlcmd mosquitto twine",
        rf"\w{{0,8}}{_OPTIONS}-p {_WORD}",
        strictness=Strictness.GENERATED,
    ),
    Idiom("smbclient rpcclient", rf"{_OPTIONS}-u ?\S{{1,60}}?%{_WORD}"),
    Idiom("/user:", rf"\S{{1,80}} {_WORD}", strictness=Strictness.GENERATED),
    Idiom(
        "btoa( b64encode( buffer.from( encode64( base64_encode( userpwd",
        r"""[, b]{0,2}["'][\w.@-]{1,60}:([^\s"']{1,200})["']""",
    ),
    Idiom("ssh-keygen", rf"{_OPTIONS}-[np] {_STRING}"),
    Idiom("password", r" ?= ?\[\[([^\]\n]{1,200})\]\]", strictness=Strictness.GENERATED),
    Idiom("redis", rf"-cli{_OPTIONS}-a {_WORD}"),
    Idiom("ldap", rf"[a-z]{{3,8}}{_OPTIONS}-w {_WORD}"),
    Idiom("zip", rf"{_OPTIONS}-p ?{_WORD}", strictness=Strictness.GENERATED),
    Idiom("openssl", rf"{_OPTIONS}(?:pass:|-k ){_WORD}"),
    Idiom("htpasswd", rf" -\w*b\w* (?:\S+ )?\S+ {_WORD}[\"' \r]*$"),
    Idiom("rabbitmqctl", rf" (?:add_user|change_password) \S+ {_WORD}"),
    Idiom("echo", r""" ["']?\w+:([^\s"']{1,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    Idiom(
        "echo", rf""" (?:-n )?{_WORD}["']? ?\|[^\n]{{0,100}}(?:password-stdin|sudo -s|passwd )"""
    ),
    Idiom("identified", rf"(?: with \w+)? (?:by|as) (?:password )?{_STRING}"),
    Idiom("identified", r" by ([\w#$]+)", strictness=Strictness.GENERATED),
    Idiom("password", rf" e?{_STRING}\s*(?:;|\"|valid|login|create|super|$)"),
    Idiom("password secret", rf" [05789] {_LAST_WORD}", strictness=Strictness.GENERATED),
    Idiom("login", rf" \S+ password {_LAST_WORD}"),
    Idiom("community", r" (\S+) r[ow]\b", "SNMP community"),
    Idiom("securestring", rf" (?:-string )?{_STRING}"),
    Idiom(
        "login auth authenticate credential credentials authentication token wifi.begin",
        rf"(?:\(| ?[=:] ?[(\[])\s*{_ARGUMENT}{_STRING}",
        strictness=Strictness.GENERATED,
    ),
    Idiom(
        "connect connection pdo mysqli create_user superuser plainauth sequelize",
        rf"\(\s*(?:{_ARGUMENT}){{2,3}}?(?![\"'][a-z_]*[\"']){_STRING}",
        strictness=Strictness.GENERATED,
    ),
    Idiom(
        "keyspec hmac cipher fernet encrypt decrypt jwt.sign jwt.verify jwt.encode jwt.decode",
        rf"(?!s\(|iv\()[\w.]{{0,8}}\((?:\{{[^\n}}]{{0,100}}\}}, ?|{_ARGUMENT})?"
        rf"(?:\[\]byte\()?{_STRING}",
        "key",
        Strictness.GENERATED,
    ),
    Idiom(
        "$2a$ $2b$ $2y$ $argon2id$ $argon2i$ $apr1$ $1$ $5$ $6$ $y$",
        r"([\w./$=,+]{20,})",
        "password hash",
        Strictness.GENERATED,
    ),
    # Base32 has one letter case, so by its look alone it is often not random enough.
    Idiom("totp( hotp(", r"""(?:\w+=)?b?["']([a-z2-7]{16,}=*)["']""", "key"),
    Idiom(".tochararray", "", strictness=Strictness.GENERATED, lead=r'"([^"\s]{1,100})"'),
    Idiom("password", rf"\w{{0,20}} = {_ARGUMENT}{_STRING}", lead=r"\w, \w{0,20}"),
    Idiom("sha}", r"([\w+/]{26,}=*)", "password hash"),
    Idiom("@tcp( @unix(", "", lead=r"""(?<=\w):([^\s:"'`]{1,100})"""),
)

# File name ending: where each line keeps its secret.
_FILES = {
    ("pgpass", "pgpass.conf"): r"^(?!#)(?:[^:]*:){4}(.+)",
    ("htpasswd", "htdigest", "/shadow"): r"^(?!#)[^:]*:(?:[^:$]*:(?=\w{32}$))?([^:]+)",
    ("netrc", ".authinfo"): r"\b(?:password|account)\s+(\S+)",
}
# Files that hold one secret and nothing else, such as Docker secrets and Rails' master.key.
_WHOLE_FILES = (".key", "_key", "-key", "password", "passwd", "secret", "token", "_pass", "-pass")
# `.env` is where secrets are kept, so hexadecimal there is secret unless its name says hash.
_HEXADECIMAL_SETTING = (
    r"^(?:export )?(?!\w*(?i:sha|md5|hash|sum|digest|commit|rev|ref|version|tag|build|id\b|account"
    r"""|zone|pub|print|address))\w+=["']?([0-9a-f]{32,})["']?$"""
)
_MAX_WHOLE_FILE_BYTES = 300
_MAX_MANIFEST_LINES = 200


def idioms_by_cue() -> dict[str, list[Idiom]]:
    grouped: dict[str, list[Idiom]] = {}
    for idiom in _IDIOMS:
        for cue in idiom.cues.split():
            grouped.setdefault(cue, []).append(idiom)
    return grouped


def find_idioms(line: Line, cue: str, idioms: list[Idiom]) -> Iterator[Hit]:
    for idiom in idioms:
        for match in pattern(idiom.lead + re.escape(cue) + idiom.rest).finditer(line.lower):
            start, end = match.span(match.lastindex or 0)
            if is_secret(line.text[start:end], idiom.strictness):
                yield line.hit(start, end, idiom.kind)


def find_file_entries(data: bytes, section: Section) -> Iterator[Hit]:
    """Secrets that only the name of their file gives away."""
    source = next((rule for ends, rule in _FILES.items() if section.path.endswith(ends)), None)
    is_small = section.end - section.start <= _MAX_WHOLE_FILE_BYTES
    if is_small and not source and section.path.removesuffix(".txt").endswith(_WHOLE_FILES):
        source = r"^(?!--|#!)([^\s=]{6,}=*)$"
    if not source and pattern(r"\.env(?:\.\w+)?$").search(section.path):
        source = _HEXADECIMAL_SETTING
    position = section.start
    while source and position < section.end:
        line = Line(data, section, position)
        position = line.end + 1
        for match in pattern(source).finditer(line.text):
            if is_secret(match[1], Strictness.ANY):
                yield line.hit(*match.span(1), "password")


def find_manifest_data(line: Line) -> Iterator[Hit]:
    """Every value of a Kubernetes Secret is secret, whatever its name."""
    if not pattern(r"\s*(?:string)?data:\s*").fullmatch(line.lower) or not _in_secret(line):
        return
    depth = _indent(line)
    for entry in islice(line.following(), _MAX_MANIFEST_LINES):
        if entry.text.strip() and _indent(entry) <= depth:
            return
        value = pattern(r"""\s*[\w.-]+: +["']?([^\s"']+)["']?\s*""").fullmatch(entry.text)
        if value and is_secret(
            value[1], Strictness.GENERATED if "string" in line.lower else Strictness.ANY
        ):
            yield entry.hit(*value.span(1), "Kubernetes secret")


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _in_secret(line: Line) -> bool:
    for neighbours in (line.preceding(), line.following()):
        for other in islice(neighbours, _MAX_MANIFEST_LINES):
            words = other.lower.strip()
            if words.startswith("kind:"):
                return words.split() == ["kind:", "secret"]
            if words in ("---", "data:"):
                break
    return "secret" in line.section.path
