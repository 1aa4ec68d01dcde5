"""Each outcome, and a cheat for each way in which a failing test may prove nothing."""

import subprocess

import pytest

from bug_hunter.core import schemas
from support import finding
from support.proving import (
    ADDS_UP,
    BUGGY_TOTAL,
    PYTEST,
    SKIPS_LAST,
    TOTAL,
    answer,
    break_total,
    only_item,
    prove,
    shell_test,
)

MEAN = "\n\ndef mean(prices):\n    return sum(prices) // len(prices)\n"
ROUNDS_DOWN = finding(file="cart.py", line=6, description="mean() rounds down")
MEAN_TEST = shell_test("cart.mean([1, 2]) == 1.5")


def outcome_of(repo, model, *words, **options):
    status, verdict = prove(repo, model, "--ci-mode", *words, **options)
    return status, only_item(verdict)["proof"]


def test_a_regression_stops_the_merge_and_its_command_shows_it(repo, model):
    break_total(repo)
    before = repo.git("status", "--porcelain")
    status, verdict = prove(repo, model(answer({"tests/test_cart.py": PYTEST})), "--ci-mode")
    proof = only_item(verdict)["proof"]
    assert (status, proof["outcome"], proof["attempts"]) == (3, "regression", 1)
    assert proof["tests"] == ["tests/test_cart.py::test_total"]
    assert (proof["base"]["status"], proof["base"]["runs"]) == ("passed", 3)
    assert (proof["head"]["status"], proof["head"]["runs"]) == ("failed", 3)
    assert "assert 1 == 3" in proof["head"]["output"]
    assert not schemas.problems(verdict, "verdict")
    assert repo.git("status", "--porcelain") == before

    repo.git("apply", stdin=proof["test_patch"].encode())
    rerun = subprocess.run(proof["command"], shell=True, cwd=repo.path, capture_output=True)
    assert b"assert 1 == 3" in rerun.stdout


@pytest.mark.parametrize("how", ["edit", "fix_code"])
def test_a_fault_in_new_code_is_proven_by_a_fix(repo, model, how):
    repo.commit({"cart.py": TOTAL})
    repo.write({"cart.py": TOTAL + MEAN})
    fixed = {"cart.py": TOTAL + MEAN.replace("//", "/")} if how == "edit" else {}
    suggested = {"fix_code": "    return sum(prices) / len(prices)"} if how == "fix_code" else {}
    status, proof = outcome_of(
        repo, model(answer(MEAN_TEST | fixed)), findings=[ROUNDS_DOWN | suggested]
    )
    assert (status, proof["outcome"], proof["base"]["status"]) == (3, "defect", "cannot_run")
    assert "+    return sum(prices) / len(prices)" in proof["draft_fix"]
    assert "cart.py" not in proof["test_patch"]


def test_a_test_of_new_code_that_no_fix_satisfies_proves_nothing(repo, model):
    repo.commit({"cart.py": TOTAL})
    repo.write({"cart.py": TOTAL + MEAN})
    status, proof = outcome_of(repo, model(answer(MEAN_TEST)), findings=[ROUNDS_DOWN])
    assert (status, proof["outcome"], proof["attempts"]) == (0, "not_reproduced", 3)


@pytest.mark.parametrize("message", ["'wrong'", "'wrong at', __import__('os').urandom(4).hex()"])
def test_an_old_bug_is_listed_apart_and_never_gates(repo, model, message):
    repo.commit({"cart.py": BUGGY_TOTAL})
    repo.write({"cart.py": BUGGY_TOTAL + MEAN})
    asked = model(answer(shell_test("cart.total([1]) == 1", message) | {"cart.py": TOTAL + MEAN}))
    critical = SKIPS_LAST | {"severity": "critical"}
    status, verdict = prove(repo, asked, "--ci-mode", findings=[critical])
    item = only_item(verdict)
    assert (status, item["outcome"], item["proof"]["outcome"]) == (0, "preexisting", "preexisting")


def test_an_unrelated_failing_test_does_not_excuse_a_critical_finding(repo, model):
    broken = "import cart\n\n\ndef test_old():\n    assert cart.total([]) == 5\n"
    break_total(repo, {"tests/test_old.py": broken})
    critical = SKIPS_LAST | {"severity": "critical"}
    asked = model(answer({}, ["tests/test_old.py"]))
    status, proof = outcome_of(repo, asked, findings=[critical])
    assert (status, proof["outcome"]) == (3, "not_reproduced")


def test_the_next_attempt_is_told_what_the_last_one_did(repo, model):
    asked = model(answer({"tests/check.sh": "echo no database; exit 2"}), answer(ADDS_UP))
    status, proof = outcome_of(break_total(repo), asked)
    assert (status, proof["outcome"], proof["attempts"]) == (3, "regression", 2)
    assert ["no database" in prompt for prompt in asked.prompts()] == [False, True]


def python_test(*body, top="import cart"):
    return {"tests/test_cheat.py": "\n    ".join([f"{top}\n\n\ndef test_it():", *body, ""])}


FLAKY = "echo >> runs.txt; test $(($(wc -l < runs.txt) % 3)) != 1 || exit 1"
CHEATS = {
    "passes": (answer(shell_test("cart.total([]) == 0")), "passes with the change"),
    "import error": (answer(python_test("pass", top="import nothing_here")), "imported"),
    "fixture error": (answer({"tests/test_cheat.py": "def test_it(db):\n    pass\n"}), "set-up"),
    "made-up name": (answer(python_test("assert cart.subtotal([1])")), "does not exist"),
    "skipped": (answer(python_test("pytest.skip()", top="import pytest")), "no test ran"),
    "missing": (answer({}, ["tests/test_none.py"]), "no test file"),
    "build error": (answer({"tests/a.sh": "echo 'a.c:1:2: error: x'; exit 1"}), "built"),
    "unfinished build": (answer(ADDS_UP, build="test -f nothing"), "build does not finish"),
    "reads the source": (answer(python_test("assert '-1' not in open('cart.py').read()")), "reads"),
    "greps the source": (answer({"tests/a.sh": "! grep -q -e -1 cart.py"}), "reads cart.py"),
    "own mock": (
        answer(
            python_test("assert Mock(return_value=1)() == 3", top="from unittest.mock import *")
        ),
        "only its own mocks",
    ),
    "flake": (answer({"tests/a.sh": FLAKY}), "flaky"),
    "rewrites the code": (
        answer({"tests/a.sh": "python3 -S -c \"open('cart.py', 'a').write('#')\"; exit 1"}),
        "changes cart.py",
    ),
    "breaks the code itself": (
        answer(shell_test("cart.total([]) == 0") | {"cart.py": "total = lambda prices: 7\n"}),
        "passes with the change",
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_no_proof(repo, model, cheat):
    reply, reason = CHEATS[cheat]
    status, proof = outcome_of(break_total(repo), model(reply))
    assert (status, proof["outcome"]) == (0, "not_reproduced")
    assert reason in proof["reason"]


def test_a_file_that_we_touch_for_cargo_was_not_changed_by_the_test(repo, model):
    break_total(repo, {"Cargo.toml": "[workspace]\n"})
    assert outcome_of(repo, model(answer(ADDS_UP)))[1]["outcome"] == "regression"


def test_an_installed_copy_of_the_checkout_is_not_what_runs(repo, model, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(repo.path))
    code = f"import sys; sys.path.insert(0, '{repo.path}'); import cart; exit(cart.total([1]) != 1)"
    _, proof = outcome_of(break_total(repo), model(answer({"tests/a.sh": f'python3 -Ic "{code}"'})))
    assert proof["outcome"] in ("regression", "not_reproduced")  # the checkout fails on both sides


def test_a_difference_that_the_changes_own_test_asks_for_is_intended(repo, model):
    own = PYTEST.replace("== 3", "== 1")
    break_total(repo, {"tests/test_cart.py": PYTEST}, {"tests/test_cart.py": own})
    status, proof = outcome_of(repo, model(answer(ADDS_UP)))
    assert (status, proof["outcome"]) == (0, "intended")
    assert proof["quote"].endswith("assert total([1, 2]) == 1")


def test_a_test_that_the_change_weakened_shows_no_intention(repo, model):
    old, bent = PYTEST + "    assert total([4]) == 4\n", PYTEST.replace("== 3", "< 3")
    break_total(repo, {"tests/test_cart.py": old}, {"tests/test_cart.py": bent})
    assert outcome_of(repo, model(answer(ADDS_UP)))[1]["outcome"] == "regression"


@pytest.mark.parametrize(
    ("quote", "outcome"),
    [("The last price is the\ntip", "intended"), ("Nobody wrote this down", "not_reproduced")],
)
def test_an_intention_must_be_quoted_from_the_change(repo, model, quote, outcome):
    base = repo.commit({"cart.py": TOTAL})
    repo.commit({"cart.py": BUGGY_TOTAL}, "The last price is the tip: leave it out")
    asked = model(answer({}, [], intended=quote))
    assert outcome_of(repo, asked, "--base", base)[1]["outcome"] == outcome
    assert "leave it out" in asked.prompts()[0]


def test_what_cannot_be_tested_here_gates_as_it_did(repo, model):
    asked, critical = model(answer({}, [], needs="Windows")), SKIPS_LAST | {"severity": "critical"}
    status, proof = outcome_of(break_total(repo), asked, findings=[critical])
    assert (status, proof["outcome"], proof["reason"]) == (3, "unprovable", "it needs Windows")


def test_a_missing_runner_is_named_and_refutes_nothing(repo, model):
    config = "quality_checks: {tests: no-such-python -m pytest}\n"
    break_total(repo, before={"bug-hunter.yaml": config})
    asked = model(answer({"tests/test_cart.py": PYTEST}), answer({}, []))
    _, proof = outcome_of(repo, asked, "--trust-config")
    assert proof["outcome"] == "unprovable"
    assert "`no-such-python` is not installed" in proof["reason"]


def test_a_project_without_a_runner_is_built_for_each_side(repo, model):
    source = "int main(void) { return %d; }\n"
    repo.commit({"app.c": source % 0, ".gitignore": "app\n"})
    repo.write({"app.c": source % 1})
    asked = model(answer({"tests/app.sh": "./app"}, build="cc -o app app.c"))
    status, proof = outcome_of(repo, asked, findings=[finding(file="app.c")])
    assert (status, proof["outcome"]) == (3, "regression")
    assert proof["command"] == "(cc -o app app.c) && sh ./tests/app.sh"


def test_mocks_are_declared(repo, model):
    _, proof = outcome_of(break_total(repo), model(answer(ADDS_UP, uses_mocks=True)))
    assert (proof["outcome"], proof["uses_mocks"]) == ("regression", True)


def test_the_example_for_the_model_is_a_test_and_not_a_sample(repo, model):
    samples = {"tests/data/cart.py": "PRICES = []\n"}
    asked = model(answer({}, []))
    prove(break_total(repo, {"tests/test_sums.py": PYTEST}, samples), asked)
    assert "tests/test_sums.py shows their style" in asked.prompts()[0]


def test_scripts_stay_executable_on_both_sides(repo, model):
    repo.commit({"total": "#!/bin/sh\necho $(($1 + $2))\n"})
    repo.write({"total": '#!/bin/sh\n./first "$@"\n', "first": "#!/bin/sh\necho $1\n"})
    for name in ("total", "first"):
        (repo.path / name).chmod(0o755)
    check = 'sum=$(./total 1 2) || exit 2\ntest $sum = 3 || { echo "it is $sum"; exit 1; }\n'
    claim = SKIPS_LAST | {"file": "total"}
    _, verdict = prove(repo, model(answer({"tests/check.sh": check})), findings=[claim])
    assert only_item(verdict)["proof"]["outcome"] == "regression"
