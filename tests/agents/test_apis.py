import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import pytest

from bug_hunter.agents import AgentError, Budget, Task, open_backend, snapshot
from support.backends import FINE, SCHEMA, SECRET
from support.loopback import serve
from support.scripted_model import CURRENT, Call, CutOff, Refusal, scripted, steps

each_api = pytest.mark.parametrize("api", ["anthropic", "openai"])


@contextmanager
def connected(script):
    with scripted(script) as model, patch.dict("os.environ", model.env):
        yield model


@pytest.fixture
def task():
    with snapshot(None, {"app.py": f'TOKEN = "{SECRET}"\nrate = 41\n'.encode()}) as files:
        yield Task("Be strict.", f"Review {SECRET}", SCHEMA, files)


def failure(backend, task):
    with pytest.raises(AgentError) as raised:
        backend.ask(task)
    return raised.value


@each_api
def test_a_model_looks_around_and_answers(api, task):
    looking = [Call("read_file", {"path": "app.py"}), Call("search", {"text": "rate"})]
    price = {api: {"price": {"input": 3, "output": 15}}}
    with connected(steps(looking, {"verdict": "Fine", "note": None})) as model:
        reply = open_backend(f"{api}:big", price).ask(task)
    assert reply.data == FINE
    assert (reply.usage.tokens, reply.usage.dollars) == (2200, pytest.approx(0.009))
    assert model.results == ['1: TOKEN = "[REDACTED]"\n2: rate = 41', "app.py:2: rate = 41"]
    assert model.turns[0].body["model"] == "big"
    assert SECRET not in model.received


@each_api
def test_a_prover_writes_a_test_and_has_it_run(api, tmp_path):
    def run_tests(tests):
        return (tmp_path / tests[0]).read_text()

    task = Task("s", "p", SCHEMA, tmp_path, access="write", label="prove", run_tests=run_tests)
    write = Call("write_file", {"path": "test_a.py", "content": "assert 0"})
    with connected(steps(write, Call("run_tests", {"tests": ["test_a.py"]}), FINE)) as model:
        assert open_backend(api).ask(task).data == FINE
    assert model.results == ["Wrote test_a.py.", "assert 0"]


@each_api
def test_a_malformed_reply_is_repaired_once_with_the_whole_question(api, task):
    answers = iter(["I see nothing.", FINE, {"verdict": "so-so"}, "No."])
    with connected(lambda turn: next(answers)) as model:
        backend = open_backend(api)
        assert backend.ask(task).usage.tokens == 2200
        error = failure(backend, task)
    assert "Review" in model.turns[1].prompt and "I see nothing." in model.turns[1].prompt
    assert "so-so" in model.turns[3].prompt
    assert (error.status, error.usage.tokens, len(model.turns)) == ("unusable", 2200, 4)


@each_api
def test_a_reply_that_was_cut_off_is_not_an_answer(api, task):
    with connected(steps(CutOff('{"verdict": "fine"}'))):
        error = failure(open_backend(api), task)
    assert error.status == "unusable" and "cut off" in error.reason


@each_api
def test_the_budget_is_checked_before_every_turn(api, task):
    budget = Budget(tokens=5000)
    with connected(steps(Call("list_files", {}))) as model:
        error = failure(open_backend(api, budget=budget), task)
    assert error.status == "over_budget"
    assert error.usage.tokens == budget.spent.tokens == 1100 * len(model.turns) <= 5000


@each_api
def test_the_last_turn_demands_an_answer(api, task):
    def script(turn):
        return FINE if "Give your answer now" in turn.prompt else Call("list_files", {})

    with connected(script) as model:
        assert open_backend(api, {api: {"max_turns": 3}}).ask(task).data == FINE
    assert len(model.turns) == 3


@each_api
def test_a_rate_limit_is_waited_out_and_a_refused_key_is_not_shown(api, task):
    key = "plain-looking-words"
    answers = iter([Refusal(429, headers={"retry-after": "0"}), FINE, Refusal(401, f"bad {key}")])
    with connected(lambda turn: next(answers)), patch.dict("os.environ", MINE=key):
        backend = open_backend(api, {api: {"key_env": "MINE"}})
        assert backend.ask(task).data == FINE
        error = failure(backend, task)
    assert "401" in error.reason and key not in error.reason


@each_api
def test_a_missing_key_is_named(api, task):
    assert f"{api.upper()}_API_KEY" in failure(open_backend(api), task).reason


@each_api
@pytest.mark.parametrize("body", [b"<html>", {"choices": []}, [], {"content": None}])
def test_something_that_is_no_model_fails_clearly(api, body, task):
    with serve(lambda request: (200, body)) as server:
        error = failure(open_backend(api, {api: {"base_url": server.url}}), task)
    assert error.status == "failed" and "base URL" in error.reason


def test_a_silent_server_ends_in_a_time_out_a_time_cap_or_ctrl_c(task):
    arrived, released = threading.Event(), threading.Event()

    def script(turn):
        arrived.set()
        released.wait()
        return FINE

    with connected(script), ThreadPoolExecutor(1) as pool:
        budget = Budget()
        call = pool.submit(open_backend("openai", budget=budget).ask, task)
        arrived.wait()
        budget.cancel()
        errors = [
            call.exception(),
            failure(open_backend("openai"), replace(task, timeout=0.05)),
            failure(open_backend("openai", budget=Budget(seconds=0.2)), task),
        ]
        released.set()
    assert [error.status for error in errors] == ["failed", "timeout", "over_budget"]


def test_a_server_without_tools_or_schemas_is_asked_plainly_from_then_on(task, tmp_path):
    def script(turn):
        lacking = [key for key in ("tools", "response_format") if key in turn.body]
        return (
            Refusal(400, f"{lacking[0]} is not supported")
            if lacking
            else '```json\n{"verdict": "fine"}\n```'
        )

    with connected(script) as model:
        backend = open_backend("openai")
        assert [backend.ask(task).data for _ in range(2)] == [FINE, FINE]
        assert len(model.turns) == 4
        assert (
            failure(backend, replace(task, workspace=tmp_path, access="write")).status == "failed"
        )


@each_api
def test_the_usual_key_is_not_sent_to_another_server(api, task):
    with connected(steps(FINE)), scripted(steps(FINE)) as other:
        open_backend("local", {"local": {"use": api, "base_url": other.url}}).ask(task)
    assert "dummy" not in str(other.turns[0].headers)


@each_api
def test_only_real_images_are_sent(api, task, tmp_path):
    (shot := tmp_path / "shot.png").write_bytes(b"\x89PNG...")
    with connected(steps(FINE)) as model:
        open_backend(api).ask(replace(task, images=[shot]))
        shot.write_text(SECRET)
        assert "not a PNG" in failure(open_backend(api), replace(task, images=[shot])).reason
    assert "image/png" in model.received and len(model.turns) == 1


def test_a_current_openai_model_gets_its_tools_through_the_responses_api(task):
    price = {"openai": {"price": {"input": 2, "cached_input": 0.1, "output": 10}}}
    with connected(steps(Call("search", {"text": "rate"}), FINE)) as model:
        reply = open_backend(f"openai:{CURRENT}", price).ask(task)
    assert (reply.data, reply.is_blind, model.results) == (FINE, False, ["app.py:2: rate = 41"])
    assert reply.usage.dollars == pytest.approx(2 * (500 * 2 + 500 * 0.1 + 100 * 10) / 1e6)
    last = model.turns[-1].body
    assert (last["store"], last["text"]["format"]["strict"]) == (False, True)
    assert last["input"][1]["encrypted_content"] == "sealed"
    with connected(steps(CutOff("{"))):
        assert "cut off" in failure(open_backend(f"openai:{CURRENT}"), task).reason


@each_api
def test_a_dropped_connection_is_tried_again(api, task):
    def drops_once(turn):
        if len(model.turns) == 1:
            raise ConnectionResetError
        return FINE

    with connected(drops_once) as model:
        assert open_backend(api).ask(task).data == FINE


@pytest.mark.parametrize(("scheme", "said"), [("socks5h", "no answer"), ("socks4", "unknown kind")])
def test_a_socks_proxy_is_no_internal_error(scheme, said, task, monkeypatch):
    with serve(None) as gone:
        address = gone.url.removeprefix("http://")
    proxy = {"https_proxy": f"{scheme}://kim:hunter2@{address}", "no_proxy": ""}
    with patch.dict("os.environ", proxy | {"OPENAI_BASE_URL": f"https://{address}"}):
        reason = failure(open_backend("openai"), task).reason
    assert said in reason
    assert "hunter2" not in reason
