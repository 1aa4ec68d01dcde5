import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.approval import require_approval
from bug_hunter.core.errors import InputError
from support import Repo


def test_an_approval_covers_one_text_in_one_project(repo, tmp_path):
    repo.write({"bug-hunter.yaml": "a: 1\n"})
    assert main(["approve", "--repo", str(repo.path)]) == 0
    require_approval(repo.path, b"a: 1\r\n", "runs x", trusted=False)
    for root, text in ((repo.path, b"a: 2\n"), (Repo(tmp_path / "other").path, b"a: 1\n")):
        with pytest.raises(InputError, match="bug-hunter approve"):
            require_approval(root, text, "runs x", trusted=False)
        require_approval(root, text, "runs x", trusted=True)
