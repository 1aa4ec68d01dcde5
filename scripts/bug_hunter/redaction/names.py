"""The syntax of assignments, and which names suggest that their value is a secret."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from bug_hunter.redaction.lines import pattern

# What can stand between a name and its value. The group says which form it is.
LINK = (
    r"""(?P<closed>\\?["'`]|\*\*)?(?:"""
    r"""(?P<attribute>(?:\s+\w+="[^"]{0,40}"){0,3}?[\s,]+["']?(?:\w+:)?(?i:value|content|default(?:value)?)"""
    r"""["']?\s?[:=]\s*|</\w+>\s*<(?:string|value)>)"""
    r"""|(?P<element>(?: [\w:]+="[^"]{0,80}"){0,3}>(?:<!\[CDATA\[)?)"""
    r"""|(?P<fallback>[\])]?\s*(?:\|\|(?!=)|\?\?|\?:|or |\.unwrap_or\w*\()\s*)"""
    r"""|(?P<compare>[\])]?\s*[=!]==?\s*(?=["'`]))"""
    r"""|(?P<assign>(?:\[\w{0,20}\]|\]|\??: ?[&A-Za-z][\w&'<>\[\]|.?; ]{0,40}?(?= =)"""
    r"""| (?:As )?\[?\]?(?:[sS]tring|byte|text|VARCHAR\(\d+\))(?= :?=)| \{ get;[ a-z;]{0,20}\})?"""
    r"""\s*(?:=>|<-|(?:[:?+]|\|\|)?=|:(?!:)|\xef\xbc\x9a|\|(?= ))(?:\*\* )?\s*)"""
    r"""|(?P<argument>\s*[,(]\s*)"""
    r"""|(?P<space>\s+(?:(?:is|was|to|of|as)\b:?\s+)?|\s*$|</key>\s*$))"""
)
# What may open before the literal: `String::from(`, `[`, a YAML tag.
WRAPPER = r"(?:new |&|\[\])?[\w.:!]{1,40}\(\s*(?:default=)?|[\[({]\s*|!!\w+ |&\w+ "
# An expression whose default comes next: `options.value || `.
BEFORE_DEFAULT = r"""[\w$.?]{1,80}+(?:[(\[][\w"'.-]{0,60}[)\]])? ?(?:\|\||\?\?|\?:|or) ?(?=["'`])"""
# A string literal. The last form is one that the end of the line cuts short.
QUOTED = (
    r"""(?:[bBrRuUfLNE@$]{1,2}#?)?(?:"{3}(?!")|'{3}(?!'))?(?:"""
    r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.|'')*+)'|`([^`]*+)`|\\"((?:[^"\\]|\\[^"])*+)\\"|"""
    r"""&quot;([^&]*+)&quot;|["']([^"'\s]*+)$)"""
)
TRIPLE_QUOTED = r"""[bru]?(?:"{3}|'{3})([^"']++)"""
# All that may precede a name whose value takes the rest of a config line.
LINE_START = r"""\s*(?:(?:[#;>-]+|export|env|arg|set|local|readonly)\s*)?["']?"""
# Text before a sensitive word that makes it part of something else.
NOT_A_NAME = r"(?:\barn:\S*|checksum/)$"
# A word and a number, as people choose passwords.
NUMBERED = r"(?i)(?!.*(?:pass|pw|key|token|secret|field|argon|base|pbkdf))[a-z]{5,}\d+\W?|\d{6,}"
# The rest of a line whose value is on the next.
OPEN_ENDED = r"""(?:[|>][+-]?|[(\[{\\,]|"{3}|'{3}|<<[-~]?\w+)?\s*+"""
# A value on a line of its own.
ALONE = r"""\s*+(?:[-+] )?(?:[br]?["']([^"']++)["'][\s,;+)\\]*|([^\s:"'(]++)\s*)"""
EXPRESSION = r"[$@&*!-]*[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[A-Za-z_][\w$]*)*(?P<call>[(\[<{!?].*)?"


class Strictness(IntEnum):
    """What a value must look like before it is taken for a secret."""

    ANY = 0  # anything but a reference, a label or a placeholder
    GENERATED = 1
    RANDOM = 2


class SecretName(NamedTuple):
    kind: str
    strictness: Strictness


def _spellings(words: str) -> tuple[str, ...]:
    """The words as detectors see them: UTF-8 read as Latin-1, with only ASCII lowered."""
    cased = (form for word in words.split() for form in (word, word.title(), word.upper()))
    return tuple(dict.fromkeys(form.encode().lower().decode("latin-1") for form in cased))


FOREIGN_PASSWORDS = _spellings(
    "kennwort contrasena contraseña senha wachtwoord losenord lösenord salasana adgangskode haslo"
    " hasło heslo jelszo jelszó parola sifre şifre geheim пароль 密码 密碼 口令 密钥 秘钥 令牌"
    " パスワード 비밀번호"
)
# Every sensitive name holds one of these stems. Some count anywhere in a name, some only
# at the end of a word, and the weak ones only before a long random value.
PLAIN_STEMS = ("passw", "secret", "mnemonic", "phrase")
SHORT_STEMS = ("pass", "pw", "swd", "psk", "clave")
TOKEN_STEMS = ("token", "key", "auth", "cred", "pin", "salt", "pepper")
_WEAK_STEMS = "sess cookie sig seed bearer jwt hmac sid pat otp licen sas dsn api"
STEMS = (*PLAIN_STEMS, *SHORT_STEMS, *TOKEN_STEMS, *_WEAK_STEMS.split(), *FOREIGN_PASSWORDS)

_PASSWORD = (
    r"(?:pass(?:words?|wd|wort|ord|phrase|code)|pa?swd|pwd|(?:\b|db|user|admin|root|require|store"
    r"|key|smtp|ssh|bind)(?:pass|pw)|pass (?:word|phrase)|mot ?de ?passe|\bpsk|masterauth|mnemonic"
    r"|(?:seed|recovery) phrase|\bclave)$"
)
_API_KEY = (
    r"(?:api|secret|private|priv|access|account|auth|app|application|client|consumer|master|admin"
    r"|signing|sign|encryption|crypto|aes|hmac|jwt|license|licence|shared|service|subscription"
    r"|session|deploy|write|storage|webhook) ?keys?$"
)
_NAME_RULES = (
    (r"(?:\b(?:public|pub|publishable|site|cache|idempotency|primary|foreign|partition|sort|object"
     r"|row|gpg|host|websocket|recv) ?key|(?:page|next|continuation|public key) ?token)s?$", None),
    (r"\b(?:first|second|next|last|render|compiler|single|multi|low|high|by|one|two) pass$", None),
    (r"(?:forgot|reset|change|show|hide|enter|invalid|wrong|missing|label|use|ask) password$",
     SecretName("password", Strictness.GENERATED)),
    (_PASSWORD, SecretName("password", Strictness.ANY)),
    (r"existing secret$|pull secrets?$", SecretName("secret", Strictness.RANDOM)),
    (r"secret(?: ?(?:access )?key)?$|(?:client|app) secrets$",
     SecretName("secret", Strictness.ANY)),
    (r"(?:api|access|auth|refresh|bearer|bot) ?token$|api ?key$",
     SecretName("API key", Strictness.ANY)),
    (_API_KEY, SecretName("API key", Strictness.GENERATED)),
    (r"(?:tokens?|secrets|credentials?|\bcreds?|\bo?auth|authorization|\bpin(?: ?code)?)$",
     SecretName("access token", Strictness.GENERATED)),
    (r"(?:keys?|salt|pepper|cookie|bearer|jwt|hmac|otp|seed|session|sess(?:ion)? ?id|secret id"
     r"|\b(?:sig|sid|pat|sas|dsn|api|licen[cs]e)|(?:amz|goog) signature)$",
     SecretName("key", Strictness.RANDOM)),
    (r"\b(?:ids?|name|ref|arn|url|uri|path|file|sha\d*|checksum|digest|version|commit|uuid|type"
     r"|fingerprint|address|chars|alphabet|regex|pattern|re)$", None),
    (r"passw|secret|api ?key|\btoken\b|\bpwd\b|credential",
     SecretName("secret", Strictness.RANDOM)),
)  # fmt: skip
# Words after the sensitive one that do not change its meaning, as in `password_prod`.
_QUALIFIERS = (
    r"(?: (?:\d+|v|value|val|str|string|text|plain|plaintext|raw|bytes|data|b|base|hex|encoded|enc"
    r"|old|new|default|prod|production|live|dev|staging|stage|test|local|admin|root|db|primary"
    r"|secondary|backup|confirm|confirmation|equals))+$"
)


@lru_cache(maxsize=1 << 12)
def classify_name(name: str) -> SecretName | None:
    """The last word decides: `db_password` holds a password, and `password_field` does not."""
    lowered = name.encode("latin-1").lower().decode("latin-1")
    if lowered.rstrip("_0123456789").endswith(FOREIGN_PASSWORDS) or any(
        f"{word}_" in lowered for word in FOREIGN_PASSWORDS
    ):
        return SecretName("password", Strictness.ANY if lowered.isascii() else Strictness.GENERATED)
    words = " ".join(pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(name)).lower()
    words = pattern(_QUALIFIERS).sub("", words)
    return next((meaning for rule, meaning in _NAME_RULES if pattern(rule).search(words)), None)
