"""A Go file's definitions and references."""

import re

from tree_sitter import Node

from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CLASS,
    IMPORT,
    INSTANCE,
    UNKNOWN_BASE,
    Signature,
    extend,
)
from bug_hunter.languages.go.layout import OWN_PACKAGE
from bug_hunter.languages.syntax import children, field, first, has_token, line_of, subtree, text_of
from bug_hunter.languages.tree_reader import TreeReader, handles

_VERSION_SUFFIX = re.compile(r"[/.]v\d+$")


def _names(declaration: Node) -> list[str]:
    return [text_of(name) for name in declaration.children_by_field_name("name") if name.is_named]


class Reader(TreeReader):
    transparent_types = (
        "pointer_type",
        "parenthesized_expression",
        "unary_expression",
        "generic_type",
    )
    block_types = (
        "block",
        "if_statement",
        "for_statement",
        "expression_case",
        "communication_case",
    )
    spread_types = ("variadic_argument",)

    def read_top_level(self) -> None:
        self.stars.append(IMPORT + OWN_PACKAGE)
        for node in children(self.root):
            if node.type in ("function_declaration", "method_declaration"):
                self._function(node, self._receiver_type(node))
                continue
            for spec in [
                *children(node),
                *children(first(node, "var_spec_list", "import_spec_list")),
            ]:
                self._specification(spec)

    def _specification(self, spec: Node) -> None:
        if spec.type == "import_spec":
            self._import(spec)
        elif spec.type == "type_spec":
            self._type(text_of(field(spec, "name")), field(spec, "type"))
        elif spec.type == "type_alias":
            self.names[text_of(field(spec, "name"))] = ALIAS + self.visit(field(spec, "type"))
        elif spec.type in ("var_spec", "const_spec"):
            self._variables(spec)
            self.names.update({name: ALIAS + self.scope.pop(name, "") for name in _names(spec)})

    def _import(self, spec: Node) -> None:
        path = text_of(field(spec, "path"))[1:-1]
        usual = _VERSION_SUFFIX.sub("", path).rpartition("/")[2].removeprefix("go-")
        name = text_of(field(spec, "name")) or usual
        if name == ".":
            self.stars.append(IMPORT + path)
        self.scope[name] = self.use_import(IMPORT + path, spec)

    def _type(self, name: str, definition: Node | None) -> None:
        bases = []
        for member in children(first(definition, "field_declaration_list")):
            held = self.visit(field(member, "type"))
            if not (fields := _names(member)):
                bases.append(held or UNKNOWN_BASE)
                fields = [held.rpartition("|")[2]]
            self.names.update({f"{name}.{each}": ALIAS + extend(held, INSTANCE) for each in fields})
        for method in children(definition, "method_elem"):
            self._function(method, name)
        bases += [self.visit(first(e)) or UNKNOWN_BASE for e in children(definition, "type_elem")]
        self.names[name] = CLASS + BASE_SEPARATOR.join(bases)

    def _receiver_type(self, node: Node) -> str:
        inside = subtree(field(first(field(node, "receiver")), "type"))
        return text_of(next((each for each in inside if each.type == "type_identifier"), None))

    def _function(self, node: Node, holder: str) -> None:
        name = ".".join(filter(None, (holder, text_of(field(node, "name")))))
        with self.node(name, node, "method" if holder else "function"):
            self.declare(name, node, self._body(node))

    def _body(self, node: Node) -> str:
        """Returns the reference to the first result."""
        self.visit_all(field(node, part) for part in ("type_parameters", "receiver", "parameters"))
        result = field(node, "result")
        returned = self.visit(result)
        if result and result.type == "parameter_list":
            returned = self.visit(field(first(result), "type"))
        self.visit(field(node, "body"))
        return extend(returned, INSTANCE)

    def signature_of(self, function: Node) -> Signature | None:
        parameters = field(function, "parameters")
        plain = children(parameters, "parameter_declaration")
        names = tuple(name for each in plain for name in _names(each) or ["_"])
        variadic = len(plain) < len(children(parameters))
        is_method = function.type != "function_declaration"
        return Signature(line_of(function), names, len(names), variadic, receiver=is_method)

    def may_spread(self, arguments: list[Node]) -> bool:
        """In `f(g())`, `g` may return several values."""
        types = [argument.type for argument in arguments]
        return types == ["call_expression"] or super().may_spread(arguments)

    @handles("func_literal")
    def _literal(self, node: Node) -> None:
        with self.inner_scope():
            self._body(node)

    @handles("type_switch_statement")
    def _type_switch(self, node: Node) -> None:
        with self.inner_scope():
            self.visit_all((field(node, "initializer"), field(node, "value")))
            self.scope.update(dict.fromkeys(map(text_of, children(field(node, "alias"))), ""))
            self.visit_all(children(node, "type_case", "default_case"))

    @handles("identifier", "type_identifier", "package_identifier")
    def _name(self, node: Node) -> str:
        name = text_of(node)
        return self.scope[name] if name in self.scope else self.use(name, node)

    @handles("selector_expression", "qualified_type")
    def _selector(self, node: Node) -> str:
        holder, *_, member = node.children
        return self.use(extend(self.visit(holder), text_of(member)), member)

    @handles("call_expression")
    def _call(self, node: Node) -> str:
        function, arguments = field(node, "function"), field(node, "arguments")
        if text_of(function) == "new":
            return extend(self.visit(first(arguments)), INSTANCE)
        return self.call(self.visit(function), node, arguments)

    @handles("composite_literal", "type_assertion_expression")
    def _typed_value(self, node: Node) -> str:
        self.visit_all((field(node, "operand"), field(node, "body")))
        return extend(self.visit(field(node, "type")), INSTANCE)

    @handles("keyed_element")
    def _keyed(self, node: Node) -> None:
        self.visit(children(node)[-1])  # the key is most often the name of a field

    @handles(
        "var_spec",
        "const_spec",
        "parameter_declaration",
        "variadic_parameter_declaration",
        "type_parameter_declaration",
        "type_spec",
    )
    def _variables(self, node: Node) -> None:
        declared = extend(self.visit(field(node, "type")), INSTANCE)
        values = [self.visit(value) for value in children(field(node, "value"))]
        if node.type not in ("var_spec", "const_spec", "parameter_declaration"):
            declared = ""
        for index, name in enumerate(_names(node)):
            self.scope[name] = declared or "".join(values[index : index + 1])

    @handles("short_var_declaration", "range_clause", "receive_statement")
    def _short(self, node: Node) -> None:
        right = field(node, "right")
        is_list = node.type == "short_var_declaration"
        values = [self.visit(value) for value in (children(right) if is_list else [right])]
        for index, name in enumerate(
            children(field(node, "left")) if has_token(node, ":=") else ()
        ):
            self.scope[text_of(name)] = "".join(values[index : index + 1]) if is_list else ""
