"""Finds files that git stores encrypted but the checkout holds decrypted, to keep them private.

A git filter counts as encrypting by what it makes git store, never by its name.
A copy of such a file at a path with no filter is an ordinary file, and is only redacted.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core import git
from bug_hunter.redaction.paths import read_inside

# Every scan asks for the encrypted files, so what few runs need is imported where it is used.
if TYPE_CHECKING:
    from bug_hunter.change.diff import Diff, FileDiff

# What Git LFS, git-annex and git-fat store in place of a file that they keep elsewhere.
_POINTER = re.compile(rb"version https://git-lfs|/annex/objects/|#\$# git-fat ")
_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")
# A filter that only strips, such as nbstripout, leaves these in place of what it removes.
_BLANK = re.compile(rb"null|true|false|\d+")
_SHORTEST_CIPHERTEXT = 3
_SHORTEST_VALUE, _SHORTEST_LINE = 8, 20  # shorter text would match by chance
_VALUE = re.compile(r""""([^"]*)"|'([^']*)'|[:=]\s*([^\s"'][^"']*)$""")
_HEADER_UP_TO_TEXT = re.compile(rb"(?ms)^(?:--- |GIT binary patch|Binary files ).*")


def encrypted_files(root: Path, also: Iterable[str] = ()) -> frozenset[str]:
    """Searches the files that git does not ignore, and `also`. In doubt, a file is encrypted."""
    if not (filters := _drivers(root, "filter", "clean|process")):
        return frozenset()
    try:
        listed = git.paths(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except git.GitError:  # the filter is the user's, and this is no repository
        return frozenset()
    groups = _paths_by_driver(root, "filter", filters, {*listed, *also})
    found = frozenset(path for paths in groups.values() for path in _encrypted_among(root, paths))
    return found | _lost_their_filter(root, filters, set(listed).difference(*groups.values()))


def decrypted_in(diff: "Diff", root: Path) -> frozenset[str]:
    """`encrypted_files`, and those that are encrypted on disk too, which `git diff` decrypted."""
    paths = {path for file in diff.files for path in (file.path, file.old_path)}
    groups = _paths_by_driver(root, "diff", _drivers(root, "diff", "textconv"), paths)
    converted = {path for each in groups.values() for path in each}
    return encrypted_files(root, paths).union(
        file.path
        for file in diff.files
        if file.path in converted and not _matches_checkout(file, root)
    )


def without_text(diff: "Diff", paths: Collection[str]) -> "Diff":
    """The diff with these files shown as binary, so that none of their text is in it."""
    from bug_hunter.change.diff import parse_diff, quoted

    def chunks(file: "FileDiff") -> Iterable[bytes | memoryview]:
        if file.path not in paths and file.old_path not in paths:
            return file.chunks()
        old, new = (os.fsencode(quoted(name)) for name in (f"a/{file.old_path}", f"b/{file.path}"))
        header = _HEADER_UP_TO_TEXT.sub(b"", file.header) or b"diff --git %s %s\n" % (old, new)
        return [header, b"Binary files %s and %s differ\n" % (old, new)]

    if not any(file.path in paths or file.old_path in paths for file in diff.files):
        return diff
    return parse_diff(b"".join([diff.preamble, *(c for file in diff.files for c in chunks(file))]))


def decrypted_texts(root: Path) -> set[str]:
    """The lines and values of the encrypted files, to mask in what the project's tests print."""
    texts = (read_inside(root, path) or b"" for path in encrypted_files(root))
    lines = {line.strip() for text in texts for line in text.decode(errors="replace").splitlines()}
    values = {found[found.lastindex or 0] for line in lines for found in _VALUE.finditer(line)}
    long_values = {value for value in values if len(value) >= _SHORTEST_VALUE}
    return long_values | {line for line in lines if len(line) >= _SHORTEST_LINE}


def without_decryption(root: Path) -> dict[str, str]:
    """Variables under which `git diff` and `git log -p` show what git stores."""
    settings = [f"diff.{name}.textconv=cat" for name in _drivers(root, "diff", "textconv")]
    if encrypted_files(root):
        filters = _drivers(root, "filter", "smudge")
        settings += [f"filter.{name}.smudge=cat" for name in filters]
    words = ("'" + setting.replace("'", "'\\''") + "'" for setting in sorted(settings))
    return {"GIT_CONFIG_PARAMETERS": " ".join(words)} if settings else {}


def _drivers(root: Path, kind: str, settings: str) -> set[str]:
    """The filter or diff drivers that have a command configured. The others change nothing."""
    found = git.ask(root, "config", "-z", "--get-regexp", rf"^{kind}\..*\.({settings})$") or ""
    rows = (row.partition("\n") for row in found.split("\0"))
    # Most machines have Git LFS set up, and to try it on a file would copy that file.
    keys = (key for key, _, command in rows if command and not command.startswith("git-lfs "))
    return {key.partition(".")[2].rpartition(".")[0] for key in keys}


def _paths_by_driver(
    root: Path, attribute: str, drivers: Collection[str], paths: Iterable[str], index: str = ""
) -> dict[str, list[str]]:
    groups = defaultdict(list)
    inside = [path for path in paths if not re.search(r"^/|^$|\0|(^|/)\.\.(/|$)", path)]
    if drivers and inside and git.top_level(root):
        names = os.fsencode("\0".join(inside))
        question = ("check-attr", "-z", "--stdin", *(["--cached"] if index else []), attribute)
        env = {"GIT_INDEX_FILE": index} if index else None
        rows = os.fsdecode(git.git(root, *question, stdin=names, env=env)).split("\0")
        for path, driver in zip(rows[::3], rows[2::3], strict=False):
            if driver in drivers:
                groups[driver].append(path)
    return groups


def _encrypted_among(root: Path, paths: list[str]) -> set[str]:
    """Which of one filter's files are encrypted. Unreadable ones are, if any other one is."""
    texts = {path: text for path in paths if (text := read_inside(root, path))}
    try:
        if not texts:
            return set() if _is_harmless(root, paths) else set(paths)
        found = {
            path for path, stored in _stored(root, texts) if _looks_encrypted(stored, texts[path])
        }
    except git.GitError:  # such as a filter that lacks its key
        return set(paths)
    return found and found | (set(paths) - texts.keys())


def _lost_their_filter(
    root: Path, filters: Collection[str], unfiltered: Collection[str]
) -> set[str]:
    """Files that are still encrypted in the last commit, though an edit removed their filter."""
    from tempfile import TemporaryDirectory

    attributes = ("--", ".gitattributes", "*/.gitattributes")
    with suppress(git.GitError):  # there is no commit yet
        globs = {"GIT_LITERAL_PATHSPECS": "0"}
        if git.git(root, "diff-index", "--name-only", "HEAD", *attributes, env=globs):
            with TemporaryDirectory(prefix="bug-hunter-") as scratch:
                git.git(root, "read-tree", "HEAD", env={"GIT_INDEX_FILE": f"{scratch}/index"})
                groups = _paths_by_driver(root, "filter", filters, unfiltered, f"{scratch}/index")
            blobs = git.read_blobs(root, (f"HEAD:{p}" for each in groups.values() for p in each))
            stored = {name.removeprefix("HEAD:"): blob for name, blob in blobs.items()}
            return {
                p
                for p, blob in stored.items()
                if _looks_encrypted(blob, read_inside(root, p) or b"")
            }
    return set()


def _stored(root: Path, texts: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """What git has, or would have after `git add`. A filter may be slow, so it runs only then."""
    indexed = git.read_blobs(root, (f":0:{path}" for path in texts))
    edited = set(git.paths(root, "ls-files", "-z", "--modified"))
    for path, text in texts.items():
        blob = indexed.get(f":0:{path}")
        yield path, blob if blob == text or (blob and path not in edited) else _cleaned(root, path)


def _cleaned(root: Path, path: str) -> bytes:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="bug-hunter-") as scratch:
        env = {"GIT_OBJECT_DIRECTORY": scratch}
        blob = git.git(root, "hash-object", "-w", "--", path, env=env).decode().strip()
        return git.git(root, "cat-file", "blob", blob, env=env)


def _is_harmless(root: Path, paths: list[str]) -> bool:
    """Tests a filter that has no file in the checkout, by having git check one out."""
    blobs = git.read_blobs(root, (f"{place}:{path}" for place in (":0", "HEAD") for path in paths))
    name = next((name for name, blob in blobs.items() if blob), None)
    if name is None or _POINTER.match(blobs[name]):
        return name is not None
    return not _looks_encrypted(blobs[name], git.git(root, "cat-file", "--filters", name))


def _looks_encrypted(stored: bytes, text: bytes) -> bool:
    """Encryption replaces words with new ones. Stripping or reformatting adds no new words."""
    if _POINTER.match(stored):
        return False
    ours, theirs = (data.replace(b"\0", b"").lower() for data in (text, stored))
    our_lines, their_lines = set(ours.splitlines()), set(theirs.splitlines())
    old, new = _words(our_lines - their_lines), _words(their_lines - our_lines)
    new_words = (
        word
        for word in new - old
        if len(word) >= _SHORTEST_CIPHERTEXT and not _BLANK.fullmatch(word) and word not in ours
    )
    keeps_nothing = not (our_lines & their_lines or old & new)
    return bool(old - new) and (keeps_nothing or any(new_words))


def _words(lines: Iterable[bytes]) -> set[bytes]:
    return set(_WORD.findall(b"\n".join(lines)))


def _matches_checkout(file: "FileDiff", root: Path) -> bool:
    """Whether one side of a file's diff is text that the checkout holds."""
    on_disk = set((read_inside(root, file.path) or b"").splitlines())
    lines = [line for hunk in file.hunks for line in hunk.lines()]
    old = {line.text.rstrip(b"\r\n") for line in lines if line.old}
    new = {line.text.rstrip(b"\r\n") for line in lines if line.new}
    return not lines or any(side and side <= on_disk for side in (old, new))
