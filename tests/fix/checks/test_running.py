import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.fix.checks import (
    CheckResult,
    later_steps,
    new_failures,
    read_failures,
    run_check,
    stated_count,
)
from bug_hunter.fix.config import Check, load_fix_config


def run(command, folder, **settings):
    return run_check(Check("lint", command, folder, **settings), folder)


def failed(output, code=1):
    complaints = {"failures": read_failures(output), "stated_failures": stated_count(output)}
    return CheckResult("lint", "lint", "failed", code, reason=f"exited with {code}", **complaints)


def test_only_the_exit_status_decides(tmp_path):
    assert run("echo 3 errors", tmp_path).passed
    result = run("echo all good; exit 1", tmp_path)
    assert (result.status, result.output) == ("failed", "all good")
    assert CheckResult(**json.loads(json.dumps(result.to_json()))) == result


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("a-program-that-is-not-installed", {}),
        ("python -m a_module_that_is_not_installed", {}),
        ("sleep 30", {"timeout": 0.1}),
        ("kill -9 $$", {}),
        ("true", {"workspace": "gone"}),
    ],
)
def test_a_check_that_could_not_run_is_not_excused_by_the_base(tmp_path, command, settings):
    result = run(command, tmp_path, **settings)
    assert result.status == "error"
    assert new_failures(result, result)


def test_it_runs_in_its_workspace_without_credentials(tmp_path, monkeypatch):
    for name in ("JIRA_API_TOKEN", "SHOP_LOGIN", "NPM_TOKEN"):
        monkeypatch.setenv(name, "x")
    (tmp_path / "web").mkdir()
    settings = {"workspace": "web", "pass_env": ["NPM_TOKEN"], "secret_names": ["SHOP_LOGIN"]}
    result = run("pwd; echo $JIRA_API_TOKEN-$SHOP_LOGIN-$NPM_TOKEN", tmp_path, **settings)
    assert result.output.split() == ["web", "--x"]


def test_real_ruff_in_two_folders(repo, tmp_path):
    repo.write({"ruff.toml": "lint.select = ['F']", "a.py": "print(old)\n"})
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "fix")
    concise = load_fix_config(repo.path).checks_of("ruff")[0]
    for check in (concise, Check("ruff", "ruff check --no-cache", repo.path)):
        base = run_check(check, repo.path)
        (tmp_path / "fix/a.py").write_text("x = 1\n\nprint(old)\n")
        assert new_failures(base, run_check(check, tmp_path / "fix")) == []
        (tmp_path / "fix/a.py").write_text("print(fresh)\n")
        [blamed] = new_failures(base, run_check(check, tmp_path / "fix"))
        assert "fresh" in blamed


LAYOUTS = [
    "src/{file}.ts({line},7): error TS2304: Cannot find name '{name}'.",
    "src/{file}.ts:{line}:7 - error TS2304: No name '{name}'.\n\n{line} use(x{line})\n  ~~~",
    "src/{file}.ts\n  {line}:7  error  '{name}' is not defined  no-undef\n",
    "app/[id]/my {file}.tsx\n  {line}:7  error  '{name}' is not defined  no-undef\n",
    'src/{file}.py:{line}: error: Name "{name}" is not defined  [name-defined]',
    "error[E0425]: cannot find `{name}`\n --> src/{file}.rs:{line}:5\n  |\n{line} | use(x{line})",
    "FAILED tests/test_{file}.py::test_{name} - assert <A at 0x7f{line}> is None",
    "not ok {line} - {file} {name}\n  duration_ms: {line}.5",
    "trouble with {name} in {file} on line {line}",
]
faults = st.tuples(st.sampled_from(["cart", "error"]), st.sampled_from(["x1", "x2"]))


@given(st.sampled_from(LAYOUTS), st.lists(faults, min_size=1, max_size=4), faults)
def test_old_failures_may_move_or_go_and_one_more_is_blamed(layout, old, new):
    def report(found, shift):
        lines = [
            layout.format(file=file, name=name, line=at + shift)
            for at, (file, name) in enumerate(found)
        ]
        return failed("\n".join([*lines, f"Found {len(found)} errors in 0.{shift}s"]))

    base = report(old, 1)
    assert new_failures(base, report(old[::-1], 20)) == []
    assert new_failures(base, report(old[-1:], 20)) == []
    assert new_failures(base, report([*old, new], 20))
    if new not in old:
        assert new_failures(base, report([*old[1:], new], 20))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2 errors", "3 errors"),
        ("a.ts(1,1): error TS1: no", ""),
        ("a.ts(1,1): error TS1: no", "a.ts(1,1): error TS1: no\nerror TS5023: Unknown option"),
        ("a.py:1: too long", "a.py:1: too long\nb.py is not sorted"),
        ("a.c:1: warning: old", "a.c:1: warning: old\na.c:2: warning: new"),
    ],
)
def test_what_is_unsure_is_blamed(before, after):
    assert new_failures(failed(before), failed(after))
    assert new_failures(None, failed(before))


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("lint", []),
        ("cd web && lint", []),
        ("lint && types 'src/**' && spell", ["types 'src/**'", "spell"]),
        ("A=1 && lint && cd out && types", ["A=1 && cd out && types"]),
        ("sh -c 'lint && types'", []),
        ("lint && types || true", []),
        ("lint && (cd web && types)", []),
    ],
)
def test_only_a_plain_chain_is_taken_apart(command, steps):
    assert later_steps(command) == steps


def test_a_complaint_about_a_borrowed_package_is_the_same_from_any_depth():
    line = "shop/node_modules/vue/index.d.ts(3,10): error TS2305: There is no member 'Options'."
    near, far = (read_failures("../" * depth + line) for depth in (2, 3))
    assert [each["key"] for each in near] == [each["key"] for each in far] != []
