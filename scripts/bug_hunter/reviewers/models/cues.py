"""Which passages hold something for a specialist.

A cue only brings a second reader: the first reads every line for every kind of bug. So these lists
may miss, and a word that most code has does not belong in them.
"""

import re
from collections.abc import Collection

from bug_hunter.core.contracts import FindingType
from bug_hunter.languages.test_code import is_ci_config
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.passages import Passage

# Whole words, once names are split: `checkAuthToken` is "check auth token".
_CUES: dict[FindingType, str] = {
    "security": r"""
        o?auth[nz]? | (?:un)?authori[sz]\w+ | (?:un)?authenticat\w+ | log\s?in | sso | saml | oidc
      | passw(?:or)?ds? | secrets? | credentials? | cookies? | jwt | bearer | nonce | session\sid
      | (?:access|refresh|api|private|signing)\s(?:token|key)s? | permissions? | privilege\w* | acl
      | admin | tenant | csrf | cors | csp | xss | ssrf | redirect\w* | (?:allow|deny)\s?list
      | tls | ssl | x509 | certs? | certificates? | (?:en|de)crypt\w* | crypto | cipher\w* | hmac
      | md5 | sha1 | saniti[sz]\w+ | inner\shtml | mark\ssafe | sql | select\b.*\bwhere
      | exec(?:ve|vp|\s?sync)? | eval | popen | subprocess | child\sprocess | shell\strue
      | os\ssystem | pickle | yaml\sload | unserialize | read\sobject | extractall | upload\w*
      | chmod | setuid | unsafe | mem(?:cpy|move) | strn?c(?:py|at) | sprintf
      | pull\srequest\starget
    """,
    "concurrency": r"""
        (?:un|r|rw|spin|dead)?lock(?:s|ed|ing)? | mutex\w* | atomic\w* | semaphore | synchronized
      | volatile | p?thread\w* | concurren\w+ | go\sfunc | chan | wait\sgroup | condvar
      | create\stask | asyncio\sgather | promise\s(?:all|race) | tokio\sspawn | for\supdate
    """,
    "performance": r"""
        lru | ttl | evict\w* | memoi[sz]\w+ | retry | retries | backoff | sleep | time\s?out
      | pool | paginat\w+ | batch\ssize | fetch\s?all | read\s?all | objects\s(?:all|filter|get)
      | find\smany | cursor\sexecute | select\b.*\bfrom | (?:alter|create)\s(?:table|index)
      | set\sinterval | ticker | (?:add|remove)\s(?:event\s)?listener | (?:un)?subscribe | dispose
      | [mc]alloc | realloc | read\sfile\ssync | requests\s(?:get|post) | urlopen
    """,
}
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_CHANGED_CODE = re.compile(r"(?m)^ *\d* [-+~]\|(?![ \t]*(?://|#[ \t]|/?\*[ \t*]))(.*)")


def holds_cue(passage: Passage, remit: Collection[FindingType], code: Code) -> bool:
    """Only changed lines of code count, not tests, documents or comments."""
    path = passage.path
    if is_ci_config(path):
        return "security" in remit
    if not code.is_product(path):
        return False
    lines = _CHANGED_CODE.findall(passage.text)
    words = "\n".join(" ".join(_WORD.findall(line)) for line in lines).lower()
    return any(re.search(rf"\b(?:{_CUES[kind]})\b", words, re.VERBOSE) for kind in remit)
