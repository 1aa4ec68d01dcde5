"""Finds calls, assignments and parameters in the syntax tree of any supported language."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from bug_hunter.languages.syntax import ancestors, descendants, field, text_of


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTIONS = words("""function_definition lambda function_declaration function_expression
    generator_function generator_function_declaration arrow_function method_definition
    method_declaration func_literal function_item closure_expression constructor_declaration
    lambda_expression""")
MEMBERS = words("""attribute subscript member_expression subscript_expression selector_expression
    index_expression field_expression field_access array_access""")
_CALLS = words("""call call_expression method_invocation macro_invocation new_expression
    object_creation_expression""")
_ASSIGNMENTS = words("""assignment augmented_assignment named_expression variable_declarator
    assignment_expression augmented_assignment_expression short_var_declaration var_spec const_spec
    assignment_statement let_declaration let_condition compound_assignment_expr resource
    for_statement for_in_statement range_clause for_expression enhanced_for_statement as_pattern""")
_BLOCKS = words("block statement_block statement_list module program source_file constructor_body")
SEQUENCES = words("""list tuple array array_expression array_initializer literal_value
    argument_list arguments""")
_CONTAINERS = words("""string concatenated_string template_string template_substitution
    string_literal raw_string_literal interpreted_string_literal parenthesized_expression await
    await_expression expression_list reference_expression unary_expression try_expression dictionary
    non_null_expression spread_element list_splat dictionary_splat literal_element
    variadic_argument""")
_NAMES = words("identifier shorthand_property_identifier_pattern shorthand_field_identifier")
_APPENDERS = words("append extend add push push_str WriteString arg args")
_NOT_NAMES = MEMBERS | words("modifiers decorator type type_annotation")


class Call(NamedTuple):
    node: Node
    receiver: Node | None
    name: str
    arguments: list[Node]


class Write(NamedTuple):
    node: Node
    values: tuple[Node, ...]
    replaces: bool  # false for `+=` and `append`


def call_of(node: Node) -> Call | None:
    if node.type not in _CALLS:
        return None
    callee = field(node, "function", "name", "macro", "constructor", "type")
    receiver = field(node, "object")
    if callee and callee.type == "generic_function":
        callee = field(callee, "function")
    if callee and callee.type in MEMBERS:
        receiver, callee = callee.named_children[0], callee.named_children[-1]
    listed = field(node, "arguments")
    if listed and listed.type == "template_string":
        return None  # a tag decides what becomes of the values
    arguments = [child for child in listed.named_children if not child.is_extra] if listed else []
    if listed and listed.type == "generator_expression":
        arguments = [listed]
    return Call(node, receiver, text_of(callee).rpartition("::")[2], arguments)


def parts_of(node: Node) -> Sequence[Node | None] | None:
    """The expressions whose values end up in this one; None if it is not of such a kind."""
    children = [child for child in node.named_children if not child.is_extra]
    match node.type:
        case kind if kind in _CONTAINERS:
            return [child for child in children if child.type not in ("string_start", "string_end")]
        case "interpolation" | "as_expression" | "list_comprehension" | "generator_expression":
            return children[:1]
        case "conditional_expression":
            return children[::2]
        case "ternary_expression":
            return children[1:]
        case "keyword_argument" | "pair" | "array_creation_expression" | "composite_literal":
            return children[-1:]
        case "cast_expression" | "type_conversion_expression":
            return children[-1:]
    return None


def bound_names(pattern: Node) -> Iterator[Node]:
    """The names that a parameter or the left side of an assignment binds."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in _NAMES:
            yield node
        elif node.type not in _NOT_NAMES:
            unbound = ("key",) if node.type == "pair_pattern" else ("type", "value", "right")
            skipped = [node.child_by_field_name(name) for name in unbound]
            pending += [child for child in reversed(node.named_children) if child not in skipped]


def scopes_around(node: Node) -> list[Node]:
    """The functions around a node, innermost first, and then the file."""
    *inner, root = list(ancestors(node)) or [node]
    return [*(scope for scope in inner if scope.type in FUNCTIONS), root]


def parameter_named(name: str, function: Node) -> Node | None:
    listed = field(function, "parameters", "parameter")
    if listed is None:
        return None
    parameters = listed.named_children or [listed]
    return next((p for p in parameters if name in map(text_of, bound_names(p))), None)


def function_called(call: Call) -> Node | None:
    """The function of the same file that a call runs, if its name leaves no doubt."""
    *_, around, root = [call.node, *scopes_around(call.node)]
    functions = _functions(root).get(call.name, [])
    if len(functions) != 1:
        return None
    receiver = field(around, "receiver")
    own = ("", "self", "this", *map(text_of, bound_names(receiver) if receiver else ()))
    return functions[0] if text_of(call.receiver) in own else None


@lru_cache(maxsize=4)
def _functions(root: Node) -> dict[str, list[Node]]:
    functions = defaultdict(list)
    for node in descendants(root, stop_at=FUNCTIONS):
        if node.type in FUNCTIONS:
            functions[text_of(field(node, "name"))].append(node)
    return functions


def arguments_of(call: Call, function: Node) -> dict[str, Node]:
    """The argument that a call passes for each parameter."""
    listed = field(function, "parameters")
    names = [name for name in map(text_of, bound_names(listed or function)) if name != "self"]
    named = {text_of(field(a, "name")): a for a in call.arguments if a.type == "keyword_argument"}
    in_order = call.arguments[: len(call.arguments) - len(named)]
    return dict(zip(names, in_order, strict=False)) | named


def results_of(function: Node) -> list[Node]:
    """The expressions that a function returns."""
    inside = descendants(function, stop_at=FUNCTIONS)
    returns = [node for node in inside if node.type in ("return_statement", "return_expression")]
    results = [value for node in returns for value in node.named_children[:1]]
    body = field(function, "body")
    return results + (body.named_children[-1:] if body and function.type == "function_item" else [])


def reaching_writes(name: str, scope: Node, use: Node) -> tuple[list[Write], bool]:
    """The writes whose value `name` may hold at `use`, and whether one of them surely ran."""
    if clause := _comprehension_binding(name, use):
        return [write for _, write in _assigned(clause)], True
    reaching: list[Write] = []
    for write in reversed(_writes(scope).get(name, ())):
        if any(value.end_byte > use.start_byte for value in write.values):
            continue
        reaching.append(write)
        block = next((node for node in ancestors(write.node) if node.type in _BLOCKS), scope)
        if write.replaces and block.start_byte <= use.start_byte < block.end_byte:
            return reaching[::-1], True
    return reaching[::-1], False


def _comprehension_binding(name: str, use: Node) -> Node | None:
    """In Python the `for` of a comprehension comes after the use that it binds."""
    for around in ancestors(use):
        if around.type.endswith(("_comprehension", "generator_expression")):
            for clause in around.named_children:
                is_later = clause.type == "for_in_clause" and clause.start_byte > use.start_byte
                if is_later and name in dict(_assigned(clause)):
                    return clause
    return None


@lru_cache(maxsize=16)
def _writes(scope: Node) -> dict[str, list[Write]]:
    writes = defaultdict(list)
    for node in descendants(scope, stop_at=FUNCTIONS):
        found = _assigned(node) if node.type in _ASSIGNMENTS else _appended(node)
        for name, write in found:
            writes[name].append(write)
    return writes


def _assigned(node: Node) -> Iterator[tuple[str, Write]]:
    target = field(node, "left", "name", "pattern", "alias")
    value = node.named_children[0] if node.type == "as_pattern" else field(node, "right", "value")
    if target and value:
        names = list(bound_names(target))
        is_pairwise = value.type == "expression_list" and value.named_child_count == len(names)
        replaces = text_of(field(node, "operator")) in ("", "=", "of", "in")
        for index, name in enumerate(names):
            part = value.named_children[index] if is_pairwise else value
            yield text_of(name), Write(node, (part,), replaces)


def _appended(node: Node) -> Iterator[tuple[str, Write]]:
    call = call_of(node)
    if not call or (node.parent and not node.parent.type.endswith("statement")):
        return
    if call.name in ("Fprintf", "Fprint") and call.arguments:
        yield text_of(call.arguments[0]).lstrip("&"), Write(node, (node,), replaces=False)
    values: list[Node] = []
    receiver = None
    while call and call.receiver and call.name in _APPENDERS:
        values, receiver = call.arguments + values, call.receiver
        call = call_of(receiver)
    if receiver:
        yield text_of(receiver), Write(node, tuple(values), replaces=False)
