import sys

import pytest

from bug_hunter.core import extras
from bug_hunter.core.errors import InputError


@pytest.mark.parametrize("extra", extras.MODULES)
def test_every_extra_is_declared(extra):
    assert ">=" in extras.install_command(extra)


@pytest.mark.parametrize("module", ["no_such_library", "pytest.module_of_a_later_version"])
def test_a_missing_or_old_extra_names_this_installation(module, monkeypatch):
    assert extras.has_extra("dashboard")
    monkeypatch.setitem(extras.MODULES, "dashboard", [module])
    assert not extras.has_extra("dashboard")
    with pytest.raises(InputError, match=r"pip install .*plotly>=6") as raised:
        extras.require_extra("dashboard")
    assert sys.executable in str(raised.value)
