"""Signatures, and what becomes of a call's result. Whatever is unsure is left out."""

import re
from functools import lru_cache

from tree_sitter import Node

from bug_hunter.languages.facts import TAKES_PENDING, ResultUse, Signature, use_of_variable
from bug_hunter.languages.syntax import children, field, first, has_token, line_of, subtree, text_of

_PROMISE_MEMBERS = ("then", "catch", "finally")
_DEFERRING = re.compile(r"Promise|\.then\(|(\breturn|=>)\s*[\w.$]+\(")
_TESTS = ("if_statement", "while_statement", "do_statement")
_ACCESSES = ("member_expression", "subscript_expression", "call_expression")
_LOGICAL = ("&&", "||", "??")
_EQUALITY = ("==", "===", "!=", "!==")
_CONSUMERS = ("template_substitution", "spread_element", "augmented_assignment_expression")


def parameters_of(function: Node) -> list[Node]:
    single = field(function, "parameter")
    return [single] if single else children(field(function, "parameters"))


def signature_of(function: Node, is_typed: bool) -> Signature | None:
    body = field(function, "body")
    if not (field(function, "parameters") or field(function, "parameter")):
        return None
    if first(function, "decorator") or _uses("arguments", body):
        return None
    every = [each for each in parameters_of(function) if _name(each) != "this"]
    fixed = [each for each in every if not _name(each).startswith("...")]
    needed = [_is_declared_required(p) if is_typed else _is_relied_on(p, body) for p in fixed]
    return Signature(
        line=line_of(function),
        positional=tuple(map(_name, fixed)),
        required=max((count for count, is_needed in enumerate(needed, 1) if is_needed), default=0),
        variadic=len(fixed) < len(every),
        is_async=has_token(function, "async"),
        may_defer=_DEFERRING.search(text_of(function)) is not None,
        checked=is_typed,
    )


def _name(parameter: Node) -> str:
    return text_of(field(parameter, "pattern") or field(parameter, "left") or parameter)


def _is_declared_required(parameter: Node) -> bool:
    if parameter.type == "optional_parameter" or field(parameter, "value"):
        return False
    return "void" not in text_of(field(parameter, "type")).split("=>")[0]


def _is_relied_on(parameter: Node, body: Node | None) -> bool:
    """JavaScript has no required parameters, but some are used as if they were always there."""
    if parameter.type in ("object_pattern", "array_pattern"):
        return True
    places = _uses(text_of(parameter), body)
    if any(
        each.parent and each.parent.type == "assignment_expression" and each.next_sibling
        for each in places
    ):
        return False  # it is given another value, most often a default
    uses = set(map(_value_use, places))
    return parameter.type == "identifier" and "consumed" in uses and "tested" not in uses


def _uses(name: str, holder: Node | None) -> list[Node]:
    return _variables_in(holder).get(name, [])


@lru_cache(maxsize=8)
def _variables_in(holder: Node | None) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for node in subtree(holder):
        if node.type == "identifier":
            found.setdefault(text_of(node), []).append(node)
    return found


def result_use(call: Node) -> ResultUse:
    parent = call.parent
    if parent is None or parent.type != "variable_declarator":
        return "dropped" if parent and parent.type == "expression_statement" else _value_use(call)
    target = field(parent, "name")
    if target is None or target.type != "identifier":
        return "consumed"
    block = parent.parent and parent.parent.parent
    later = [each for each in _uses(text_of(target), block) if each != target]
    if any(map(_is_treated_as_promise, later)):
        return "other"
    return use_of_variable(set(map(_value_use, later)))


def _is_treated_as_promise(value: Node) -> bool:
    parent = value.parent
    if parent is None or parent.type == "await_expression":
        return True
    is_checked = text_of(field(parent, "operator")) == "instanceof"
    return is_checked or text_of(field(parent, "property")) in _PROMISE_MEMBERS


def _value_use(value: Node) -> ResultUse:
    parent = value.parent
    if parent is None or _is_treated_as_promise(value):
        return "other"
    operator = text_of(field(parent, "operator"))
    if parent.type == "parenthesized_expression":
        return _value_use(parent)
    if operator in _LOGICAL:
        return "tested" if field(parent, "left") == value else _value_use(parent)
    if operator in ("!", "typeof", *_EQUALITY) or parent.type in _TESTS:
        return "tested"
    is_optional = parent.type in _ACCESSES and first(parent, "optional_chain")
    if is_optional or field(parent, "condition") == value:
        return "tested"
    is_operand = value in (field(parent, "object"), field(parent, "function"))
    is_looped = parent.type == "for_in_statement" and not has_token(parent, "await")
    if is_operand or is_looped or parent.type in ("binary_expression", *_CONSUMERS):
        return "consumed"
    return _handed_on(parent)


def _handed_on(parent: Node) -> ResultUse:
    if parent.type == "arguments":
        callee = text_of(field(parent.parent, "function") or field(parent.parent, "constructor"))
        return "other" if any(map(TAKES_PENDING.search, callee.split("."))) else "passed"
    function = parent if parent.type == "return_statement" else None
    while function and not field(function, "parameters") and not field(function, "parameter"):
        function = function.parent
    is_named = function is not None and function.type in (
        "function_declaration",
        "method_definition",
    )
    return "returned" if function and is_named and not has_token(function, "async") else "other"


def is_probed(member: Node) -> bool:
    """Whether the code asks if a member exists, as in `if (plugin.start)`."""
    return _value_use(member) == "tested"


def is_tried(node: Node) -> bool:
    """Whether a `try` holds the node, as it does an optional `require`."""
    parent = node.parent
    while parent and parent.type != "try_statement":
        parent = parent.parent
    return parent is not None
