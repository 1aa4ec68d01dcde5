import threading
from types import SimpleNamespace

import pytest

from bug_hunter.hub.database import open_hub
from bug_hunter.hub.server import RateLimit, listen, make_app, make_server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    database = tmp_path_factory.mktemp("hub") / "hub.sqlite"
    clock = SimpleNamespace(now=0)
    server = make_server(make_app(database, RateLimit(20, lambda: clock.now)))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield SimpleNamespace(url=url, database=database, clock=clock)
        server.should_exit = True
        thread.join()


@pytest.fixture
def hub(running):
    """A real hub on loopback, empty, with the keys `a` and `b`."""
    running.database.unlink(missing_ok=True)
    running.clock.now += 60
    with open_hub(running.database, create=True) as keys:
        running.a, running.b = keys.issue("a"), keys.issue("b")
    return running
