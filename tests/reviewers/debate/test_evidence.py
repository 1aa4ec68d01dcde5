import pytest

from bug_hunter.change.collect import collect_change
from bug_hunter.reviewers.debate.citations import checked
from bug_hunter.reviewers.models.code import open_code

CLAIM = "items are checked upstream"
PROSE = {
    "docstring.py": f'def f():\n    """\n    {CLAIM}\n    """\n',
    "module.py": f'"""\n{CLAIM}\n"""\n',
    "trailing.py": f"size = len(items)  # {CLAIM}\n",
    "tight.py": f"#{CLAIM}\n",
    "block.go": f"package a\n/*\n{CLAIM}\n*/\n",
    "block.c": f"/*\n{CLAIM}\n*/\n",
    "trailing.rb": f"size = items.size # {CLAIM}\n",
    "NOTES.md": f"{CLAIM}\n",
}
CODE = {
    "commented.py": "assert items  # never empty",
    "raising.py": f"raise ValueError('{CLAIM}')",
    "private.ts": "this.#items = items;",
    "pointer.c": "*size = count;",
    "limit.h": "#define MOST_ITEMS 10",
    "requirements.txt": "httpx>=0.28",
}


@pytest.fixture
def code(repo):
    repo.commit()
    repo.write(PROSE | {path: f"{line}\n" for path, line in CODE.items()})
    with open_code(collect_change(repo.path), repo.path) as code:
        yield code


def test_what_a_comment_a_docstring_or_a_document_claims_is_no_evidence(code):
    assert checked([{"file": path, "line": 1, "quote": CLAIM} for path in PROSE], code) == ([], 0)


def test_code_is_evidence_whatever_it_resembles(code):
    citations = [{"file": path, "line": 1, "quote": line} for path, line in CODE.items()]
    assert checked(citations, code) == (citations, 0)
