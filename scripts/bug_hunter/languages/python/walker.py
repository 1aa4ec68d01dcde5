"""The references that a piece of Python makes, with local names replaced by what they hold.

This is the hot loop of a cold scan, hence `type(node) is` and a table instead of `NodeVisitor`.
"""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from bug_hunter.languages.facts import CALL, IMPORT, INSTANCE, SUBCLASS, SUPER, extend

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_TRANSPARENT_TYPES = {"Optional", "Annotated", "Final", "ClassVar", "Union"}
_NO_CODE = {"ctx", "op", "ops", "type_comment", "conversion", "level", "simple", "kind"}


def _fields_with_code() -> dict[type, tuple[str, ...]]:
    kinds = (kind for kind in vars(ast).values() if isinstance(kind, type))
    return {
        kind: tuple(name for name in kind._fields if name not in _NO_CODE)
        for kind in kinds
        if issubclass(kind, ast.AST)
    }


_FIELDS = _fields_with_code()


def every_part(root: ast.AST) -> list[Any]:
    """All the nodes below `root`, with their names and values. `ast.walk` takes thrice as long."""
    parts: list[Any] = [root]
    for part in parts:
        for name in _FIELDS.get(type(part), ()):
            child = getattr(part, name)
            parts += child if type(child) is list else (child,)
    return parts


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    return every + [extra for extra in (arguments.vararg, arguments.kwarg) if extra]


class Walker:
    """Walks in source order, so a local name holds what was last assigned to it."""

    def __init__(self, imports: set[str]) -> None:
        self.imports = imports
        self.uses: set[str] = set()
        self.scope: dict[str, str] = {}
        self.owner = ""  # the reference to the class that the code is in
        self.attributes: dict[str, str] = {}  # what was assigned to `self.name`
        self.returned = ""
        self.stars: list[str] = []

    def visit(self, node: Any) -> str:
        """Record what a node uses. Returns the reference to its value, if that is known."""
        kind = type(node)
        if kind is ast.Constant:
            return ""
        if kind is ast.Name:
            if node.id in self.scope:
                return self.scope[node.id]
            self.uses.add(node.id)
            return node.id  # type: ignore[no-any-return]
        if kind is ast.Call or kind is ast.Attribute:
            if reference := self.follow(node):
                self.uses.add(reference)
            return reference
        if handler := _HANDLERS.get(kind):
            return handler(self, node) or ""
        for name in _FIELDS.get(kind, ()):
            child = getattr(node, name)
            if type(child) is list:
                self.visit_all(child)
            elif child is not None:
                self.visit(child)
        return ""

    def visit_all(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            if type(node) is not ast.Constant:
                self.visit(node)

    def follow(self, node: Any) -> str:
        """The reference of a chain of attributes and calls, which is not itself recorded."""
        kind = type(node)
        if kind is ast.Name:
            return self.scope.get(node.id, node.id)
        if kind is ast.Attribute:
            return extend(self.follow(node.value), node.attr)
        if kind is not ast.Call:
            return self.visit(node)
        callee = self.follow(node.func)
        if callee == "super":
            return extend(self.owner, SUPER)
        for argument in node.args:
            if type(argument) is not ast.Constant:
                self.visit(argument)
        for keyword in node.keywords:
            self.visit(keyword.value)
        return extend(callee, CALL)

    def instance_of(self, annotation: ast.expr | None) -> str:
        """The reference to a value of an annotated type."""
        match annotation:
            case ast.Name(id="Self") | ast.Attribute(attr="Self"):
                return extend(self.owner, INSTANCE)
            case ast.Name() | ast.Attribute():
                return extend(Walker.follow(self, annotation), INSTANCE)
            case ast.Constant(value=str(text)) if text.replace(".", "_").isidentifier():
                head, *steps = text.split(".")
                return extend(self.scope.get(head, head), "|".join([*steps, INSTANCE]))
            case ast.BinOp(left=left, right=right):
                return self.instance_of(left) or self.instance_of(right)
            case ast.Subscript(value=generic, slice=inner):
                return self._instance_of_generic(generic, inner)
        return ""

    def _instance_of_generic(self, generic: ast.expr, inner: ast.expr) -> str:
        name = getattr(generic, "id", None) or getattr(generic, "attr", None)
        first = inner.elts[0] if isinstance(inner, ast.Tuple) and inner.elts else inner
        if name in ("type", "Type"):
            return extend(self.instance_of(first).removesuffix(f"|{INSTANCE}"), SUBCLASS)
        return self.instance_of(first if name in _TRANSPARENT_TYPES else generic)

    def bind(self, target: ast.expr, value: str) -> None:
        if type(target) is ast.Name:
            self.bind_name(target.id, value)
        elif type(target) is ast.Attribute:
            holder = self.visit(target.value)
            if self.owner and holder[:-2] == self.owner and holder[-1] in (INSTANCE, SUBCLASS):
                self.attributes[target.attr] = self.attributes.get(target.attr) or value
            self._use(holder, target.attr)  # it may be a property
        elif isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self.bind(element, "")
        elif isinstance(target, ast.Starred):
            self.bind(target.value, "")
        else:
            self.visit(target)

    def bind_name(self, name: str, value: str) -> None:
        self.scope[name] = value

    def _use(self, receiver: str, steps: str) -> str:
        if reference := extend(receiver, steps):
            self.uses.add(reference)
        return reference

    def visit_header(self, node: FunctionNode | ast.Lambda) -> None:
        """What runs when a function is defined."""
        if not isinstance(node, ast.Lambda):
            self.visit_all(node.decorator_list)
        self.visit_all(node.args.defaults)
        self.visit_all(filter(None, node.args.kw_defaults))

    def visit_body(self, node: FunctionNode | ast.Lambda, known: dict[str, str]) -> str:
        """Walk a function with some parameters known. Returns what it returns."""
        outer = self.scope, self.returned
        own = {
            each.arg: known.get(each.arg) or (each.annotation and self.instance_of(each.annotation))
            for each in parameters(node.args)
        }
        self.scope, self.returned = self.scope | {k: v or "" for k, v in own.items()}, ""
        self.visit_all(node.body if isinstance(node.body, list) else [node.body])
        returned = self.returned
        self.scope, self.returned = outer
        return returned

    def _function(self, node: FunctionNode | ast.Lambda) -> None:
        self.visit_header(node)
        if not isinstance(node, ast.Lambda):
            self.bind_name(node.name, "")
        self.visit_body(node, {})

    def _local_class(self, node: ast.ClassDef) -> None:
        bases = [self.visit(base) for base in node.bases]
        self.visit_all([*node.decorator_list, *node.keywords])
        outer = self.scope, self.owner
        self.scope, self.owner = dict(self.scope), ""
        self.visit_all(node.body)
        self.scope, self.owner = outer
        self.bind_name(node.name, self.stand_in(bases))

    def stand_in(self, bases: list[str]) -> str:
        """A class inside a function has no node, so its first base stands in for it."""
        return bases[0] if bases else ""

    def _assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.bind(target, value)

    def _annotated(self, node: ast.AnnAssign) -> None:
        value = self.visit(node.value) if node.value else ""
        self.bind(node.target, self.instance_of(node.annotation) or value)

    def _type_alias(self, node: Any) -> None:
        self.bind(node.name, "")

    def _named(self, node: ast.NamedExpr) -> str:
        value = self.visit(node.value)
        self.bind(node.target, value)
        return value

    def _loop(self, node: ast.For | ast.AsyncFor | ast.comprehension) -> None:
        self._use(self.visit(node.iter), "__iter__")
        self.bind(node.target, "")
        self.visit_all(node.ifs if isinstance(node, ast.comprehension) else node.body + node.orelse)

    def _comprehension(self, node: Any) -> None:
        outer, self.scope = self.scope, dict(self.scope)
        self.visit_all(node.generators)
        self.visit_all([node.key, node.value] if type(node) is ast.DictComp else [node.elt])
        self.scope = outer

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        prefix = "__a" if type(node) is ast.AsyncWith else "__"
        for item in node.items:
            manager = self.visit(item.context_expr)
            self._use(manager, f"{prefix}exit__")
            entered = self._use(manager, f"{prefix}enter__|{CALL}")
            if item.optional_vars:
                self.bind(item.optional_vars, entered)
        self.visit_all(node.body)

    def _subscript(self, node: ast.Subscript) -> str:
        holder = self.visit(node.value)
        self.visit(node.slice)
        return self._use(holder, _ITEM_METHODS[type(node.ctx)])

    def _handler(self, node: ast.ExceptHandler) -> None:
        caught = self.visit(node.type) if node.type else ""
        if node.name:
            self.bind_name(node.name, extend(caught, INSTANCE))
        self.visit_all(node.body)

    def _capture(self, node: ast.MatchAs | ast.MatchStar) -> None:
        if isinstance(node, ast.MatchAs) and node.pattern:
            self.visit(node.pattern)
        if node.name:
            self.bind_name(node.name, "")

    def _return(self, node: ast.Return | ast.Yield) -> None:
        if node.value:
            value = self.visit(node.value)
            self.returned = self.returned or value

    def _either(self, node: ast.BoolOp | ast.IfExp) -> str:
        if isinstance(node, ast.IfExp):
            self.visit(node.test)
        options = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        return next(filter(None, [self.visit(option) for option in options]), "")

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.note_import(IMPORT + alias.name, alias)
            bound = alias.name if alias.asname else alias.name.partition(".")[0]
            self.bind_name(alias.asname or bound, IMPORT + bound)

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = IMPORT + "." * node.level + (node.module or "")
        for alias in node.names:
            if alias.name == "*":
                self.note_import(module, alias)
                self.stars.append(module)
            else:
                self.note_import(extend(module, alias.name), alias)
                self.bind_name(alias.asname or alias.name, extend(module, alias.name))

    def note_import(self, reference: str, alias: ast.alias) -> None:
        self.imports.add(reference)


_ITEM_METHODS: dict[type, str] = {
    ast.Load: f"__getitem__|{CALL}",
    ast.Store: "__setitem__",
    ast.Del: "__delitem__",
}
_HANDLERS: dict[type, Callable[[Walker, Any], str | None]] = {
    ast.Expr: lambda walker, node: walker.visit(node.value),
    ast.Await: lambda walker, node: walker.visit(node.value),
    ast.Tuple: lambda walker, node: walker.visit_all(node.elts),
    ast.List: lambda walker, node: walker.visit_all(node.elts),
    ast.Assign: Walker._assign,
    ast.AnnAssign: Walker._annotated,
    ast.NamedExpr: Walker._named,
    ast.Subscript: Walker._subscript,
    ast.ClassDef: Walker._local_class,
    ast.ExceptHandler: Walker._handler,
    ast.Import: Walker._import,
    ast.ImportFrom: Walker._import_from,
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), Walker._function),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.comprehension), Walker._loop),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Walker._comprehension
    ),
    **dict.fromkeys((ast.With, ast.AsyncWith), Walker._with),
    **dict.fromkeys((ast.MatchAs, ast.MatchStar), Walker._capture),
    **dict.fromkeys((ast.Return, ast.Yield), Walker._return),
    **dict.fromkeys((ast.BoolOp, ast.IfExp), Walker._either),
}
if hasattr(ast, "TypeAlias"):  # from Python 3.12
    _HANDLERS[ast.TypeAlias] = Walker._type_alias
