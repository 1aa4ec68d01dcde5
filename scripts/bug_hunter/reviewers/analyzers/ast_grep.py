"""The `ast-grep` reviewer: it runs our ast-grep rules, and those of the project."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bug_hunter.core.contracts import Findings
from bug_hunter.languages import LANGUAGES
from bug_hunter.languages.file_kinds import has_misleading_suffix
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reviewers.analyzers import running
from bug_hunter.reviewers.analyzers.engine import review_change
from bug_hunter.reviewers.analyzers.hits import RULES_FOLDER, Hit, Replacement, quote, rule_from
from bug_hunter.reviewers.analyzers.running import Report
from bug_hunter.reviewers.analyzers.source import Source, language_of
from bug_hunter.reviewers.analyzers.user_rules import UserRule, read_user_rules
from bug_hunter.reviewers.request import ReviewRequest

_IGNORE_FILES = ("hidden", "dot", "exclude", "global", "parent", "vcs")
_ARGUMENTS = (
    "scan",
    "--config=sgconfig.yml",
    "--json=stream",
    "--include-metadata",
    *(f"--no-ignore={kind}" for kind in _IGNORE_FILES),
    running.CODE_FOLDER,
)


def review(request: ReviewRequest) -> Findings:
    change, config = request.change, request.config
    go_files = {f.path: f.new_text for f in change.files if f.path.endswith(".go")}
    analyzer = AstGrep(read_user_rules(change, config.rules), change.root, go_files=go_files)
    return review_change(analyzer, change, config.disable_rules)


def rule_ids() -> list[str]:
    texts = (path.read_text(encoding="utf-8") for path in RULES_FOLDER.glob("*.yml"))
    return [rule for text in texts for rule in re.findall(r"(?m)^id: (\S+)", text)]


@dataclass(frozen=True)
class AstGrep:
    user_rules: Sequence[UserRule] = ()
    root: Path | None = None  # where to look for the declarations of JavaScript globals
    name: str = "ast-grep"
    go_files: Mapping[str, bytes | None] | None = None  # the changed ones, as they are afterwards

    def reads(self, path: str, content: bytes) -> bool:
        is_users = any(r.reads(path) for r in self.user_rules) and not has_misleading_suffix(
            path, content
        )
        return is_users or bool(language_of(path, content))

    def match(self, sources: Sequence[Source]) -> Mapping[Source, list[Report]]:
        languages = {source.language for source in sources if source.language}
        files = {"sgconfig.yml": b"ruleDirs: [rules]", "rules/.keep": b""}
        files |= {f"rules/{name}.yml": built_in_rules(name).encode() for name in languages}
        for index, rule in enumerate(self.user_rules):
            files[f"rules/user-{rule.file_name}-{index}.yml"] = rule.as_yaml()
        copies = running.scratch_paths(sources)
        for path, source in copies.items():
            # We decide which suppression comments count, so ast-grep must not see them.
            files[path] = source.data.replace(b"ast-grep-ignore", b"ast_grep_ignore")
        reports = defaultdict(list)
        size = sum(len(source.data) for source in sources)
        with running.scratch_folder(files) as folder:
            for report in running.run_tool("ast-grep", _ARGUMENTS, folder, size):
                del report["lines"], report["text"]  # long, and in the source anyway
                reports[copies[running.scratch_path_of(report["file"], folder)]].append(report)
        return reports

    def inspect(self, source: Source, reports: list[Report]) -> list[Hit]:
        from bug_hunter.reviewers.analyzers.checks import (
            confirmed,
            javascript_names,
            syntax,
            undeclared,
        )

        matches = [_hit(source, report) for report in reports]
        hits = confirmed(sorted(matches, key=lambda hit: (hit.start, hit.rule.id)))
        if source.language not in (None, "python") and (error := syntax.first_error(source)):
            # Code near the error may be misread, so only security findings are kept.
            return confirmed([error]) + [hit for hit in hits if hit.rule.type == "security"]
        if source.language and LANGUAGES[source.language].family == "javascript":
            hits += javascript_names.misused_names(source, self.root)
        has_checkout = self.root and self.go_files is not None
        return hits + undeclared.undeclared_names(source, self._package if has_checkout else None)

    def _package(self, folder: str) -> dict[str, bytes]:
        """The Go files of a folder after the change; the checkout may be from before it."""
        assert self.root and self.go_files is not None
        changed = {p: text for p, text in self.go_files.items() if posixpath.dirname(p) == folder}
        paths = (posixpath.join(folder, path.name) for path in (self.root / folder).glob("*.go"))
        texts = {path: read_inside(self.root, path) for path in paths} | changed
        return {path: text for path, text in texts.items() if text}


def built_in_rules(language: str) -> str:
    """The dialects of JavaScript share one file, but ast-grep wants a language and id for each."""
    family = LANGUAGES[language].family
    text = (RULES_FOLDER / f"{family}.yml").read_text(encoding="utf-8")
    return re.sub(r"(?m)^id: .*", rf"\g<0>@{language}\nlanguage: {language}", text)


def _message(report: Mapping[str, Any], captures: Mapping[str, Any]) -> str:
    """Our rules keep their message in the metadata, since ast-grep would not shorten captures."""
    if report["message"]:
        return " ".join(report["message"].split())
    return re.sub(
        r"\$([A-Z_]+)\b",
        lambda name: quote(captures[name[1]]["text"]) if name[1] in captures else name[0],
        report["metadata"]["message"],
    )


def _hit(source: Source, report: Mapping[str, Any]) -> Hit:
    captures = report.get("metaVariables", {}).get("single", {})
    fields = report["metadata"] | {"message": _message(report, captures)}
    rule = rule_from(report["ruleId"].rpartition("@")[0], fields)
    fix = report.get("replacementOffsets")
    return Hit(
        rule,
        source,
        *_span(report),
        edits=[Replacement(fix["start"], fix["end"], report["replacement"])] if fix else (),
        focus=_span(captures["INPUT"]) if "INPUT" in captures else None,
    )


def _span(part: Mapping[str, Any]) -> tuple[int, int]:
    offsets = part["range"]["byteOffset"]
    return offsets["start"], offsets["end"]
