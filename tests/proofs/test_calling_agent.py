"""`prepare` and `next`, with this test as the agent that answers their tasks."""

import json
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.contracts import LOGIC
from bug_hunter.proofs.judging import Judge
from support import read_json
from support.proving import ADDS_UP, BUGGY_TOTAL, TOTAL, break_total, only_item, reply, shell_test

CLAIM = {
    "file": "cart.py",
    "line": 2,
    "type": "logic",
    "severity": "major",
    "description": "total() skips the last price",
    "quote": "    return sum(prices[:-1])",
    "confidence": 0.9,
}
CITED = [{key: CLAIM[key] for key in ("file", "line", "quote")}]
PROVING = ("--prove", "--disposable-machine")


class Agent:
    def __init__(self, repo, capsys):
        self.repo, self._capsys = repo, capsys

    def review(self, *flags, claims=(CLAIM,)):
        """Prepare, answer as the personas, and run `next` for the first time."""
        self._run("prepare", "--repo", str(self.repo.path), *flags)
        for task in self.tasks:
            found = claims if task["agent"] == LOGIC.name else ()
            Path(task["reply"]).write_text(json.dumps({"findings": found}))
        return self.next()

    def next(self):
        """The exit status, and the kinds of the open tasks."""
        return self._run("review", *self._next[2:]), [task["kind"] for task in self.tasks]

    def _run(self, *words):
        self._capsys.readouterr()
        status = main(words)
        out, self.err = self._capsys.readouterr()
        told = json.loads(out)
        self.tasks, self._next = told["tasks"], told.get("next_argv") or self._next
        return status

    @property
    def verdict(self):
        return read_json(Path("artifacts/verdict.json"))


@pytest.fixture
def agent(repo, capsys):
    return Agent(break_total(repo), capsys)


@pytest.mark.clients  # slow
def test_a_proof_takes_two_attempts_and_each_is_run_once(agent, monkeypatch):
    judged, judge = [], Judge.judge
    monkeypatch.setattr(Judge, "judge", lambda *args: judged.append(args) or judge(*args))
    assert agent.review("--ci-mode", *PROVING) == (4, ["prove"])
    (first,) = agent.tasks
    copy = Path(first["workspace"])
    assert (copy / "cart.py").read_text() == BUGGY_TOTAL
    (copy / "notes.txt").write_text("half done")
    assert (agent.next(), agent.tasks) == ((4, ["prove"]), [first])
    assert (copy / "notes.txt").exists()

    reply(first, shell_test("True"), tests=["tests/check.sh"], evidence="")
    assert agent.next() == (4, ["prove"])
    (second,) = agent.tasks
    assert "the test passes with the change" in Path(second["prompt"]).read_text()
    assert Path(second["workspace"], "tests/check.sh").exists()

    reply(second, {**ADDS_UP, "cart.py": TOTAL}, tests=["tests/check.sh"], evidence="It is 1.")
    assert agent.next() == agent.next() == (3, [])
    proof = only_item(agent.verdict)["proof"]
    assert (proof["outcome"], proof["attempts"], len(judged)) == ("regression", 2, 2)
    assert "total is 1" in proof["head"]["output"]
    assert agent.repo.git("status", "--short") == b" M cart.py\n"
    assert not copy.parent.exists()


def test_an_unproven_finding_is_debated_and_a_new_review_asks_for_its_proof_again(agent):
    critical = [{**CLAIM, "severity": "critical"}]
    assert agent.review("--ci-mode", *PROVING, claims=critical) == (3, ["prove"])
    reply(agent.tasks[0], tests=[], evidence="No input shows it.")
    for role in ("advocate", "sceptic"):
        assert agent.next() == (3, [role])
        assert "not finished" in agent.err
        reply(agent.tasks[0], argument=f"So says the {role}.", evidence=CITED)
    assert agent.next() == (3, ["judge"])
    assert "So says the sceptic." in Path(agent.tasks[0]["prompt"]).read_text()
    assert Path("artifacts/prepared/.snapshot/code/cart.py").exists()
    reply(agent.tasks[0], reason="The last is a tip.", evidence=CITED)
    assert agent.next() == (3, ["judge"])
    assert "ruling" in agent.tasks[0]["problem"]
    reply(agent.tasks[0], reason="The last is a tip.", evidence=CITED, ruling="refuted")
    assert agent.next() == (0, [])
    assert only_item(agent.verdict)["outcome"] == "refuted"
    assert agent.review(*PROVING, claims=critical) == (4, ["prove"])


@pytest.mark.clients
def test_a_probe_is_handed_out_beside_the_proofs_and_its_finding_is_added_once(agent):
    assert agent.review(*PROVING, "--effort", "high") == (4, ["probe", "prove"])
    probe, prove = agent.tasks
    reply(probe, ADDS_UP, tests=["tests/check.sh"], evidence="It is 1.", line=2, severity="major")
    assert agent.next() == (4, ["prove"])
    reply(prove, tests=[], evidence="No input shows it.")
    assert agent.next() == (0, [])
    outcomes = [item["proof"]["outcome"] for item in agent.verdict["accepted"]]
    assert sorted(outcomes) == ["not_reproduced", "regression"]


@pytest.mark.clients
def test_a_fix_goes_through_its_steps_and_leaves_the_checkout_alone(agent):
    assert agent.review("--fix", "--disposable-machine") == (4, ["prove"])
    reply(agent.tasks[0], ADDS_UP, tests=["tests/check.sh"], evidence="It is 1.")
    assert agent.next() == (4, ["analyze"])
    cause = {"file": f"{agent.tasks[0]['workspace']}/cart.py", "line": 2, "explanation": "A slice."}
    reply(agent.tasks[0], root_cause=cause, strategy="DIRECT")
    assert agent.next() == (4, ["implement"])
    reply(agent.tasks[0], {"cart.py": TOTAL})
    assert agent.next() == (4, ["test"])
    assert Path(agent.tasks[0]["workspace"], "cart.py").read_text() == TOTAL
    reply(agent.tasks[0], verdict="pass")
    assert agent.next() == (0, [])
    assert "+    return sum(prices)\n" in only_item(agent.verdict)["proof"]["fix"]["patch"]
    assert (agent.repo.path / "cart.py").read_text() == BUGGY_TOTAL


def test_a_review_that_verified_nothing_says_so(agent):
    critical = [{**CLAIM, "severity": "critical"}]
    assert agent.review("--ci-mode", "--debate", "none", claims=critical) == (3, [])
    assert "only a model's word" in " ".join(agent.err.split())
