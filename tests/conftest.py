import os

import pytest
from hypothesis import HealthCheck, settings

from support import Repo

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Tests must see neither the developer's git settings nor the CI system that runs them.
for name in list(os.environ):
    if name == "CI" or name.startswith(("GIT", "CI_", "FORCE_COLOR", "NO_COLOR", "COLUMNS")):
        del os.environ[name]
os.environ.update(
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.invalid",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.invalid",
)


@pytest.fixture(autouse=True)
def scratch_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
