import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core.patches import ConflictError, merged

LINES = [f"line {number}\n".encode() for number in range(8)]


@given(st.lists(st.sampled_from(["", "ours", "theirs"]), min_size=8, max_size=8))
def test_edits_of_different_lines_are_all_kept(editors):
    def version(*sides):
        pairs = zip(LINES, editors, strict=True)
        return b"".join(b"new " + line if by in sides else line for line, by in pairs)

    assert merged(version(), version("ours"), version("theirs")) == version("ours", "theirs")


def test_the_same_edit_counts_once_and_additions_follow_each_other():
    assert merged(b"a\nb\n", b"A\nb\nc\n", b"A\nb\nd\n") == b"A\nb\nc\nd\n"


@pytest.mark.parametrize("theirs", [b"y\n", None])
def test_two_versions_of_one_line_conflict(theirs):
    with pytest.raises(ConflictError):
        merged(b"a\n", b"x\n", theirs)
