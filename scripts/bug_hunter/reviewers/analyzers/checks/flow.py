"""Where a value comes from, followed backwards through a function and its helpers.

The answer is the value as a template: literal text, with a mark wherever input enters it. What
passes through an unknown function is taken as cleaned, since that is how escaping is written.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from bug_hunter.languages.syntax import ancestors, field, text_of
from bug_hunter.reviewers.analyzers.checks import grammar, known_functions
from bug_hunter.reviewers.analyzers.checks.grammar import Call, Write

MAX_DEPTH = 100
UNKNOWN = "\0"  # stands in the template for a value that is neither text nor input
NEXT = "\x1f"  # between the items of a list; to patterns it is white space

_TEXT = ("string_content", "string_fragment", "multiline_string_fragment", "escape_sequence")
_PLACEHOLDER = r"%%|\{\{|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\{\w*(?:[:!][^{}]*)?\}"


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
        self._followed: set[Write] = set()  # each once, which ends cycles and keeps this linear
        self._entered: dict[Node, dict[str, Node]] = {}  # helpers, each once, and their arguments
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
        if re.match(known_functions.REQUEST, code):
            return [Input(code, "request")]
        if re.search(known_functions.HARMLESS_MEMBER, code):
            return [UNKNOWN]
        owner = self.value(node.named_children[0])
        inputs = [part for part in owner if isinstance(part, Input)]
        if not inputs:
            return [UNKNOWN]
        is_attribute = not code.endswith("]") and inputs[0].kind == "parameter"
        return [Input(code, "field" if is_attribute else inputs[0].kind)]

    def _call(self, call: Call) -> Template:
        name, code = call.name.lower().replace("_", ""), text_of(call.node)
        if re.match(known_functions.REQUEST, code) and name not in known_functions.CONVERSIONS:
            return [Input(code, "request")]
        if call.node.type == "macro_invocation":
            return self._macro(call) if name in known_functions.FORMATTERS else [UNKNOWN]
        if name in known_functions.FORMATTERS:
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
        if name in known_functions.COMBINERS or (self._through_any_call and not is_own):
            return self._values(
                [call.receiver, *call.arguments] if call.receiver else call.arguments
            )
        if name in known_functions.KEEPERS:
            return self.value(call.receiver)
        return self._built_by_helper(call)

    def _built_by_helper(self, call: Call) -> Template:
        """What a function of this file returns, if it puts words around what it is given."""
        function = grammar.function_called(call)
        if (
            not function
            or function in self._entered
            or re.search(known_functions.CLEANER, call.name)
        ):
            return [UNKNOWN]
        self._entered[function] = grammar.arguments_of(call, function)
        template = self._values(grammar.results_of(function))
        text = "".join(part for part in template if isinstance(part, str))
        if not re.search(r"\w ", text):
            return [UNKNOWN]
        # An attribute of a parameter, a function away, is too remote to blame.
        return [UNKNOWN if isinstance(p, Input) and p.kind == "field" else p for p in template]

    def _format_call(self, call: Call) -> Template:
        operands = call.arguments[1:] if call.name.startswith("Fprint") else call.arguments
        if call.receiver and text_of(call.receiver) not in (
            "fmt",
            "String",
            "MessageFormat",
            "util",
        ):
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
        names = [
            re.fullmatch(known_functions.MACRO_ARGUMENT, text.strip())
            for text in rest
            if text.strip()
        ]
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
            if known_functions.is_validated(name, scope, use):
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
        if name in ("self", "cls") or re.fullmatch(known_functions.HARMLESS_TYPE, declared):
            return [UNKNOWN]
        if function in self._entered:
            return self.value(self._entered[function].get(name))
        around = next(ancestors(function))
        caller = grammar.call_of(around.parent) if around.parent else None
        if caller and caller.name in known_functions.ITERATORS:
            return self.value(caller.receiver)
        siblings = around.children if around.type == "decorated_definition" else []
        decorators = " ".join(text_of(n) for n in siblings if n.type == "decorator")
        if re.search(known_functions.COMMAND_LINE, decorators):
            return [Input(name, "field")]
        is_request = re.search(known_functions.REQUEST_PARAMETER, text_of(parameter) + decorators)
        return [Input(name, "request" if is_request else "parameter")]
