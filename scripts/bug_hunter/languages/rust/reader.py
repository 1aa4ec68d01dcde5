"""A Rust file's items."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from bug_hunter.languages.facts import (
    ALIAS,
    BASE_SEPARATOR,
    CLASS,
    IMPORT,
    NAMESPACE,
    STEP,
    Signature,
    extend,
    reference_to,
)
from bug_hunter.languages.rust.expressions import FIELD, GLOB, ExpressionReader, use_paths
from bug_hunter.languages.rust.layout import SELF
from bug_hunter.languages.syntax import children, field, first, line_of, subtree, text_of

_TYPES = ("struct_item", "enum_item", "union_item", "trait_item")
_FUNCTIONS = ("function_item", "function_signature_item")
_TEST_ATTRIBUTE = re.compile(r"#\[(cfg\(test\)|[\w:]*test\b)")
_ORDER = {"use_declaration": 0, "impl_item": 2}


def _attributes(item: Node) -> Iterator[Node]:
    while (before := item.prev_named_sibling) and before.type == "attribute_item":
        yield (item := before)


def _is_test(item: Node) -> bool:
    return any(_TEST_ATTRIBUTE.match(text_of(attribute)) for attribute in _attributes(item))


class Reader(ExpressionReader):
    in_tests = False

    def read_top_level(self) -> None:
        declared = (each for each in children(self.root, "mod_item") if not field(each, "body"))
        self.file_modules = frozenset(text_of(field(each, "name")) for each in declared)
        self._items(self.root)

    def _qualified(self, name: str) -> str:
        return ".".join((*self.modules, name))

    def _items(self, holder: Node | None) -> None:
        items = children(holder)
        for item in items if self.modules else ():
            name = text_of(field(item, "name"))
            self.bind_import(name, reference_to(self._qualified(name)))
        # Types come before `impl` blocks, which add to them wherever they stand.
        for item in sorted(items, key=lambda each: _ORDER.get(each.type, 1)):
            self._item(item, self._qualified(text_of(field(item, "name"))))

    def _item(self, item: Node, name: str) -> None:
        if item.type == "use_declaration":
            self._use(item)
        elif item.type in _FUNCTIONS:
            self._function(item, name, "function")
        elif item.type in _TYPES:
            self._type(item, name)
        elif item.type == "impl_item":
            self._impl(item)
        elif item.type == "mod_item":
            self._module(item, name)
        elif item.type in ("const_item", "static_item"):
            self.names[name] = ALIAS + self.instance(field(item, "type"))
            self.visit(field(item, "value"))
        elif item.type == "type_item":
            with self.inner_scope():
                self.bind_generics(item)
                self.names[name] = ALIAS + self.visit(field(item, "type"))
        elif item.type == "macro_definition":
            self.names.setdefault(name, ALIAS)
        else:
            self._opaque(item)

    def _opaque(self, item: Node) -> None:
        """A macro or an `extern` block may define any name that it mentions."""
        self.visit(item)
        if self.detailed:
            self.facts.unsure.update(text_of(n) for n in subtree(item) if n.type == "identifier")

    def _use(self, item: Node) -> None:
        for name, path, place in use_paths(field(item, "argument"), []):
            reference = self.path_reference(path)
            if not reference or reference in (name, IMPORT + SELF):
                continue
            self.use_import(reference, place)
            if name == GLOB:
                self.stars.append(reference)
                continue
            self.names[self._qualified(name)] = ALIAS + reference
            if self.modules:
                self.bind_import(name, reference)

    def _module(self, item: Node, name: str) -> None:
        if not field(item, "body"):
            if not self.modules and not any("path" in text_of(each) for each in _attributes(item)):
                self.use_import(IMPORT + name, item)
            return
        self.names[name] = NAMESPACE
        outer = self.modules, self.in_tests
        self.modules, self.in_tests = tuple(name.split(".")), self.in_tests or _is_test(item)
        with self.inner_scope():
            self._items(field(item, "body"))
        self.modules, self.in_tests = outer

    def _type(self, item: Node, name: str) -> None:
        with self.inner_scope():
            self.bind_generics(item)
            bases = filter(None, map(self.visit, children(field(item, "bounds"))))
            self.names[name] = CLASS + BASE_SEPARATOR.join(bases)
            self.owner = reference_to(name)
            self._members(item, name)

    def _members(self, item: Node, holder: str) -> None:
        for member in children(field(item, "body")):
            name = text_of(field(member, "name"))
            if member.type in _FUNCTIONS:
                self._function(member, f"{holder}.{name}", "method")
            elif member.type == "field_declaration":
                held = self.instance(field(member, "type"))
                self.names[f"{holder}.{FIELD}{name}"] = ALIAS + held
            elif name:
                self.names[f"{holder}.{name}"] = ALIAS
            else:
                self._opaque(member)
            if field(item, "trait"):  # the trait's default, or a derive, can take its place
                self.facts.unsure.add(name)

    def _impl(self, item: Node) -> None:
        """For a type from elsewhere, the block makes a class here that derives from it."""
        written = field(item, "type")
        while written and written.type in ("generic_type", "reference_type"):
            written = field(written, "type")
        words = re.findall(r"\w+", text_of(written)) or ["impl"]
        name = self._qualified(words[-1])
        with self.inner_scope():
            self.bind_generics(item)
            target, trait = self.visit(written), self.visit(field(item, "trait"))
            entry = self.names.get(name) or ALIAS + self._through_globs(target)
            if entry[0] in (ALIAS, CLASS):
                bases = dict.fromkeys(filter(None, [*entry[1:].split(BASE_SEPARATOR), trait]))
                self.names[name] = CLASS + BASE_SEPARATOR.join(bases)
            self.owner = reference_to(name)
            self._members(item, name)

    def _through_globs(self, target: str) -> str:
        if STEP in target or self.modules:
            return target
        return BASE_SEPARATOR.join(extend(star, target) for star in self.stars if target)

    def _function(self, item: Node, name: str, kind: str) -> None:
        with self.node(name, item, kind, self.in_tests or _is_test(item)):
            self.declare(name, item, self.visit_function(item))

    def first_line(self, span: Node) -> int:
        return min(map(line_of, (span, *_attributes(span))))

    def signature_of(self, function: Node) -> Signature | None:
        parameters = field(function, "parameters")
        if first(parameters, "attribute_item"):  # `#[cfg]` may take a parameter away
            return None
        names = [text_of(field(each, "pattern")) for each in children(parameters, "parameter")]
        receiver = first(parameters, "self_parameter") is not None or SELF in names
        own = tuple(name for name in names if name != SELF)
        is_async = "async" in text_of(first(function, "function_modifiers"))
        return Signature(line_of(function), own, len(own), is_async=is_async, receiver=receiver)
