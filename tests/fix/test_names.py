import re

from hypothesis import example, given
from hypothesis import strategies as st

from bug_hunter.fix.state import slug


def test_a_plain_id_stays_as_it_is():
    assert [slug(name) for name in ("SHOP-12", "12", "v1.2_x")] == ["SHOP-12", "12", "v1.2_x"]


@given(st.text())
@example("../..")
@example("--force")
@example("a.lock")
@example("a..b")
@example("NUL")
def test_any_id_is_one_safe_name_of_its_own(name):
    made = slug(name)
    assert re.fullmatch(r"[A-Za-z0-9][\w-]*(\.[\w-]+)*", made, re.ASCII)
    assert len(made) < 80
    assert not made.endswith(".lock")
    assert made not in ("NUL", slug(name + "/"))
