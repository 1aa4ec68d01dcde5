"""How names are given values, across languages and config formats."""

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
