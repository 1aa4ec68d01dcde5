"""Checks that relate a match to declarations and statements elsewhere in its file."""

import re
from dataclasses import replace

from tree_sitter import Node

from bug_hunter.languages.syntax import ancestors, descendants, field, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, scopes_around
from bug_hunter.reviewers.analyzers.hits import Hit

_BOXED = "String|Integer|Long|Double|BigDecimal"


def _at(hit: Hit, node: Node, detail: str = "") -> Hit:
    return replace(hit, start=node.start_byte, end=node.end_byte, detail=detail)


def _subject(hit: Hit) -> str:
    return re.escape(text_of(hit.input))


def _function_text(hit: Hit) -> tuple[str, str]:
    """The text of the outermost function around the match, before it and after it."""
    function = scopes_around(hit.node)[-2:][0]
    source = hit.source
    return source.slice(function.start_byte, hit.start), source.slice(hit.end, function.end_byte)


def duplicate_label(hit: Hit) -> Hit | None:
    """The first key of an object, or value of a switch, that repeats an earlier one."""
    seen = set()
    for child in hit.node.named_children:
        label = field(child, "key", "value")
        if label and label.type != "computed_property_name":
            name = text_of(label)
            if child.type == "pair" and label.type == "string":
                name = name[1:-1]
            if name in seen:
                return _at(hit, label)
            seen.add(name)
    return None


def async_function(hit: Hit) -> Hit | None:
    owner, _, name = re.split(r"[(<]", hit.code)[0].strip().rpartition(".")
    if owner:
        declared, plain = r"\basync (\w+)\(", r"(?m)^ *(?:\w+ )?(?<!async )(\w+)\(.*\{$"
    else:
        declared = r"\b(?:async function|(?:const|let)(?= \w+ = async\b)) (\w+)"
        plain = r"(?:(?<!async )function |\b(?=\w+ = (?!async)))(\w+)"
    return hit if name in hit.source.find(declared) and name not in hit.source.find(plain) else None


def missing_import(hit: Hit) -> Hit | None:
    """Any other mention of the name may be an import or a variable."""
    name = text_of(hit.input)
    if name in hit.source.find(r'["/](\w+)(?:/v\d+)?"'):
        return None
    imports = "".join(
        text_of(n) for n in hit.source.root.children if n.type == "import_declaration"
    )
    code = re.sub(r'//.*|"(?:\\.|[^"\\\n])*"', "", "".join(_function_text(hit)))
    declared = rf"(?<![.\w]){name}\b(?!\.)"
    if (
        name in imports
        or re.search(declared, code)
        or re.search(rf"(?m)^(var |\t){name}\b *[ =]", hit.source.text)
    ):
        return None
    return _at(hit, hit.input)


def nil_map(hit: Hit) -> Hit | None:
    before, _ = _function_text(hit)
    name = _subject(hit)
    declaration = (
        re.search(rf"(?m)\bvar {name} map\[[^=\n]*$", before) if "var " in before else None
    )
    if not declaration:
        return None
    is_made = re.search(rf"\b{name}\b[\w, ]*:?=|&{name}\b", before[declaration.end() :])
    return None if is_made else hit


def returns_while_locked(hit: Hit) -> Hit | None:
    """An early return between a lock and its unlock in one block, with no unlock of its own."""
    mutex, _, method = hit.code.rpartition(".")
    unlock = f"{mutex}.{method.replace('Lock', 'Unlock')}"
    statement, early = next(ancestors(hit.node)).next_named_sibling, None
    while statement and unlock not in text_of(statement):
        nested = descendants(statement, stop_at=FUNCTIONS)
        early = early or next((node for node in nested if node.type == "return_statement"), None)
        statement = statement.next_named_sibling
    if early and text_of(statement) == unlock and f"defer {unlock}" not in _function_text(hit)[0]:
        return _at(hit, early, mutex)
    return None


def boxed_operands(hit: Hit) -> Hit | None:
    before, after = _function_text(hit)
    names = [text_of(field(hit.node, side)) for side in ("left", "right")]
    declarations = [re.search(rf"\b({_BOXED}) {re.escape(name)}\b", before) for name in names]
    if not (declarations[0] and declarations[1]) or re.search(r"equals\(|compareTo\(", after):
        return None
    return replace(hit, detail=declarations[0][1])


def never_closed(hit: Hit) -> Hit | None:
    """Whoever is handed the resource may close it."""
    name = _subject(hit)
    escapes = rf"\b{name}\.close\(|(return|=|new \w+\(|(?i:close)\w*\(|try *\() *{name}\b(?!\.)"
    return None if re.search(escapes, _function_text(hit)[1]) else hit


CHECKS = (
    duplicate_label,
    async_function,
    missing_import,
    nil_map,
    returns_while_locked,
    boxed_operands,
    never_closed,
)
