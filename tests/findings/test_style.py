import pytest

from bug_hunter.findings.style import is_style_remark
from support import finding


@pytest.mark.parametrize(
    "text",
    [
        "Nit: rename `tmp` to `total`",
        "nit: prefer single quotes here",
        "Style: the import block is untidy",
        "Typo in comment: 'recieve' should be 'receive'",
        "The docstring has a spelling mistake",
        "Variable name `x` is not descriptive; consider renaming it",
        "Consider renaming this variable for clarity",
        "Function name should use snake_case",
        "Missing docstring for public function",
        "Inconsistent indentation and formatting",
        "Trailing whitespace",
        "Line too long (120 > 100 characters)",
        "Missing newline at end of file",
        "Unused import os",
        "Use a list comprehension for readability",
        "Does not follow PEP 8",
        "变量命名不规范，建议使用驼峰命名",
    ],
)
def test_remarks_on_style(text):
    assert is_style_remark(finding(description=text, severity="minor"))


@pytest.mark.parametrize(
    "text",
    [
        "Typo in the variable name `totl` raises NameError",
        "Typo in the config key: 'timout'",
        "Inconsistent indentation puts the return inside the loop",
        "Nit: the loop starts at index 1",
        "Nit: this rename breaks every caller",
        "Missing docstring, and the offset is added after the limit",
        "Trailing whitespace is not stripped from the user name",
        "The API expects the key in camelCase, so the field is dropped",
        "The comment says seconds while the value is in milliseconds",
        "Formatting: the date is printed with the wrong month",
        "The style attribute is built from user input",
        "The name shadows the built-in `id`",
        "命名不规范导致配置被覆盖",
    ],
)
def test_bugs_that_sound_like_style(text):
    assert not is_style_remark(finding(description=text, severity="minor"))


@pytest.mark.parametrize("fields", [{"severity": "critical"}, {"type": "security"}, {"rule": "X"}])
def test_what_a_reviewer_marks_as_serious_is_never_style(fields):
    assert not is_style_remark(finding(description="Unused import os", **fields))
