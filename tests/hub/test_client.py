import io
import json
import os
import re
import threading
import time

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.hub.login import checked_login, hub_status, load_login
from bug_hunter.memory.sharing import pool as consent
from support import Repo, finding, read_json, write_json
from support.loopback import serve
from support.memory import BROKEN_TAX, SHOP, TAX, break_and_fix, run

KEY = "bh_" + "0" * 48
EMPTY = {"schema_version": "1.0", "rules": {}, "fixes": {}}
HOSTILE = {**EMPTY, "rules": {"ruff/B006": {"rejected": 10**6}}}


def command(repo, *words):
    return main([*words, "--repo", str(repo.path)])


def join(repo, url, key=KEY):
    assert (main(["api", key, "--url", url]), command(repo, "sync", "yes")) == (0, 0)


def review(repo, findings, *flags):
    out, raw = repo.path.with_suffix(".out"), write_json(repo.path.with_suffix(".raw"), findings)
    words = ["--base", "HEAD~1", "--raw-findings", str(raw), "--out-dir", str(out), *flags]
    return command(repo, "review", *words), read_json(out / "verdict.json")


def b006(**fields):
    return finding(**{"file": "shop/tax.py", "line": 4, "agent": "ruff", "rule": "B006", **fields})


def new_shop(path):
    repo = Repo(path)
    repo.commit(SHOP)
    repo.commit({"shop/tax.py": BROKEN_TAX})
    return repo


@pytest.fixture
def shop(tmp_path):
    return new_shop(tmp_path / "shop")


def test_captured_traffic_holds_only_the_schema_s_words(tmp_path, capsys):
    repo, file = Repo(tmp_path / "MARKER"), "MARKER_dir/MARKER.py"
    repo.commit(SHOP, "MARKER")
    repo.git("switch", "-qc", "MARKER")
    repo.commit({file: "def MARKER(a=[]):\n" + "    a.append('MARKER')\n" * 30}, "MARKER")
    run(repo.path, "passed")
    repo.write({"shop/tax.py": BROKEN_TAX.replace("percent", "MARKER")})
    run(repo.path, "failed", message="MARKER")
    repo.write({"shop/tax.py": TAX.replace("percent", "MARKER")})
    run(repo.path, "passed")
    voters = [("ruff", "B006"), ("ast-grep", "MARKER-rule"), ("MARKER-model", "B006")]
    findings = [
        finding(file=file, line=1 + 10 * n, agent=agent, rule=rule, description=f"MARKER {n}")
        for n, (agent, rule) in enumerate(voters)
    ]
    review(repo, findings)
    for bucket in "123":
        assert command(repo, "decide", bucket, "reject", "--reason", "MARKER") == 0
    with serve(lambda _: (200, EMPTY)) as server:
        main(["api", KEY, "--url", server.url])
        capsys.readouterr()
        assert command(repo, "sync", "--dry-run") == 0
        shown = capsys.readouterr().out
        assert server.requests == []
        command(repo, "sync", "yes")
    (request,) = server.requests
    assert request.body.decode() == shown
    assert request.json == {
        "schema_version": "1.0",
        "rules": {"ruff/B006": {"rejected": 1}},
        "fixes": {"singularity": {"value": 1}},
    }
    whole = f"{request.path} {request.query} {request.headers} {request.body}"
    assert not re.search("marker|shop|tax", whole, re.IGNORECASE)


def test_the_schema_is_closed_throughout():
    def check(schema):
        if schema.get("type") == "object":
            rest = schema["additionalProperties"]
            if rest is not False:
                names = schema["propertyNames"]
                if "$ref" in names:
                    names = schemas.load_schema(names["$ref"].removesuffix(".json"))
                assert "enum" in names
            for each in filter(None, [rest, *schema.get("properties", {}).values()]):
                check(each)
        elif "const" not in schema:
            assert schema["type"] == "integer" and schema.keys() >= {"minimum", "maximum"}

    check(schemas.load_schema("hub_experience"))


def test_nothing_is_sent_before_yes_after_no_or_for_another_project(shop, tmp_path, monkeypatch):
    other = new_shop(tmp_path / "other")
    assert (command(shop, "sync", "yes"), main(["api", KEY])) == (2, 2)  # no default address
    with serve(lambda _: (200, HOSTILE)) as server:
        main(["api", KEY, "--url", server.url])
        assert (command(shop, "sync"), command(shop, "status")) == (2, 0)
        assert server.requests == []
        assert (command(shop, "sync", "YES"), command(other, "sync")) == (0, 2)
        assert (command(shop, "sync", "no"), command(shop, "sync")) == (0, 2)
        assert len(server.requests) == 1
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: pytest.fail("it started a sync"))
    consent.sync_later(shop.path)
    assert consent.pool_of(shop.path) is None


def test_another_address_needs_consent_again_and_another_key_does_not(shop):
    with serve(lambda _: (200, EMPTY)) as server:
        join(shop, server.url)
    main(["api", KEY + "1"])
    assert hub_status(shop.path)["sharing"]
    main(["api", KEY, "--url", server.url + "/other"])
    assert not hub_status(shop.path)["sharing"]
    main(["api", "--forget"])
    assert load_login() is None


def test_a_repository_s_files_give_neither_address_nor_consent(shop, monkeypatch):
    monkeypatch.setenv("BUG_HUNTER_HOME", str(shop.path / "home"))
    with serve(lambda _: (200, HOSTILE)) as server:
        join(shop, server.url)
        assert shop.git("status", "--porcelain") == b""
        shop.git("add", "-f", "home")
        assert command(shop, "sync") == 2
        assert (len(server.requests), load_login(), consent.pool_of(shop.path)) == (1, None, None)


def test_the_key_comes_from_stdin_or_the_environment_and_stays_private(shop, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{KEY}\r\n".encode())))
    assert main(["api", "--url", "https://hub.invalid/"]) == 0
    assert load_login() == ("https://hub.invalid", KEY)
    monkeypatch.setenv("BUG_HUNTER_API_KEY", KEY + "1")
    assert (main(["api"]), command(shop, "status"), command(shop, "status", "--json")) == (0, 0, 0)
    assert load_login().key == KEY + "1"
    said = "".join(capsys.readouterr())
    assert KEY not in said and "https://hub.invalid, sharing is off" in said
    if os.name == "posix":
        folder = consent.hub_folder()
        assert [p.stat().st_mode & 0o77 for p in (folder, folder / "login.json")] == [0, 0]


@pytest.mark.parametrize(
    "url",
    [
        "http://hub.invalid",
        "HTTP://192.0.2.1:80",
        "http://localhost.hub.invalid",
        "http://127.0.0.1.hub.invalid",
        "http://127.0.0.1@hub.invalid",
        "ftp://localhost",
        "hub.invalid",
    ],
)
def test_plain_http_is_refused_off_loopback(url):
    with pytest.raises(InputError, match="https://"):
        checked_login(url, KEY)  # It only reads the text.


def test_redirects_and_proxies_are_not_followed(shop, monkeypatch):
    with (
        serve(lambda _: (200, EMPTY)) as elsewhere,
        serve(lambda _: (307, b"", {"location": elsewhere.url})) as server,
    ):
        for name in "http_proxy", "no_proxy", "NO_PROXY":
            monkeypatch.setenv(name, elsewhere.url if name == "http_proxy" else "")
        join(shop, server.url)
        assert (len(server.requests), elsewhere.requests) == (1, [])
    assert "redirects are not followed" in hub_status(shop.path)["problem"]


def test_a_bad_answer_leaves_the_last_pool(shop):
    bad = [{**EMPTY, "threshold": 1}, {**EMPTY, "rules": {"model": {}}}, b"<html>", b" " * 70_000]
    answers = iter([HOSTILE, *bad])
    with serve(lambda _: (200, next(answers))) as server:
        join(shop, server.url)
        assert [command(shop, "sync") for _ in bad] == [4] * len(bad)
    assert consent.pool_of(shop.path) == HOSTILE


def test_the_pool_moves_scores_but_never_a_gate(shop):
    with serve(lambda _: (200, HOSTILE)) as server:
        join(shop, server.url)
    (doubted,) = review(shop, [b006()])[1]["rejected"]
    assert "accepted 0 of 1000000" in doubted["score_reasons"][0]
    assert review(shop, [b006()], "--fail-on-severity", "major")[0] == 3
    assert review(shop, [b006(severity="critical")], "--ci-mode")[0] == 3


def test_a_review_ends_while_the_hub_still_hangs(shop):
    asked, release, answers = threading.Event(), threading.Event(), iter([EMPTY, HOSTILE])

    def answer(_):
        if (pool := next(answers)) is HOSTILE:
            asked.set()
            release.wait(30)
        return 200, pool

    with serve(answer) as server:
        join(shop, server.url)
        os.utime(consent.folder_of(shop.path) / consent.ATTEMPT, (0, 0))
        assert review(shop, [b006()])[0] == 0
        assert asked.wait(30) and consent.pool_of(shop.path) == EMPTY
        release.set()
        for _ in range(600):
            if consent.pool_of(shop.path) == HOSTILE:
                break
            time.sleep(0.05)
    assert consent.pool_of(shop.path) == HOSTILE


def test_a_new_project_starts_from_what_another_learned(hub, shop, tmp_path):
    review(shop, [b006()])
    command(shop, "decide", "1", "accept")
    for _ in range(6):
        break_and_fix(shop)
    join(shop, hub.url, hub.a)
    new = new_shop(tmp_path / "new")
    alone = review(new, [b006()])[1]["accepted"][0]["score"]
    join(new, hub.url, hub.b)
    assert review(new, [b006()])[1]["accepted"][0]["score"] > alone
    new.write({"shop/tax.py": TAX})
    run(new.path, "passed")
    new.write({"shop/tax.py": BROKEN_TAX})
    assert "changed a literal (100%)" in json.dumps(run(new.path, "failed")["nodes"][0]["advice"])
