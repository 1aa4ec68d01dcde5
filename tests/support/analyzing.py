"""Running one analyzer on files that are given as text."""

from io import BytesIO

from bug_hunter.change.collect import change_from_diff
from bug_hunter.reviewers.analyzers.engine import review_change


def analyse_files(analyzer, files, disabled=()):
    """Review a change that adds these files."""
    diff = b"".join(_adding(path, content) for path, content in files.items())
    return review_change(analyzer, change_from_diff(diff, "test.diff", None), disabled)


def _adding(path, content):
    if not content:
        return f"diff --git a/{path} b/{path}\nnew file mode 100644\n".encode()
    lines = [b"+" + line for line in BytesIO(content)]
    header = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    ending = b"" if content.endswith(b"\n") else b"\n\\ No newline at end of file\n"
    return b"".join([header.encode(errors="surrogateescape"), *lines, ending])
