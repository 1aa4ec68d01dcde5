"""Signatures and call sites. Findings rest on these, so uncertain ones are left out."""

import ast
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Any

from bug_hunter.languages.facts import (
    ANY_NAME,
    TAKES_PENDING,
    Arguments,
    ResultUse,
    Signature,
    Site,
    use_of_variable,
)
from bug_hunter.languages.python.walker import FunctionNode, Walker, every_part, parameters

_KEEP_SIGNATURE = {
    *("staticmethod", "classmethod", "abstractmethod", "override", "final"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager"),
}
_EXPECTED_ERRORS = {
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError",
    "NameError",
    "TypeError",
}
_COROUTINE_ATTRIBUTES = {"close", "send", "throw", "__await__", "__anext__", "aclose"}
_AWAITABLE_TYPES = ("Awaitable", "Coroutine", "Future", "Deferred", "Task")
_USES: dict[type, ResultUse] = {
    **dict.fromkeys((ast.If, ast.While, ast.Assert, ast.UnaryOp), "tested"),
    **dict.fromkeys((ast.Attribute, ast.Subscript, ast.BinOp, ast.Compare, ast.For), "consumed"),
    **dict.fromkeys((ast.FormattedValue, ast.AugAssign), "consumed"),
    ast.Return: "returned",
}


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` and for `a.b.c(x)`."""
    named = node.func if isinstance(node, ast.Call) else node
    return getattr(named, "id", "") or getattr(named, "attr", "")


def decorator_names(node: FunctionNode) -> list[str]:
    return [last_name(decorator) for decorator in node.decorator_list]


def signature_of(node: FunctionNode, in_class: bool) -> Signature | None:
    decorators = decorator_names(node)
    if not _KEEP_SIGNATURE.issuperset(decorators):
        return None
    arguments, returns = node.args, ast.unparse(node.returns) if node.returns else ""
    skipped = int(in_class and "staticmethod" not in decorators)
    positional = [each.arg for each in arguments.posonlyargs + arguments.args][skipped:]
    keyword_defaults = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return Signature(
        line=node.lineno,
        positional=tuple(positional),
        required=max(0, len(positional) - len(arguments.defaults)),
        variadic=arguments.vararg is not None,
        is_async=isinstance(node, ast.AsyncFunctionDef),
        receiver=bool(skipped) and "classmethod" not in decorators and node.name != "__new__",
        positional_only=max(0, len(arguments.posonlyargs) - skipped),
        keyword_only=tuple(each.arg for each in arguments.kwonlyargs),
        required_keywords=tuple(each.arg for each, default in keyword_defaults if not default),
        any_keyword=arguments.kwarg is not None,
        may_defer=any(word in returns for word in _AWAITABLE_TYPES),
    )


def fields_signature(node: ast.ClassDef) -> Signature | None:
    """The constructor of a named tuple, or of a dataclass that inherits and customises nothing."""
    makers = [last_name(each) for each in node.decorator_list + node.bases]
    if makers not in (["dataclass"], ["NamedTuple"]):
        return None
    fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
    written = "".join(map(ast.unparse, [*node.decorator_list, *fields]))
    has_own = any(getattr(each, "name", "") == "__init__" for each in node.body)
    if has_own or any(word in written for word in ("init=", "kw_only", "KW_ONLY", "ClassVar")):
        return None
    names = tuple(ast.unparse(each.target) for each in fields)
    return Signature(node.lineno, names, sum(each.value is None for each in fields))


def dynamic_names(tree: ast.Module) -> set[str]:
    """Names that `global`, `setattr` and the like could define. `__all__` defines none."""
    names: set[str] = set()
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and last_name(statement.targets[0]) == "__all__":
            continue
        for node in every_part(statement):
            kind = type(node)
            if kind is ast.Global:
                names.update(node.names)
            elif kind is ast.Constant and isinstance(node.value, str):
                names.add(node.value)
            elif kind is ast.Call and last_name(node) in ("globals", "locals", "exec"):
                names.add(ANY_NAME)
    return names


class SiteWalker(Walker):
    """Also notes where each reference is written, and how it is used there."""

    def __init__(
        self, imports: set[str], tree: ast.Module, wanted: Collection[str], sites: list[Site]
    ) -> None:
        super().__init__(imports)
        self.tree, self.wanted, self.sites = tree, wanted, sites
        self.parents = {
            child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)
        }
        self.rebound: set[str] = set()
        self.function: ast.AST = tree
        self._variables, self._mentioned = cache(_variables_in), cache(_mentioned_in)
        self._variable_uses = cache(self._variable_use)

    def visit(self, node: Any) -> str:
        reference = super().visit(node)
        if isinstance(node, ast.Name):
            self._note(reference, node)
        return "" if isinstance(node, ast.BoolOp | ast.IfExp) else reference

    def follow(self, node: Any) -> str:
        reference = super().follow(node)
        if isinstance(node, ast.Name | ast.Attribute):
            self._note(reference, node)
        return reference

    def visit_body(self, node: FunctionNode | ast.Lambda, known: dict[str, str]) -> str:
        outer = self.scope, self.rebound, self.function
        stores = Counter(filter(None, map(_bound_name, ast.walk(node))))
        stores.pop(getattr(node, "name", ""), None)
        self.scope = self.scope | dict.fromkeys(stores, "")
        stores.update(each.arg for each in parameters(node.args))
        self.rebound, self.function = {name for name, n in stores.items() if n > 1}, node
        returned = super().visit_body(node, known)
        self.scope, self.rebound, self.function = outer
        return returned

    def bind_name(self, name: str, value: str) -> None:
        super().bind_name(name, "" if name in self.rebound else value)

    def instance_of(self, annotation: ast.expr | None) -> str:
        written = ast.unparse(annotation) if annotation else ""
        is_choice = "|" in written.replace("| None", "") or "Union[" in written
        return "" if is_choice else super().instance_of(annotation)

    def stand_in(self, bases: list[str]) -> str:
        return ""

    def note_import(self, reference: str, alias: ast.alias) -> None:
        super().note_import(reference, alias)
        if self._is_guarded(alias, alias.name):
            self.rebound.update(() if self.function is self.tree else [alias.asname or alias.name])
        elif reference in self.wanted:
            for_types = self._is_guarded(alias, "", {"TYPE_CHECKING"})
            self.sites.append(Site(reference, alias.lineno, is_import=True, is_for_types=for_types))

    def _note(self, reference: str, node: ast.Name | ast.Attribute) -> None:
        if reference not in self.wanted or self._is_guarded(node, last_name(node)):
            return
        call, line = self.parents[node], node.end_lineno or node.lineno
        if isinstance(call, ast.Call) and call.func is node:
            self.sites.append(Site(reference, line, _arguments(call), self._result_use(call)))
        elif isinstance(node.ctx, ast.Load):
            self.sites.append(Site(reference, line))

    def _is_guarded(self, node: ast.AST, name: str, signs: set[str] = _EXPECTED_ERRORS) -> bool:
        """Whether the code around expects that this may fail."""
        while parent := self.parents.get(node):
            for names, strings in map(self._mentioned, _guards(parent, node)):
                if name in strings or not names.isdisjoint(signs):
                    return True
            node = parent
        return False

    def _result_use(self, call: ast.Call) -> ResultUse:
        match self.parents[call]:
            case ast.Expr():
                return "dropped"
            case ast.Assign(targets=[ast.Name(id=name)]):
                is_rebound = name in self.rebound
                return "other" if is_rebound else self._variable_uses(self.function, name)
        return self._value_use(call)

    def _variable_use(self, function: ast.AST, name: str) -> ResultUse:
        loads, awaited = self._variables(function)
        uses = set(map(self._value_use, loads.get(name, ())))
        return "other" if name in awaited else use_of_variable(uses)

    def _value_use(self, value: ast.expr | ast.keyword) -> ResultUse:
        match parent := self.parents[value]:
            case ast.IfExp() if parent.test is value:
                return "tested"
            case ast.BoolOp():
                return "tested" if parent.values[-1] is not value else self._value_use(parent)
            case ast.keyword() | ast.Dict() | ast.IfExp():
                return self._value_use(parent)
            case ast.Attribute() if parent.attr in _COROUTINE_ATTRIBUTES:
                return "other"
            case ast.Call() if parent.func is not value:
                return "other" if TAKES_PENDING.search(last_name(parent)) else "passed"
            case ast.Assign(targets=[ast.Tuple()]) | ast.comprehension(is_async=0):
                return "consumed"
        return _USES.get(type(parent), "other")


def _variables_in(function: ast.AST) -> tuple[dict[str, list[ast.Name]], set[str]]:
    """Where each variable is read, and the ones that may be awaited."""
    loads: dict[str, list[ast.Name]] = {}
    awaited: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            loads.setdefault(node.id, []).append(node)
        elif isinstance(node, ast.Await) or last_name(node) in ("isawaitable", "iscoroutine"):
            awaited.update(getattr(inner, "id", "") for inner in ast.walk(node))
    return loads, awaited


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return node.name if isinstance(node, FunctionNode | ast.ClassDef) else None


def _arguments(call: ast.Call) -> Arguments:
    plain = sum(not isinstance(argument, ast.Starred) for argument in call.args)
    keywords = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
    spread = plain + len(keywords) < len(call.args) + len(call.keywords)
    return Arguments(plain, keywords, spread, call.end_lineno or call.lineno)


def _guards(parent: ast.AST, child: ast.AST) -> list[ast.expr]:
    match parent:
        case ast.Try() if child in parent.body:
            return [handler.type for handler in parent.handlers if handler.type]
        case ast.With():
            return [item.context_expr for item in parent.items]
        case ast.If() | ast.IfExp():
            return [parent.test]
        case ast.BoolOp():
            return [parent]
    return []


def _mentioned_in(guard: ast.expr) -> tuple[set[str], set[str]]:
    """Names, as in `except ImportError`, and strings, as in `hasattr(x, "a")` or `patch("x.a")`."""
    nodes = list(ast.walk(guard))
    strings = (str(node.value) for node in nodes if isinstance(node, ast.Constant))
    return set(map(last_name, nodes)), {string.rpartition(".")[2] for string in strings}
