"""The `secrets` reviewer: it reports secrets added to any file, and never quotes them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bug_hunter.change.diff import rewriting
from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.contracts import Finding, Findings, ReviewerRecord, Severity
from bug_hunter.core.files import UTF16_MARKS
from bug_hunter.findings.ignore_comments import allows_secret
from bug_hunter.languages.test_code import is_ci_config, is_test_or_example
from bug_hunter.redaction import Secret, find_secrets
from bug_hunter.reviewers.analyzers.source import Source, language_of
from bug_hunter.reviewers.request import ReviewRequest

NAME = "secrets"
MAX_WRITTEN_LINE = 2000  # a longer line is minified, and names in it mean nothing
_KEY_BLOCK = "private key"
# Severity and confidence, by how the secret was recognised. One without a grade is not reported.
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
_GENERATED_BY_TESTS = (_KEY_BLOCK, "JSON Web Token")  # tests generate their own, which are harmless
_OFTEN_PUBLIC = ("key", "password hash")
_LABEL = r"(?i)\D*(\s|%|passw|secret|token)\D*"  # words about a secret, rather than one
_AFFIX = r"[_.:-][a-z_.:-]+|[a-z_.:-]+[_.:-]"  # a piece of a name, such as a cache key
_TRANSLATION_PATH = r"(?i)(^|/)(locales?|i18n|l10n|translations?|langs?)/|\.po$"
_COMMENT = rb"\s*(\*|//|#\s|/\*|>>>)"
_PROSE_PATH = r"(?i)\.(mdx?|rst|adoc)$|(^|/)docs?/|[._-](example|sample|template|dist)(\.\w+)?$"
_SAMPLE_CODE_PATH = r"^docs?/|\.(example|sample|template|dist)\.\w+$"
_LOCALE_NAME = r"/[a-z]{2}([-_][A-Z][A-Za-z]+|[-_][a-z]{2})?[./]"
_FIXES = {
    "python": 'secret = os.environ["SERVICE_SECRET"]',
    "go": 'secret := os.Getenv("SERVICE_SECRET")',
    "rust": 'let secret = std::env::var("SERVICE_SECRET")?;',
    "java": 'String secret = System.getenv("SERVICE_SECRET");',
} | dict.fromkeys(("javascript", "typescript", "tsx"), "const secret = process.env.SERVICE_SECRET")


def review(request: ReviewRequest) -> Findings:
    change = request.change
    files = [file for file in change.files if file.kind == "text" and file.status != "deleted"]
    files += _utf16_files(change)
    added = [(file, group) for file in files for group in _added_secrets(file, change.distrust)]
    known = _old_grades({*change.files, *files}) if added else {}
    graded = (
        finding
        for file, group in added
        if (finding := _finding(file, group[0]))
        and any(known.get(secret.value, 0) < finding["confidence"] for secret in group)
    )
    record: ReviewerRecord = {
        "name": NAME,
        "kind": "analyzer",
        "remit": ["security"],
        "files": sorted(file.path for file in files),
        "status": "ok",
    }
    if relaxed := [
        f.path for f in files if f.added and is_test_or_example(f.path, f.new_text or b"")
    ]:
        record["relaxed"] = sorted(relaxed)
    findings = [f for f in graded if f["rule"] not in request.config.disable_rules]
    return {"findings": findings, "reviewers": [record]}


def rule_ids() -> list[str]:
    return [f"secret-{certainty}" for certainty in _GRADES]


def _utf16_files(change: Change) -> Iterator[ChangedFile]:
    """git shows no lines of a UTF-16 file, so each gets a diff that replaces all of its text."""
    for file in change.files:
        new = change.read_checkout(file.path) if file.kind == "binary" else None
        if not (new and new.startswith(UTF16_MARKS) and new not in UTF16_MARKS):
            continue
        name = f"{change.base}:{file.old_path}"
        in_base = git.read_blobs(change.root, [name]) if change.root and change.base else {}
        texts = (
            data.decode("utf-16", "replace").encode() for data in (in_base.get(name, b""), new)
        )
        yield ChangedFile([rewriting(file.parts, *texts)], lambda _: None)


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
        if not distrust and allows_secret(file.added[secret.line]):
            continue
        last = groups[-1][-1] if groups else None
        reach = 1 if secret.kind == _KEY_BLOCK else 0
        if last and last.kind == secret.kind and secret.line - last.line <= reach:
            groups[-1].append(secret)
        else:
            groups.append([secret])
    return groups


def _old_grades(files: set[ChangedFile]) -> dict[str, float]:
    """The confidence that each old secret had. One that moves is reported only if that rises."""
    known: dict[str, float] = {}
    for file in (file for file in files if not file.is_new_code):
        lines = dict(enumerate(_old_lines(file), 1))
        for secret in _secrets_in(lines, file.old_path):
            grade = _grade(_source(file.old_path, file.old_text), secret, lines[secret.line])
            known[secret.value] = max(known.get(secret.value, 0), grade[1] if grade else 0)
    return known


def _old_lines(file: ChangedFile) -> Iterator[bytes]:
    if file.old_text is not None:
        yield from file.old_text.split(b"\n")
    elif file.kind == "text":
        for hunk in file.parts[0].hunks:
            yield from (line.text for line in hunk.lines() if line.old)


@lru_cache(maxsize=1)
def _source(path: str, content: bytes | None) -> Source:
    return Source(path, content or b"", plain=True)


def _grade(source: Source, secret: Secret, line: bytes) -> tuple[Severity, float] | None:
    if source.is_test_line(secret.line):
        return None if secret.kind in _GENERATED_BY_TESTS else _TEST_GRADES.get(secret.certainty)
    is_prose = _is_prose(source)
    if secret.certainty != "format":
        is_prose = is_prose or bool(re.match(_COMMENT, line))
        if _is_translation(source) or len(line) > MAX_WRITTEN_LINE:
            return None
        if secret.kind in _OFTEN_PUBLIC or re.fullmatch(f"{_LABEL}|{_AFFIX}", secret.value):
            return None if is_prose else _GRADES["shape"]
    return (_PROSE_GRADES if is_prose else _GRADES).get(secret.certainty)


def _is_prose(source: Source) -> bool:
    """Whether it is documentation or a sample. `app/docs/views.py`, for one, is neither."""
    pattern = _SAMPLE_CODE_PATH if source.language else _PROSE_PATH
    return bool(re.search(pattern, source.path)) and not is_ci_config(source.path)


def _is_translation(source: Source) -> bool:
    """Code in a translations folder counts only if it is named after a locale."""
    is_text = not source.language or re.search(_LOCALE_NAME, source.path)
    return bool(is_text and re.search(_TRANSLATION_PATH, source.path))


def _finding(file: ChangedFile, secret: Secret) -> Finding | None:
    path = file.path
    grade = _grade(_source(path, file.new_text), secret, file.added[secret.line])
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
