import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core.errors import InputError
from bug_hunter.diagnosis.inspection import reset
from bug_hunter.memory.database import FORMAT_VERSION, connect
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import Store, open_store, store_path

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
PRELUDE = """
import os, sys
from pathlib import Path
from bug_hunter.core.errors import IncompleteError
from bug_hunter.memory.events import Event
from bug_hunter.memory.store import open_store
def events(count):
    return (Event("failure", 1.0, "n", os.urandom(99).hex()) for _ in range(count))
"""


def writer(root, code):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True)


def add(root, count):
    with open_store(root, create=True) as store:
        return store.append(Event("failure", 1.0, "n", f"test {n}") for n in range(count))


def total(root):
    with open_store(root) as store:
        store.check()
        return store.total("failure")


def test_the_same_event_is_stored_once(tmp_path):
    assert (add(tmp_path, 3), add(tmp_path, 5), total(tmp_path)) == (3, 2, 5)


def test_reading_makes_no_file(tmp_path):
    assert total(tmp_path) == 0
    assert not store_path(tmp_path).exists()


EVENTS = st.builds(
    Event,
    kind=st.sampled_from(["failure", "pass", "fix"]),
    time=st.integers(1, 6).map(float),
    node=st.sampled_from("ab"),
    subject=st.sampled_from("xy"),
)


@given(events=st.lists(EVENTS, max_size=10), data=st.data())
def test_order_and_repeats_change_nothing(tmp_path, events, data):
    def state(events):
        with connect(None) as connection:
            store = Store(connection, tmp_path)
            store.append(events)
            failing = [(event.subject, event.time) for event in store.open_failures(9)]
            return failing, store.total("fix"), store.last_times("failure"), store.every("pass")

    assert state(events) == state(data.draw(st.permutations(events * 2)))


def test_events_cannot_be_changed(tmp_path):
    add(tmp_path, 1)
    with closing(sqlite3.connect(store_path(tmp_path))) as connection:
        for statement in "DELETE FROM events", "UPDATE events SET node = ''":
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(statement)


def test_parallel_writers_lose_nothing(tmp_path):
    code = """
for _ in range(25):
    with open_store(Path.cwd(), create=True) as store:
        store.append(events(1))
"""
    writers = [writer(tmp_path, code) for _ in range(4)]
    assert [(each.communicate(), each.returncode)[1] for each in writers] == [0] * 4
    assert total(tmp_path) == 100


@posix_only
def test_a_writer_killed_in_mid_write_leaves_what_was_there(tmp_path):
    add(tmp_path, 7)
    size = store_path(tmp_path).stat().st_size
    code = """
with open_store(Path.cwd()) as store, store.transaction():
    store.append(events(6000))  # more than SQLite's cache holds, so the file is written to
    print(flush=True)
    import time; time.sleep(60)
"""
    with writer(tmp_path, code) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGKILL)
    assert store_path(tmp_path).stat().st_size > size
    assert total(tmp_path) == 7
    assert add(tmp_path, 8) == 1


@posix_only
def test_a_write_without_room_is_reported_and_loses_nothing(tmp_path):
    add(tmp_path, 7)
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    with open_store(Path.cwd()) as store:
        store.append(events(500))
except IncompleteError as error:
    print(error)
"""
    assert "free space" in writer(tmp_path, code).communicate()[0]
    assert total(tmp_path) == 7


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"x",
        lambda data: b"not a database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-8192] + b"\xff" * 8192,
    ],
)
def test_a_damaged_store_is_reported_and_never_overwritten(tmp_path, damage):
    add(tmp_path, 500)
    path = store_path(tmp_path)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        add(tmp_path, 501)
    assert path.read_bytes() == damaged
    assert reset(tmp_path).read_bytes() == damaged
    assert add(tmp_path, 1) == 1


def test_a_newer_store_is_left_alone(tmp_path):
    add(tmp_path, 1)
    with closing(sqlite3.connect(store_path(tmp_path))) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = store_path(tmp_path).read_bytes()
    with pytest.raises(InputError, match="Upgrade"):
        add(tmp_path, 2)
    assert store_path(tmp_path).read_bytes() == before


def test_a_changed_byte_inside_an_event_is_noticed(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.append([Event("run", 1.0, data={"passed": 1})])
    path = store_path(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'"passed":1', b'"passed":2'))
    with pytest.raises(InputError, match="damaged"), open_store(tmp_path) as store:
        store.latest("run")
