"""The definitions, imports and exports of a JavaScript or TypeScript file."""

from tree_sitter import Node

from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CLASS,
    FUNCTION,
    NAMESPACE,
    PROPERTY,
    UNKNOWN_BASE,
    extend,
    reference_to,
)
from bug_hunter.languages.javascript.call_sites import parameters_of
from bug_hunter.languages.javascript.expressions import (
    CLASSES,
    FUNCTION_DECLARATIONS,
    FUNCTION_VALUES,
    VARIABLES,
    ExpressionReader,
    module_in,
)
from bug_hunter.languages.javascript.layout import CONSTRUCTOR, DEFAULT, EXPORT
from bug_hunter.languages.syntax import children, field, first, has_token, text_of

_METHODS = ("method_definition", "abstract_method_signature")
_FUNCTIONS = (*FUNCTION_VALUES, *FUNCTION_DECLARATIONS, *_METHODS, "function_signature")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_COMMON_JS = ("module.exports", "exports")


def _unwrapped(value: Node | None) -> Node | None:
    while value and value.type in _WRAPPERS:
        value = first(value)
    return value


def _wraps_function(value: Node) -> bool:
    """`memo(() => …)`, `React.forwardRef(function …)`: the result is taken to be a function."""
    callee = text_of(field(value, "function")).removeprefix("React.")
    return callee.isidentifier() and first(field(value, "arguments"), *FUNCTION_VALUES) is not None


class Reader(ExpressionReader):
    def read_top_level(self) -> None:
        for statement in children(self.root):
            self._statement(statement)
        is_script = not self.stars and not any(name.startswith(EXPORT) for name in self.names)
        if is_script and b"exports" in self.source:  # exported in a way that is not followed
            self.stars.append(UNKNOWN_BASE)

    def _statement(self, node: Node) -> list[str]:
        """Returns the names that it declares."""
        inner = first(node)
        if node.type == "import_statement":
            self._import(node)
        elif node.type == "export_statement":
            self._export(node)
        elif node.type in VARIABLES:
            return [name for each in children(node) for name in self._variable(each)]
        elif node.type == "ambient_declaration" and inner:
            return self._statement(inner)
        elif name := text_of(field(node, "name")):
            self._define(name, node, node)
            return [name]
        elif node.type == "expression_statement" and inner and field(inner, "left"):
            self._assign(inner)
        else:
            self.visit(node)
        return []

    def _import(self, node: Node) -> None:
        clause = first(node, "import_clause", "import_require_clause")
        if not (module := module_in(field(node, "source") or field(clause, "source"))):
            return
        self.use_import(module, node)
        for part in children(clause, "identifier"):
            self.names[text_of(part)] = ALIAS + self.use_import(extend(module, DEFAULT), part)
        for part in children(clause, "namespace_import"):
            self.names[text_of(first(part))] = ALIAS + module
        for item in children(first(clause, "named_imports")):
            name = text_of(field(item, "name"))
            reference = self.use_import(extend(module, name), item)
            self.names[text_of(field(item, "alias")) or name] = ALIAS + reference

    def _export(self, node: Node) -> None:
        module = module_in(field(node, "source"))
        is_default = has_token(node, DEFAULT) or has_token(node, "=")
        if declaration := field(node, "declaration"):
            for name in self._statement(declaration):
                self.names[EXPORT + (DEFAULT if is_default else name)] = ALIAS + name
        elif is_default:
            self._export_value(DEFAULT, children(node)[-1], node)
        elif clause := first(node, "export_clause"):
            for item in children(clause):
                name = text_of(field(item, "name"))
                source = self.use_import(extend(module, name), item) if module else name
                self.names[EXPORT + (text_of(field(item, "alias")) or name)] = ALIAS + source
        elif namespace := first(node, "namespace_export"):
            self.names[EXPORT + text_of(first(namespace))] = ALIAS + self.use_import(module, node)
        elif module:
            self.stars.append(self.use_import(module, node))

    def _export_value(self, exported: str, value: Node | None, span: Node) -> None:
        if not _is_name(exported):  # a computed key can export any name
            self.stars.append(UNKNOWN_BASE)
            self.visit(value)
            return
        if value is None or value.type in ("identifier", "member_expression"):
            self.names[EXPORT + exported] = ALIAS + self.visit(value)
            return
        name = text_of(field(value, "name")) or exported
        name = f"exports_{name}" if name in self.names else name
        self._define(name, value, span)
        self.names[EXPORT + exported] = ALIAS + name

    def _assign(self, node: Node) -> None:
        """CommonJS exports, and methods put on a prototype or an object."""
        target, value = field(node, "left"), field(node, "right")
        holder, member = text_of(field(target, "object")), _assigned_member(target)
        holder = holder.removesuffix(".prototype")
        if value and value.type == "assignment_expression":  # exports = module.exports = f
            self._assign(value)
            value = field(value, "left")
        if text_of(target) == "module.exports":
            self._export_all(value, node)
        elif holder in _COMMON_JS:
            self._export_value(member, value, node)
        elif member and holder in self.names and value and value.type in FUNCTION_VALUES:
            if self.names[holder] == ALIAS:
                self.names[holder] = NAMESPACE + UNKNOWN_BASE
            with self.inner_scope():
                self.owner = holder
                self._define(f"{holder}.{member}", value, node)
        else:
            self.visit(node)

    def _export_all(self, value: Node | None, span: Node) -> None:
        if value is None or value.type != "object":
            self._export_value(DEFAULT, value, span)
            return
        for item in children(value):
            if item.type == "spread_element":
                self.stars.append(self.visit(first(item)) or UNKNOWN_BASE)
            elif item.type == "shorthand_property_identifier":
                self.names[EXPORT + text_of(item)] = ALIAS + self.visit(item)
            else:
                self._export_value(_key(item), field(item, "value") or item, item)

    def _variable(self, declarator: Node) -> list[str]:
        target, value = field(declarator, "name"), _unwrapped(field(declarator, "value"))
        if value and text_of(field(value, "left")) in _COMMON_JS:  # var app = exports = {}
            self.names[EXPORT + DEFAULT] = ALIAS + text_of(target)
        if target and target.type == "identifier" and value and _is_definition(value):
            self._define(text_of(target), value, declarator)
            return [text_of(target)]
        with self.inner_scope():
            self.visit(declarator)
            self.names.update({name: ALIAS + held for name, held in self.scope.items()})
            return list(self.scope)

    def _define(self, name: str, value: Node | None, span: Node) -> None:
        value = _unwrapped(value)
        if value is None:
            self.names.setdefault(name, ALIAS + self.instance(field(span, "type")))
        elif value.type in _FUNCTIONS or _wraps_function(value):
            self._function(name, value, span)
        elif value.type in (*CLASSES, "interface_declaration", "object"):
            self._holder(name, value)
        elif value.type.endswith("_declaration"):  # a type alias or an enum
            with self.inner_scope():
                self.visit(field(value, "type_parameters"))
                self.names.setdefault(name, ALIAS + self.visit(field(value, "value")))
        else:
            held = self.visit(value)
            self.names[name] = ALIAS + (self.instance(field(span, "type")) or held)

    def _function(self, name: str, value: Node, span: Node) -> None:
        is_accessor = has_token(value, "get") or has_token(value, "set")
        with self.node(name, span, "method" if "." in name else "function"):
            if value.type == "call_expression":
                self.visit(value)
            returned = self.visit_function(value)
            self.declare(name, value, returned, PROPERTY if is_accessor else FUNCTION)
            if self.detailed and field(span, "type"):  # the type says how it is called
                self.facts.signatures[name].append(None)
            if name.endswith(f".{CONSTRUCTOR}"):
                self._parameter_properties(name.removesuffix(CONSTRUCTOR), value)

    def _parameter_properties(self, prefix: str, constructor: Node) -> None:
        for parameter in parameters_of(constructor):
            if first(parameter, "accessibility_modifier") or has_token(parameter, "readonly"):
                name = text_of(field(parameter, "pattern"))
                self.names[prefix + name] = ALIAS + self.scope.get(name, "")

    def _holder(self, name: str, node: Node) -> None:
        """A class, an interface or an object literal."""
        with self.inner_scope():
            self.visit(field(node, "type_parameters"))
            bases = [self.visit(base) or UNKNOWN_BASE for base in _bases(node)]
            kind = NAMESPACE if node.type == "object" else CLASS
            if node.type != "interface_declaration" or name not in self.names:
                self.names[name] = kind + BASE_SEPARATOR.join(bases)
            self.owner = reference_to(name)
            for member in children(field(node, "body") or node):
                self._member_of(name, member)

    def _member_of(self, holder: str, member: Node) -> None:
        key = _key(member)
        if member.type == "shorthand_property_identifier":
            self.names[f"{holder}.{text_of(member)}"] = ALIAS + self.visit(member)
        elif not _is_name(key):
            self.visit(member)
        else:
            value = member if member.type in _METHODS else field(member, "value")
            self._define(f"{holder}.{key}", value, member)


def _key(member: Node) -> str:
    named = field(member, "name") or field(member, "key") or field(member, "property")
    return text_of(named).strip("'\"")


def _is_name(key: str) -> bool:
    return key.lstrip("#").replace("$", "_").isidentifier()


def _assigned_member(target: Node | None) -> str:
    """`b` for `a.b` and for `a["b"]`. Empty if the key is computed."""
    index = field(target, "index")
    key = (
        text_of(index)[1:-1]
        if index and index.type == "string"
        else text_of(field(target, "property"))
    )
    return key if _is_name(key) else ""


def _is_definition(value: Node) -> bool:
    return value.type in (*FUNCTION_VALUES, "class", "object") or _wraps_function(value)


def _bases(node: Node) -> list[Node | None]:
    heritage = children(first(node, "class_heritage")) + children(node, "extends_type_clause")
    bases: list[Node | None] = [first(spread) for spread in children(node, "spread_element")]
    for clause in heritage:
        parts = children(clause) if clause.type.endswith("_clause") else [clause]
        bases += [part for part in parts if part.type != "type_arguments"]
    return bases
