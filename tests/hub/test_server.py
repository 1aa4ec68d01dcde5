import json
import sqlite3
from contextlib import closing

import httpx
import pytest

from bug_hunter.cli.main import main
from bug_hunter.hub.protocol import MOST_BYTES, PATH

CLIENT = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
EMPTY = {"schema_version": "1.0", "rules": {}, "fixes": {}}


def put(hub, key, content):
    return CLIENT.put(hub.url + PATH, content=content, headers={"authorization": f"Bearer {key}"})


def tell(hub, key, **counts):
    body = json.dumps({**EMPTY, "rules": {"ruff/B006": counts}})
    return put(hub, key, body).raise_for_status().json()["rules"].get("ruff/B006")


def test_sending_again_counts_nothing_twice(hub):
    assert tell(hub, hub.a, accepted=2) == tell(hub, hub.a, accepted=2) == {"accepted": 2}
    assert tell(hub, hub.a, accepted=1, rejected=1) == {"accepted": 1, "rejected": 1}
    assert tell(hub, hub.a, accepted=1) == {"accepted": 1, "rejected": 1}  # a clone that is behind
    assert tell(hub, hub.b, accepted=3) == {"accepted": 4, "rejected": 1}


def test_one_key_is_capped_and_can_be_revoked(hub, capsys):
    tell(hub, hub.a, accepted=10)
    assert tell(hub, hub.b, rejected=10**6) == {"accepted": 10, "rejected": 10}
    assert main(["hub", "revoke", "b", "--db", str(hub.database)]) == 0
    assert put(hub, hub.b, json.dumps(EMPTY)).status_code == 401
    assert tell(hub, hub.a) == {"accepted": 10}
    assert main(["hub", "keys", "--db", str(hub.database)]) == 0
    used, revoked = capsys.readouterr().out.splitlines()
    assert "last used" in used and "revoked" in revoked


def test_a_key_is_shown_once_and_stored_as_a_hash(hub, capsys):
    issue = ["hub", "issue", "c", "--db", str(hub.database)]
    assert (main(issue), main(issue)) == (0, 2)
    key = capsys.readouterr().out.strip()
    assert tell(hub, key, accepted=1) == {"accepted": 1}
    assert key[3:].encode() not in hub.database.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        {"project": "shop"},
        {"schema_version": "1.0 shop"},
        {"rules": {"ast-grep/our-own-rule": {"accepted": 1}}},
        {"rules": {"ruff/B006": {"shop": 1}}},
        {"rules": {"ruff/B006": {"accepted": "shop"}}},
        {"rules": {"ruff/B006": {"accepted": -1}}},
        {"rules": {"ruff/B006": {"accepted": 10**7}}},
        {"fixes": {"shop": {"guard": 1}}},
        {"fixes": {"direct": {"shop": 1}}},
        {"fixes": json.loads("[" * 400 + "]" * 400)},
    ],
)
def test_nothing_else_can_be_said(hub, change):
    assert put(hub, hub.a, json.dumps(EMPTY | change)).status_code == 422


def test_size_is_limited_with_or_without_a_stated_length(hub):
    body = b" " * (MOST_BYTES + 1)
    assert [put(hub, hub.a, each).status_code for each in (body, iter([body]))] == [413, 413]


def test_rate_is_limited_by_key_and_wrong_keys_lock_nobody_out(hub):
    body = json.dumps(EMPTY)
    for key, status in ("wrong", 401), (hub.a, 200):
        assert [put(hub, key, body).status_code for _ in range(21)] == [status] * 20 + [429]
    assert put(hub, hub.a, body).headers["retry-after"] == "60"
    assert put(hub, hub.b, body).status_code == 200
    hub.clock.now += 60
    assert put(hub, hub.a, body).status_code == 200


def test_a_later_or_damaged_database_is_left_alone(hub, capsys):
    with closing(sqlite3.connect(hub.database)) as database:
        database.execute("PRAGMA user_version = 2")
    assert main(["hub", "issue", "c", "--db", str(hub.database)]) == 2
    assert "has format 2" in capsys.readouterr().err
    hub.database.write_bytes(b"x" * 999)
    assert put(hub, hub.a, json.dumps(EMPTY)).status_code == 503
    assert hub.database.read_bytes() == b"x" * 999


def test_plain_http_is_not_served_off_loopback(monkeypatch, capsys):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    assert main(["hub", "--host", "0.0.0.0"]) == 2
    assert "plain HTTP" in capsys.readouterr().err
