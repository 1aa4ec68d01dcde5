"""Which files a scanner read. Few reports list them, so the rest is told from its languages."""

import re
from collections.abc import Collection, Iterable

from bug_hunter.core.change.source import suffix_of
from bug_hunter.core.findings.scanners import Scan

# Suffixes, and the words for their language in a scanner's name or at the start of its rules' ids.
_LANGUAGES = {
    "py pyi": "python py bandit pylint mypy pyright flake8 ruff",
    "js jsx mjs cjs ts tsx mts cts vue": "javascript typescript js eslint biome oxlint",
    "go": "go gosec golangci staticcheck govet",
    "rs": "rust clippy",
    "java": "java spotbugs pmd checkstyle",
    "kt kts": "kotlin detekt ktlint",
    "scala": "scala",
    "php phtml": "php phpstan psalm phpcs",
    "rb rake erb": "ruby rb brakeman rubocop",
    "c h cc cpp cxx hpp hh": "c cpp cppcheck clang flawfinder",
    "cs": "csharp cs roslyn",
    "swift": "swift swiftlint",
    "ex exs": "elixir credo sobelow",
    "dart": "dart",
    "lua": "lua luacheck",
    "sol": "solidity slither",
    "sql": "sqlfluff",
    "sh bash": "bash shellcheck",
    "ps1 psm1": "psscriptanalyzer",
    "tf hcl": "terraform tflint tfsec checkov kics",
}
_ONLY_SECRETS = r"(?i)gitleaks|trufflehog|ggshield|detect.secrets|secretlint"


def files_read(
    scan: Scan, listed: Collection[str], reported: Iterable[str], changed: Iterable[str]
) -> list[str]:
    """Those of `changed` that it lists, or that are of a language that it is known to read."""
    if re.search(_ONLY_SECRETS, scan.name):
        return []
    words = set(re.findall("[a-z0-9]+", scan.name.lower()))
    words |= {re.split("[./]", str(rule).lower())[0] for rule in scan.rules}
    kinds = set(map(_kind, reported))
    for suffixes, names in _LANGUAGES.items():
        if not words.isdisjoint(names.split()):
            kinds.update(suffixes.split())
    return sorted(path for path in changed if path in listed or _kind(path) in kinds)


def _kind(path: str) -> str:
    return suffix_of(path) or path.rpartition("/")[2].lower()
