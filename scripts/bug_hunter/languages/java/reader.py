"""A Java file's definitions and references."""

import re

from tree_sitter import Node

from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CALL,
    CLASS,
    IMPORT,
    INSTANCE,
    STEP,
    SUPER,
    UNKNOWN_BASE,
    Signature,
    extend,
    reference_to,
)
from bug_hunter.languages.java.layout import CONSTRUCTOR, OWN_PACKAGE
from bug_hunter.languages.syntax import children, field, first, line_of, text_of
from bug_hunter.languages.tree_reader import TreeReader, handles

_FIELD = "#"  # fields and methods may share a name
_METHOD = "()"  # marks methods in the scope, for the same reason
_TYPES = tuple(f"{kind}_declaration" for kind in ("class", "interface", "enum", "record"))
_TYPES += ("annotation_type_declaration",)
_METHODS = ("method_declaration", "constructor_declaration")
_FIELDS = ("field_declaration", "constant_declaration")
_QUALIFIED = re.compile(r"((?:[a-z_][\w$]*\.)*)(.*)", re.DOTALL)
_OBJECT_METHODS = ("equals", "hashCode", "toString", "clone", "finalize")


def _imported(dotted: str) -> str:
    """Packages are in lower case, so the first capital starts the class."""
    package, inner = _QUALIFIED.findall(f"{dotted}.")[0]
    return STEP.join(filter(None, (IMPORT + package[:-1], reference_to(inner[:-1]))))


def _members(body: Node | None) -> list[Node]:
    return [*children(body), *children(first(body, "enum_body_declarations"))]


def _is_type_name(name: str) -> bool:
    return name[:1].isupper() and not name.isupper()


class Reader(TreeReader):
    transparent_types = ("generic_type", "parenthesized_expression")
    block_types = ("block", "for_statement", "catch_clause", "try_with_resources_statement")

    def read_top_level(self) -> None:
        package = first(first(self.root, "package_declaration"), "scoped_identifier", "identifier")
        self.stars.append(IMPORT + OWN_PACKAGE + text_of(package))
        self.facts.unsure.update(_OBJECT_METHODS)
        for node in children(self.root, "import_declaration"):
            dotted = text_of(first(node, "scoped_identifier", "identifier"))
            reference, name = self.use_import(_imported(dotted), node), dotted.rpartition(".")[2]
            if first(node, "asterisk"):
                self.stars.append(reference)
            else:
                self.scope[name if name[:1].isupper() else name + _METHOD] = reference
        for node in children(self.root, *_TYPES):
            self._type(node, "")

    def _type(self, node: Node, prefix: str) -> None:
        name = prefix + text_of(field(node, "name"))
        members = _members(field(node, "body"))
        with self.inner_scope():
            self.visit(field(node, "type_parameters"))
            self.names[name] = CLASS + BASE_SEPARATOR.join(self._bases(node))
            self.owner = reference_to(name)
            self._bring_into_scope(members)
            for component in children(field(node, "parameters"), "formal_parameter"):
                own_name = text_of(field(component, "name"))
                self.names[f"{name}.{own_name}"] = ALIAS
                self.scope[own_name] = self._instance(field(component, "type"))
            for member in members:
                self._member(member, name)

    def _bases(self, node: Node) -> list[str]:
        lists = children(node, "super_interfaces", "extends_interfaces")
        types = children(field(node, "superclass"))
        types += [each for holder in lists for each in children(first(holder))]
        # Enums, records and Lombok's classes have members that nobody wrote.
        generated = node.type in ("enum_declaration", "record_declaration")
        hidden = [UNKNOWN_BASE] if generated or b"import lombok" in self.source else []
        return [self.visit(each) or UNKNOWN_BASE for each in types] + hidden

    def _bring_into_scope(self, members: list[Node]) -> None:
        """Members can be used above their declaration, and in inner classes."""
        instance = extend(self.owner, INSTANCE)
        for member in members:
            name = text_of(field(member, "name"))
            if member.type in _TYPES:
                self.scope[name] = extend(self.owner, name)
            elif member.type == "method_declaration":
                self.scope[name + _METHOD] = extend(instance, name)
            for declarator in children(member, "variable_declarator"):
                name = text_of(field(declarator, "name"))
                self.scope[name] = extend(instance, _FIELD + name)

    def _member(self, node: Node, holder: str) -> None:
        if node.type in _TYPES:
            self._type(node, f"{holder}.")
        elif node.type in _METHODS:
            self._method(node, holder)
        elif node.type in _FIELDS:
            held = self._instance(field(node, "type"))
            for declarator in children(node, "variable_declarator"):
                self.names[f"{holder}.{_FIELD}{text_of(field(declarator, 'name'))}"] = ALIAS + held
                self.visit(field(declarator, "value"))
        elif node.type == "enum_constant":
            held = extend(self.owner, INSTANCE)
            self.names[f"{holder}.{_FIELD}{text_of(field(node, 'name'))}"] = ALIAS + held
            self.visit(field(node, "arguments"))
            self._inner_class(field(node, "body"))
        elif node.type != "enum_body_declarations":
            self.visit(node)

    def _method(self, node: Node, holder: str) -> None:
        own_name = (
            text_of(field(node, "name")) if node.type == "method_declaration" else CONSTRUCTOR
        )
        name, modifiers = f"{holder}.{own_name}", text_of(first(node, "modifiers"))
        if "@Override" in modifiers:
            self.facts.unsure.add(own_name)
        with self.node(name, node, "method", is_test="@Test" in modifiers):
            self.declare(name, node, self._body(node))

    def _body(self, node: Node) -> str:
        self.visit_all(field(node, part) for part in ("type_parameters", "parameters", "body"))
        return self._instance(field(node, "type"))

    def _instance(self, type_node: Node | None) -> str:
        return extend(self.visit(type_node), INSTANCE)

    def signature_of(self, function: Node) -> Signature | None:
        parameters = field(function, "parameters")
        names = tuple(text_of(field(p, "name")) for p in children(parameters, "formal_parameter"))
        variadic = first(parameters, "spread_parameter") is not None
        return Signature(line_of(field(function, "name") or function), names, len(names), variadic)

    @handles("class_body")
    def _inner_class(self, body: Node | None) -> None:
        """An anonymous or local class. What it inherits is not known, so `this` is not either."""
        with self.inner_scope():
            self.owner = ""
            self._bring_into_scope(children(body))
            self.visit_all(children(body))

    @handles(*_TYPES)
    def _local_type(self, node: Node) -> None:
        self.scope[text_of(field(node, "name"))] = ""
        self._inner_class(field(node, "body"))

    @handles(*_METHODS, "lambda_expression")
    def _inner_function(self, node: Node) -> None:
        with self.inner_scope():
            parameters = field(node, "parameters")
            for name in [parameters, *children(parameters, "identifier")]:
                self.scope[text_of(name)] = ""
            self._body(node)

    @handles("type_parameter")
    def _type_parameter(self, node: Node) -> None:
        self.scope[text_of(first(node, "type_identifier"))] = ""

    @handles("local_variable_declaration", *_FIELDS, "spread_parameter")
    def _variables(self, node: Node) -> None:
        declared = self._instance(field(node, "type"))
        for declarator in children(node, "variable_declarator"):
            value = self.visit(field(declarator, "value"))
            is_inferred = text_of(field(node, "type")) == "var"
            self.scope[text_of(field(declarator, "name"))] = value if is_inferred else declared

    @handles(
        "formal_parameter",
        "catch_formal_parameter",
        "enhanced_for_statement",
        "resource",
        "instanceof_expression",
    )
    def _variable(self, node: Node) -> None:
        self.visit_all((field(node, "value"), field(node, "left")))
        declared = self._instance(field(node, "type") or field(node, "right"))
        self.scope[text_of(field(node, "name"))] = declared
        self.visit(field(node, "body"))

    @handles("identifier", "type_identifier")
    def _name(self, node: Node) -> str:
        name = text_of(node)
        if name in self.scope:
            return self.use(self.scope[name], node)
        if name[:1].isupper():
            return self.use(name, node)
        return extend(extend(self.owner, INSTANCE), _FIELD + name)  # an inherited field

    @handles("this", "super")
    def _this(self, node: Node) -> str:
        return extend(self.owner, INSTANCE if node.type == "this" else SUPER)

    @handles("cast_expression")
    def _cast(self, node: Node) -> str:
        self.visit(field(node, "value"))
        return self._instance(field(node, "type"))

    @handles("field_access", "scoped_type_identifier")
    def _access(self, node: Node) -> str:
        holder, *_, member = node.children
        name = text_of(member)
        is_type = _is_type_name(name) or member.type == "type_identifier"
        if is_type and text_of(holder).islower() and "." in text_of(holder):
            return self.use(_imported(f"{text_of(holder)}.{name}"), member)
        return self.use(extend(self.visit(holder), name if is_type else _FIELD + name), member)

    @handles("method_invocation")
    def _invocation(self, node: Node) -> str:
        receiver, name = field(node, "object"), text_of(field(node, "name"))
        if receiver:
            callee = extend(self.visit(receiver), name)
        elif name + _METHOD in self.scope:
            callee = self.scope[name + _METHOD]
        elif any(STEP in star for star in self.stars):  # inherited, or from a static star import
            self.uses.update(filter(None, (name, extend(extend(self.owner, INSTANCE), name))))
            callee = ""
        else:
            callee = extend(extend(self.owner, INSTANCE), name)
        return self.call(callee, node, field(node, "arguments"))

    @handles("method_reference")
    def _method_reference(self, node: Node) -> None:
        holder, *_, member = node.children
        self.use(
            extend(self.visit(holder), CALL if member.type == "new" else text_of(member)), node
        )

    @handles("object_creation_expression")
    def _creation(self, node: Node) -> str:
        created = self.call(self.visit(field(node, "type")), node, field(node, "arguments"))
        self.visit(first(node, "class_body"))
        return created

    @handles("explicit_constructor_invocation")
    def _chained_constructor(self, node: Node) -> None:
        is_super = text_of(field(node, "constructor")) == "super"
        holder = extend(self.owner, SUPER) if is_super else self.owner
        self.call(extend(holder, CONSTRUCTOR), node, field(node, "arguments"))
