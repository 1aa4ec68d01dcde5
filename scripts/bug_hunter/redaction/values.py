"""Deciding whether a value is a real secret, or a reference, a label or a placeholder."""

from bug_hunter.redaction.lines import MASK, pattern
from bug_hunter.redaction.names import FOREIGN_PASSWORDS, Strictness
from bug_hunter.redaction.randomness import (
    is_generated,
    is_hexadecimal,
    is_random,
    is_sequence,
    randomness,
)

_EVALUATED = ("ENC[", "ENC(", "%env(")
_MIN_LENGTH = 4
_MIN_KEY_BYTES = 10
_MIN_SALT_LETTERS = 12
_MAX_WORDS = 24  # the longest wallet phrase
# Templates and variables. A generated password may hold any of these characters, so each form
# has to be whole.
_TEMPLATE = (
    r"\$\{[\w.{ ]{1,80}[:}|/#%\[(-]|\{\{.{1,200}\}\}|\{%|<%|<\?|#\{[\w@]|\$\([\w.-]+[ )]|%\(\w+\)"
    r"|\\\(\w|^\$?\{\{|\{[a-z_A-Z][a-z_A-Z.]*\d?[}\[(!:]|\{\d?\}|^<.*>$|^\[.*\]$|^%[A-Z_]+%$"
    r"""|^["']? ?[+.,;)] ?[\w$(].*[+.,(=:] ?["']?$"""  # the code between two strings
)
_VARIABLE = r"(?:\\?\$(?:env:)?|[@:%]|[*&!]+)[A-Za-z_][\w.-]*@?|\$\d+|(?:\W|%[sdvqr])*"
_LOCATION = (
    r"(?:[a-z][a-z0-9+]*://|arn:|~?\.{0,2}/[a-z.][a-z_.-]+(?:/|$)|[A-Z]:\\|(?:env|file|vault|ref):"
    r"|(?:required|nullable|sometimes)\||projects/"
    r"|--[a-z]+\b|[\^~>=]+\d+\.\d|\d+\.\d+\.\d+\b|\(\?|\^[\[(\\])"
    r"|[\w./-]+\.(?:pem|key|json|txt|ya?ml|html|py|js|ts|crt|p12|jks|env|png|jpg|pdf|csv|zip|gz)$"
)
_VOCABULARY = frozenset(
    """password passwords passwd passphrase pass pwd pw secret secrets token key api apikey access
    auth authorization credential credentials client private user username name new old current
    confirm confirmation reset change changeme changeit me your my the a here goes to be set replace
    insert enter put example sample dummy fake placeholder redacted hidden masked removed todo tbd
    none null nil undefined true false yes no on off required optional string str text bytes bool
    boolean int integer number object any varchar char value field input env default empty unset
    not invalid wrong bearer basic digest include omit same origin inherit write read auto prompt
    id x tls db database hash refresh with test enabled disabled""".split()  # noqa: SIM905
)
# Standards have digits in their names, which makes `OAuth2Bearer` look generated.
_TECHNICAL_NAME = (
    r"(?:[A-Z]?[a-z]{2,12}[_-]?){0,3}(?i:oauth[12]|base(?:32|64)|sha-?(?:1|256|384|512)|utf-?8|x509"
    r"|pbkdf2|argon2(?:id)?|aes-?(?:128|256)|[ehr]s(?:256|384|512)|ed25519|pkcs\d\d?)"
    r"(?:[_-]?[A-Z][a-z]{2,12}|[_-][a-z]{2,12}){0,3}|client_secret_[a-z]{3,5}"
)
_DUMMY = (
    r"example|sample|dummy|fake|mock|placeholder|test(?!_[a-z0-9]{20})|demo|foobar|changeme|your"
    r"|xxxx|0{8}|insecure|not.?(?:a.?)?(?:real|secret)|hunter2|passw[o0]rd|s[e3]cr[e3]t(?![_-]\w{20})"
    r"|deadbeef|qwerty|abc123|12345|^(?:admin|root|postgres|mysql|guest|user|pass|dev)\d*$"
)


def is_secret(value: str, strictness: Strictness) -> bool:
    if len(value) < _MIN_LENGTH or MASK in value or _is_reference(value):
        return False
    if " " in value.strip():
        return strictness is Strictness.ANY and _is_passphrase(value)
    if _is_label(value):
        return False
    if strictness is Strictness.ANY:
        return True
    if strictness is Strictness.GENERATED:
        return is_generated(value)
    if value.count("\\x") >= _MIN_KEY_BYTES:
        return True
    plain = pattern(r"[\w+/=.~:%|!@#$^&*?-]{12,}").fullmatch(value)
    if plain:
        return is_random(value) or is_hexadecimal(value)
    # Salts are made of every sign there is, but unlike patterns and code mostly of letters.
    letters = pattern(r"[^A-Za-z0-9]").sub("", value[:400])
    is_dense = len(letters) >= max(_MIN_SALT_LETTERS, len(value[:400]) / 2)
    is_mixed = not letters.islower() and not letters.isupper()
    return is_dense and is_mixed and "\\" not in value and randomness(letters) > len(letters)


def _is_reference(value: str) -> bool:
    head = value[:400]
    if head.startswith(_EVALUATED):
        return True
    if pattern(_TEMPLATE).search(head):
        # Braces turn up by chance in what password managers make.
        return not is_random(pattern(r"[^A-Za-z0-9]").sub("", head)) or head.startswith(
            ("${", "{{")
        )
    if pattern(_VARIABLE).fullmatch(head):
        name = head.lstrip("\\$@:%*&!")
        one_case = name.isupper() or name.islower()
        return (one_case and not is_random(name) and head[0] == "$") or not is_generated(name)
    return bool(pattern(_LOCATION).match(head)) and ("/" in head or not is_random(head))


def _is_label(value: str) -> bool:
    """The name of a field or variable, a keyword, or a blank to fill in."""
    if pattern(r"#[0-9a-fA-F]{6}$|\d\.\d+$|.*\[.*(?:a-z|A-Z|0-9).*\]").match(value[:80]):
        return True  # a colour, a version or a pattern
    if len(set(value.lower()) - set("-_.")) <= 1 or pattern(r"(?i)x{6}|\*{3}|\.{3}").search(value):
        return True
    if not value.isascii():  # a translation of the word, unless digits say otherwise
        return not pattern(r"\d").search(value)
    if pattern(r"[A-Z]+(?:_[A-Z]+\d?)+|(?i:your[_-].*|.*[_-]here)").fullmatch(value):
        return not is_random(value)
    if value.lower() in FOREIGN_PASSWORDS or value == "Passwort":
        return True
    if pattern(_TECHNICAL_NAME).fullmatch(value[:80]):
        return True
    if not pattern(r"[A-Za-z_.-]+[\d:]?").fullmatch(value):
        return False
    words = pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(value)
    is_property = value.islower() and "." in value and {words[0], words[-1]} & _VOCABULARY
    return bool(is_property) or _VOCABULARY.issuperset(map(str.lower, words))


def _is_passphrase(value: str) -> bool:
    """Whether several words are a password, and not a message about one."""
    words = value.split(maxsplit=_MAX_WORDS)
    if len(words) > _MAX_WORDS or not value.isascii() or value[0] in " ,)+.":
        return False
    if words[0].lower() in ("bearer", "basic", "token"):
        return False
    if randomness(value) > 0 and len(value) > 12:
        return True
    about = (
        r"(?i)\b(?:pass(?:word|e|phrase)s?|token|key|is|must|be|your|enter|required|not|the|de)\b"
    )
    sentence = value[0].isupper() and not pattern(r"\d").search(value)
    return not (sentence or pattern(about).search(value) or pattern(r"[:|=(]").search(value))


def is_placeholder(value: str) -> bool:
    """A documented example or a dummy: masked like the rest, but not worth an alarm."""
    lowered = value.lower()
    if "example" in lowered or is_sequence(value) or pattern(r"(.)\1{7}").search(value.strip("A=")):
        return True
    if lowered.endswith("adqssw5c") or value.startswith("Eby8vdM02xNO"):  # jwt.io and Azurite
        return True
    return bool(pattern(_DUMMY).search(lowered)) and not is_random(value)
