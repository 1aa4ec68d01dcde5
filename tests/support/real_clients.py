"""Running the real `claude` and `codex` programs where they can reach only a scripted model.

    @isolated                               # below any parametrize; it adds the `clients` mark
    def test_review(repo):
        with connected(script) as model:    # see scripted_model.py
            cli("review", "--reviewer", "claude", cwd=repo.path)
        assert "hunter2" not in model.received

An `isolated` test is run again by a pytest of its own, in a network namespace that has only
loopback, with an empty environment and a scratch HOME. There `claude` and `codex` on PATH are the
copies that `make clients` installs, so nobody's own login, settings or bill is touched. Servers
that the test starts are in the namespace too. It needs Linux.
"""

import functools
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

from support import ROOT
from support.scripted_model import scripted

CLIENTS = Path(sys.prefix) / "clients"
PROGRAMS = [CLIENTS / "bin" / "claude", CLIENTS / "node_modules" / ".bin" / "codex"]
_INSIDE = "ISOLATED_CLIENT_TEST"
_TIMEOUT_SECONDS = 300
_CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def isolated(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        if _INSIDE in os.environ:
            test(*args, **kwargs)
        else:
            _run_inside(os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)"))

    return pytest.mark.clients(run)


def _run_inside(test_id):
    if missing := [str(program) for program in PROGRAMS if not program.exists()]:
        pytest.fail(f"missing {', '.join(missing)}: run `make clients`", pytrace=False)
    unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    loopback_up = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    with TemporaryDirectory() as scratch:
        options = ["-q", "-s", "-p", "no:cacheprovider", f"--basetemp={scratch}/tests"]
        done = subprocess.run(
            [*unshare, *loopback_up, sys.executable, "-m", "pytest", *options, test_id],
            cwd=ROOT,
            env=_environment(Path(scratch)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    if done.returncode or "1 passed" not in done.stdout:
        pytest.fail(done.stdout, pytrace=False)
    print(done.stdout)


def _environment(scratch):
    for name in ("home", "tmp"):  # apart, since Codex refuses a home in the temporary folder
        (scratch / name).mkdir()
    tools = [Path(found).parent for name in ("node", "git") if (found := shutil.which(name))]
    path = [*(program.parent for program in PROGRAMS), Path(sys.executable).parent, *tools]
    return {
        _INSIDE: "1",
        "PATH": os.pathsep.join([*map(str, path), "/usr/bin:/bin:/usr/sbin:/sbin"]),
        "HOME": str(scratch / "home"),
        "TMPDIR": str(scratch / "tmp"),
        "LANG": "C.UTF-8",
    }


@contextmanager
def connected(script):
    """A scripted model that every client started in the block talks to. Also has `.home`."""
    assert _INSIDE in os.environ, "real clients run only in a test marked @isolated"
    home = Path.home()
    with scripted(script) as model:
        model.home = home
        for folder in (".claude", ".codex"):
            (home / folder).mkdir(exist_ok=True)
        (home / ".codex" / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        settings = {
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CODEX_HOME": str(home / ".codex"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        with patch.dict(os.environ, model.env | settings):
            yield model
