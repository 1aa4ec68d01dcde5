"""Checks that keep the real bugs among the matches of ruff's broader rules."""

import re
from dataclasses import replace

from tree_sitter import Node

from bug_hunter.languages.syntax import ancestors, field, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, call_of, scopes_around
from bug_hunter.reviewers.analyzers.dialects import (
    PLACEHOLDER,
    notebook_names,
    runs_other_notebooks,
)
from bug_hunter.reviewers.analyzers.hits import Hit

_RESIZERS = "append|extend|insert|add|update|setdefault|pop|popitem|remove|discard|clear"
_DYNAMIC_NAMES = (
    r"(?m)globals\(\)\s*(?:\[|\.update)|^def __getattr__"
    r"|\b(?:exec|setattr)\(.*(?:globals\(\)|modules\[)"
)
_INJECTED_NAMES = (
    "get_ipython",
    "get_config",
    "WindowsError",
    "unicode",
    "reveal_type",
    "snakemake",
)
_PYTHON_3_14 = r"(?i)pep_?(649|749)|py(thon)?_?3_?1[4-9]|\(3, 1[4-9]\)"
_BENCHMARK_PATH = r"(^|[/_])(perf|performance|bench|benchmarks?|profiling)[/_.]"
_EXPECTS_FAILURE = r"(?i)raises|warn|assert|suppress|expect|deprecat"
_KEEPS_CALLBACKS = (
    r"append|add\w*|insert|setdefault|setattr|register\w*|connect|submit|Thread|Timer|Button"
    r"|call_\w+|create_task|ensure_future|run_in_executor|on_commit|bind|subscribe"
)


def runtime_name(hit: Hit) -> Hit | None:
    """A name in an annotation that is never evaluated misleads tools, but raises nothing."""
    kinds = {node.type for node in ancestors(hit.node)}
    if hit.rule.id == "F821":
        is_quoted = "string" in kinds and "interpolation" not in kinds
        is_lazy = "type" in kinds and hit.source.find("import annotations")
        if is_quoted or is_lazy or hit.source.path.endswith(".pyi"):
            return None
        if "type" in kinds and _needs_lazy_annotations(hit):
            return None
        if hit.is_in_test and "lambda" in kinds and not not_expected_to_fail(hit):
            return None  # a callback in a block that is expected to fail before it calls it
    source = hit.source
    is_notebook = source.dialect == "notebook"
    if hit.code == PLACEHOLDER or (is_notebook and hit.code in notebook_names(source.written)):
        return None
    is_open = source.find(_DYNAMIC_NAMES) or (is_notebook and runs_other_notebooks(source.written))
    return hit.doubted_if(is_open or hit.code in _INJECTED_NAMES)


def _needs_lazy_annotations(hit: Hit) -> bool:
    """Python 3.14 evaluates annotations late, and a path or decorator shows code that needs it."""
    around = (child for node in ancestors(hit.node) for child in node.children)
    decorators = [text_of(child) for child in around if child.type == "decorator"]
    return any(re.search(_PYTHON_3_14, text) for text in (hit.source.path, *decorators))


def redefined_function(hit: Hit) -> Hit | None:
    """Repeated imports are harmless, and decorators such as `register` keep both definitions."""
    definition = hit.node.parent
    earlier = re.search(r"from line (\d+)", hit.detail)
    if not earlier or not definition or not definition.type.endswith("_definition"):
        return None
    number, rows = int(earlier[1]), hit.source.parser_rows
    if not re.match(r"\s*(async def|def|class) ", rows[number - 1]):
        return None
    decorator = rows[number - 2].strip() if number > 1 else ""
    is_registered = re.match(r"@(?!pytest|staticmethod|classmethod|property)", decorator)
    return None if is_registered else hit


def not_expected_to_fail(hit: Hit) -> Hit | None:
    for node in ancestors(hit.node):
        header = hit.source.parser_rows[node.start_point.row]
        if node.type == "try_statement" and hit.node.parent == _only_statement(node):
            return None
        if node.type == "with_statement" and re.search(_EXPECTS_FAILURE, header):
            return None
    return hit


def result_was_wanted(hit: Hit) -> Hit | None:
    """A benchmark evaluates only to be timed, and a notebook shows the last value of a cell."""
    function = scopes_around(hit.node)[0]
    if function.parent is None and hit.source.dialect == "notebook":
        return None
    is_timed = re.search(_BENCHMARK_PATH, hit.source.path) and (
        hit.is_in_test or text_of(field(function, "name")).startswith(("time_", "bench"))
    )
    return None if is_timed else not_expected_to_fail(hit)


def _only_statement(attempt: Node) -> Node | None:
    body = field(attempt, "body")
    return body.named_children[0] if body and body.named_child_count == 1 else None


def different_values(hit: Hit) -> Hit | None:
    pair = hit.node.parent
    siblings = pair.parent.named_children if pair and pair.parent else []
    values = {text_of(field(p, "value")) for p in siblings if text_of(field(p, "key")) == hit.code}
    return None if len(values) == 1 else hit


def mutated_default(hit: Hit) -> Hit | None:
    """A mutable default that is only read does no harm."""
    name = text_of(field(hit.node.parent or hit.node, "name"))
    body = text_of(field(scopes_around(hit.node)[0], "body"))
    changes = rf"(?<![.\w]){name}(\.({_RESIZERS})\(|\[.*\] *[-+|]?=[^=]| *[+|]=)"
    change = re.search(changes, body)
    if change and re.search(rf"(?m)^\s*{name} = ", body[: change.start()]):
        return None
    if change:
        return replace(hit, detail=name).doubted_if(re.search("cache|memo", name))
    stored = re.search(rf"(?m)(self\.\w+) = {name}$", body)
    if stored:
        is_changed = re.search(
            rf"{stored[1]}(\.({_RESIZERS})\(|\[.*\] *[-+]?=[^=])", hit.source.text
        )
        return replace(hit, detail=name).doubted_if(not is_changed)
    return None


def changing_default(hit: Hit) -> Hit | None:
    varies = re.search(r"\b(now|utcnow|today|time|uuid[14]|token_\w+|randint)\(", hit.code)
    return hit if varies else None


def closure_outlives_loop(hit: Hit) -> Hit | None:
    """A closure that is called in the iteration that made it sees the right value."""
    closure = next((node for node in ancestors(hit.node) if node.type in FUNCTIONS), None)
    if not closure or not closure.parent:
        return None
    if name := text_of(field(closure, "name")):
        kept = rf"\b({_KEEPS_CALLBACKS})\([^\n]*\b{name}\b(?!\()|\] = {name}\b(?!\()"
        return hit if re.search(kept, text_of(closure.parent)) else None
    holder = closure.parent
    if holder.type == "keyword_argument":
        holder = holder.parent or holder
    if holder.type == "argument_list" and holder.parent and (call := call_of(holder.parent)):
        return hit if re.fullmatch(_KEEPS_CALLBACKS, call.name) else None
    is_stored = holder.type == "assignment" and text_of(field(holder, "left")).endswith("]")
    return hit if is_stored or holder.type in ("list_comprehension", "pair") else None


def flag_as_count(hit: Hit) -> Hit | None:
    call = call_of(hit.node)
    position = 2 if call and call.name == "split" else 3
    counts = call.arguments[position : position + 1] if call else []
    return hit if any(re.match(r"re\.[A-Z]", text_of(count)) for count in counts) else None


def resizes_and_continues(hit: Hit) -> Hit | None:
    """Appending to a work list while walking it is an idiom, and so is replacing a value."""
    if not re.search(r"^del |\.(remove|pop|discard|clear|insert)\(", hit.code):
        return None
    block = next(node for node in ancestors(hit.node) if node.type == "block")
    exits = ("break_statement", "return_statement", "raise_statement")
    return None if block.named_children[-1].type in exits else hit


def not_a_nan_test(hit: Hit) -> Hit | None:
    comparison = text_of(hit.node.parent)
    is_idiom = "!=" in comparison or "==" in comparison
    is_about_nan = re.search(r"(?i)nan|float", text_of(scopes_around(hit.node)[0]))
    return None if is_idiom and is_about_nan else hit.doubted_if("!=" in comparison)


def decimal_mode(hit: Hit) -> Hit | None:
    return hit if re.fullmatch(r"[4-7][04-7][04-7]", hit.code) else None


def world_writable(hit: Hit) -> Hit | None:
    return hit if re.fullmatch(r"0o\d\d[2367]", hit.code) else None


def is_call(hit: Hit) -> Hit | None:
    """A call behind a condition is a debugging option."""
    is_optional = any(
        node.type in ("if_statement", "except_clause") for node in ancestors(hit.node)
    )
    return hit.doubted_if(is_optional) if hit.code.endswith(")") else None


def unsafe_yaml_loader(hit: Hit) -> Hit | None:
    """ruff also flags the project's own loaders, which mostly extend the safe one."""
    call = next((n for n in (hit.node, *ancestors(hit.node)) if n.type == "call"), hit.node)
    is_unsafe = re.search(r"[.=, ]C?(Unsafe|Full)?Loader,?\s*\)$|^[^,]*$", text_of(call))
    return hit.moved_to(call) if is_unsafe else None


def coroutine(hit: Hit) -> Hit | None:
    owner, _, name = hit.code.partition("(")[0].rpartition(".")
    if owner == "asyncio":
        return hit if name in ("sleep", "wait_for", "wait", "to_thread") else None
    indent = " +" if owner else ""
    # A decorator may turn the function into anything.
    doubtful = hit.source.find(r"(?m)^ *(?:@.*\n *async )?def (\w+)")
    if name in doubtful or name not in hit.source.find(rf"(?m)^{indent}async def (\w+)"):
        return None
    return not_expected_to_fail(hit)


def blocking_client(hit: Hit) -> Hit | None:
    """Whether the method's owner was made by a library that has no async calls."""
    owner = re.escape(hit.code.partition("(")[0].rpartition(".")[0])
    is_shared = owner.startswith("self") or not any(
        re.search(rf"(?:\bas |[(,]\s*){owner}\b|\b{owner} =", text_of(scope))
        for scope in scopes_around(hit.node)[:-1]
    )
    text = hit.source.text if is_shared else text_of(scopes_around(hit.node)[0])
    client = r"requests\.[Ss]ession|urllib3\.PoolManager|boto3\.client|redis\.(?:Strict)?Redis"
    made = rf"(?<![\w.]){owner} = (?:{client})\(|\b(?:{client})\(.*\) as {owner}\b"
    is_async = hit.source.find(r"redis\.asyncio|from redis import asyncio|aio(?:redis|boto3)")
    return hit if re.search(made, text) and not is_async else None


def on_a_list(hit: Hit) -> Hit | None:
    """Data frames and query sets have a `sort` that does return something."""
    name = hit.code.partition(".")[0]
    is_list = rf"\b{name}( = (\[|list\(|.*\.split\()|: [Ll]ist\b|\.append\()"
    return hit if re.search(is_list, text_of(scopes_around(hit.node)[0])) else None


def not_right_to_left(hit: Hit) -> Hit | None:
    """Arabic and Hebrew text has a proper use for these characters."""
    is_right_to_left = re.search("[\u0590-\u08ff]", hit.source.lines[hit.line - 1])
    return None if is_right_to_left or re.search("(^|/)locales?/", hit.source.path) else hit
