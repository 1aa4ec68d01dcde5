"""Getting a change from git or from a diff, without touching the work tree, index or objects."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from bug_hunter.change.base import choose_base, last_commit, require_commit, since
from bug_hunter.change.diff import Diff, FileDiff, parse_diff
from bug_hunter.change.file import Reader
from bug_hunter.change.merges import incoming_commits, tree_of_both
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.paths import read_inside

# Every option is given, so that the user's git settings cannot change the diff.
_DIFF = (
    "diff",
    "--binary",
    "--diff-algorithm=myers",
    "--find-renames",
    "--full-index",
    "--ignore-submodules=dirty",
    "--indent-heuristic",
    "--inter-hunk-context=0",
    "--no-color",
    "--no-ext-diff",
    "--no-relative",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
    "--unified=3",
    "-l2000",
    f"-O{os.devnull}",
)
_MAX_PATHS_PER_CALL = 200
_MAX_NUL_SHARE_IN_TEXT = 0.02


def require_repository(path: Path) -> Path:
    try:
        top = os.fsdecode(git.git(path, "rev-parse", "--show-toplevel"))
    except git.GitError as error:
        raise InputError(
            str(error), remedy="Name a git repository with --repo, or a diff with --diff-file."
        ) from error
    return Path(top.rstrip("\r\n")).resolve()


def change_from_diff(
    data: bytes, name: str, root: Path | None, *, distrust: bool = False
) -> Change:
    return Change(parse_diff(data, name), f"the diff in {name}", root, distrust=distrust)


def collect_change(
    root: Path,
    *,
    base: str | None = None,
    staged: bool = False,
    distrust: bool = False,
    leave_out: Collection[Path] = (),
) -> Change:
    """The current change of a repository. `leave_out` names untracked files to ignore."""
    head = git.commit_of(root, "HEAD")
    chosen = choose_base(root, head, base, staged=staged)
    with _scratch_index(root) as (env, git_folder):
        if not staged:
            _add_untracked(root, env, leave_out)
        start = chosen.commit
        if start and staged and base is None:
            for incoming in incoming_commits(root, git_folder):
                start = tree_of_both(root, start, incoming, env)
                chosen = chosen._replace(
                    description="staged changes that neither side of the merge has"
                )
        diff, read = _diff(root, start, env, staged=staged)
        if head and chosen.or_last_commit and not diff.files:
            chosen = last_commit(root, head)
            diff, read = _diff(root, chosen.commit, env, staged=staged)
    return Change(
        diff,
        chosen.description,
        root,
        base=chosen.commit,
        head=head,
        staged=staged,
        distrust=distrust,
        read=read,
    )


def collect_range(root: Path, base: str, head: str, *, distrust: bool = False) -> Change:
    """The commits that `head` has and `base` lacks, without any uncommitted work."""
    last = require_commit(root, head)
    chosen = since(root, [base], base, f"changes in {head}", head=last)
    with _scratch_index(root) as (env, _):
        git.git(root, "read-tree", last, env=env)
        diff, read = _diff(root, chosen.commit, env, staged=True)
    return Change(
        diff,
        chosen.description,
        root,
        base=chosen.commit,
        head=last,
        staged=True,
        distrust=distrust,
        read=read,
        commit=last,
    )


def collect_whole_files(
    root: Path, paths: Sequence[str], *, distrust: bool = False, leave_out: Collection[Path] = ()
) -> Change:
    """These files and folders of the work tree, as if they were new."""
    with _scratch_index(root) as (env, _):
        _add_untracked(root, env, leave_out)
        diff, read = _diff(root, None, env, staged=False, only=paths)
    what = redact_text(paths[0]) if len(paths) == 1 else "the files given"
    if not diff.files:
        raise InputError(f"git ignores all of {what}, or there is no file in it")
    description, head = f"every line of {what}", git.commit_of(root, "HEAD")
    return Change(diff, description, root, head=head, distrust=distrust, read=read, is_audit=True)


@contextmanager
def _scratch_index(root: Path) -> Iterator[tuple[dict[str, str], Path]]:
    """Yields the variables that make git use a temporary index, and the worktree's git folder."""
    import shutil
    from tempfile import TemporaryDirectory

    places = git.git(root, "rev-parse", "--git-path", "index", "--git-path", "objects", "--git-dir")
    index, objects, git_folder = (root / place for place in os.fsdecode(places).splitlines())
    # In a hook of `git commit -a`, what is being committed is in an index of its own.
    if hooked := os.environ.get("GIT_INDEX_FILE"):
        index = Path(hooked) if Path(hooked).resolve().parent == index.resolve().parent else index
    with TemporaryDirectory(prefix="bug-hunter-") as scratch:
        if index.exists():
            shutil.copy2(index, Path(scratch, "index"))  # git spots fresh edits by its mtime
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "alternates").write_bytes(os.fsencode(objects))
        env = {"GIT_INDEX_FILE": str(Path(scratch, "index")), "GIT_OBJECT_DIRECTORY": scratch}
        yield env, git_folder


def _add_untracked(root: Path, env: Mapping[str, str], leave_out: Collection[Path]) -> None:
    untracked = [
        path
        for path in git.paths(root, "ls-files", "--others", "--exclude-standard", "-z", env=env)
        if not path.endswith("/") and root / path not in leave_out  # "/": a nested repository
    ]
    if untracked:
        names = os.fsencode("\0".join(untracked))
        options = ("--intent-to-add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.git(root, "add", *options, stdin=names, env=env)


def _diff(
    root: Path,
    base: str | None,
    env: Mapping[str, str],
    *,
    staged: bool,
    only: Collection[str] = (),
) -> tuple[Diff, Reader]:
    start = base or git.git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    command = (*_DIFF, *(["--cached"] if staged else []), start)
    diff = parse_diff(git.git(root, *command, "--", *only, env=env))
    read = _reader(root, diff, env, staged=staged)
    if hidden := _text_marked_binary(root, start, diff, read, env):
        as_text: dict[str, FileDiff] = {}
        for first in range(0, len(hidden), _MAX_PATHS_PER_CALL):
            batch = hidden[first : first + _MAX_PATHS_PER_CALL]
            paths = {path for file in batch for path in (file.path, file.old_path)}
            again = parse_diff(git.git(root, *command, "--text", "--", *paths, env=env))
            as_text |= {file.path: file for file in again.files}
        files = (as_text.get(f.path, f) if f.kind == "binary" else f for f in diff.files)
        diff = parse_diff(b"".join(chunk for file in files for chunk in file.chunks()))
    return diff, read


def _reader(root: Path, diff: Diff, env: Mapping[str, str], *, staged: bool) -> Reader:
    """Reads the new side of the diff. Files that a sparse checkout omits come from the index."""
    kept = (file.path for file in diff.files if file.status != "deleted")
    indexed = (path for path in kept if staged or not os.path.lexists(root / path))
    blobs = git.read_blobs(root, (f":0:{path}" for path in indexed), env)
    return cache(lambda path: blobs.get(f":0:{path}", None if staged else read_inside(root, path)))


def _text_marked_binary(
    root: Path, base: str, diff: Diff, read: Reader, env: Mapping[str, str]
) -> list[FileDiff]:
    """A `-diff` attribute would hide a file from reviewers, and its secrets from redaction."""
    binary = [file for file in diff.files if file.kind == "binary"]
    gone = git.read_blobs(root, (f"{base}:{f.path}" for f in binary if f.status == "deleted"), env)
    contents = ((file, gone.get(f"{base}:{file.path}") or read(file.path)) for file in binary)
    return [file for file, content in contents if content and _is_text(content)]


def _is_text(content: bytes) -> bool:
    """To git one NUL makes a file binary, but a program with one in a string still runs."""
    nuls = content.count(0)
    if nuls > _MAX_NUL_SHARE_IN_TEXT * len(content):
        return False
    return not nuls or "\ufffd" not in content.decode(errors="replace")
