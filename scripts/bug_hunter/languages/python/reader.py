"""A Python file's definitions."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterable, Iterator

from bug_hunter.languages import Language
from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CALL,
    CLASS,
    FILE_NODE,
    FUNCTION,
    IMPORT,
    IMPORTS,
    INSTANCE,
    NAMESPACE,
    PROPERTY,
    STARS,
    STEP,
    SUBCLASS,
    UNKNOWN_BASE,
    WRAPPER,
    Facts,
    UnreadableSourceError,
    Wanted,
    extend,
    reference_to,
)
from bug_hunter.languages.outline import Outline
from bug_hunter.languages.python.call_sites import (
    SiteWalker,
    decorator_names,
    dynamic_names,
    fields_signature,
    last_name,
    signature_of,
)
from bug_hunter.languages.python.layout import FIXTURES
from bug_hunter.languages.python.walker import FunctionNode, Walker, parameters
from bug_hunter.languages.test_code import is_test

_BUILTINS = frozenset(vars(builtins))
_SETS_NAMES = re.compile(rb"global|locals\(|vars\(|setattr|__dict__|__slots__|sys\.modules|exec\(")
_PLAIN_BASES = ("object", "ABC", "Generic", "Protocol")  # they bring no members that matter
_PROPERTIES = {"property", "cached_property", "classproperty", "setter", "getter", "deleter"}
_CLASS_RECEIVERS = {"__new__", "__init_subclass__", "__class_getitem__"}
_WRAPS = "<wraps>"  # a member of a decorator that wraps: the decorator itself
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_BLOCKS = (ast.If, ast.Try, ast.TryStar, ast.ExceptHandler, ast.With, ast.For, ast.While)


def _parse_or_refuse(source: bytes) -> tuple[ast.Module, set[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as invalid escapes
            return _parse(source)
    except SyntaxError as error:
        raise UnreadableSourceError(f"line {error.lineno or 1}: {error.msg}") from error
    except ValueError as error:  # a NUL byte, before Python 3.12
        raise UnreadableSourceError(str(error)) from error


def _parse(source: bytes) -> tuple[ast.Module, set[str]]:
    """The tree, and the type parameters that had to be left out of it."""
    try:
        return ast.parse(source), set()
    except SyntaxError:  # the project's Python may be newer than the one that runs this
        from bug_hunter.languages.python.newer_syntax import OlderSyntax

        rewritten = OlderSyntax(source)
        return ast.parse(rewritten.text), rewritten.type_parameters


class Reader:
    def __init__(self, language: Language, path: str, source: bytes, wanted: Wanted) -> None:
        tree, type_parameters = _parse_or_refuse(source)
        self.tree, self.detailed = tree, wanted is not None
        self.source = source
        self.facts = Facts(uses={IMPORTS: set(), FILE_NODE: set()}, unsure=type_parameters)
        self.is_test = is_test(path)
        self.outline = Outline(source, language.line_comment, self.is_test)
        imports = self.facts.uses[IMPORTS]
        self.walker = (
            SiteWalker(imports, tree, wanted, self.facts.sites) if wanted else Walker(imports)
        )

    def read(self) -> Facts:
        facts = self.facts
        self._block(self.tree.body, "")
        if self.walker.stars:
            facts.names[STARS] = NAMESPACE + BASE_SEPARATOR.join(reversed(self.walker.stars))
        unbound = _BUILTINS.difference(facts.names)
        for name, uses in facts.uses.items():
            facts.uses[name] = {use for use in uses if use.partition(STEP)[0] not in unbound}
        if self.detailed:
            facts.unsure.update(self._unsure_names())
        facts.symbols = self.outline.symbols()
        return facts

    def _unsure_names(self) -> Iterator[str]:
        if _SETS_NAMES.search(self.source):
            yield from dynamic_names(self.tree)
        # In the body of a class, a bare name may be one of its members.
        members = {name.rpartition(".")[2] for name in self.facts.names if "." in name}
        yield from members.intersection(
            use.partition(STEP)[0] for use in self.facts.uses[FILE_NODE]
        )

    def _block(self, body: list[ast.stmt], prefix: str) -> None:
        """The top level, or the body of the class whose members start with `prefix`."""
        for node in _flattened(body):
            if self.detailed:
                self.facts.unsure.update(each.name for each in getattr(node, "type_params", ()))
            if isinstance(node, FunctionNode):
                self._function(node, prefix)
            elif isinstance(node, ast.ClassDef):
                self._class(node, prefix)
            else:
                self._statement(node, prefix)

    def _enter(self, node_name: str, prefix: str) -> Walker:
        walker = self.walker
        walker.uses = self.facts.uses.setdefault(node_name, set())
        walker.owner = reference_to(prefix[:-1])
        walker.scope, walker.attributes = {}, {}
        return walker

    def _statement(self, node: ast.AST, prefix: str) -> None:
        walker, names = self._enter(FILE_NODE, prefix), self.facts.names
        walker.visit(node)
        for name, value in walker.scope.items():
            head = value.partition(STEP)[0]
            if prefix and prefix + head in names:  # `__radd__ = __add__`
                value = extend(walker.owner, value)
            # `f = wrap(f)` and a fallback `f = None` leave the first meaning the most useful one.
            if names.get(prefix + name, ALIAS) == ALIAS:
                names[prefix + name] = ALIAS + value
            elif self.detailed:
                self.facts.signatures.setdefault(prefix + name, []).append(None)

    def _class(self, node: ast.ClassDef, prefix: str) -> None:
        walker = self._enter(FILE_NODE, prefix)
        walker.visit_all([*node.decorator_list, *node.keywords])
        written = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
        bases = [
            walker.visit(b) or UNKNOWN_BASE for b in written if last_name(b) not in _PLAIN_BASES
        ]
        name = prefix + node.name
        self.facts.names[name] = CLASS + BASE_SEPARATOR.join(bases)
        if self.detailed and (signature := fields_signature(node)):
            self.facts.signatures.setdefault(name, []).append(signature)
        self._block(node.body, f"{name}.")

    def _function(self, node: FunctionNode, prefix: str) -> None:
        name, names = prefix + node.name, self.facts.names
        decorators = decorator_names(node)
        self._enter(FILE_NODE, prefix).visit_header(node)
        self._note_wrapping(node, name)
        walker = self._enter(name, prefix)
        known = self._known_parameters(node, prefix, decorators)
        walker.uses.update(value for value in known.values() if value.endswith(CALL))
        inferred = walker.visit_body(node, known)
        if names.get(name, ALIAS)[0] != PROPERTY:  # a setter must not replace its getter
            kind = FUNCTION if _PROPERTIES.isdisjoint(decorators) else PROPERTY
            names[name] = kind + (walker.instance_of(node.returns) or inferred)
        for attribute, value in walker.attributes.items():
            if names.get(prefix + attribute, ALIAS) == ALIAS:
                names[prefix + attribute] = ALIAS + value
        start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        self.outline.add(name, "method" if prefix else "function", start, node.end_lineno or start)
        if self.detailed:
            self.facts.signatures.setdefault(name, []).append(signature_of(node, bool(prefix)))

    def _note_wrapping(self, node: FunctionNode, name: str) -> None:
        """Calling a decorated function also runs its decorator, if that is one that wraps."""
        if _makes_wrapper(node):
            self.facts.names[f"{name}.{_WRAPS}"] = ALIAS + reference_to(name)
        for decorator in node.decorator_list:
            if last_name(decorator) not in _BUILTINS:
                named = decorator.func if isinstance(decorator, ast.Call) else decorator
                wrapper = extend(Walker.follow(self.walker, named), _WRAPS)
                self.facts.names[f"{name}.{WRAPPER}"] = ALIAS + wrapper
                break

    def _known_parameters(
        self, node: FunctionNode, prefix: str, decorators: list[str]
    ) -> dict[str, str]:
        """The receiver, and the pytest fixtures that a test or a fixture asks for."""
        names = [parameter.arg for parameter in parameters(node.args)]
        known = {}
        if (
            prefix
            and (node.args.args or node.args.posonlyargs)
            and "staticmethod" not in decorators
        ):
            on_class = "classmethod" in decorators or node.name in _CLASS_RECEIVERS
            known[names.pop(0)] = extend(self.walker.owner, SUBCLASS if on_class else INSTANCE)
        if "fixture" in decorators or (self.is_test and node.name.startswith("test")):
            known |= {name: self._fixture(name, node.name) for name in names}
        return known

    def _fixture(self, name: str, asker: str) -> str:
        is_local = name != asker and self.facts.names.get(name, ALIAS)[0] == FUNCTION
        return extend(name if is_local else extend(IMPORT + FIXTURES, name), CALL)


def _makes_wrapper(node: FunctionNode) -> bool:
    """Whether it defines an inner function that takes `*args`, as a wrapping decorator does."""
    return any(
        inner.args.vararg is not None or _makes_wrapper(inner)
        for inner in node.body
        if isinstance(inner, FunctionNode)
    )


def _flattened(body: Iterable[ast.AST]) -> list[ast.AST]:
    """The statements, including those inside a block such as `if WINDOWS: def f(): ...`."""
    statements: list[ast.AST] = []
    for node in body:
        inner = _flattened(ast.iter_child_nodes(node)) if isinstance(node, _BLOCKS) else []
        statements += inner if any(isinstance(each, _DEFINITIONS) for each in inner) else [node]
    return statements
