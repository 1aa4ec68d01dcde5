"""Traces a value backwards through its function and that function's helpers.

The result is a template: literal text, with an `Input` wherever outside data enters it. A value
that passes through an unknown function counts as safe, since that function may escape it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Literal, NamedTuple

from tree_sitter import Node

from bug_hunter.languages.syntax import ancestors, field, text_of
from bug_hunter.reviewers.analyzers.checks import grammar
from bug_hunter.reviewers.analyzers.checks.grammar import Call, Write, words

MAX_DEPTH = 100
UNKNOWN = "\0"  # stands in the template for a value that is neither text nor input
NEXT = "\x1f"  # separates the items of a list; regular expressions see it as white space

_TEXT = ("string_content", "string_fragment", "multiline_string_fragment", "escape_sequence")
_PLACEHOLDER = r"%%|\{\{|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\{\w*(?:[:!][^{}]*)?\}"

# These four hold function names in lower case and without underscores, to suit every language.
_FORMATTERS = words("format formatted sprintf sprint fprintf fprint")
# The receiver and the arguments end up in the result.
_COMBINERS = words("""concat append str string stringbuilder stringbuffer valueof from text sql
    dedent cleandoc decodeuricomponent unquote trimspace tolower toupper aslist of path paths
    abspath normpath realpath expanduser""")
# The receiver ends up in the result.
_PASS_THROUGH = words("""strip lstrip rstrip trim lower upper tolowercase touppercase tostring
    toowned asstr asref clone into decode encode get getordefault pop split items values unwrap
    expect unwrapor unwrapordefault""")
_CONVERSIONS = words("parse length len size count isdigit")

_FORMATTING_MODULES = ("fmt", "String", "MessageFormat", "util")
_SANITISER = r"(?i)quote|escape|safe|saniti|clean|valid|placeholder"

_ITERATORS = words("forEach map flatMap filter for_each some every reduce")

_REQUEST = (
    r"(?:self\.|flask\.|ctx\.|c\.)?(?:request|req)\.(?:args|form|values|json|data|body|query"
    r"|params?|query_params|path_params|match_info|cookies|headers?|files|stream|GET|POST|COOKIES"
    r"|FILES|get_json|get_data|getParameter|getHeader|getQueryString|getInputStream)\b"
    r"|ctx\.(?:query|params)\b|event\.(?:body|queryStringParameters|pathParameters)\b"
    r"|(?:r|req|request|c|ctx)\.(?:URL\.(?:Query|Path|RawQuery)|(?:Post)?FormValue|PathValue"
    r"|PostForm|Form|Header\.Get|Param|QueryParam|DefaultQuery|Body)\b|(?:c|ctx)\.Query\(\"\w+\"\)"
    r"|(?:mux\.Vars|chi\.URLParam)\(|(?:window\.|document\.)?location\.(?:hash|search)\b"
    r"|[\w.]+\.recv\(|self\.rfile\b|\w*[sS]ocket\.getInputStream\(|(?:requests|httpx)\.(?:get|post)\("
)
_REQUEST_PARAMETER = (
    r"@(?:RequestParam|PathVariable|RequestBody|RequestHeader|CookieValue|QueryParam|PathParam)\b"
    r"|^(?:Path|Query|Form|Json)\(|@\w+\.(?:route|get|post|put|patch|delete)\(\s*[\"']/"
)
# Options of a command line are less dangerous, since their user can run commands anyway.
_COMMAND_LINE = r"@click\.|@\w+\.command\b|@task\b"
_HARMLESS_MEMBER = r"\.(?:length|size|__name__)$|\._meta\b|\.[A-Z][A-Z_]+$"
_SCALAR = (
    r"(?:[iuf](?:8|16|32|64|128|size)|u?int\d*|float\d*|bool|boolean|number|bigint|long|short"
    r"|double|Integer|Long|Double|Boolean|(?:uuid\.)?U(?:UID|uid)|Decimal|date|datetime|None"
    r"|time\.\w+|Literal\[[^]]*\]|&'static str|[\"'][\w ]*[\"'])"
)
_HARMLESS_TYPE = (
    rf":? *(?:\[\]|&|(?:[Ll]ist|Vec|Option(?:al)?|Sequence|Set|set)[<\[])?{_SCALAR}(?:\[\]|[>\]])?"
    rf"(?: *\| *{_SCALAR})*"
)
_MACRO_ARGUMENT = r"(?:\w+ *= *)?[&*]?(\w+)(?:\.\w+|\.(?:trim|as_str|display|clone|to_\w+)\(\))*"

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


class Input(NamedTuple):
    name: str
    # A field is less exposed than a parameter: an attribute of one, or a command-line option.
    kind: Literal["request", "parameter", "field"]


Template = list[str | Input]


def trace(node: Node, *, through_any_call: bool = False) -> Template:
    return _Tracer(through_any_call).value(node)


class _Tracer:
    def __init__(self, through_any_call: bool) -> None:
        self._through_any_call = through_any_call
        self._followed: set[Write] = set()  # each is followed once, which ends cycles
        self._entered: dict[Node, dict[str, Node]] = {}  # the helpers followed, with arguments
        self._depth = 0

    def value(self, node: Node | None) -> Template:
        if node is None or self._depth > MAX_DEPTH:
            return [UNKNOWN]
        self._depth += 1
        template = self._value(node)
        self._depth -= 1
        return template

    def _values(self, nodes: Iterable[Node | None]) -> Template:
        return [part for node in nodes for part in self.value(node)]

    def _items(self, nodes: Iterable[Node | None]) -> Template:
        return [part for node in nodes for part in (*self.value(node), NEXT)]

    def _value(self, node: Node) -> Template:
        kind = node.type
        if kind in _TEXT or kind.endswith("_literal_content"):
            return [text_of(node)]
        if kind in ("identifier", "shorthand_property_identifier"):
            return self._variable(text_of(node), node)
        if kind in grammar.MEMBERS:
            return self._member(node)
        if call := grammar.call_of(node):
            return self._call(call)
        if kind in ("binary_operator", "binary_expression", "boolean_operator"):
            return self._operation(node)
        if kind in grammar.SEQUENCES:
            return self._items(child for child in node.named_children if not child.is_extra)
        parts = grammar.parts_of(node)
        return [UNKNOWN] if parts is None else self._values(parts)

    def _operation(self, node: Node) -> Template:
        operator = text_of(field(node, "operator"))
        left, right = field(node, "left"), field(node, "right")
        if operator == "%" and right:
            values = right.named_children if right.type == "tuple" else [right]
            return self._formatted(self.value(left), [self.value(v) for v in values], node)
        if operator not in ("+", "/", "or", "||", "??"):
            return [UNKNOWN]
        operands = [right]
        while left and left.type == node.type and text_of(field(left, "operator")) == operator:
            operands.append(field(left, "right"))  # a loop, as long sums nest deeply
            left = field(left, "left")
        return self._values([left, *reversed(operands)])

    def _member(self, node: Node) -> Template:
        code = text_of(node)
        if re.match(_REQUEST, code):
            return [Input(code, "request")]
        if re.search(_HARMLESS_MEMBER, code):
            return [UNKNOWN]
        owner = self.value(node.named_children[0])
        inputs = [part for part in owner if isinstance(part, Input)]
        if not inputs:
            return [UNKNOWN]
        is_attribute = not code.endswith("]") and inputs[0].kind == "parameter"
        return [Input(code, "field" if is_attribute else inputs[0].kind)]

    def _call(self, call: Call) -> Template:
        name, code = call.name.lower().replace("_", ""), text_of(call.node)
        if re.match(_REQUEST, code) and name not in _CONVERSIONS:
            return [Input(code, "request")]
        if call.node.type == "macro_invocation":
            return self._macro(call) if name in _FORMATTERS else [UNKNOWN]
        if name in _FORMATTERS:
            return self._format_call(call)
        if name in ("arg", "args") or re.fullmatch(r"[\w:]*Command::new\([^()]*\)", code):
            return self._items([call.receiver, *call.arguments])
        if name == "join":
            parts = self._values([call.receiver, *call.arguments])
            return [" " if part == NEXT else part for part in parts]
        if name in ("replace", "replaceall") and len(call.arguments) == 2:
            is_escape = re.search(r"""['"\\^]""", text_of(call.arguments[0])[1:-1])
            return [UNKNOWN] if is_escape else self._values([call.receiver, call.arguments[1]])
        is_own = text_of(call.receiver) in ("self", "this")
        if name in _COMBINERS or (self._through_any_call and not is_own):
            return self._values(
                [call.receiver, *call.arguments] if call.receiver else call.arguments
            )
        if name in _PASS_THROUGH:
            return self.value(call.receiver)
        return self._built_by_helper(call)

    def _built_by_helper(self, call: Call) -> Template:
        """What a function of this file returns, if it puts words around what it is given."""
        function = grammar.function_called(call)
        if not function or function in self._entered or re.search(_SANITISER, call.name):
            return [UNKNOWN]
        self._entered[function] = grammar.arguments_of(call, function)
        template = self._values(grammar.results_of(function))
        text = "".join(part for part in template if isinstance(part, str))
        if not re.search(r"\w ", text):
            return [UNKNOWN]
        # An attribute of another function's parameter is too weak a lead to report.
        return [UNKNOWN if isinstance(p, Input) and p.kind == "field" else p for p in template]

    def _format_call(self, call: Call) -> Template:
        operands = call.arguments[1:] if call.name.startswith("Fprint") else call.arguments
        if call.receiver and text_of(call.receiver) not in _FORMATTING_MODULES:
            operands = [call.receiver, *operands]
        if not operands:
            return [UNKNOWN]
        pattern, *values = map(self.value, operands)
        return self._formatted(pattern, values, call.node)

    def _macro(self, call: Call) -> Template:
        """The arguments of a Rust macro are bare tokens, so only plain names are followed."""
        tokens = call.node.named_children[-1]
        pattern = next((t for t in tokens.named_children if "string" in t.type), None)
        rest = text_of(tokens).partition(text_of(pattern) or "(")[2][:-1].split(",")[1:]
        names = [re.fullmatch(_MACRO_ARGUMENT, text.strip()) for text in rest if text.strip()]
        values: list[Template] = [
            self._variable(name[1], call.node) if name else [UNKNOWN] for name in names
        ]
        return self._formatted(self.value(pattern), values, call.node)

    def _formatted(self, pattern: Template, values: Sequence[Template], place: Node) -> Template:
        remaining: Iterator[Template] = iter(values)
        template: Template = []
        for part in pattern:
            if isinstance(part, Input):
                template.append(part)
                continue
            for index, piece in enumerate(re.split(f"({_PLACEHOLDER})", part)):
                if index % 2 == 0 or piece in ("%%", "{{"):
                    template.append(piece)
                elif place.type == "macro_invocation" and (
                    name := re.match(r"\{(\D\w*)[:}]", piece)
                ):
                    template += self._variable(name[1], place)
                elif re.search(r"^%.*[dfx]$|:.*[df]\}$", piece):  # only a number fits here
                    next(remaining, None)
                    template.append(UNKNOWN)
                else:
                    template += next(remaining, [UNKNOWN])
        return template + [part for value in remaining for part in value]

    def _variable(self, name: str, use: Node) -> Template:
        template: Template = []
        for scope in grammar.scopes_around(use):
            if _is_validated(name, scope, use):
                return [UNKNOWN]
            writes, is_complete = grammar.reaching_writes(name, scope, use)
            template = self._written(writes) + template
            if is_complete:
                return template
            if parameter := grammar.parameter_named(name, scope):
                return self._parameter(name, parameter, scope) + template
        return template or [UNKNOWN]

    def _written(self, writes: Sequence[Write]) -> Template:
        template: Template = []
        for write in writes:
            if write not in self._followed:
                self._followed.add(write)
                template += self._values(write.values)
        return template

    def _parameter(self, name: str, parameter: Node, function: Node) -> Template:
        declared = text_of(field(parameter, "type"))
        if name in ("self", "cls") or re.fullmatch(_HARMLESS_TYPE, declared):
            return [UNKNOWN]
        if function in self._entered:
            return self.value(self._entered[function].get(name))
        around = next(ancestors(function))
        caller = grammar.call_of(around.parent) if around.parent else None
        if caller and caller.name in _ITERATORS:
            return self.value(caller.receiver)
        siblings = around.children if around.type == "decorated_definition" else []
        decorators = " ".join(text_of(n) for n in siblings if n.type == "decorator")
        if re.search(_COMMAND_LINE, decorators):
            return [Input(name, "field")]
        is_request = re.search(_REQUEST_PARAMETER, text_of(parameter) + decorators)
        return [Input(name, "request" if is_request else "parameter")]


def _is_validated(name: str, scope: Node, use: Node) -> bool:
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
