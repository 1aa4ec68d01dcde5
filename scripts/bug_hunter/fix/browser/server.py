"""Starting and stopping the dev server of a worktree."""

import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from bug_hunter.core import processes
from bug_hunter.core.approval import user_dir
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.files import write_text
from bug_hunter.core.locks import locked
from bug_hunter.fix.config import DevServer, FixConfig
from bug_hunter.redaction.scrub import credentials_in, scrubbed
from bug_hunter.testing.environment import project_environment

_LOOPBACKS = ("127.0.0.1", "::1")  # the browser takes either for localhost
_POLL_SECONDS = 0.05
_RELEASE_SECONDS = 1.0  # a server that was just killed needs a moment to let go of its port
_LOG_BYTES = 1 << 20
_QUOTED_CHARACTERS = 1_500


class Server(NamedTuple):
    origin: str
    process: processes.Process


@contextmanager
def dev_server(
    config: FixConfig, folder: Path, log: Path | None = None, env: Mapping[str, str] | None = None
) -> Iterator[Server]:
    """A server of the code in `folder` that answers, and that ends with the block."""
    if (settings := config.dev_server) is None:
        raise IncompleteError("no dev server is known", remedy="Set dev_server.command.")
    if env is None:
        passed = config.settings.get("pass_env", ())
        env = project_environment(
            config.root, folder, settings.workspace, passed, config.secret_names
        )
    with ExitStack() as stack:
        port = stack.enter_context(_reserved(settings.port))
        output = stack.enter_context(TemporaryFile())
        if log:
            stack.callback(lambda: write_text(log, _server_log(output, config)))
        started = processes.started(
            settings.command.replace("{port}", str(port)),
            cwd=folder / settings.workspace,
            env={**env, "PORT": str(port)},
            stdin=stack.enter_context(processes.open_pipe()),  # some servers stop when it closes
            stdout=output,
            supervised=True,  # or after a `kill -9` it would hold its port against the resumed run
        )
        try:
            process = stack.enter_context(started)
        except OSError as error:
            raise IncompleteError(f"cannot start the dev server: {error}") from error
        server = Server(f"http://localhost:{port}", process)
        if problem := _wait_until_up(server, settings):
            printed = _server_log(output, config)[-_QUOTED_CHARACTERS:].strip()
            raise IncompleteError(f"the dev server {problem}", remedy=printed)
        yield server


@contextmanager
def _reserved(fixed: int | None) -> Iterator[int]:
    """A port on which nothing answers yet, so what answers there later is ours."""
    if fixed is None:
        yield _free_port()
        return
    with locked(user_dir() / "ports" / f"{fixed}.lock"):  # parallel fixes take turns
        deadline = time.monotonic() + _RELEASE_SECONDS
        while _is_taken(fixed):
            if time.monotonic() > deadline:
                raise IncompleteError(
                    f"port {fixed} is in use, and what answers there is not this worktree's code",
                    remedy="Stop that server, or drop `port` from the config and put {port} "
                    "in dev_server.command.",
                )
            time.sleep(_POLL_SECONDS)
        yield fixed


def _free_port() -> int:
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    with socket.socket(family) as probe:
        if both:
            probe.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        probe.bind(("", 0))
        return int(probe.getsockname()[1])


def _is_taken(port: int) -> bool:
    for host in _LOOPBACKS:
        with suppress(OSError), socket.create_connection((host, port), _RELEASE_SECONDS):
            return True
    return False


def _wait_until_up(server: Server, settings: DevServer) -> str:
    deadline = time.monotonic() + settings.timeout
    while (left := deadline - time.monotonic()) > 0:
        is_up = is_responding(server.origin, settings.ready_path, left)
        if (status := server.process.poll()) is not None:
            return f"exited with {status}"
        if is_up:
            return ""
        time.sleep(_POLL_SECONDS)
    return (
        f"did not answer at {server.origin} within {settings.timeout:g} s; "
        "it must listen on {port}, $PORT or dev_server.port"
    )


def is_responding(origin: str, path: str, timeout: float) -> bool:
    """Any status counts, since an error page may be the bug itself. No proxy is used."""
    from http.client import HTTPConnection, HTTPException
    from urllib.parse import quote, urlsplit

    connection = HTTPConnection(urlsplit(origin).netloc, timeout=timeout)
    try:
        connection.request("GET", quote(path, safe="/?=&%"))
        connection.getresponse().close()
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
    return True


def _server_log(output: IO[bytes], config: FixConfig) -> str:
    text = processes.tail(output, _LOG_BYTES)
    return scrubbed(text, credentials=credentials_in(config.secret_names))
