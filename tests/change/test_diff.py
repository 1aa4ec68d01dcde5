import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.change.diff import NEW, OLD, parse_diff, read_diff
from bug_hunter.change.file import Patch
from bug_hunter.core.errors import InputError
from bug_hunter.stages.shuffle_diff import shuffle_diff
from support import Repo, read_json, script

NUMBERED = "".join(f"line {n}\n" for n in range(60))
BEFORE = {
    "crlf.txt": b"one\r\ntwo\r\n",
    "latin.txt": b"caf\xe9\n",
    "with space.txt": "a\n",
    "dir b/x b/y.txt": "a\n",
    'quo"te\tü.txt': "a\n",
    "moved.txt": NUMBERED + "moved\n",
    "binary.bin": b"\0\1\2",
    "mode.sh": "echo\n",
    "becomes_link": "file\n",
    "no_newline.txt": "end",
    "gone.txt": "gone\n",
    "dashes.sql": "-- a\nselect 1\n",
    "long.txt": NUMBERED,
}
AFTER = {
    "crlf.txt": b"one\r\nthree\r\n",
    "latin.txt": b"th\xe9\n",
    "with space.txt": "b\n",
    "dir b/x b/y.txt": "b\n",
    'quo"te\tü.txt': "b\n",
    "moved.txt": None,
    "new place.txt": NUMBERED + "moved!\n",
    "binary.bin": b"\0\3\2",
    "becomes_link": None,
    "no_newline.txt": "the end",
    "gone.txt": None,
    "empty.txt": "",
    "dashes.sql": "++ b\nselect 1\n",
    "long.txt": NUMBERED.replace("line 5\n", "five\n5\n")
    .replace("line 30\n", "")
    .replace("50", "L"),
}
SIMPLE = b"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("awkward"))
    repo.commit(BEFORE)
    repo.write(AFTER)
    (repo.path / "mode.sh").chmod(0o755)
    (repo.path / "becomes_link").symlink_to("mode.sh")
    repo.git("add", "-A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    repo.git("commit", "-qm", "awkward\n\n- a list\n--- a rule")
    return repo


def tree_after(repo, base, diff, *options):
    repo.git("read-tree", base)
    repo.git("apply", "--cached", *options, stdin=diff)
    return repo.git("write-tree")


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (["diff", "--binary", "HEAD^", "HEAD"], []),
        (["diff", "--binary", "--no-prefix", "HEAD^", "HEAD"], ["-p0"]),
        (["diff", "--binary", "-U0", "HEAD^", "HEAD"], ["--unidiff-zero"]),
        (["-c", "core.quotePath=false", "format-patch", "--stdout", "-1"], []),
    ],
)
def test_awkward_diffs_keep_their_bytes_and_every_pass_applies(awkward, command, options):
    data = awkward.git(*command)
    diff = parse_diff(data)
    assert b"".join([diff.preamble, *(c for file in diff.files for c in file.chunks())]) == data
    assert {file.path for file in diff.files} == {*AFTER, "mode.sh", "module"} - {"moved.txt"}
    for each in shuffle_diff(diff):
        tree = tree_after(awkward, "HEAD^", each.diff().data, *options)
        assert tree == awkward.git("rev-parse", "HEAD^{tree}")


def test_status_and_kind(awkward):
    files = {f.path: f for f in parse_diff(awkward.git("diff", "HEAD^", "HEAD")).files}
    assert (files["new place.txt"].old_path, files["new place.txt"].status) == (
        "moved.txt",
        "renamed",
    )
    assert [files[name].status for name in ("empty.txt", "gone.txt")] == ["added", "deleted"]
    kinds = [files[name].kind for name in ("binary.bin", "becomes_link", "module", "mode.sh")]
    assert kinds == ["binary", "symlink", "submodule", "text"]


def test_the_script_carries_any_bytes_through_json(awkward, tmp_path):
    (tmp_path / "in.diff").write_bytes(awkward.git("diff", "--binary", "HEAD^", "HEAD"))
    assert script("shuffle_diff", "in.diff", "--passes", 3, "-o", "out.json").returncode == 0
    passes = read_json(tmp_path / "out.json")["passes"]
    assert [each["pass_id"] for each in passes] == [1, 2, 3]
    assert len({tuple(each["file_order"]) for each in passes}) == 3
    tree = tree_after(awkward, "HEAD^", os.fsencode(passes[0]["diff"]))
    assert tree == awkward.git("rev-parse", "HEAD^{tree}")


def test_hunks_are_shuffled_too(awkward):
    diff = parse_diff(awkward.git("diff", "HEAD^", "HEAD", "--", "long.txt"))
    orders = {
        tuple(h.old_start for h in each.files[0].hunks) for each in shuffle_diff(diff, passes=8)
    }
    assert len(orders) > 2


def test_a_diff_that_lost_its_last_newline_can_be_shuffled():
    diff = parse_diff(SIMPLE + SIMPLE.replace(b"/x", b"/y").rstrip())
    assert all(len(parse_diff(each.diff().data).files) == 2 for each in shuffle_diff(diff))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("scratch"))


@given(
    period=st.integers(1, 12),
    edits=st.lists(
        st.tuples(st.integers(0, 90), st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=6
    ),
)
def test_passes_and_patching_agree_with_git_on_repetitive_files(scratch, period, edits):
    old = [f"{n % period}\n" for n in range(90)]
    new = ["new\n"[: 4 * (edits[0][2] == 0)], *old]
    for at, removed, added in edits:
        new[at : at + removed] = ["new\n"] * added
    before, after = ("".join(lines).encode() for lines in (old, new))
    scratch.write({"f": before})
    scratch.git("add", "f")
    scratch.write({"f": after})
    diff = parse_diff(scratch.git("diff"))
    for file in diff.files:
        assert Patch(file.hunks).convert(before, OLD) == after
        assert Patch(file.hunks).convert(after, NEW) == before
        scratch.git("apply", "--cached", stdin=shuffle_diff(diff, passes=1)[0].diff().data)
        assert scratch.git("show", ":f") == after


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"hello\n", "not a unified diff"),
        (SIMPLE[:-3], "in.diff:3: this hunk lacks lines"),
        (SIMPLE + b"+d\n", "in.diff:3: this hunk has more lines"),
        (SIMPLE[16:], "in.diff:1: this hunk follows no file header"),
        (b"diff --git a/x b/x\r" + SIMPLE.replace(b"\n", b"\r"), "carriage return"),
        (SIMPLE[:16], "followed by no hunk"),
        (b"diff --cc x\n@@@ -1 -1 +1 @@@\n++a\n", "combined diff"),
    ],
)
def test_a_broken_diff_is_never_no_change(data, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_diff(data, "in.diff")


def test_colour_and_utf16_read_as_the_plain_diff(awkward, tmp_path):
    command = ("diff", "HEAD^", "HEAD", "--", "crlf.txt", "long.txt")
    plain = awkward.git(*command)
    coloured = awkward.git("-c", "color.ui=always", *command)
    for saved in (coloured, plain.decode().encode("utf-16"), b"\xef\xbb\xbf" + plain):
        (tmp_path / "in.diff").write_bytes(saved)
        assert read_diff(tmp_path / "in.diff") == plain


PIECES = [
    *SIMPLE.splitlines(keepends=True),
    b"diff --git a/x b/x\n",
    b"\\ No newline at end of file\n",
]
PIECES += [b"\n", b"\r\n", b"@@ -0,0 +1 @@\n", b"@@ -1 +0,0 @@\n", b"\\\n", b"-- \n", b'"', b"\r"]


@given(st.lists(st.sampled_from(PIECES), max_size=4), st.integers(0, 6))
def test_damage_gives_an_error_or_a_usable_diff(pieces, at):
    lines = SIMPLE.splitlines(keepends=True)
    data = b"".join([*lines[:at], *pieces, *lines[at:]])
    try:
        diff = parse_diff(data)
        counted = [(hunk, hunk.lines()) for file in diff.files for hunk in file.hunks]
    except InputError:
        return
    assert diff.files
    assert all(sum(bool(line.new) for line in lines) <= hunk.new_count for hunk, lines in counted)


@pytest.mark.filterwarnings("error")
def test_a_backslash_that_git_would_not_write_stays_in_a_quoted_name():
    diff = parse_diff(b'--- /dev/null\n+++ "b/a\\/\\x\\t\\\\\\303\\251"\n@@ -0,0 +1 @@\n+x\n')
    assert diff.files[0].path == "a\\/\\x\t\\é"
