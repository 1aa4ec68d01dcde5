"""What well-known functions, types and idioms do to a value that came from outside."""

import re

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

_VALIDATIONS = (
    r"\b(?:if|elif|assert|and|or) +NAME +(?:not +)?in +(?!\S*(?i:cache|seen|none|\"\"|''))"
    r"|(?i:(?<!cache\.)(?<!seen\.)\b(?:includes|has|contains(?:_?key)?|test|(?:full|is_)?match(?:es|er|string)?"
    r"|is_?(?:integer|finite)|\w*(?:valid|allowed|ensure|verify|safe)\w*))"
    r"\((?:[^()\n]*, *)?&?NAME *[,)]"
    r"|\b(?:int|float|UUID|Atoi|ParseInt|Integer\.parseInt|Long\.parseLong)\(NAME[,)]"
    r"|\bNAME\.(?:isdigit|isdecimal|isalnum|isalpha|isidentifier|starts[wW]ith|matches|match|chars\(\)\.all)\("
    r"|\bswitch *\(? *NAME\b|(?i:allow|valid|safe|known|whitelist)\w*\[NAME\]"
)


def is_validated(name: str, scope: Node, use: Node) -> bool:
    """Whether the function tests `name` against a list or a pattern before it gets to `use`."""
    if scope.parent is None:
        return False
    before = (scope.text or b"")[: use.start_byte - scope.start_byte].decode(errors="replace")
    # One fixed pattern over marked text is much cheaper than a pattern for each name.
    return re.search(_VALIDATIONS, re.sub(rf"\b{re.escape(name)}\b", "NAME", before)) is not None
