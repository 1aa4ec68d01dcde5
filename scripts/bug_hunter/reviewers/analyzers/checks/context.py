"""Checks that ask what the code around a match is for."""

import re
from dataclasses import replace

from bug_hunter.languages.syntax import ancestors, field, text_of
from bug_hunter.reviewers.analyzers.checks.grammar import FUNCTIONS, scopes_around
from bug_hunter.reviewers.analyzers.hits import Evidence, Hit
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
_HANDLER = r"\b(req|request|res|reply|ctx|Request|Response|Json|State|Path\(|IntoResponse)\b"


def unless(is_doubtful: object, hit: Hit) -> Hit:
    return replace(hit, evidence=Evidence.POSSIBLE) if is_doubtful else hit


def _purpose(hit: Hit) -> str:
    """The match's line, and the name of its function."""
    function = scopes_around(hit.node)[0]
    return f"{hit.source.lines[hit.line - 1]} {text_of(field(function, 'name'))}"


def about_secrets(hit: Hit) -> Hit | None:
    return hit if re.search(f"{_SECRET}|{_SHORT_SECRET}", _purpose(hit)) else None


def about_passwords(hit: Hit) -> Hit | None:
    is_digest_auth = hit.source.find(r"(?i)realm|pwned")  # protocols that demand it
    return unless(is_digest_auth, hit) if re.search(r"(?i)passw(or)?d", _purpose(hit)) else None


def unconditional(hit: Hit) -> Hit:
    """A safeguard that is switched off in a branch is usually an option for users to choose."""
    name = text_of(field(scopes_around(hit.node)[0], "name"))
    is_optional = any(node.type in _BRANCHES for node in ancestors(hit.node))
    return unless(is_optional or re.search(r"(?i)insecure|unverified", name), hit)


def serves_others(hit: Hit) -> Hit | None:
    """Blocking hurts when other work is waiting, which is not so in a command-line program."""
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
    return unless(source.dialect == "template" or (hit.is_in_test and is_data), hit)


CHECKS = (about_secrets, about_passwords, unconditional, serves_others, not_a_fixture)
