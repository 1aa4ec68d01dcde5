"""Real Chromium, against pages on loopback."""

import json
import time
from pathlib import Path

import pytest

from bug_hunter.fix.browser import validate
from bug_hunter.fix.config import BehaviorValidation, DevServer, FixConfig, Login
from support.loopback import serve

pytestmark = pytest.mark.clients
HTML = {"content-type": "text/html"}
PASSWORD = "open sesame"
PAGE = b"""<h1>Shop</h1><p hidden class=x>old</p><p class=x>new</p><output></output><i></i>
<input id=q onkeyup="out.value = value">
<select onchange="out.value += value"><option>S<option>L</select>
<input type=file hidden onchange="out.value += files[0].name">
<button onclick="fetch('/slow').then(() =>
  document.body.append(document.createElement('hr')))">Go</button>
<a id=away href=/away>away</a><a id=popup href=/away target=_blank>popup</a>
<b onclick="setTimeout(() => { for (;;); }, 100)">hang</b>
<script>
const out = document.querySelector('output'); console.error('careful'); missing()</script>"""
FORM = b"""<input name=search><form method=post action=/session>
<input name=user type=email><input name=pw type=password><button>Enter</button></form>"""


@pytest.fixture
def site():
    def answer(request):
        if request.path == "/slow":
            time.sleep(0.8)
        if request.path == "/session" and request.body == b"user=a%40example.com&pw=open+sesame":
            return 303, b"", {"location": "/account", "set-cookie": "user=a"}
        if request.path == "/account" and request.headers["cookie"]:
            return 200, f"<h1>Hello</h1><script>console.error('{PASSWORD}')</script>".encode(), HTML
        if request.path in ("/account", "/session"):
            return 200, FORM, HTML
        if request.path == "/away":
            return 302, b"", {"location": server.other.url}
        return {"/gone": 404, "/crash": 500}.get(request.path, 200), PAGE, HTML

    with serve(answer) as server, serve(lambda request: (200, PAGE, HTML)) as other:
        server.other = other
        yield server


def run(scenarios, folder, site=None, command="unused", **settings):
    validation = BehaviorValidation(enabled=True, **settings)
    config = FixConfig(folder, dev_server=DevServer(command), behavior_validation=validation)
    return validate(scenarios, config, folder, folder / "evidence", origin=site and site.url)


def step(kind, selector=None, **fields):
    return {"type": kind, "selector": selector, **fields}


def claim(kind, selector, expected=None, **fields):
    return step(kind, selector, expected=expected, timeout=500, **fields)


def scenario(*assertions, actions=(), path="/"):
    return {"url_path": path, "actions": list(actions), "assertions": list(assertions)}


def test_every_action_and_assertion(site, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    actions = [
        step("goto", value="/next?a=(1)"),
        step("type", "#q", value="tea"),
        step("type", "select", value="L"),
        step("set_files", "[type=file]", files=["a.txt"]),
        step("click", "text=Go"),
        step("wait_for", "hr"),
        step("screenshot", value="../../after"),
    ]
    holds = [
        claim("visible", ".x", True),
        claim("visible", "[type=file]", False),
        claim("text_content", "output", "teaLa.txt", exact=True),
        claim("text_content", "i", ""),
        claim("url", None, "/next?a=(1)", exact=True),
        claim("count", ".x", 2),
        claim("count", "p", expected_min=1),
    ]
    breaks = [
        claim("visible", "nav", True),
        claim("visible", ".x", False),
        claim("text_content", "h1", "Sho", exact=True),
        claim("text_content", "h1", ""),
        claim("url", None, "/next"),
        claim("count", ".x", 1),
        claim("count", "p", expected_min=3),
    ]
    result = run([scenario(*holds, actions=actions), scenario(*breaks)], tmp_path, site)
    good, bad = result.scenarios
    assert (good.reason, good.status, bad.status, result.status) == (
        "",
        "passed",
        "failed",
        "failed",
    )
    assert bad.reason.count(", but ") == len(breaks)
    assert "but it is 'Shop'" in bad.reason
    assert good.console_errors[1] == "Uncaught ReferenceError: missing is not defined"
    assert good.console_errors[0].startswith("careful")
    shots = [Path(each) for each in good.screenshots]
    assert [(each.parent, each.read_bytes()[1:4]) for each in shots] == [
        (tmp_path / "evidence", b"PNG")
    ] * 2


def test_what_is_no_pass(site, tmp_path):
    absent = claim("visible", "hr", False)
    cases = [
        ("failed", scenario(absent, actions=[step("click", "button")])),  # it comes late
        ("failed", scenario(absent, path="/crash")),
        ("error", scenario(absent, path="/gone")),
        ("error", scenario(absent, actions=[step("click", "nav", timeout=200)])),
        ("error", scenario(claim("visible", "p[", True))),
        ("error", scenario(absent, actions=[step("set_files", "input", files=["../a"])])),
        ("error", scenario(absent, path="/away")),
        ("error", scenario(absent, actions=[step("click", "#away")])),
        ("passed", scenario(absent, actions=[step("click", "#popup")])),
        ("error", scenario(claim("visible", "h1", True), actions=[step("click", "b")])),
    ]
    result = run([each for _, each in cases], tmp_path, site)
    assert [each.status for each in result.scenarios] == [status for status, _ in cases]
    assert "blocked a page off the dev server" in result.scenarios[7].reason
    assert site.other.requests == []


def test_logging_in(site, tmp_path, monkeypatch):
    greeted, login = (
        [scenario(claim("text_content", "h1", "Hello"), path="/account")],
        Login("/account"),
    )
    monkeypatch.setenv("TEST_USERNAME", "a@example.com")
    monkeypatch.delenv("TEST_PASSWORD", raising=False)
    assert "set $TEST_PASSWORD" in run(greeted, tmp_path, site, auth=login).reason
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)
    result = run(greeted, tmp_path, site, auth=login)
    assert result.passed
    assert result.scenarios[0].console_errors
    assert PASSWORD not in json.dumps(result.to_json())
    monkeypatch.setenv("TEST_PASSWORD", "wrong")
    refused = run(greeted, tmp_path, site, auth=login)
    assert (refused.status, refused.reason[:13]) == ("error", "cannot log in")


def test_a_server_that_dies_on_the_way_is_no_pass(tmp_path):
    (tmp_path / "serve.py").write_text("""
import http.server, os
class Pages(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        os._exit(1)
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Pages).serve_forever()
""")
    (tmp_path / "index.html").write_text("<h1>Up</h1><script>fetch('/', {method: 'POST'})</script>")
    result = run([scenario(claim("visible", "h1"))], tmp_path, command="python serve.py")
    assert (result.status, result.reason) == ("error", "the dev server died during the scenarios")
