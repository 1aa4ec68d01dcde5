"""Names that JavaScript and TypeScript code uses but nothing declares, and writes to constants."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from tree_sitter import Node

from bug_hunter.core import git
from bug_hunter.languages.syntax import field, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, bound_names, words
from bug_hunter.reviewers.analyzers.hits import RULES_FOLDER, Hit, rule_table
from bug_hunter.reviewers.analyzers.source import Source

MAX_SEARCHED_NAMES = 50
MAX_COMPARED_NAMES = 300
TYPO_SIMILARITY = 80  # out of 100

_HOISTING_SCOPES = FUNCTIONS | words("internal_module class_static_block")
_SCOPES = _HOISTING_SCOPES | words(
    "statement_block for_statement for_in_statement catch_clause switch_body class enum_declaration"
)
_DECLARATIONS = words("""function_declaration generator_function_declaration class_declaration
    abstract_class_declaration enum_declaration internal_module function_signature""")
_KEYWORDS = words("await yield async let")  # the grammar reads `await (x)` as a call
_SELF_NAMING = words("function_expression generator_function class")
# Names of types are not checked, and an exported name may be a type.
_UNEVALUATED = words("""type_annotation type_arguments type_parameters type_alias_declaration
    interface_declaration implements_clause function_type constructor_type object_type type_query
    nested_type_identifier tuple_type index_signature method_signature abstract_method_signature
    type_predicate_annotation asserts_annotation export_clause namespace_export jsx_closing_element
    jsx_namespace_name function_signature with_statement enum_body""")
_GLOBAL_FAMILIES = (
    r"__\w+|(HTML|SVG|CSS|DOM|IDB|RTC|WebGL|GPU|XML|Media|Audio|Performance|Speech|USB|XR)[A-Z2]\w*"
    r"|[A-Z]\w+(Event|Observer|Stream|Controller|Worker)|(Big)?(Int|Uint|Float)\d+\w*Array"
)
_BUNDLER_CONFIGS = tuple(f"*{tool}.config*" for tool in words("vite webpack rollup esbuild tsup"))
_MODULE = r"(?m)^\s*(?:import\b[^(]|export\s)|\brequire\(|\bexports\b"


def misused_names(source: Source, root: Path | None) -> list[Hit]:
    # A component's compiler adds names, such as Svelte's `$store` and Nuxt's automatic imports.
    if source.dialect == "component":
        return []
    if source.root.has_error or re.search(r"\.d\.[cm]?ts$", source.path):
        return []
    scopes, rules = _Scopes(source.root), rule_table("general")
    undefined: dict[str, Hit] = {}
    hits = []
    for name, use, scope in scopes.uses:
        is_constant = scopes.is_constant(name, scope)
        if is_constant is None and name not in _known_globals() and not _is_html_tag(use):
            undefined.setdefault(name, Hit(rules["js-undefined-name"], source, *use.byte_range))
        elif is_constant and _is_assigned(use):
            hits.append(Hit(rules["js-const-assignment"], source, *use.byte_range))
    names = [name for name in undefined if not _is_global(name, source)]
    provided = _project_globals(root, tuple(names[:MAX_SEARCHED_NAMES])) if root and names else ()
    return hits + [_graded(undefined[name], scopes) for name in names if name not in provided]


class _Scopes:
    """Every declaration with the scope where it can be seen, and every use."""

    def __init__(self, root: Node) -> None:
        self.declared: dict[str, dict[Node, bool]] = defaultdict(dict)  # constant in this scope?
        self.uses: list[tuple[str, Node, Node]] = []  # with the innermost scope
        self._binders: set[Node] = set()
        self._outer: dict[Node, Node] = {}
        pending = [(root, root, root)]
        while pending:
            node, block, function = pending.pop()
            kind = node.type
            if kind in ("identifier", "shorthand_property_identifier"):
                if node not in self._binders:
                    self.uses.append((text_of(node), node, block))
                continue
            if kind in _BINDING:
                self._declare(node, block, function)
            if kind not in _UNEVALUATED:
                if kind in _SCOPES:
                    self._outer[node], block = block, node
                function = node if kind in _HOISTING_SCOPES else function
                pending += [(child, block, function) for child in reversed(node.named_children)]

    def is_constant(self, name: str, scope: Node | None) -> bool | None:
        """None if no declaration reaches the scope."""
        declared = self.declared.get(name, {})
        while scope and scope not in declared:
            scope = self._outer.get(scope)
        return declared[scope] if scope else None

    def _declare(self, node: Node, block: Node, function: Node) -> None:
        for pattern, scope, is_constant in _bindings(node, block, function):
            if pattern is None:
                continue
            is_class_name = pattern.type == "type_identifier"
            for name in [pattern] if is_class_name else bound_names(pattern):
                self._binders.add(name)
                scopes = self.declared[text_of(name)]
                scopes[scope] = is_constant and scopes.get(scope, True)


_BINDING = (
    FUNCTIONS
    | _DECLARATIONS
    | words("""class lexical_declaration variable_declaration using_declaration import_statement
        import_alias catch_clause for_in_statement""")
)


def _bindings(node: Node, block: Node, function: Node) -> Iterator[tuple[Node | None, Node, bool]]:
    """Each pattern that the node binds, with its scope and whether it is constant."""
    kind = node.type
    if kind in _DECLARATIONS:
        yield field(node, "name"), function, False
    elif kind in _SELF_NAMING:
        yield field(node, "name"), node, False
    if kind in FUNCTIONS or kind == "catch_clause":
        yield field(node, "parameters", "parameter"), node, False
    elif kind in ("import_statement", "import_alias"):
        yield node, block, True
    elif kind == "for_in_statement" and (keyword := text_of(field(node, "kind"))):
        yield field(node, "left"), function if keyword == "var" else node, keyword == "const"
    elif kind in ("lexical_declaration", "variable_declaration", "using_declaration"):
        scope = function if kind == "variable_declaration" else block
        yield node, scope, node.children[0].type == "const"


def _is_html_tag(name: Node) -> bool:
    is_tag = name.parent and name.parent.type in ("jsx_opening_element", "jsx_self_closing_element")
    return bool(is_tag) and text_of(name)[:1].islower()


def _is_assigned(use: Node) -> bool:
    parent = use.parent
    return parent is not None and (
        parent.type == "update_expression"
        or (parent.type.endswith("assignment_expression") and field(parent, "left") == use)
    )


@cache
def _known_globals() -> frozenset[str]:
    text = (RULES_FOLDER / "javascript-globals.txt").read_text(encoding="utf-8")
    return words(re.sub("#.*", "", text)) | _KEYWORDS


def _is_global(name: str, source: Source) -> bool:
    """Whether the name looks like the platform's, or the file itself treats it as a global."""
    listed = source.find(r"/\* *globals? [^*]*|declare global[\s\S]*")
    return (
        re.fullmatch(_GLOBAL_FAMILIES, name) is not None
        or name in source.find(r"\b(?:typeof |using |(?:window|globalThis|global|self)\.)([\w$]+)")
        or any(name in re.findall(r"[\w$]+", text) for text in listed)
    )


@cache
def _project_globals(root: Path, names: tuple[str, ...]) -> frozenset[str]:
    """The names that typings, settings, a bundler or an assignment make global in this project."""
    choice = "|".join(name.replace("$", "[$]") for name in names)
    search = ("grep", "--untracked", "-IhoE", "-e")
    assigned = rf"(window|globalThis|global|self)( as any\))?\.({choice}) *=[^=]"
    declared = rf"(var|const|let|function|class|namespace|enum) ({choice})\b|({choice})[\"']?:"
    settings = ("*.d.ts", "*eslint*", "*jshintrc", "*biome.json*")
    searches = [(assigned, ("*.[jt]s", "*.[jt]sx", "*.html")), (declared, settings)]
    # A bundler's config names the constants that it replaces, and has the imports that it adds.
    constants = "|".join(name for name in choice.split("|") if name.isupper())
    injected = rf"[\"'`]import .*\b({choice})\b" + (rf"|\b({constants})\b" if constants else "")
    searches.append((injected, _BUNDLER_CONFIGS))
    found = []
    for pattern, paths in searches:
        try:
            found.append(
                git.git(root, *search, pattern, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "0"})
            )
        except git.GitError:  # git grep fails when nothing matches
            continue
    return frozenset(re.findall(r"[\w$]+", b" ".join(found).decode(errors="replace")))


def _graded(hit: Hit, scopes: _Scopes) -> Hit:
    """A plain script shares its globals with the other scripts of a page, which we do not see."""
    from rapidfuzz import fuzz, process

    name, source = hit.code, hit.source
    if name in scopes.declared:
        return replace(hit, detail=" The declaration of that name is in another block.")
    candidates = sorted(islice(scopes.declared, MAX_COMPARED_NAMES), reverse=True)
    similar = process.extractOne(name, candidates, scorer=fuzz.ratio, score_cutoff=TYPO_SIMILARITY)
    hit = replace(hit, detail=f" Is `{similar[0]}` meant?" if similar else "")
    is_module = source.find(_MODULE) or source.path.endswith((".mjs", ".cjs"))
    is_page_script = not is_module and (
        hit.is_in_test
        or re.search(r"(^|/)(static|public|assets)/", source.path)
        or source.find(r"\b(?:window|document|jQuery)\b|\$\(")
    )
    is_auto_import = re.match(r"(use|define)[A-Z]", name) and "react" not in source.text
    is_typo = similar and similar[0].lower() != name.lower()
    return hit.doubted_if((is_page_script and not is_typo) or is_auto_import)
