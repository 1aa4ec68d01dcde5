"""The references in Rust's expressions, types and `use` declarations."""

from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from bug_hunter.languages.facts import CALL, IMPORT, INSTANCE, UNWRAP, WRAP, ResultUse, extend
from bug_hunter.languages.rust.layout import CRATE, PARENT, SELF
from bug_hunter.languages.syntax import children, field, first, subtree, text_of
from bug_hunter.languages.tree_reader import TreeReader, handles

FIELD = "#"  # fields and methods may share a name
GLOB = "*"
_POINTERS = ("Box", "Rc", "Arc", "Pin")  # they have the methods of their content
_CONTAINERS = ("Result", "Option")  # they must be unwrapped to reach their content
_PLAIN = ("identifier", "mut_pattern")
_RESULT_USES: dict[str, ResultUse] = {
    "expression_statement": "dropped",
    "if_expression": "tested",
    "try_expression": "consumed",
    "binary_expression": "consumed",
}


def use_paths(tree: Node | None, before: list[str]) -> Iterator[tuple[str, list[str], Node]]:
    """Each name that a `use` binds, with its path and its place."""
    if tree is None:
        return
    if tree.type == "use_list":
        for item in children(tree):
            yield from use_paths(item, before)
    elif tree.type == "scoped_use_list":
        yield from use_paths(field(tree, "list"), before + _segments(field(tree, "path")))
    elif tree.type == "use_wildcard":
        yield GLOB, before + _segments(first(tree)), tree
    else:
        path = before + _segments(field(tree, "path") if field(tree, "alias") else tree)
        path = path[:-1] if before and path[-1] == SELF else path
        yield text_of(field(tree, "alias")) or "".join(path[-1:]), path, tree


def _segments(path: Node | None) -> list[str]:
    return [segment.strip() for segment in text_of(path).split("::") if segment]


class ExpressionReader(TreeReader):
    transparent_types = (
        "generic_type",
        "generic_function",
        "generic_type_with_turbofish",
        "parenthesized_expression",
        "await_expression",
        "dynamic_type",
        "abstract_type",
    )
    modules: tuple[str, ...] = ()  # the inline modules that the code is in
    file_modules: frozenset[str] = frozenset()  # declared here with `mod name;`

    def path_reference(self, path: list[str]) -> str:
        if path[2:] and path[0] == SELF and path[1] in self.file_modules:
            path = path[1:]  # a function may have the module's name
        climbs = len(list(takewhile(lambda segment: segment == PARENT, path)))
        head, *rest = path or [""]
        if climbs > len(self.modules):
            start, rest = IMPORT + ".".join([PARENT] * (climbs - len(self.modules))), path[climbs:]
        elif climbs or head == SELF:
            start = IMPORT + SELF
            rest = [*self.modules[: len(self.modules) - climbs], *path[climbs or 1 :]]
        elif head == CRATE:
            start = IMPORT + CRATE
        elif rest and head in self.file_modules:
            start = IMPORT + head
        elif rest and head[:1].islower() and f"{head}::" not in self.scope:
            start = head  # a module, even if a variable has the same name
        else:
            start = self.owner if head == "Self" else self.scope.get(head, head)
        for segment in rest:
            start = extend(start, segment)
        return start

    def bind_import(self, name: str, reference: str) -> None:
        self.scope[name] = self.scope[f"{name}::"] = reference

    def instance(self, type_node: Node | None) -> str:
        """The reference to a value of a type."""
        named = self.visit(type_node)
        if type_node and type_node.type in ("reference_type", "generic_type"):
            inner = field(type_node, "type")
            wrapper = text_of(inner).rpartition("::")[2]
            if type_node.type == "reference_type":
                return self.instance(inner)
            if wrapper in _POINTERS + _CONTAINERS:
                content = self.instance(first(field(type_node, "type_arguments")))
                return extend(content, WRAP) if wrapper in _CONTAINERS else content
        return extend(named, INSTANCE)

    def bind_pattern(self, pattern: Node | None, value: str) -> None:
        for node in subtree(pattern):
            is_name = node.type in ("identifier", "shorthand_field_identifier")
            if is_name and not text_of(node)[:1].isupper():
                is_whole = pattern in (node, node.parent) and pattern and pattern.type in _PLAIN
                self.scope[text_of(node)] = value if is_whole else ""

    def bind_generics(self, node: Node) -> None:
        for parameter in children(field(node, "type_parameters")):
            bound = self.visit(first(field(parameter, "bounds")))
            self.scope[text_of(field(parameter, "name"))] = bound

    def visit_function(self, node: Node) -> str:
        """Returns the reference to its result."""
        self.bind_generics(node)
        for parameter in children(field(node, "parameters")):
            if parameter.type != "self_parameter":
                declared = self.instance(field(parameter, "type"))
                self.bind_pattern(field(parameter, "pattern") or parameter, declared)
        result = self.instance(field(node, "return_type"))
        self.visit(field(node, "body"))
        return result

    def result_use(self, call: Node) -> ResultUse:
        parent = call.parent
        return _RESULT_USES.get(parent.type, "other") if parent else "other"

    @handles("function_item", "closure_expression")
    def _inner_function(self, node: Node) -> None:
        with self.inner_scope():
            self.visit_function(node)

    @handles("impl_item", "trait_item", "mod_item")
    def _inner_item(self, node: Node) -> None:
        with self.inner_scope():
            self.owner = ""
            self.visit(field(node, "body"))

    @handles("block")
    def _block(self, node: Node) -> None:
        with self.inner_scope():
            for item in children(node):
                if item.type.endswith("_item"):
                    self.bind_import(text_of(field(item, "name")), "")
            self.visit_all(node.named_children)

    @handles("use_declaration")
    def _local_use(self, node: Node) -> None:
        for name, path, place in use_paths(field(node, "argument"), []):
            self.bind_import(name, self.use(self.path_reference(path), place))

    @handles("let_declaration", "let_condition", "for_expression", "match_arm")
    def _binding(self, node: Node) -> None:
        is_arm = node.type == "match_arm"
        value = "" if is_arm else self.visit(field(node, "value"))
        held = self.instance(field(node, "type")) or value
        self.bind_pattern(field(node, "pattern"), held if node.type == "let_declaration" else "")
        self.visit_all(field(node, part) for part in ("alternative", "value" if is_arm else "body"))

    @handles("identifier", "type_identifier", "scoped_identifier", "scoped_type_identifier")
    def _path(self, node: Node) -> str:
        path = field(node, "path")
        if path and "<" in text_of(path):
            return self.use(extend(self.visit(path), text_of(field(node, "name"))), node)
        return self.use(self.path_reference(_segments(node)), node)

    @handles("self")
    def _self(self, node: Node) -> str:
        return extend(self.owner, INSTANCE)

    @handles("reference_expression")
    def _borrow(self, node: Node) -> str:
        return self.visit(field(node, "value"))

    @handles("try_expression")
    def _try(self, node: Node) -> str:
        return extend(self.visit(first(node)), UNWRAP)

    @handles("struct_expression")
    def _struct(self, node: Node) -> str:
        self.visit(field(node, "body"))
        return extend(self.visit(field(node, "name")), INSTANCE)

    @handles("field_expression")
    def _field(self, node: Node) -> str:
        return extend(self.visit(field(node, "value")), FIELD + text_of(field(node, "field")))

    @handles("call_expression")
    def _call(self, node: Node) -> str:
        function, arguments = field(node, "function"), field(node, "arguments")
        method = field(function, "function") if first(function, "type_arguments") else function
        if not method or method.type != "field_expression":
            return self.call(self.visit(function), node, arguments)
        receiver, name = self.visit(field(method, "value")), text_of(field(method, "field"))
        result = self.call(extend(receiver, name), node, arguments)
        if name in ("unwrap", "expect"):
            return extend(receiver, UNWRAP)
        return receiver if name == "clone" else result

    @handles("token_tree")
    def _macro_arguments(self, node: Node) -> None:
        """These are not parsed, but `a::b(…)` and `a.b(…)` in them are calls all the same."""
        path: list[str] = []
        value, joint = "", ""
        for token in node.children:
            word = "" if token.type == "token_tree" else text_of(token)
            if token.type == "token_tree":
                self.visit(token)
                value, path = extend(value, CALL), []
                self.uses.update(filter(None, [value]))
            elif word.isidentifier() and joint == ".":
                value, path = extend(value, word), []
            elif word.isidentifier():
                path = [*path, word] if joint == "::" else [word]
                value = self._self(token) if path == [SELF] else self.path_reference(path)
            elif word not in (".", "::"):
                value, path = "", []
            joint = word

    @handles("attribute_item", "inner_attribute_item", "macro_definition", "lifetime", "label")
    def _no_code(self, node: Node) -> None:
        """Nothing in these names a function."""

    @handles("macro_invocation")
    def _macro(self, node: Node) -> None:
        self.visit(first(node, "token_tree"))
