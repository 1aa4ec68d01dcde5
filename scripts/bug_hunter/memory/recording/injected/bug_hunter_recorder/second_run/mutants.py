"""A function compiled once with switches in it. Each switch makes one small change."""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Iterator

SWITCH = "_bug_hunter_switch"
OFF = -1
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SKIPPABLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.Return, ast.Raise, ast.Continue, ast.Break)
_SHIFTED: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_SWAPPED: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
}
_SEQUENCES = (ast.JoinedStr, ast.List, ast.ListComp, ast.Tuple)
ARITHMETIC = ("swap", "nudge")


class Mutant(NamedTuple):
    line: int
    # negate a condition, shift a boundary, skip a statement, bypass a call, swap an operator,
    # or nudge a number
    kind: str


def select(number: int) -> None:
    setattr(builtins, SWITCH, number)


def definitions(tree: ast.AST, owner: str = "") -> Iterator[tuple[Any, str]]:
    """Each outermost function, with the name of its class."""
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, _DEFINITIONS):
            yield child, owner
        elif not isinstance(child, ast.expr):
            yield from definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def compile_switched(
    definition: Any, owner: str, original: CodeType, lines: set[int], first: int
) -> tuple[list[CodeType], list[Mutant]]:
    """The new code of the function and of those in it, with switches on `lines` from `first` up."""
    switcher = _Switcher(lines, first)
    definition.body = [switcher.visit(statement) for statement in definition.body]
    # A method needs its class around it, for `super()` and for private names.
    module: Any = ast.parse(f"class {owner}: pass" if owner else "pass")
    (module.body[0] if owner else module).body = [definition]
    flags = original.co_flags & __future__.annotations.compiler_flag
    code = compile(ast.fix_missing_locations(module), original.co_filename, "exec", flags, True)
    return list(_nested(code)), switcher.mutants


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


class _Switcher(ast.NodeTransformer):
    def __init__(self, lines: set[int], first: int) -> None:
        self._first = first
        self.mutants: list[Mutant] = []
        self._lines = lines

    def _is_on(self, node: Any, kind: str) -> ast.expr:
        self.mutants.append(Mutant(node.lineno, kind))
        number = ast.Constant(self._first + len(self.mutants) - 1)
        return ast.Compare(ast.Name(SWITCH, ast.Load()), [ast.Eq()], [number])

    def _negatable(self, test: ast.expr) -> ast.expr:
        if test.lineno not in self._lines or isinstance(test, ast.Constant):
            return test
        if isinstance(test, ast.BoolOp):
            test.values = [self._negatable(value) for value in test.values]
            return test
        flipped = ast.Compare(
            ast.UnaryOp(ast.Not(), test), [ast.Eq()], [self._is_on(test, "negate")]
        )
        return ast.copy_location(flipped, test)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.JoinedStr, getattr(ast, "pattern", ()))):
            return node
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        runs = getattr(node, "lineno", 0) in self._lines and not is_docstring
        alternatives = list(_alternatives(node)) if runs else []
        self.generic_visit(node)
        if isinstance(node, (ast.If, ast.IfExp, ast.While)):
            node.test = self._negatable(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = [self._negatable(test) for test in node.ifs]
        for kind, other in alternatives:
            node = self._either(node, kind, other)
        return node

    def _either(self, node: Any, kind: str, other: Any) -> ast.AST:
        is_on = self._is_on(node, kind)
        if isinstance(node, ast.expr):
            return ast.copy_location(ast.IfExp(is_on, other, node), node)
        return ast.copy_location(ast.If(is_on, [other], [node]), node)


def _alternatives(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, _SKIPPABLE):
        yield "skip", ast.Pass()
    if isinstance(node, ast.Compare) and type(node.ops[-1]) in _SHIFTED:
        yield "shift", _with(node, ops=[*node.ops[:-1], _SHIFTED[type(node.ops[-1])]()])
    elif isinstance(node, ast.Call) and (subject := _subject(node)):
        yield "bypass", subject
    elif isinstance(node, (ast.BinOp, ast.AugAssign)) and _may_be_arithmetic(node):
        yield from (("swap", _with(node, op=other())) for other in _SWAPPED.get(type(node.op), ()))
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        number: Any = node.value
        yield from (("nudge", _with(node, value=number + step)) for step in (1, -1))


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.deepcopy(node)
    vars(changed).update(fields)
    return changed


def _may_be_arithmetic(node: ast.AST) -> bool:
    return not any(
        isinstance(operand, _SEQUENCES)
        or (isinstance(operand, ast.Constant) and isinstance(operand.value, (str, bytes)))
        for operand in ast.iter_child_nodes(node)
    )


def _subject(call: ast.Call) -> ast.expr | None:
    """The `x` of `f(x)` or `x.strip()`: what the result would be if the call did nothing."""
    subject: ast.expr | None = None
    if isinstance(call.func, ast.Attribute) and hasattr(str, call.func.attr):
        subject = call.func.value
    elif len(call.args) == 1:
        subject = call.args[0]
    if isinstance(subject, (ast.Name, ast.Attribute, ast.Subscript, ast.Call)):
        return copy.deepcopy(subject)
    return None
