"""Secrets that the change adds, in files of any kind. A finding never quotes one."""

import re
from collections.abc import Iterator, Mapping

from bug_hunter.core.change import ChangedFile
from bug_hunter.core.change.utf16 import utf16_files
from bug_hunter.core.contracts import Finding, Findings, ReviewerRecord, Severity
from bug_hunter.core.diffs.patching import Patch
from bug_hunter.core.redaction import Secret, find_secrets
from bug_hunter.core.test_code import is_ci_config
from bug_hunter.reviewers.analyzers.source import language_of, lines_of_tests
from bug_hunter.reviewers.request import ReviewRequest

NAME = "secrets"
MAX_WRITTEN_LINE = 2000  # a longer line is minified, and names in it mean nothing
_KEY_BLOCK = "private key"
# By how the secret was recognised. What has no grade is not reported.
_GRADES: dict[str, tuple[Severity, float]] = {
    "format": ("critical", 0.95),
    "context": ("major", 0.75),
    "shape": ("minor", 0.4),
}
_TEST_GRADES: dict[str, tuple[Severity, float]] = {"format": ("major", 0.55)}
_PROSE_GRADES: dict[str, tuple[Severity, float]] = {
    "format": ("major", 0.75),
    "context": ("minor", 0.4),
}
_SELF_MADE = (_KEY_BLOCK, "JSON Web Token")  # tests make their own, which open nothing
_OFTEN_PUBLIC = ("key", "password hash")
_LABEL = r"(?i)\D*(\s|%|passw|secret|token)\D*"  # words about a secret, rather than one
_TRANSLATION_PATH = r"(?i)(^|/)(locales?|i18n|l10n|translations?|langs?)/|\.po$"
_COMMENT = rb"\s*(\*|//|#\s|/\*|>>>)"
_PROSE_PATH = r"(?i)\.(mdx?|rst|adoc)$|(^|/)docs?/|[._-](example|sample|template|dist)(\.\w+)?$"
_MARKER = r"allowlist secret|gitleaks:allow|\bnosec\b|noqa:.*\bS10[567]\b"
_FIXES = {
    "python": 'secret = os.environ["SERVICE_SECRET"]',
    "go": 'secret := os.Getenv("SERVICE_SECRET")',
    "rust": 'let secret = std::env::var("SERVICE_SECRET")?;',
    "java": 'String secret = System.getenv("SERVICE_SECRET");',
} | dict.fromkeys(("javascript", "typescript", "tsx"), "const secret = process.env.SERVICE_SECRET")


def review(request: ReviewRequest) -> Findings:
    change = request.change
    files = [file for file in change.files if file.kind == "text" and file.status != "deleted"]
    files += utf16_files(change)
    added = [(file, group) for file in files for group in _added_secrets(file, change.distrust)]
    known = _old_values({*change.files, *files}) if added else set()
    graded = (
        _finding(file, group[0])
        for file, group in added
        if any(secret.value not in known for secret in group)
    )
    record: ReviewerRecord = {
        "name": NAME,
        "kind": "analyzer",
        "remit": ["security"],
        "files": sorted(file.path for file in files),
        "status": "ok",
    }
    if relaxed := [f.path for f in files if f.added and lines_of_tests(f.path, f.new_text or b"")]:
        record["relaxed"] = sorted(relaxed)
    findings = [f for f in graded if f and f["rule"] not in request.config.disable_rules]
    return {"findings": findings, "reviewers": [record]}


def _secrets_in(lines: Mapping[int, bytes], path: str) -> list[Secret]:
    numbers = list(lines)
    text = b"\n".join(line.removesuffix(b"\n") for line in lines.values()).decode(errors="replace")
    return [secret._replace(line=numbers[secret.line - 1]) for secret in find_secrets(text, path)]


def _added_secrets(file: ChangedFile, distrust: bool) -> list[list[Secret]]:
    """One group for each line, or for each key block. Context lines help to recognise them."""
    groups: list[list[Secret]] = []
    for secret in _secrets_in(file.shown, file.path) if file.added else ():
        if secret.line not in file.added or secret.is_placeholder:
            continue
        if not distrust and re.search(_MARKER.encode(), file.added[secret.line]):
            continue
        last = groups[-1][-1] if groups else None
        reach = 1 if secret.kind == _KEY_BLOCK else 0
        if last and last.kind == secret.kind and secret.line - last.line <= reach:
            groups[-1].append(secret)
        else:
            groups.append([secret])
    return groups


def _old_values(files: set[ChangedFile]) -> set[str]:
    """A secret that only moved was leaked by an earlier change."""
    return {
        secret.value
        for file in files
        for secret in _secrets_in(dict(enumerate(_old_lines(file), 1)), file.old_path)
    }


def _old_lines(file: ChangedFile) -> Iterator[bytes]:
    if file.old_text is not None:
        yield from file.old_text.split(b"\n")
    elif file.kind == "text":
        for lines in Patch(file.parts[0].hunks).lines:
            yield from (text for old, _, text in lines if old)


def _grade(file: ChangedFile, secret: Secret) -> tuple[Severity, float] | None:
    if secret.line in lines_of_tests(file.path, file.new_text or b""):
        return None if secret.kind in _SELF_MADE else _TEST_GRADES.get(secret.certainty)
    line = file.added[secret.line]
    is_prose = bool(re.search(_PROSE_PATH, file.path)) and not is_ci_config(file.path)
    if secret.certainty != "format":
        is_prose = is_prose or bool(re.match(_COMMENT, line))
        if re.search(_TRANSLATION_PATH, file.path) or len(line) > MAX_WRITTEN_LINE:
            return None
        if secret.kind in _OFTEN_PUBLIC or re.fullmatch(_LABEL, secret.value):
            return None if is_prose else _GRADES["shape"]
    return (_PROSE_GRADES if is_prose else _GRADES).get(secret.certainty)


def _finding(file: ChangedFile, secret: Secret) -> Finding | None:
    path, grade = file.path, _grade(file, secret)
    if grade is None:
        return None
    return {
        "file": path,
        "line": secret.line,
        "type": "security",
        "severity": grade[0],
        "description": f"A hard-coded secret ({secret.kind}) is added here. Whoever can read the "
        "repository or its history can use it, so revoke it and load the new one at run time.",
        "confidence": grade[1],
        "agent": NAME,
        "rule": f"secret-{secret.certainty}",
        "fix_code": _FIXES.get(language_of(path, b"") or "", "${SERVICE_SECRET}"),
    }
