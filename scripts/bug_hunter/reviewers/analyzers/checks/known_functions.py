"""What well-known functions, types and idioms do to a value that came from outside."""

import re
from functools import lru_cache
from math import inf

from tree_sitter import Node


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These four hold names in lower case and without underscores, which makes the languages agree.
FORMATTERS = words("format formatted sprintf sprint fprintf fprint")
# The receiver and the arguments end up in the result.
COMBINERS = words("""concat append str string stringbuilder stringbuffer valueof from text sql
    dedent cleandoc decodeuricomponent unquote trimspace tolower toupper aslist of path paths
    abspath normpath realpath expanduser""")
# The receiver ends up in the result.
KEEPERS = words("""strip lstrip rstrip trim lower upper tolowercase touppercase tostring toowned
    asstr asref clone into decode encode get getordefault pop split items values unwrap expect
    unwrapor unwrapordefault""")
CONVERSIONS = words("parse length len size count isdigit")

CLEANER = r"(?i)quote|escape|safe|saniti|clean|valid|placeholder"

APPENDERS = words("append extend add push push_str WriteString arg args")
ITERATORS = words("forEach map flatMap filter for_each some every reduce")

REQUEST = (
    r"(?:self\.|flask\.|ctx\.|c\.)?(?:request|req)\.(?:args|form|values|json|data|body|query"
    r"|params?|query_params|path_params|match_info|cookies|headers?|files|stream|GET|POST|COOKIES"
    r"|FILES|get_json|get_data|getParameter|getHeader|getQueryString|getInputStream)\b"
    r"|ctx\.(?:query|params)\b|event\.(?:body|queryStringParameters|pathParameters)\b"
    r"|(?:r|req|request|c|ctx)\.(?:URL\.(?:Query|Path|RawQuery)|(?:Post)?FormValue|PathValue"
    r"|PostForm|Form|Header\.Get|Param|QueryParam|DefaultQuery|Body)\b|(?:c|ctx)\.Query\(\"\w+\"\)"
    r"|(?:mux\.Vars|chi\.URLParam)\(|(?:window\.|document\.)?location\.(?:hash|search)\b"
    r"|[\w.]+\.recv\(|self\.rfile\b|\w*[sS]ocket\.getInputStream\(|(?:requests|httpx)\.(?:get|post)\("
)
REQUEST_PARAMETER = (
    r"@(?:RequestParam|PathVariable|RequestBody|RequestHeader|CookieValue|QueryParam|PathParam)\b"
    r"|^(?:Path|Query|Form|Json)\(|@\w+\.(?:route|get|post|put|patch|delete)\(\s*[\"']/"
)
# Whoever types a command line can run commands anyway.
COMMAND_LINE = r"@click\.|@\w+\.command\b|@task\b"
HARMLESS_MEMBER = r"\.(?:length|size|__name__)$|\._meta\b|\.[A-Z][A-Z_]+$"
_SCALAR = (
    r"(?:[iuf](?:8|16|32|64|128|size)|u?int\d*|float\d*|bool|boolean|number|bigint|long|short"
    r"|double|Integer|Long|Double|Boolean|(?:uuid\.)?U(?:UID|uid)|Decimal|date|datetime|None"
    r"|time\.\w+|Literal\[.*\]|&'static str|[\"'][\w ]*[\"'])"
)
HARMLESS_TYPE = (
    rf":? *(?:\[\]|&|(?:[Ll]ist|Vec|Option(?:al)?|Sequence|Set|set)[<\[])?{_SCALAR}(?:\[\]|[>\]])?"
    rf"(?: *\| *{_SCALAR})*"
)
MACRO_ARGUMENT = r"(?:\w+ *= *)?[&*]?(\w+)(?:\.\w+|\.(?:trim|as_str|display|clone|to_\w+)\(\))*"

_TESTED_NAME = (
    r"\b(?:if|elif|assert|and|or) +(\w+) +(?:not +)?in +(?!\S*(?i:cache|seen|none|\"\"|''))"
    r"|\b(?:int|float|UUID|Atoi|ParseInt|Integer\.parseInt|Long\.parseLong)\((\w+)[,)]"
    r"|\b(\w+)\.(?:is(?:digit|decimal|alnum|alpha|identifier)|starts[wW]ith|match(?:es)?"
    r"|chars\(\)\.all)\("
    r"|\bswitch *\(? *(\w+)|(?i:allow|valid|safe|known|whitelist)\w*\[(\w+)\]"
    r"|(?i:(?<!cache\.)(?<!seen\.)\b(?:includes|has|contains(?:_?key)?|test"
    r"|(?:full|is_)?match(?:es|er|string)?|is_?(?:integer|finite)"
    r"|\w*(?<!un)(?<!in)(?:valid|allowed|ensure|verify|safe)\w*))"
    r"""\((?=((?:"[^"\n]*"|'[^'\n]*'|[^()\n"'])*)\))"""
)


def is_validated(name: str, scope: Node, use: Node) -> bool:
    """Whether the function tests `name` against a list or a pattern before it gets to `use`."""
    return scope.parent is not None and _tested_names(scope).get(name, inf) < use.start_byte


@lru_cache(maxsize=16)
def _tested_names(function: Node) -> dict[str, int]:
    """Where each name is first tested."""
    tested: dict[str, int] = {}
    for match in re.finditer(_TESTED_NAME.encode(), function.text or b""):
        end = function.start_byte + match.end(match.lastindex or 0)
        for argument in b"".join(match.groups(b"")).decode(errors="replace").split(","):
            tested.setdefault(argument.strip(" &"), end)
    return tested
