import pytest

from bug_hunter.change.collect import change_from_diff, collect_change
from bug_hunter.change.skipping import configure, matches
from bug_hunter.core.errors import InputError
from support import Repo, write_json


def paths(change):
    return sorted(file.path for file in change.files)


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), repo.path.parent / "clone")
    return Repo(repo.path.parent / "clone")


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def branched(repo):
    repo.commit({"base.py": "1\n"})
    repo.git("checkout", "-qb", "feature")
    repo.commit({"one.py": "1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"later_on_main.py": "1\n"})
    repo.git("checkout", "-q", "feature")
    repo.commit({"two.py": "2\n"})
    return repo


def test_a_branch_with_its_loose_work_and_nothing_is_touched(branched):
    branched.write({"base.py": "2\n", "new [1].py": "3\n", ".gitignore": "*.log\n", "a.log": "x"})
    Repo(branched.path / "nested")
    before = everything_in(branched.path)
    change = collect_change(branched.path)
    assert paths(change) == [".gitignore", "base.py", "new [1].py", "one.py", "two.py"]
    assert "merge base with main" in change.description
    assert (change.by_path["base.py"].old_text, change.by_path["base.py"].new_text) == (
        b"1\n",
        b"2\n",
    )
    assert everything_in(branched.path) == before


def test_the_default_branch_gives_unpushed_commits_else_the_last(repo):
    repo.commit({"a": "1\n"})
    repo.commit({"b": "1\n"}, "Add b")
    local = clone(repo)
    change = collect_change(local.path)
    assert (paths(change), change.description[-5:]) == (["b"], "Add b")
    local.write({"c": "1\n"})
    assert paths(collect_change(local.path)) == ["c"]
    local.commit()
    local.commit({"d": "1\n"})
    change = collect_change(local.path)
    assert (paths(change), change.description[:8]) == (["c", "d"], "unpushed")


def test_before_and_at_the_first_commit(repo):
    repo.write({"a": "1\n"})
    assert paths(collect_change(repo.path)) == ["a"]
    repo.commit()
    assert paths(collect_change(repo.path)) == ["a"]


def test_staged_reads_the_index(branched):
    branched.write({"base.py": "staged\n"})
    branched.git("add", "base.py")
    branched.write({"base.py": "loose\n", "untracked.py": "1\n"})
    (file,) = collect_change(branched.path, staged=True).files
    assert (file.old_text, file.new_text) == (b"1\n", b"staged\n")


def test_ci_names_the_base(branched, monkeypatch, tmp_path):
    before = branched.git("rev-parse", "HEAD^").decode().strip()
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write_json(tmp_path / "event", {"before": before})))
    assert paths(collect_change(branched.path)) == ["two.py"]
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    assert paths(collect_change(branched.path)) == ["one.py", "two.py"]
    monkeypatch.setenv("GITHUB_BASE_REF", "missing")
    with pytest.raises(InputError, match="cannot find the pull request's target missing"):
        collect_change(branched.path)


@pytest.mark.parametrize(
    "options", [["-b", "feature"], ["-b", "main"], ["-b", "feature", "--no-single-branch"]]
)
def test_a_shallow_clone_without_the_base_names_the_remedy(branched, options):
    branched.git("checkout", "-q", "main")
    with pytest.raises(InputError, match=r"(?s)shallow.*--unshallow"):
        collect_change(clone(branched, "--depth=1", *options).path)


def test_git_settings_change_nothing(branched):
    branched.write({"base.py": "\n2\n", "ü.py": "1\n"})
    plain = collect_change(branched.path).diff.data
    settings = "color.diff=always diff.noprefix=true diff.mnemonicPrefix=true diff.external=false "
    settings += "diff.context=0 core.quotePath=false core.abbrev=20 status.showUntrackedFiles=no"
    for setting in settings.split():
        branched.git("config", *setting.split("="))
    assert collect_change(branched.path).diff.data == plain


def test_an_attribute_cannot_hide_text(branched):
    branched.write({".gitattributes": "*.py -diff\n", "base.py": None, "real.bin": b"\0"})
    kinds = {file.path: file.kind for file in collect_change(branched.path).files}
    assert [path for path, kind in kinds.items() if kind == "binary"] == ["real.bin"]


def test_a_diff_file_works_with_a_checkout_of_either_side_or_none(repo):
    old, new = b"a\nb\nc\nd\n", b"z\na\nb\nC\nd\n"
    repo.commit({"f": old})
    repo.write({"f": new})
    data = repo.git("diff")
    for checkout, texts in ((new, (old, new)), (old, (old, new)), (b"other\n", (None, None))):
        repo.write({"f": checkout})
        (file,) = change_from_diff(data, "x", repo.path).files
        assert (file.old_text, file.new_text) == texts
        assert file.added == {1: b"z\n", 4: b"C\n"}
        assert [file.old_line(n) for n in range(1, 7)] == [None, 1, 2, None, 4, 5]


def test_a_patch_series_is_one_change(repo):
    repo.commit({"f": "a\n"})
    repo.commit({"f": "a\nb\n"})
    repo.commit({"f": "z\na\nb\n"})
    (file,) = change_from_diff(repo.git("format-patch", "--stdout", "-2"), "x", repo.path).files
    assert (file.old_text, file.added) == (b"a\n", {1: b"z\n", 3: b"b\n"})


def skipped(repo, **options):
    configure(change := collect_change(repo.path, **options))
    return {file.path: file.skip_reason for file in change.files if file.skip_reason}


def test_what_is_skipped(repo):
    repo.commit(
        {
            ".gitattributes": "api/* linguist-generated\n",
            "bug-hunter.yaml": "review: [vendor/ours]\n",
        }
    )
    names = [
        "uv.lock",
        "web/pnpm-lock.yaml",
        "vendor/a.go",
        "vendor/ours/b.go",
        "api/c.py",
        "lock.py",
    ]
    repo.write(
        dict.fromkeys(names, "x\n") | {"d.go": "// Code generated by stringer. DO NOT EDIT.\n"}
    )
    assert skipped(repo) == {
        "uv.lock": "lock file",
        "web/pnpm-lock.yaml": "lock file",
        "vendor/a.go": "vendored",
        "api/c.py": "generated",
        "d.go": "generated",
    }


def test_a_distrusted_change_cannot_skip_itself(repo):
    repo.commit({"old.py": "# @generated\n"})
    repo.write(
        {"old.py": "# @generated\n1\n", "a.py": "# @generated\n2\n", "b.py": "1\n", "c.py": "1\n"}
    )
    repo.write({"bug-hunter.yaml": "skip: [b.py]\n", ".gitattributes": "c.py linguist-vendored\n"})
    assert set(skipped(repo)) == {"old.py", "a.py", "b.py", "c.py"}
    assert set(skipped(repo, distrust=True)) == {"old.py"}


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("docs/", "a/docs/x.py", "mydocs/x.py"),
        ("/docs", "docs/x.py", "a/docs/x.py"),
        ("*.gen.ts", "a/b.gen.ts", "a/b.gen.tsx"),
        ("**/fixtures/**", "fixtures/a.py", "fixtures.py"),
        ("src\\old", "src/old/a.py", "src/older/a.py"),
    ],
)
def test_patterns(pattern, matching, other):
    assert matches(matching, [pattern])
    assert not matches(other, [pattern])


def test_a_name_that_is_not_utf8_can_be_written_out():
    diff = b'--- /dev/null\n+++ "b/caf\\351.py"\n@@ -0,0 +1 @@\n+x\n'
    [file] = change_from_diff(diff, "d", None).files
    assert (file.path, file.new_text) == ("caf%E9.py", b"x\n")


def test_files_outside_a_sparse_checkout_are_read(branched):
    branched.commit({"far/a.py": "1\n"})
    branched.git("sparse-checkout", "set", "near")
    assert not (branched.path / "far").exists()
    assert collect_change(branched.path).by_path["far/a.py"].new_text == b"1\n"


def test_a_distrusted_change_cannot_hide_code_by_its_path(repo):
    base = repo.commit({"vendor/a.py": "1\n", "api/a_pb2.py": "2\n", "app.py": "3\n"})
    usual = ["vendor/new/b.py", "api/b_pb2.py", "uv.lock"]
    hidden = ["b_pb2.py", "src/vendor/b.py", ".agents/skills/bug-hunter/a.py"]
    repo.commit({path: path for path in usual + hidden} | {"app.py": None, "dist/app.py": "3\n"})
    for distrust, reviewed in ((True, sorted([*hidden, "dist/app.py"])), (False, [])):
        change = collect_change(repo.path, base=base, distrust=distrust)
        configure(change)
        assert sorted(file.path for file in change.reviewable) == reviewed


def test_the_last_commit_is_named_without_its_secret_in_any_log_encoding(repo):
    repo.commit({"a": "1\n"}, "Set password=" + "Zr8kQ2" * 2)
    repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert collect_change(repo.path).description.endswith(" Set password=[REDACTED]")


def test_an_event_with_empty_fields_says_nothing_about_the_base(branched, monkeypatch, tmp_path):
    event = write_json(tmp_path / "event.json", {"pull_request": None, "before": 0})
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    assert paths(collect_change(branched.path)) == ["one.py", "two.py"]
    write_json(event, [])
    with pytest.raises(InputError, match="not a GitHub event"):
        collect_change(branched.path)


@pytest.mark.parametrize("distrust", [False, True])
def test_the_summary_says_when_a_change_chose_its_own_config(repo, distrust):
    repo.commit({"bug-hunter.yaml": "threshold: 1\n"})
    summary = collect_change(repo.path, distrust=distrust).summary()
    assert ("the change itself edits" in summary["description"]) != distrust


@pytest.mark.parametrize(
    ("tracks", "files"),
    [("develop", ["mine.py"]), ("team", ["mine.py"]), ("mine", ["mine.py", "theirs.py"])],
)
def test_a_branch_is_compared_with_the_one_that_it_tracks(repo, tracks, files):
    repo.commit({"app.py": "a = 1\n"})
    repo.git("switch", "-qc", "mine")
    repo.git("remote", "add", "origin", "elsewhere")
    repo.git("update-ref", f"refs/remotes/origin/{tracks}", repo.commit({"theirs.py": "b = 1\n"}))
    repo.git("branch", "-qu", f"origin/{tracks}")
    repo.commit({"mine.py": "c = 1\n"})
    assert list(collect_change(repo.path).by_path) == files
