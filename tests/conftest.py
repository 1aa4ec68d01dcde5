import os
import signal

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

# Tests must not see the developer's git or model settings, nor the CI system that runs them.
OUTSIDE_SETTINGS = ("GIT", "GH_", "CI_", "FORCE_COLOR", "NO_COLOR", "COLUMNS", "BUG_HUNTER_")
OUTSIDE_SETTINGS += ("ANTHROPIC", "CLAUDE", "OPENAI", "CODEX", "JIRA", "GOOGLE_", "PROJECT_CONFIG")
for name in list(os.environ):
    if name == "CI" or name.startswith(OUTSIDE_SETTINGS):
        del os.environ[name]
os.environ.update(
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.invalid",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.invalid",
)

# A shell's background job ignores Ctrl-C, and the commands that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def scratch_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv(
        "BUG_HUNTER_HOME", str(tmp_path_factory.getbasetemp() / f"{tmp_path.name}.home")
    )
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
