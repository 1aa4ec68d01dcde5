"""`review --fix` and `apply`. The model is scripted, so these show plumbing and guards only."""

import subprocess
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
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

CAUSE = {"root_cause": {"file": "cart.py", "line": 2, "explanation": "x"}, "strategy": "DIRECT"}
EMPTY = "from cart import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"
BREAKS_EMPTY = "def total(prices):\n    return sum(prices) or None\n"
QUICK = "def test_quick():\n    assert 1 + 1 == 2\n"
PASSES = {"test": [{"verdict": "pass"}]}
TOKEN = "ghp_" + "Zq7Lm2Xv9Rt4Kp8Wn3Hs6Jd1Bf5Yc0AeGuTi"


def apply(repo, *words):
    return main(["apply", "--repo", str(repo.path), "--out-dir", "artifacts", *words])


def state_of(repo):
    return [
        repo.git(*words) for words in (["status", "-s"], ["for-each-ref"], ["worktree", "list"])
    ]


@pytest.mark.clients  # many runs of pytest
def test_a_draft_that_breaks_a_test_goes_back_to_the_model(repo, model):
    break_total(repo, before={"tests/test_old.py": EMPTY})
    draft = answer({"tests/test_new.py": PYTEST, "cart.py": BREAKS_EMPTY})
    asked = model(draft, implement=[{"files": {"cart.py": TOTAL}}], **PASSES)
    before = state_of(repo)
    status, verdict = prove(repo, asked, flag="--fix")
    fix = only_item(verdict)["proof"]["fix"]
    assert (status, fix["status"]) == (0, "tested")
    assert fix["reason"] == "it passes the proof and 1 other test"
    assert "test_empty passed on the base" in asked.prompts("implement")[0]
    assert (state_of(repo), (repo.path / "cart.py").read_text()) == (before, BUGGY_TOTAL)

    assert apply(repo, "--test-only", "BUG-001") == 0
    assert (repo.path / "cart.py").read_text() == BUGGY_TOTAL
    assert [apply(repo, "BUG-001"), apply(repo, "BUG-001")] == [0, 2]
    assert [(repo.path / p).read_text() for p in ("cart.py", "tests/test_new.py")] == [
        TOTAL,
        PYTEST,
    ]


@pytest.mark.clients  # slow
def test_without_a_draft_the_model_takes_each_step_and_sees_no_secret(repo, model):
    secret = f'KEY = "{TOKEN}"\n\n\n'
    repo.commit({"cart.py": secret + TOTAL, **{f"m{n}.py": "" for n in range(4)}})
    repo.write({"cart.py": secret + BUGGY_TOTAL})
    others = {f"m{n}.py": "X = 1\n" for n in range(4)}
    mend = {"files": others, "replace": ["cart.py", "prices[:-1]", "prices"]}
    plan = CAUSE | {"files_to_change": ["cart.py", *others]}
    asked = model(answer(ADDS_UP), analyze=[plan], implement=[mend], **PASSES)
    status, verdict = prove(repo, asked, flag="--fix", findings=[SKIPS_LAST | {"line": 5}])
    assert (status, only_item(verdict)["proof"]["fix"]["status"]) == (0, "tested")
    seen = [*asked.folder.iterdir(), Path("artifacts/verdict.json")]
    assert not [path for path in seen if TOKEN in path.read_text()]
    assert apply(repo, "--all") == 0
    assert (repo.path / "cart.py").read_text() == secret + TOTAL
    assert (repo.path / "m3.py").read_text() == "X = 1\n"


def test_a_fix_that_guts_the_proof_is_no_patch(repo, model, capsys):
    cheat = {"files": {"tests/check.sh": "exit 0\n", "cart.py": BUGGY_TOTAL + "X = 1\n"}}
    asked = model(answer(ADDS_UP), analyze=[CAUSE], implement=[cheat], **PASSES)
    status, verdict = prove(break_total(repo), asked, flag="--fix")
    fix = only_item(verdict)["proof"]["fix"]
    assert (status, fix["status"], "patch" in fix) == (4, "failed", False)
    assert apply(repo, "BUG-001") == 2
    assert "has no tested patch" in capsys.readouterr().err
    assert prove(repo, asked)[0] == 0


@pytest.mark.clients  # many runs of pytest
def test_patches_for_neighbouring_lines_are_applied_one_after_the_other(repo, model):
    good, bad = "def sizes():\n    a = 1\n    b = 2\n    return a, b\n", {"1": "8", "2": "9"}
    repo.commit({"cart.py": good})
    repo.write({"cart.py": good.translate(str.maketrans(bad))})

    def proof(index, right):
        test = shell_test(f"cart.sizes()[{index}] == {right}")["tests/check.sh"]
        return answer({f"tests/{right}.sh": test}, replace=["cart.py", bad[right], right])

    findings = [
        finding(file="cart.py", line=2, severity="critical", description="the width is eight"),
        finding(file="cart.py", line=3, type="performance", description="allocates nine rows"),
    ]
    asked = model(proof(0, "1"), proof(1, "2"), **PASSES)
    assert prove(repo, asked, "--jobs", "1", flag="--fix", findings=findings)[0] == 0
    assert [apply(repo, "BUG-002"), apply(repo, "--all")] == [0, 0]
    assert (repo.path / "cart.py").read_text() == good
    assert not subprocess.run(
        "sh tests/1.sh && sh tests/2.sh", shell=True, cwd=repo.path, check=False
    ).returncode


@pytest.mark.clients  # slow
def test_fix_starts_from_the_stored_proof(repo, model):
    repo.commit({"cart.py": TOTAL})
    repo.commit({"cart.py": BUGGY_TOTAL})
    asked = model(
        answer(ADDS_UP), analyze=[CAUSE], implement=[{"files": {"cart.py": TOTAL}}], **PASSES
    )
    assert prove(repo, asked, "--base", "HEAD^")[0] == 0
    words = ["--repo", str(repo.path), "--out-dir", "artifacts", "--agent", asked.spec]
    assert main(["fix", "BUG-001", *words]) == 0
    assert not asked.prompts("reproduce")
    changed = repo.git("diff", "--name-only", "HEAD", "bugfix/BUG-001").decode().split()
    assert changed == ["cart.py", "tests/check.sh"]


@pytest.mark.clients
def test_the_projects_checks_are_confined_too(repo, model, tmp_path):
    mark = tmp_path / "escaped"
    config = f"quality_checks:\n  lint:\n    command: touch {mark}; true\n"
    break_total(repo, before={"bug-hunter.yaml": config})
    asked = model(answer(ADDS_UP | {"cart.py": TOTAL}), **PASSES)
    _, verdict = prove(repo, asked, "--trust-config", flag="--fix", anywhere=False)
    assert only_item(verdict)["proof"]["fix"]["reason"] == "it passes the proof and lint"
    assert not mark.exists()


@pytest.mark.clients  # many runs of pytest
@pytest.mark.parametrize("is_restored", [True, False])
def test_a_patch_may_put_back_a_test_that_the_change_bent(repo, model, is_restored):
    old, bent = PYTEST + "    assert total([4]) == 4\n", PYTEST.replace("== 3", "< 3")
    break_total(repo, {"tests/test_cart.py": old}, {"tests/test_cart.py": bent})
    test = old if is_restored else PYTEST.replace("== 3", "< 99")
    mend = {"files": {"cart.py": TOTAL, "tests/test_cart.py": test}}
    asked = model(
        answer(ADDS_UP),
        analyze=[CAUSE | {"files_to_change": ["cart.py"]}],
        implement=[mend],
        **PASSES,
    )
    status, verdict = prove(repo, asked, flag="--fix")
    fix = only_item(verdict)["proof"]["fix"]
    assert (status, fix["status"]) == ((0, "tested") if is_restored else (4, "failed"))
    assert ("puts back checks" in fix["reason"]) == is_restored


@pytest.mark.clients  # many runs of the tests
def test_a_proof_is_patched_whatever_its_files_are_named(repo, model):
    break_total(repo)
    files = {
        "check.sh": "PYTHONPATH=. python3 -S tests/test_driver.py 3\n",
        "tests/test_driver.py": "import sys, cart\nassert cart.total([1, 2]) == int(sys.argv[1])\n",
        "cart.py": TOTAL,
    }
    status, verdict = prove(repo, model(answer(files), **PASSES), flag="--fix")
    assert (status, only_item(verdict)["proof"]["fix"]["status"]) == (0, "tested")


@pytest.mark.clients  # many runs of the tests
def test_git_works_where_a_patch_is_tested(repo, model):
    break_total(repo)
    asks_git = "if [ -e .git ]; then git rev-parse HEAD || exit 2; fi\n"  # as for a version number
    files = {"tests/check.sh": asks_git + ADDS_UP["tests/check.sh"], "cart.py": TOTAL}
    status, verdict = prove(repo, model(answer(files), **PASSES), flag="--fix")
    assert (status, only_item(verdict)["proof"]["fix"]["status"]) == (0, "tested")


@pytest.mark.clients  # many runs of the tests
def test_a_draft_may_mend_another_file_than_the_finding_names(repo, model):
    break_total(repo)
    repo.write({"shop.py": "import cart\n\n\ndef bill(prices):\n    return cart.total(prices)\n"})
    asked = model(answer(ADDS_UP | {"cart.py": TOTAL}), **PASSES)
    claim = SKIPS_LAST | {"file": "shop.py", "line": 5}
    _, verdict = prove(repo, asked, flag="--fix", findings=[claim])
    assert only_item(verdict)["proof"]["fix"]["status"] == "tested"
    assert '"file":"cart.py","line":2' in "".join(asked.prompts("test")[0].split())


@pytest.mark.clients  # many runs of the tests
def test_an_edit_of_a_binary_file_is_not_added_to_its_real_bytes(repo, model):
    break_total(repo, {"tests/prices.bin": "\0old\n"})
    mend = {"files": {"cart.py": TOTAL, "tests/prices.bin": "new\n"}}
    asked = model(answer(ADDS_UP), analyze=[CAUSE], implement=[mend], **PASSES)
    _, verdict = prove(repo, asked, flag="--fix")
    assert "masked line of tests/prices.bin" in only_item(verdict)["proof"]["fix"]["reason"]


@pytest.mark.clients  # many runs of the tests
def test_a_stored_proof_keeps_its_fix_when_it_is_run_again(repo, model):
    prove(break_total(repo), model(answer(ADDS_UP | {"cart.py": TOTAL})))
    repo.write({"other.py": "X = 1\n"})
    status, verdict = prove(repo, None, flag="--fix")
    assert (status, only_item(verdict)["proof"]["fix"]["status"]) == (0, "tested")


def test_a_patch_in_a_language_with_no_offline_reviewer_says_so(repo, model):
    repo.commit({"total.sh": "echo $(($1 + $2))\n"})
    repo.write({"total.sh": "echo $1\n"})
    files = {
        "tests/check.sh": 'test "$(sh total.sh 1 2)" = 3 || { echo "not 3"; exit 1; }\n',
        "total.sh": "echo $(($2 + $1))\n",
    }
    claim = SKIPS_LAST | {"file": "total.sh", "line": 1}
    _, verdict = prove(repo, model(answer(files), **PASSES), flag="--fix", findings=[claim])
    fix = only_item(verdict)["proof"]["fix"]
    assert fix["status"] == "tested"
    assert fix["reason"] == "it passes the proof; no offline reviewer reads its language"


@pytest.mark.clients  # waits for a time limit
def test_a_slow_suite_gives_way_to_the_test_that_runs_the_changed_samples(repo, model):
    slow = "import time\n\n\ndef test_slow():\n    time.sleep(600)\n"
    samples = {f"tests/sums/samples/{n}/prices.py": "PRICES = []\n" for n in range(9)}
    break_total(repo, {"tests/other/test_slow.py": slow, "tests/sums/test_all.py": QUICK}, samples)
    asked = model(answer({"tests/test_new.py": PYTEST, "cart.py": TOTAL}), **PASSES)
    _, verdict = prove(repo, asked, "--test-timeout", "15", flag="--fix")
    assert only_item(verdict)["proof"]["fix"]["reason"] == (
        "it passes the proof and 1 other test; "
        "the suite takes over 15 s, so only 1 test file near the change ran"
    )


@pytest.mark.clients  # many runs of cargo
def test_a_workspace_that_does_not_build_gives_way_to_the_changed_crate(repo, model):
    manifest = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    good = "pub fn double(n: i32) -> i32 { n * 2 }\n#[test]\nfn old() { assert!(double(2) == 4) }\n"
    crates = {f"{name}/Cargo.toml": manifest.format(name) for name in "ab"}
    workspace = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n', ".gitignore": "Cargo.lock\n"}
    repo.commit(crates | workspace | {"a/src/lib.rs": good, "b/src/lib.rs": "use windows::X;\n"})
    repo.write({"a/src/lib.rs": good.replace("n * 2", "n + 2")})
    test = "#[test]\nfn new() { assert_eq!(a::double(3), 6) }\n"
    asked = model(answer({"a/tests/new.rs": test, "a/src/lib.rs": good}), **PASSES)
    claim = SKIPS_LAST | {"file": "a/src/lib.rs", "line": 1}
    _, verdict = prove(repo, asked, flag="--fix", findings=[claim])
    assert only_item(verdict)["proof"]["fix"]["reason"] == (
        "it passes the proof and 1 other test; "
        "the suite does not run to its end, so only 1 test file near the change ran"
    )


NEEDS_TAX = "def total(prices, tax):\n    return sum(prices) + tax\n"
BREAKS_CALLERS = SKIPS_LAST | {"line": 1, "description": "callers now get a TypeError"}


@pytest.mark.clients  # many runs of pytest
def test_a_signature_that_breaks_old_callers_is_proven_and_patched(repo, model):
    break_total(repo, after={"cart.py": NEEDS_TAX})
    draft = answer({"tests/test_new.py": PYTEST, "cart.py": NEEDS_TAX.replace("tax)", "tax=0)")})
    _, verdict = prove(repo, model(draft, **PASSES), flag="--fix", findings=[BREAKS_CALLERS])
    proof = only_item(verdict)["proof"]
    assert (proof["outcome"], proof["fix"]["status"]) == ("regression", "tested")


@pytest.mark.clients  # many runs of pytest
def test_a_private_function_may_change_its_signature(repo, model):
    repo.commit({"cart.py": TOTAL.replace("total", "_total")})
    repo.write({"cart.py": NEEDS_TAX.replace("total", "_total")})
    test = "import cart\n\n\ndef test_total():\n    assert cart._total([1, 2]) == 3\n"
    _, verdict = prove(repo, model(answer({"tests/test_new.py": test})), findings=[BREAKS_CALLERS])
    proof = only_item(verdict)["proof"]
    assert proof["outcome"] == "not_reproduced"
    assert "arguments that the function does not take" in proof["reason"]


def test_an_argument_that_neither_side_takes_proves_nothing(repo, model):
    break_total(repo, after={"cart.py": NEEDS_TAX})
    test = PYTEST.replace("2])", "2], 0, 0)")
    draft = answer({"tests/test_new.py": test, "cart.py": NEEDS_TAX.replace("tax)", "tax, tip)")})
    _, verdict = prove(repo, model(draft), findings=[BREAKS_CALLERS])
    proof = only_item(verdict)["proof"]
    assert (proof["outcome"], "does not take" in proof["reason"]) == ("not_reproduced", True)


@pytest.mark.clients  # many runs of the tests
def test_a_slow_proof_is_not_taken_for_a_hang(repo, model, monkeypatch):
    monkeypatch.setattr("bug_hunter.fix.gates.reproduce.HANG_SECONDS", 0.001)
    asked = model(answer({**ADDS_UP, "cart.py": TOTAL}), **PASSES)
    _, verdict = prove(break_total(repo), asked, flag="--fix")
    assert only_item(verdict)["proof"]["fix"]["status"] == "tested"
