"""Tokens that say what they are."""

from bug_hunter.core.redaction.lines import pattern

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
