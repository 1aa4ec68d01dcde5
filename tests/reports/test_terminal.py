import pytest

from support import finding
from support.reports import report


def test_escape_sequences_do_not_reach_the_terminal():
    text = report(finding(description="\x1b[2Jgone", file="\x1b]0;a\x07"), format_name="terminal")
    assert "gone" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    "command", ["::error::x", "\u00a0::add-mask::x", "\r::error::x", "##[error]x", "##vso[task.x]"]
)
def test_no_text_reads_as_a_command_to_a_ci_runner(command):
    lines = f"{command}\n{command}"
    fields = {"description": lines, "file": lines, "fix_code": lines, "agent": lines}
    snippet = {"start": 1, "lines": [lines]}
    text = report(
        finding(**fields, snippet=snippet),
        finding(**fields, line=90, confidence=0.55),
        notes=[lines],
        reviewers=[{"name": lines, "status": lines}],
        format_name="terminal",
    )
    assert command[-5:] in text
    assert not [line for line in text.splitlines() if line.strip().startswith("::")]
    assert "##[" not in text
    assert "##vso[" not in text


def test_a_fix_keeps_its_leading_colons():
    text = report(finding(fix_code="flush();\n::close(fd);"), format_name="terminal")
    assert "│ ::close(fd);" in text
