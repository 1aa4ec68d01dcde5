"""Secrets that are recognised by their own characters: known formats, and random runs."""

import binascii
from collections.abc import Iterator

from bug_hunter.redaction.lines import Hit, Line, pattern
from bug_hunter.redaction.randomness import is_generated, is_hexadecimal, is_random, is_sequence

_ANY = r"[\w-]{16,}"
_DOTTED = r"[\w-]{16,}(?:\.[\w-]{2,})*"
_BASE62 = r"[A-Za-z0-9]{20,}"
_BASE64 = r"[\w+/-]{24,}=*"
_HEX = r"[0-9a-f]{32,}"

# kind, prefixes, what follows the prefix
_FORMATS = (
    ("AWS access key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("AWS Bedrock key", "ABSK", _BASE64),
    ("Alibaba Cloud access key", "LTAI", r"[A-Za-z0-9]{12,20}\b"),
    ("Google API key", "AIza", r"[\w-]{30,}"),
    ("Google OAuth secret", "GOCSPX- ya29. 1//0", _DOTTED),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", _HEX),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", _BASE62),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- GR1348941", _DOTTED),
    ("Atlassian token", "ATATT ATCTT ATBB", r"[\w=-]{24,}"),
    ("Anthropic API key", "sk-ant-", _ANY),
    ("OpenAI API key", "sk-proj- sk-svcacct- sk-admin-", _ANY),
    ("OpenRouter API key", "sk-or-v1-", _HEX),
    ("API key", "sk- xai- pplx- r8_ gsk_ tvly-", _BASE62),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", r"\d[\w-]{10,}"),
    ("Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_", r"[A-Za-z0-9]{10,}"),
    ("webhook signing secret", "whsec_", _BASE64),
    ("Square token", "sq0atp- sq0csp-", _ANY),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", _HEX),
    ("SendGrid key", "SG.", r"[\w-]{16,}\.[\w-]{16,}"),
    ("Brevo key", "xkeysib-", _ANY),
    ("npm token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-Ag", _ANY),
    ("RubyGems key", "rubygems_", _HEX),
    ("Docker token", "dckr_pat_ dckr_oat_", _ANY),
    ("Vault token", "hvs. hvb. hvr.", r"[\w-]{24,}"),
    ("Doppler token", "dp.pt. dp.st. dp.sa.", r"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("Databricks token", "dapi", _HEX),
    ("Grafana token", "glsa_ glc_", _BASE64),
    ("Sentry token", "sntrys_ sntryu_", _BASE64),
    ("New Relic key", "NRAK- NRII-", _ANY),
    ("Postman key", "PMAK-", _ANY),
    ("Linear key", "lin_api_", _BASE62),
    ("Notion token", "ntn_", _BASE62),
    ("PlanetScale token", "pscale_tkn_ pscale_pw_ pscale_oauth_", _DOTTED),
    ("Pulumi token", "pul-", _HEX),
    ("Supabase key", "sbp_ sb_secret_", _ANY),
    ("Tailscale key", "tskey-", _ANY),
    ("age private key", "AGE-SECRET-KEY-1", _BASE62),
    ("JSON Web Token", "eyJ", r"[\w-]{8,2000}+=*\.[\w-]*+=*(?:\.[\w+/-]*+=*)+(?<!\.)"),
)
_BY_PREFIX = {
    prefix: (kind, body) for kind, prefixes, body in _FORMATS for prefix in prefixes.split()
}
PREFIXES = tuple(_BY_PREFIX)

MIN_RUN = 16
_MIN_UNNAMED = 20
# Not the letter of an escape such as \n, nor the digits of one such as %3D.
_RUN = r"(?:\\[nrt]|%[0-9A-F]{2})?([\w+/-][\w+/.~-]{15,}+={0,2})"

_INTEGRITY = ("sha1-", "sha256-", "sha384-", "sha512-")
_BLANKED = "x" * 16
_WORDS = r"(?:[A-Z][a-z]{2,13}+|(?<![A-Za-z])(?:[a-z]{1,14}+|[A-Z]{1,14}+(?![a-z]))|[_/+-])++"

# What comes before a random run that is public or derived.
_HARMLESS_BEFORE = (
    r"(?:(?:sha-?\d*|md5|hash(?:es)?|sum|digest|integrity|fingerprint|thumbprint|etag|nonce|commit"
    r"|\brev|revision|version|pub(?:lic|lishable)?.?(?:key|token)?|site.?key|cert(?:ificate)?"
    r"|(?:certificate|authority).data|verification|(?<!sess)(?<!session)(?<!session.)(?<![^a-z]s)"
    r"(?<!gr)(?<!pla)(?<!val)(?<!andro)ids?|slug|cursor|page.?token|next.?token|boundary"
    r"|class(?:name)?|address|alphabet|charset|chars|mappings|png|jpeg|gif|image|icon|logo|\bh1"
    r"|[\"'][nxy](?=[\"'])|websocket-\w+|zone|(?<!access)(?<!goog-)(?<!amz-)signature"
    # Kinds of record, whose ids are random but not secret.
    r"|doc(?:ument)?|room|playlist|video|channel|(?<![a-z])order|invoice|customer|product|sheet"
    r"|folder|project|tenant|trace|(?<![a-z])(?:job|task|thread|sku))"
    r"[^a-z0-9]{1,8}(?:content=.|w/.)?"
    r"|(?:gcm,data|,iv|,tag):"
    r"|base64,|\?b\?|#define |(?:ssh-\w+|nistp\d+|openssh\.com) |dkim1.*p=)$"
)
_HARMLESS_RUN = (
    r"pk_(?:live|test)_|pk\.ey|age1|bc1|AAAA[BCE]\w{3}a|_Z[NSTK]|Qm\w{44}$|baf[yk]\w{50}"
    r"|0[0-7][0-9A-HJKMNP-TV-Z]{24}$|-*WebKitForm|-?0x[\da-f.]+p|[\d.achlmqstvzACHLMQSTVZ-]+$"
    r"|(?:acct|ch|cus|evt|pi|pm|price|sub|txn|req|msg|call|toolu|chatcmpl|user|org)[_-][^_]{0,30}$"
    r"|/(?:nix/store|gnu/store|(?:private/)?var/folders|tmp)/|(?i:xn--)|.*googleusercontent"
)
_FILE_NAME = r"\.(?:[cm]?js|css|html?|map|json|png|jpe?g|gif|svg|webp|woff2?|pdf|txt|zip|gz|md)$"
_PREFIXED_HEX = (
    r"(?i)((?:[a-z][a-z0-9]{0,19}[_.-]){1,3}|SK|api|pat|(?=\w{32}-us\d))[0-9a-f]{32,}"
    r"(?:[_-]\w{1,8})?"
)
_HASH_PREFIX = r"sha|md5|hash|sum|commit|rev|build|cache|blob|tmp|te?mp|trace|span|id|test|v\d"
_KEY_IN_ADDRESS = (
    r"hooks?[./]|hook\w*\W{1,5}https?:|infura\.io|alchemy\.com|quiknode"
    r"|/(?:token|key|apikey|reset)/"
)
_PRIVATE_ADDRESS = rf"{_KEY_IN_ADDRESS}|hook|token|secret|key|/bot|trigger|ingest|private|/auth"
_MEDIA = (
    "iVBORw0K",
    "/9j/",
    "R0lGOD",
    "UklGR",
    "PHN2Zy",
    "d09G",
    "JVBER",
    "AAABAA",
    "AGFzbQ",
    "H4sI",
)
_DER_PRIVATE_KEY = r"MII...IBA[AD]|MIG.AgEA|M[HI].CAQEE|MC4CAQAw|b3BlbnNzaC1r"
_DER_PUBLIC = r"MII...CC|MII[BC].jANBgkq|MIGfMA0G|MFkwEwYH|MCowBQYD|LS0tLS1CRUdJTiB(?:DRVJU|QVUJM)"


def known_token(text: str, start: int) -> tuple[int, str] | None:
    """The end and kind of the provider's token that begins at `start`."""
    if not text.startswith(PREFIXES, start):
        return None
    for prefix, (kind, body) in _BY_PREFIX.items():
        if text.startswith(prefix, start) and (
            match := pattern(body).match(text, start + len(prefix))
        ):
            return match.end(), kind
    return None


def may_be_token(run: str) -> bool:
    """The quick test that keeps ordinary long names away from the detectors."""
    if run.startswith(PREFIXES):
        return True
    if pattern(_WORDS).fullmatch(run) or run.startswith(_INTEGRITY):
        return False
    if is_hexadecimal(run) or is_random(run):
        return True
    parts = pattern(r"[A-Za-z0-9]{16,}").findall(run)
    return any(
        part != run and (is_random(part) or is_hexadecimal(part) or part.startswith(PREFIXES))
        for part in parts
    )


def is_public_data(encoded: str) -> bool:
    """Base64 that starts like an image, a font, a certificate or a public key."""
    return encoded.startswith(_MEDIA) or bool(pattern(_DER_PUBLIC).match(encoded))


def decoded_text(encoded: str) -> str | None:
    """The decoded base64, or None if it is not plain text."""
    usable = encoded.rstrip("=").replace("-", "+").replace("_", "/")
    try:
        text = binascii.a2b_base64(usable + "==", strict_mode=False).decode()
    except ValueError:
        return None
    return None if pattern(r"[\0-\b\x0e-\x1f]").search(text) else text


def find_tokens(line: Line) -> Iterator[Hit]:
    for match in pattern(_RUN).finditer(line.text):
        start, run = match.start(1), match[1].rstrip(".")
        if is_public_data(run):
            continue
        yield from _known_tokens(line, start, run)
        if pattern(_DER_PRIVATE_KEY).match(run):
            yield line.hit(start, start + len(run), "private key", "format")
        else:
            yield from _random_parts(line, start, run)


def _known_tokens(line: Line, start: int, run: str) -> Iterator[Hit]:
    end = 0
    for word in pattern(r"(?<![A-Za-z0-9])[A-Za-z1]").finditer(run):
        column = start + word.start()
        if column >= end and (known := known_token(line.text, column)):
            # Deep inside base64, a prefix after `/` or `+` is chance.
            if word.start() > 40 and "." not in run[:80] and is_random(run[:40]):
                return
            end = known[0]
            if not line.lower.endswith(_BLANKED, column, end):
                yield line.hit(column, end, known[1], "format")


def is_harmless(before: str, run: str) -> bool:
    """Whether a random run is public or derived, by its start or by the word before it."""
    return bool(pattern(_HARMLESS_BEFORE).search(before[-40:]) or pattern(_HARMLESS_RUN).match(run))


def _random_parts(line: Line, start: int, run: str) -> Iterator[Hit]:
    if len(run) < _MIN_UNNAMED or not may_be_token(run) or line.section.path.endswith(".svg"):
        return
    before = line.before(start)
    if is_harmless(before, run):
        return
    if pattern(_FILE_NAME).search(run[-6:]) or _is_identifier(line, before, start + len(run)):
        return
    address = (run.startswith("//") and before.endswith(":")) or pattern(r"://\S*$").search(before)
    if address and not pattern(_PRIVATE_ADDRESS).search(before + run[:200].lower()):
        return
    holds_key = address and pattern(_KEY_IN_ADDRESS).search(before + run[:200].lower())
    is_path = address or ("/" in run and ("." in run or not is_random(run)))
    for part in pattern(r"[^/]{20,}" if is_path else r"[^-].*").finditer(run):
        if _is_secret_shape(part[0]) or (holds_key and is_hexadecimal(part[0])):
            yield line.hit(start + part.start(), start + part.end(), "random token", "shape")


def _is_identifier(line: Line, before: str, end: int) -> bool:
    """Names in cryptographic code can be as unreadable as keys, but they are not in quotes."""
    used = line.syntax == "code" and pattern(r"[(,;)\[]| = ").match(line.text, end)
    return bool(used) and len(before) < 80 and not pattern(r"""["'`#*]|//|--|=$""").search(before)


def _has_random_part(run: str) -> bool:
    return is_random(run) or any(map(is_random, pattern(r"[A-Za-z0-9+]{20,}").findall(run)))


def _is_secret_shape(run: str) -> bool:
    if prefixed := pattern(_PREFIXED_HEX).fullmatch(run):
        prefix = prefixed[1].lower()
        return not pattern(_HASH_PREFIX).search(prefix.replace("_test_", "_").replace("_v1_", "_"))
    # Hashes and UUIDs, with whatever is around them, are the commonest random-looking text.
    rest = pattern(r"(?i)(?<![a-z0-9])(?:0x|g)?[0-9a-f]{2,}(?![a-z0-9])").sub("", run)
    if len(rest) < MIN_RUN or not _has_random_part(rest) or is_sequence(run) or len(set(run)) < 10:
        return False
    if not pattern(r"[A-Za-z0-9]{9}").search(rest):
        return False
    text = decoded_text(run)
    return text is None or _hides_secret(text)


def _hides_secret(text: str) -> bool:
    """Base64 of ordinary words is a fixture; of anything else, it may be a credential."""
    sensitive = r"(?i)pass|secret|token|key|auth|://\S*@|^[^\s:\"]+:(?!//)\S+\s*$"
    return bool(pattern(sensitive).search(text[:4096])) or is_generated(text.strip())
