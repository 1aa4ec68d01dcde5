"""Checks that report a dangerous call only if input from outside reaches it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile, takewhile

from tree_sitter import Node

from bug_hunter.languages.syntax import descendants, field, text_of
from bug_hunter.reviewers.analyzers.checks import grammar
from bug_hunter.reviewers.analyzers.checks.flow import NEXT, UNKNOWN, Input, Template, trace
from bug_hunter.reviewers.analyzers.checks.grammar import Call
from bug_hunter.reviewers.analyzers.hits import Evidence, Hit, quote
from bug_hunter.reviewers.analyzers.source import Source

_SQL = (
    r"(?is)\b(select\s.{0,2000}?\bfrom\s|insert\s+(?:or\s+\w+\s+)?into|update\s.{0,200}?\bset\s"
    r"|delete\s+from|(?:drop|create|alter|truncate)\s+(?:table|database|index|user|schema|view)"
    r"|(?:replace|merge)\s+into|order\s+by|where\s.{0,200}?(?:=|\blike\b|\bin\b)"
    r"|(?:and|or)\s+[\w.]+\s*(?:=|like\b))"
)
_RUNS_SQL = r"(?i)(exec|query|prepare|sql|raw|fetch)\w*$"
_ADDRESS = r"\0?(/\w|https?:)"
_IN_QUOTES = r"""['"]%?$"""
_AS_VALUE = (
    r"(?i)([=<>]|\b(like|limit|offset|order\s+by|between|where)|\b(in|values)\s*\([^)]*)\s*$"
)
_SHELL_MODULE = r"""\(?["'](?:node:)?(?:child_process|shelljs)["']"""
_SHELL_AND_FLAG = r"(?i)\b((ba|z|da)?sh|cmd|powershell|pwsh)(\.exe)?\s*(-[el]?c|/c|-command)$"
_CONTEXT = 200
_PRECEDENCE = list(Evidence)


def sql(hit: Hit) -> Hit | None:
    # The rules match names as common as `get`, so files without SQL are not traced.
    template = _template(hit) if hit.source.find(_SQL) else []
    text = _text(template)
    is_sql = re.search(_SQL, text) and not re.match(_ADDRESS, text)
    return _sql_hit(hit, template) if is_sql else _bare_request(hit)


def sql_fragment(hit: Hit) -> Hit | None:
    """For functions that take a piece of a query, which may hold no SQL keyword."""
    template = _template(hit)
    found = _sql_hit(hit, template) if _has_literal_text(template) else None
    # Query builders are full of spliced aliases and column names.
    return found and found.doubted_if(found.evidence is not Evidence.CLEAR)


def _bare_request(hit: Hit) -> Hit | None:
    """Request input that a database call runs whole, with no SQL text around it."""
    callee = hit.code.partition("(")[0]
    is_database = re.search(
        r"(?i)(db|cur|cursor|conn|connection|pool|stmt|statement)\.\w+$", callee
    )
    return request(hit) if is_database and re.search(r"(?i)query|exec", callee) else None


def _sql_hit(hit: Hit, template: Template) -> Hit | None:
    graded, before = [], ""
    for part in template:
        if isinstance(part, Input):
            graded.append((_sql_evidence(part, before), part))
        before = (before + _text([part]))[-_CONTEXT:]
    found = _strongest(hit, graded)
    is_schema_change = re.search(r"(?i)(^|/)migrat(e|ions?)/", hit.source.path)
    return found and found.doubted_if(is_schema_change and found.evidence is Evidence.LIKELY)


def _sql_evidence(source: Input, before: str) -> Evidence:
    """A table's name cannot be a bound parameter, so careful code splices those in too."""
    if source.kind == "request":
        return Evidence.CLEAR
    is_name = re.search(r"(?i)\b(from|into|table|join|update|database|schema)\s+\W?$", before)
    if re.search(_IN_QUOTES, before) and not is_name:
        return Evidence.CLEAR
    if re.search(_AS_VALUE, before):
        return Evidence.CLEAR if source.kind == "parameter" else Evidence.LIKELY
    return Evidence.LIKELY if source.kind == "parameter" else Evidence.POSSIBLE


def command(hit: Hit) -> Hit | None:
    return _command_hit(hit, _template(hit))


def shell_script(hit: Hit) -> Hit | None:
    """In a list of arguments, only the one after `sh -c` is code."""
    template, before = _template(hit), ""
    for index, part in enumerate(template):
        before = (before + _text([part]))[-_CONTEXT:]
        if re.search(_SHELL_AND_FLAG, before):
            rest = dropwhile(lambda item: item == NEXT, template[index + 1 :])
            return _command_hit(hit, list(takewhile(lambda item: item != NEXT, rest)))
    return None


def command_or_script(hit: Hit) -> Hit | None:
    """For functions that take either a whole command line or a list of arguments."""
    return shell_script(hit) if NEXT in _template(hit) else command(hit)


def spawned(hit: Hit) -> Hit | None:
    """With `shell: true`, Node.js joins all the arguments into one command line."""
    return command(hit) if re.search(r"\bshell:\s*true", hit.code) else shell_script(hit)


def _command_hit(hit: Hit, template: Template) -> Hit | None:
    """A function that is handed a whole command is a wrapper; the fault may be its caller's."""
    if _has_literal_text(template):
        return _by_kind(hit, template, parameter=Evidence.CLEAR, field=Evidence.LIKELY)
    return _by_kind(hit, template, parameter=Evidence.LIKELY, field=Evidence.POSSIBLE)


def node_command(hit: Hit) -> Hit | None:
    """`exec` is also a method of regular expressions and databases, so see where it is from."""
    callee = text_of(field(hit.node, "function"))
    owner = callee.rpartition(".")[0]
    is_shell = re.search(_SHELL_MODULE, owner) or (owner or callee) in _shell_names(hit.source)
    return command(hit) if is_shell else None


def _shell_names(source: Source) -> set[str]:
    """What this file calls the module, and `exec` itself."""
    bindings = (
        rf"(\w+)\s*(?:=\s*(?:require|await import)|from)\s*{_SHELL_MODULE}",
        r"\bexec(?:Sync)?(?:\s+as|:)\s+(\w+)",
        r"\b(\w+)\s*=\s*[\w.]*(?:promisify|require)\(.*\bexec(?:Sync)?\b",
    )
    found = (name for binding in bindings for name in source.find(rf"\b{binding}"))
    return {"exec", "execSync", *found}


def code(hit: Hit) -> Hit | None:
    return _by_kind(hit, _template(hit), parameter=Evidence.LIKELY, field=Evidence.POSSIBLE)


def markup(hit: Hit) -> Hit | None:
    """A function that is handed finished HTML is a wrapper, as with commands."""
    template = _template(hit)
    grade = Evidence.LIKELY if "<" in _text(template) else Evidence.POSSIBLE
    return _by_kind(hit, template, parameter=grade, field=grade)


def request(hit: Hit) -> Hit | None:
    """For calls that are harmless unless their input comes from a request."""
    inputs = [part for part in _inputs(_template(hit)) if part.kind == "request"]
    return _strongest(hit, [(Evidence.CLEAR, part) for part in inputs])


def request_first(hit: Hit) -> Hit | None:
    """For URLs: input after a fixed beginning cannot choose the host."""
    first = next((part for part in _template(hit) if part), None)
    return request(hit) if isinstance(first, Input) and first.kind == "request" else None


def serialised(hit: Hit) -> Hit | None:
    """Decoding or opening does not make such data safe, so every call passes it on."""
    if re.search(r"\bdumps?\(", hit.code):
        return None
    template = _template(hit, through_any_call=True)
    traced = _by_kind(hit, template, parameter=Evidence.LIKELY, field=Evidence.LIKELY)
    return traced or replace(hit, detail="its input", evidence=Evidence.POSSIBLE)


def _template(hit: Hit, *, through_any_call: bool = False) -> Template:
    return trace(hit.input, through_any_call=through_any_call)


def _inputs(template: Template) -> list[Input]:
    return [part for part in template if isinstance(part, Input)]


def _text(template: Template) -> str:
    return "".join(part if isinstance(part, str) else UNKNOWN for part in template)


def _has_literal_text(template: Template) -> bool:
    return bool(_text(template).replace(UNKNOWN, "").strip())


def _by_kind(hit: Hit, template: Template, **grades: Evidence) -> Hit | None:
    inputs = _inputs(template)
    return _strongest(hit, [(grades.get(part.kind, Evidence.CLEAR), part) for part in inputs])


def _strongest(hit: Hit, graded: list[tuple[Evidence, Input]]) -> Hit | None:
    if not graded:
        return None
    evidence, source = min(graded, key=lambda pair: _PRECEDENCE.index(pair[0]))
    label = {"request": "request input", "parameter": "the parameter", "field": "the caller's"}
    detail = f"{label[source.kind]} `{quote(source.name)}`"
    is_from_request = any(part.kind == "request" for _, part in graded)
    return replace(hit, evidence=evidence, detail=detail, is_from_request=is_from_request)


def through_wrappers(hit: Hit) -> list[Hit]:
    """Injections in the calls of a function that only wraps the dangerous call."""
    if hit.rule.check == "sql" and hit.source.find(_SQL):
        is_run = re.search(_RUNS_SQL, hit.code.partition("(")[0])
        return list(filter(None, map(sql, _calls_through(hit)))) if is_run else []
    if hit.rule.check == "command" or (hit.rule.check == "node_command" and node_command(hit)):
        built = (call for call in _calls_through(hit) if _has_literal_text(_template(call)))
        return list(filter(None, map(command, built)))
    return []


def _calls_through(hit: Hit) -> Iterator[Hit]:
    """If the dangerous call is given a bare parameter, its function's callers are as dangerous."""
    function = grammar.scopes_around(hit.node)[0]
    name = text_of(field(function, "name"))
    if not name or len(re.findall(rf"\b{re.escape(name)}\(", hit.source.text)) < 2:
        return
    match [part for part in trace(hit.input) if part]:
        case [Input(parameter, "parameter")]:
            for call in _calls(hit.source.root).get(name, ()):
                is_own = grammar.function_called(call) == function
                if is_own and (argument := grammar.arguments_of(call, function).get(parameter)):
                    start, end = call.node.byte_range
                    yield replace(hit, start=start, end=end, focus=argument.byte_range, edits=())


@lru_cache(maxsize=4)
def _calls(root: Node) -> dict[str, list[Call]]:
    calls: dict[str, list[Call]] = {}
    for call in filter(None, map(grammar.call_of, descendants(root))):
        calls.setdefault(call.name, []).append(call)
    return calls
