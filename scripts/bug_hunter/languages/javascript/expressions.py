"""The references in the expressions and types of JavaScript and TypeScript."""

from tree_sitter import Node

from bug_hunter.languages.facts import (
    ALIAS,
    FILE_NODE,
    IMPORT,
    INSTANCE,
    STEP,
    SUPER,
    ResultUse,
    Signature,
    extend,
)
from bug_hunter.languages.javascript import call_sites
from bug_hunter.languages.syntax import children, field, first, has_token, text_of
from bug_hunter.languages.tree_reader import TreeReader, handles

FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
FUNCTION_DECLARATIONS = ("function_declaration", "generator_function_declaration")
CLASSES = ("class_declaration", "abstract_class_declaration", "class")
VARIABLES = ("lexical_declaration", "variable_declaration")
_TRANSPARENT_TYPES = ("Promise", "Readonly", "Partial", "Required", "NonNullable")
_NOTHING = ("null", "undefined")
_TEST_CALLS = ("it", "test")
_SUITE_CALLS = ("describe", "suite", "context")
_LOADERS = ("require", "import")
_MAX_TITLE_LENGTH = 100


def module_in(literal: Node | None) -> str:
    is_plain = literal is not None and literal.type == "string" and STEP not in text_of(literal)
    return IMPORT + text_of(literal)[1:-1] if is_plain else ""


def _title(literal: Node) -> str:
    """It becomes part of a node's id, which reports show and the memory keeps."""
    from bug_hunter.redaction import redact_text

    return " ".join(redact_text(text_of(literal)[1:-1]).split())[:_MAX_TITLE_LENGTH]


class ExpressionReader(TreeReader):
    transparent_types = (
        "parenthesized_expression",
        "await_expression",
        "non_null_expression",
        "satisfies_expression",
        "type_annotation",
    )
    spread_types = ("spread_element",)
    returned = ""
    suites: tuple[str, ...] = ()  # the titles of the `describe` blocks that the code is in

    def signature_of(self, function: Node) -> Signature | None:
        return call_sites.signature_of(function, self.path.removesuffix("x").endswith("ts"))

    def is_for_types(self, imported: Node) -> bool:
        node: Node | None = imported
        while node and not has_token(node, "type"):
            node = node.parent
        return node is not None

    def result_use(self, call: Node) -> ResultUse:
        return call_sites.result_use(call)

    def instance(self, annotation: Node | None) -> str:
        return extend(self.visit(annotation), INSTANCE)

    def bind(self, pattern: Node | None, value: str) -> None:
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            self.scope[text_of(pattern)] = value
        elif pattern.type == "object_pattern":
            for part in children(pattern):
                key = field(part, "key") or field(part, "left") or part
                member = extend(value, text_of(key)) if text_of(key).isidentifier() else ""
                is_import = member.startswith(IMPORT) and STEP not in value
                (self.use_import if is_import else self.use)(member, key)
                self.bind(field(part, "value") or part, member)
        elif pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            self.visit(field(pattern, "right"))
            self.bind(field(pattern, "left"), value)
        elif pattern.type in ("required_parameter", "optional_parameter"):
            default = self.visit(field(pattern, "value"))
            self.bind(field(pattern, "pattern"), self.instance(field(pattern, "type")) or default)
        elif pattern.type in ("array_pattern", "rest_pattern"):
            for part in children(pattern):
                self.bind(part, "")

    def visit_function(self, node: Node) -> str:
        """Returns the reference to its result."""
        self.visit(field(node, "type_parameters"))
        for parameter in call_sites.parameters_of(node):
            self.bind(parameter, "")
        outer, self.returned = self.returned, ""
        value = self.visit(field(node, "body"))
        inferred, self.returned = self.returned or value, outer
        return self.instance(field(node, "return_type")) or inferred

    @handles(*FUNCTION_VALUES, *FUNCTION_DECLARATIONS, "method_definition")
    def _inner_function(self, node: Node) -> None:
        with self.inner_scope():
            if node.type != "arrow_function":
                self.owner = ""
            if node.type == "function_expression":
                self.bind(field(node, "name"), "")
            self.visit_function(node)

    @handles(*CLASSES)
    def _inner_class(self, node: Node) -> None:
        with self.inner_scope():
            self.owner = ""
            self.visit_all((first(node, "class_heritage"), field(node, "body")))

    @handles("statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body")
    def _block(self, node: Node) -> None:
        with self.inner_scope():
            self.bind(field(node, "left") or field(node, "parameter"), "")
            for outer in children(node):  # declarations can be used above their line
                statement = field(outer, "declaration") or outer
                for each in children(statement) if statement.type in VARIABLES else [statement]:
                    if each.type.endswith(("_declarator", "_declaration", "_signature")):
                        self.scope[text_of(field(each, "name"))] = ""
            self.visit_all(node.named_children)

    @handles("type_parameter")
    def _type_parameter(self, node: Node) -> None:
        self.scope[text_of(field(node, "name"))] = self.visit(first(field(node, "constraint")))

    @handles("required_parameter", "optional_parameter")
    def _parameter_in_a_type(self, node: Node) -> None:
        self.visit(field(node, "type"))

    @handles("variable_declarator")
    def _declarator(self, node: Node) -> None:
        value = self.visit(field(node, "value"))
        self.bind(field(node, "name"), self.instance(field(node, "type")) or value)

    @handles("assignment_expression")
    def _assignment(self, node: Node) -> str:
        target, value = field(node, "left"), self.visit(field(node, "right"))
        name = text_of(field(target, "property"))
        if self.owner and text_of(field(target, "object")) == "this":
            key = f"{self.owner.replace(STEP, '.')}.{name}"
            if self.names.get(key, ALIAS) == ALIAS and not value.endswith("|bind|()"):
                self.names[key] = ALIAS + value
        elif text_of(target) in self.scope:
            held = self.scope[text_of(target)]
            self.scope[text_of(target)] = held or value
        else:
            self.visit(field(target, "object"))
        return value

    @handles("return_statement")
    def _return(self, node: Node) -> None:
        value = self.visit(first(node))
        self.returned = self.returned or value

    @handles("identifier", "type_identifier", "shorthand_property_identifier")
    def _name(self, node: Node) -> str:
        name = text_of(node)
        return self.scope[name] if name in self.scope else self.use(name, node)

    @handles("this", "super", "this_type")
    def _this(self, node: Node) -> str:
        if node.type == "this_type":
            return self.owner
        return extend(self.owner, INSTANCE if node.type == "this" else SUPER)

    @handles("member_expression", "nested_type_identifier", "nested_identifier")
    def _member(self, node: Node) -> str:
        holder, *_, member = node.children
        reference = extend(self.visit(holder), text_of(member))
        is_probe = reference in self.wanted and call_sites.is_probed(node)
        return reference if is_probe else self.use(reference, member)

    @handles("union_type")
    def _union(self, node: Node) -> str:
        options = [self.visit(each) for each in children(node) if text_of(each) not in _NOTHING]
        return options[0] if len(options) == 1 else ""

    @handles("as_expression")
    def _cast(self, node: Node) -> str:
        value = self.visit(first(node))
        return value if text_of(node).endswith("const") else self.instance(children(node)[-1])

    @handles("generic_type")
    def _generic(self, node: Node) -> str:
        arguments = [*map(self.visit, children(field(node, "type_arguments"))), ""]
        name = field(node, "name")
        return arguments[0] if text_of(name) in _TRANSPARENT_TYPES else self.visit(name)

    @handles("jsx_opening_element", "jsx_self_closing_element")
    def _element(self, node: Node) -> None:
        name = field(node, "name")
        self.visit_all(c for c in children(node) if c != name or not text_of(name).islower())

    @handles("jsx_closing_element", "string", "comment")
    def _no_code(self, node: Node) -> None:
        """Nothing in these names a function."""

    @handles("call_expression", "new_expression")
    def _call(self, node: Node) -> str:
        function = field(node, "function") or field(node, "constructor")
        arguments = field(node, "arguments")
        if function and function.type in ("identifier", "import") and text_of(function) in _LOADERS:
            module = module_in(first(arguments))
            is_optional = self.wanted and call_sites.is_tried(node)
            return "" if not module or is_optional else self.use_import(module, node)
        if self.uses is self.facts.uses[FILE_NODE] and self._is_test_block(node):
            return ""
        if arguments and arguments.type == "template_string":
            self.visit_all((function, arguments))
            return ""
        return self.call(self.visit(function), node, arguments)

    def _is_test_block(self, call: Node) -> bool:
        """Visit `describe(title, …)` or `it(title, …)`. Each test is a node of its own."""
        arguments = children(field(call, "arguments"))
        if len(arguments) < 2 or arguments[0].type not in ("string", "template_string"):
            return False
        word = text_of(field(call, "function")).partition(".")[0]
        if word not in _SUITE_CALLS + _TEST_CALLS:
            return False
        titles = (*self.suites, _title(arguments[0]))
        if word in _SUITE_CALLS:
            outer, self.suites = self.suites, titles
            self.visit_all(arguments)
            self.suites = outer
        else:
            with self.node(f"{word}({' > '.join(titles)})", call, "function", is_test=True):
                self.visit_all(arguments)
        return True
