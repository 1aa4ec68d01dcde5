"""Checks that read the code around a match: its purpose, and declarations elsewhere in the file."""

import re
from dataclasses import replace

from bug_hunter.languages.syntax import ancestors, descendants, field, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, scopes_around
from bug_hunter.reviewers.analyzers.hits import Hit
from bug_hunter.reviewers.analyzers.source import is_tooling_path

_SECRET = (
    r"(?i:password|passwd|secret|api_?key|session_?(id|key)|reset_?code|csrf|token(?!s|i[zs]))"
)
_SHORT_SECRET = r"(?<![a-z])(otp|salt|nonce)(?![a-z])|Otp|Salt|Nonce"
_BRANCHES = (
    "if_statement",
    "if_expression",
    "conditional_expression",
    "ternary_expression",
    "expression_case",
    "switch_case",
    "match_arm",
)
_PROGRAM_IMPORT = (
    r"""(?:from |require\()['"]"""
    r"""(?:commander|yargs|cac|inquirer|ora|esbuild|rollup|rolldown|webpack)['"/]"""
)
_BOXED = "String|Integer|Long|Double|BigDecimal"
_HANDLER = r"\b(req|request|res|reply|ctx|Request|Response|Json|State|Path\(|IntoResponse)\b"


def _line_and_function_name(hit: Hit) -> str:
    """The match's line, and the name of its function."""
    function = scopes_around(hit.node)[0]
    return f"{hit.source.lines[hit.line - 1]} {text_of(field(function, 'name'))}"


def about_secrets(hit: Hit) -> Hit | None:
    return hit if re.search(f"{_SECRET}|{_SHORT_SECRET}", _line_and_function_name(hit)) else None


def about_passwords(hit: Hit) -> Hit | None:
    is_digest_auth = hit.source.find(r"(?i)realm|pwned")  # these protocols require a weak hash
    return (
        hit.doubted_if(is_digest_auth)
        if re.search(r"(?i)passw(or)?d", _line_and_function_name(hit))
        else None
    )


def unconditional(hit: Hit) -> Hit:
    """A safeguard that is switched off only in a branch is usually an opt-in setting."""
    name = text_of(field(scopes_around(hit.node)[0], "name"))
    is_optional = any(node.type in _BRANCHES for node in ancestors(hit.node))
    return hit.doubted_if(is_optional or re.search(r"(?i)insecure|unverified", name))


def serves_others(hit: Hit) -> Hit | None:
    """A blocking call matters in a server, but not in a command-line program."""
    function = next((node for node in ancestors(hit.node) if node.type in FUNCTIONS), None)
    if function and re.search(_HANDLER, text_of(field(function, "parameters"))):
        return hit
    is_program = (
        is_tooling_path(hit.source.path)
        or re.search(
            r"(?i)(^|[/._-])(cli|bin|build|config|commands?|plugins?)[/._-]", hit.source.path
        )
        or hit.source.find(r"\A#!|process\.(?:argv|exit|cwd)")
        or hit.source.find(_PROGRAM_IMPORT)
        or (function and text_of(field(function, "name")) == "main")
    )
    return None if is_program else hit


def not_a_fixture(hit: Hit) -> Hit:
    """Templates and the data of tests are often broken on purpose."""
    source = hit.source
    if source.find(r"(?m)^<{7} ") and not hit.is_in_test:
        return hit
    is_data = re.search(
        r"(?i)fixture|data/|cases/|invalid|broken|syntax|error|fail|/ui/", source.path
    )
    return hit.doubted_if(source.dialect == "template" or (hit.is_in_test and is_data))


def _input_pattern(hit: Hit) -> str:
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
                return hit.moved_to(label)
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
    return hit.moved_to(hit.input)


def nil_map(hit: Hit) -> Hit | None:
    before, _ = _function_text(hit)
    name = _input_pattern(hit)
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
        return hit.moved_to(early, mutex)
    return None


def boxed_operands(hit: Hit) -> Hit | None:
    before, after = _function_text(hit)
    names = [text_of(field(hit.node, side)) for side in ("left", "right")]
    declarations = [re.search(rf"\b({_BOXED}) {re.escape(name)}\b", before) for name in names]
    if not (declarations[0] and declarations[1]) or re.search(r"equals\(|compareTo\(", after):
        return None
    return replace(hit, detail=declarations[0][1])


def never_closed(hit: Hit) -> Hit | None:
    """A resource that is returned or passed on may be closed elsewhere."""
    name = _input_pattern(hit)
    escapes = rf"\b{name}\.close\(|(return|=|new \w+\(|(?i:close)\w*\(|try *\() *{name}\b(?!\.)"
    return None if re.search(escapes, _function_text(hit)[1]) else hit
