import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.fix.batches import ids_in_file, select
from bug_hunter.reviewers.models.options import Shard


@pytest.mark.parametrize(
    "saved",
    [
        b"A-1\n#2\nt.py::f[1,2]\n",
        b"\xef\xbb\xbfIssue ID\r\nA-1 # urgent\r\n\r\n# a note\r\n #2 , t.py::f[1,2],\r\nA-1",
        "A-1;2\nt.py::f[1,2]".encode("utf-16"),
        b'Bugs\n\nSummary;Key\n"a; b";A-1\nc;2\n;\nd;t.py::f[1,2]\n',
        b'["A-1", 2, "t.py::f[1,2]"]',
    ],
)
def test_a_list_as_people_keep_it(tmp_path, saved):
    (path := tmp_path / "ids").write_bytes(saved)
    assert select(None, ids_in_file(path)) == ["A-1", "2", "t.py::f[1,2]"]


def test_shards_share_the_issues_evenly_in_any_order():
    ids = list("gcbafed")
    shares = [select(None, ids[n:] + ids[:n], shard=Shard(n, 3)) for n in (1, 2, 3)]
    assert sorted(each for share in shares for each in share) == sorted(ids)
    assert list(map(len, shares)) == [3, 2, 2]


@pytest.mark.parametrize("ids", [[], ["a\nb"], ["x" * 1001]])
def test_what_is_no_id_is_refused(ids):
    with pytest.raises(InputError):
        select(None, ids)
