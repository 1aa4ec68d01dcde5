import pytest

from support.proving import Model


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # it halves the time of a run
    folders = (tmp_path / f"model{number}" for number in range(9))
    return lambda *answers, **tasks: Model(next(folders), *answers, **tasks)
