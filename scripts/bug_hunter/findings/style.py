"""Detecting remarks on style. They are not reported, so a doubtful one counts as a bug."""

import re

from bug_hunter.core.contracts import Finding

LONGEST_REMARK = 400

_PROSE = r"(?:comments?|docstrings?|javadoc|jsdoc|documentation|readme|changelog)"
_LOOKS = r"(?:naming|formatting|indentation|spacing|import\sorder|quot(?:es|ing|e\sstyle))"
_REMARK = rf"""
    ^\W*(?:style|styling|stylistic|cosmetic|naming|formatting|readability)(?:\s(?:nit|issue))?\W*:
  | ^\W*nit(?:pick)?\b.*(?:nam(?:e|ing)|{_PROSE}|space|blank|quote|comma|indent|wording|prefer|sort)
  | \b(?:typos?|misspell\w*|spelling|grammar|grammatical)\b
    [^.;]{{0,20}}\bin\s(?:\S+\s){{0,2}}{_PROSE}\b
  | \b{_PROSE}\s(?:\S+\s){{0,3}}(?:typo|misspell|spelling|grammar)
  | \b(?:missing|lacks?|add|no)\s(?:an?\s)?(?:docstrings?|javadoc|jsdoc|doc\scomment|type\shints?)\b
  | \bdocstring\scoverage | \b{_PROSE}\s(?:\S+\s){{0,2}}(?:reworded|rephrased|clearer)
  | \binconsistent\s{_LOOKS} | \bnaming\sconventions?\b
  | \b(?:more\sdescriptive|clearer|more\smeaningful)\s(?:\w+\s)?names?\b
  | \brenam\w+\b.*\b(?:clarity|clearer|descriptive|meaningful|consistency)\b
  | \bnames?\s(?:\S+\s){{0,3}}(?:not|more)\s(?:very\s)?(?:descriptive|meaningful)
  | \b(?:be|use|prefer|named|to)\s(?:in\s)?(?:snake_case|camelcase|pascalcase)
  | \b(?:pep\s?-?8|style\sguide|code\sstyle|coding\sstyle)\b
  | \b(?:for|improves?)\s(?:better\s|improved\s)?readability | \bmore\s(?:readable|idiomatic)\b
  | ^(?:remove\s(?:the\s)?)?trailing\swhitespace | \bextra\sblank\slines?\b
  | \bnewline\sat\s(?:the\s)?end\sof\s(?:the\s)?file | \bspace\safter\s\S+\sin\scomment
  | ^(?:this\s|the\s)?line\s(?:is\s)?too\slong | \bunused\simports?\b
  | \bimports\s(?:are\s|should\sbe\s)(?:not\s)?(?:sorted|alphabeti)
  | 命名不规范|命名规范|命名风格|代码风格|缩进不一致|缺少注释|注释.{{0,6}}(?:错别字|拼写)
  | 提[高升]可读性|命名規則|コメント.{{0,6}}誤字|опечатка\sв\sкомментарии
"""
# Any hint that the program behaves differently.
_HARM = r"""
    \b(?:bug|crash|panic|rais|throw|exception|fail|break|broke|wrong|incorrect|inject|leak|race
       |deadlock|overflow|null|none\b|nil\b|undefined|never|always|skip|ignor|shadow|overwrit
       |overrid|corrupt|los[est]|bypass|insecure|unsafe|vulnerab|secret|password|token|runtime
       |caus|leads?\b|results?\sin|so\b|but\b|also\b|because|outside|instead\sof\sinside|hid(?:e|ing)
       |mismatch|slow|blocks|twice|off-by|side\seffect|circular|serial|api\b|pars|reject|invalid
       |returns\b|executes?\b|runs\b|puts\b|makes\b|prevent|means\b|will\b|won't|cannot
       |precedence|avoid|zero|empty|infinite|lock|thread|drop|differ|stale|blocking|strip|trim
       |input|output|user\b|date|currency|amount|keys?\b|column|header|url|buffer|truncat)
  | ,\sand\s | error | 导致|崩溃|异常|漏洞|泄漏|失败|覆盖|错误的|例外|ошибк|приво
"""
# One of these is in every English remark. Most findings have none, and are spared the patterns.
_HINTS = """
nit styl cosmetic nam formatting readab typo spell gramma doc hint reword rephras clearer
inconsistent case pep idiomatic whitespace blank newline comment long import
"""
_ENGLISH_HINTS = tuple(_HINTS.split())


def is_style_remark(finding: Finding) -> bool:
    text = finding["description"]
    if len(text) > LONGEST_REMARK or finding["severity"] == "critical":
        return False
    if "rule" in finding or "contradicts" in finding:  # the project has asked for it
        return False
    if finding["type"] in ("security", "concurrency"):
        return False
    text = text.lower()
    if text.isascii() and not any(map(text.__contains__, _ENGLISH_HINTS)):
        return False
    return bool(re.search(_REMARK, text, re.VERBOSE)) and not re.search(_HARM, text, re.VERBOSE)
