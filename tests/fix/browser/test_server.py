import socket
import subprocess
import sys
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from bug_hunter.core.errors import IncompleteError
from bug_hunter.fix.browser import dev_server
from bug_hunter.fix.config import DevServer, FixConfig
from support.loopback import serve

FILES = "python -m http.server --bind 127.0.0.1 {port}"


def config(folder, command=FILES, **settings):
    return FixConfig(folder, dev_server=DevServer(command, **settings))


def wait_for_the_end_of(connection):
    with connection, pytest.raises((ConnectionResetError, EOFError)):
        if not connection.recv(1):
            raise EOFError


def test_it_serves_the_workspace_and_ends_with_the_block(tmp_path):
    (tmp_path / "web").mkdir()
    (tmp_path / "web/a.txt").write_text("ours")
    with dev_server(config(tmp_path, workspace="web"), tmp_path, tmp_path / "log") as server:
        with urlopen(f"{server.origin}/a.txt") as response:
            assert response.read() == b"ours"
        connection = socket.create_connection(("127.0.0.1", urlsplit(server.origin).port), 10)
    wait_for_the_end_of(connection)
    assert "GET /a.txt" in (tmp_path / "log").read_text()


def test_a_server_that_is_already_on_the_port_is_not_taken_for_ours(tmp_path):
    with serve(lambda request: (200, b"other code")) as other:
        settings = config(tmp_path, "sleep 30", port=other.server_port)
        with pytest.raises(IncompleteError, match="in use"), dev_server(settings, tmp_path):
            pass


@pytest.mark.parametrize(
    ("command", "timeout", "message"),
    [("echo no config; exit 3", 30, "exited with 3\nno config"), ("sleep 30", 0.2, "not answer")],
)
def test_a_server_that_does_not_come_up(tmp_path, command, timeout, message):
    settings = config(tmp_path, command, timeout=timeout)
    with pytest.raises(IncompleteError, match=message), dev_server(settings, tmp_path):
        pass


def test_it_does_not_outlive_a_killed_run(tmp_path):
    code = f"""
from pathlib import Path
from bug_hunter.fix.browser import dev_server
from bug_hunter.fix.config import DevServer, FixConfig
with dev_server(FixConfig(Path.cwd(), dev_server=DevServer({FILES!r})), Path.cwd()) as server:
    input(server.origin + "\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as run:
        port = urlsplit(run.stdout.readline().strip()).port
        connection = socket.create_connection(("127.0.0.1", port), 10)
        run.kill()
    wait_for_the_end_of(connection)
