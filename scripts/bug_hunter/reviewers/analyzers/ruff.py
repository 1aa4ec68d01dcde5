"""The `ruff` reviewer: it checks Python with those of ruff's rules that find bugs."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from bug_hunter.change.model import Change
from bug_hunter.core import processes
from bug_hunter.core.contracts import Findings
from bug_hunter.reviewers.analyzers import running
from bug_hunter.reviewers.analyzers.engine import review_change
from bug_hunter.reviewers.analyzers.hits import SYNTAX_ERROR, Hit, Replacement, Rule, rule_table
from bug_hunter.reviewers.analyzers.running import Report, ToolFailedError
from bug_hunter.reviewers.analyzers.source import Source, language_of
from bug_hunter.reviewers.request import ReviewRequest

# The newest Python that still evaluates annotations at once, where a forward reference fails.
DEFAULT_TARGET = "py313"
_KNOWN_TARGETS = range(7, 15)
_TOO_NEW = "python-version"
_FAILURE_CODES = ("panic", "io-error", "E902")
_RULES_ABOUT_NAMES = ("F821", "F823", "B023")
_OPTIONS = (
    "--isolated",
    "--no-cache",
    "--no-respect-gitignore",
    "--config=exclude=[]",
    "--ignore-noqa",
    "--exit-zero",
    "--preview",
    "--output-format=json-lines",
)


class PythonProject(NamedTuple):
    """The only settings that are read from the project. Neither can switch a rule off."""

    target: str | None = None  # the oldest supported version, as ruff names it
    builtins: tuple[str, ...] = ()


def review(request: ReviewRequest) -> Findings:
    change = request.change
    has_python = any(language_of(f.path, f.new_text or b"") == "python" for f in change.reviewable)
    analyzer = Ruff(read_project(change) if has_python else PythonProject(), change.root)
    return review_change(analyzer, change, request.config.disable_rules)


def rule_ids() -> list[str]:
    return list(rule_table("ruff-rules"))


@dataclass(frozen=True)
class Ruff:
    project: PythonProject = PythonProject()  # noqa: RUF009 - a tuple
    root: Path | None = None  # where to look for the submodules of a package
    name: str = "ruff"

    def reads(self, path: str, content: bytes) -> bool:
        return language_of(path, content) == "python"

    def match(self, sources: Sequence[Source]) -> Mapping[Source, list[Report]]:
        rules, target = list(rule_table("ruff-rules")), self.project.target or DEFAULT_TARGET
        try:
            return self._match(sources, rules, target)
        except ToolFailedError as error:
            if "failed with status 2" not in str(error):
                raise
        # We share an environment with the project, which may pin an older or a newer ruff.
        known, targets = _abilities()
        target = target if target in targets else DEFAULT_TARGET
        return self._match(sources, [rule for rule in rules if rule in known], target)

    def _match(
        self, sources: Sequence[Source], rules: Sequence[str], target: str
    ) -> Mapping[Source, list[Report]]:
        arguments = [
            "check",
            *_OPTIONS,
            f"--select={','.join(rules)}",
            f"--target-version={target}",
            f"--config=builtins={json.dumps(self.project.builtins, ensure_ascii=False)}",
            running.CODE_FOLDER,
        ]
        copies = running.scratch_paths(sources)
        files = {path: source.data for path, source in copies.items()}
        reports = defaultdict(list)
        size = sum(map(len, files.values()))
        with running.scratch_folder(files) as folder:
            for report in running.run_tool("ruff", arguments, folder, size):
                if report["code"] in _FAILURE_CODES:
                    raise ToolFailedError(f"ruff failed: {report['message']}")
                reports[copies[running.scratch_path_of(report["filename"], folder)]].append(report)
        return reports

    def inspect(self, source: Source, reports: list[Report]) -> list[Hit]:
        from bug_hunter.reviewers.analyzers.checks import confirmed

        matches = [hit for hit in self._hits(source, reports) if not self._is_lazy_export(hit)]
        # Later syntax errors are usually caused by the first one.
        errors = [hit for hit in matches if hit.rule.id == SYNTAX_ERROR]
        return confirmed(errors[:1] or map(_with_arguments, matches))

    def _is_lazy_export(self, hit: Hit) -> bool:
        """`__all__` may list a submodule, or a name that the module's `__getattr__` provides."""
        if hit.rule.id != "F822":
            return False
        if re.search(rb"(?m)^(?:\w+, *)*__getattr__\b[^\n]*=", hit.source.data):
            return True  # ruff knows only the `def`
        if self.root is None:
            return False
        path, name = PurePosixPath(hit.source.path), hit.code.strip("'\"")
        candidates = (self.root / path.parent / each for each in (name, f"{name}.py"))
        return path.stem == "__init__" and name.isidentifier() and any(map(Path.exists, candidates))

    def _hits(self, source: Source, reports: Sequence[Report]) -> list[Hit]:
        offsets = _Offsets(source)
        hits = []
        for report in reports:
            if (rule := self._rule(report)) and not _is_normal_in_dialect(source, report):
                fix = report["fix"] if rule.autofix else None
                edits = (
                    [Replacement(*offsets.span(e), e["content"]) for e in fix["edits"]]
                    if fix
                    else []
                )
                hits.append(Hit(rule, source, *offsets.span(report), report["message"], edits))
        return hits

    def _rule(self, report: Mapping[str, Any]) -> Rule | None:
        message = report["message"]
        if "Consider specifying `requires-python" in message:
            return None  # a newer built-in name, which is mostly behind a version test
        if rule := rule_table("ruff-rules").get(report["code"]):
            return replace(rule, aliases=[*rule.aliases, report.get("name", rule.id)])
        if " on Python 3." in message and "(syntax was added in" in message:
            return rule_table("general")[_TOO_NEW] if self.project.target else None
        return rule_table("general")[SYNTAX_ERROR]


@cache
def _abilities() -> tuple[set[str], list[str]]:
    """The rules and the versions of Python that the installed ruff knows."""

    def printed(*words: str) -> str:
        command = [running.find_tool("ruff"), *words, "--isolated"]
        return processes.run(command, cwd=Path("/"), timeout=60, max_output=64 << 20).stdout

    rules = json.loads(printed("rule", "--all", "--output-format=json") or "[]")
    usable = {rule["code"] for rule in rules if "Removed" not in str(rule.get("status"))}
    return usable, re.findall(r"py3\d+", printed("check", "--help"))


def _is_normal_in_dialect(source: Source, report: Report) -> bool:
    if source.dialect == "notebook":  # it runs in an event loop
        return report["code"] in ("F704", "PLE1142") and "yield" not in report["message"]
    # A template may define a name in each branch, since only one branch is rendered.
    return source.dialect == "template" and report["code"] in ("F811", "F601", "PIE794")


class _Offsets:
    """Turns ruff's rows and columns into byte offsets. Unlike git, it ends a line at a lone CR."""

    def __init__(self, source: Source) -> None:
        self._rows = [*source.data.splitlines(keepends=True), b""]
        self._starts = [0, *accumulate(map(len, self._rows))]

    def span(self, report: Mapping[str, Any]) -> tuple[int, int]:
        return self._offset(**report["location"]), self._offset(**report["end_location"])

    def _offset(self, row: int, column: int) -> int:
        return self._starts[row - 1] + len(self._rows[row - 1].decode()[: column - 1].encode())


def _with_arguments(hit: Hit) -> Hit:
    """Widen a hit on a function's name to the whole call, which makes a better message."""
    if "{code}" not in hit.rule.message or hit.rule.id in _RULES_ABOUT_NAMES:
        return hit
    call = node = hit.node
    if node.parent and node.parent.child_by_field_name("function") == node:
        call = node.parent
    elif node.type == "keyword_argument" and node.parent and node.parent.parent:
        call = node.parent.parent
    return hit.moved_to(call) if call.type == "call" else hit


def read_project(change: Change) -> PythonProject:
    trusted = change.trusted_file
    pyproject = _parse_toml(trusted("pyproject.toml"))
    own = _parse_toml(trusted(".ruff.toml")) or _parse_toml(trusted("ruff.toml"))
    ruff = own or _lookup(pyproject, "tool", "ruff")
    # Which Pythons the project supports is a fact about the new code, so the change may alter it.
    edited = change.by_path.get("pyproject.toml")
    current = _parse_toml(edited.new_text) if edited else pyproject
    version = _lookup(current, "project", "requires-python") or _lookup(ruff, "target-version")
    minor = re.search(r"(?:[>~=]=\s*3\.|py3)(\d+)", str(version))
    names = _lookup(ruff, "builtins")
    return PythonProject(
        f"py3{minor[1]}" if minor and int(minor[1]) in _KNOWN_TARGETS else None,
        tuple(n for n in map(str, names) if n.isidentifier()) if isinstance(names, list) else (),
    )


def _parse_toml(content: bytes | None) -> dict[str, Any]:
    """A project's broken settings file counts as empty, so that it cannot stop the review."""
    try:
        return tomllib.loads((content or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
