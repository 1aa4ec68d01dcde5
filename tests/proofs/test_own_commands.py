"""Proofs in a language that we cannot read, by the test command in the project's config."""

import pytest

from support import finding
from support.proving import answer, only_item, prove

CODE = "sub total { $_[0] + $_[1] }\n1;\n"
BUGGY = CODE.replace(" + $_[1]", "")
TEST = 'require "cart.pl";\ntotal(1, 2) == 3 or print("not 3\\n") and exit 1;\n'
LOSES = finding(file="lib/cart.pl", line=1, severity="major", description="A price is lost")
# As with PHPUnit and RSpec, a result's id is no path, and a test does not run by itself.
JUNIT = """report=$1; shift; echo '<testsuite>' >$report
for file in ${@:-tests/*.pl}; do
    echo "<testcase classname='Cart.Tests' name='$(basename $file .pl)' file='$file'>"
    said=$(perl -Ilib $file 2>&1) || echo "<failure>$said</failure>"
    echo '</testcase>'
done >>$report; echo '</testsuite>' >>$report
"""
STATUS = "for file in ${@:-tests/*.pl}; do perl -Ilib $file || exit 1; done\n"
COMMANDS = ["sh junit.sh {junit} {files}", "sh status.sh {files}"]


def change_project(repo, command):
    config = f"quality_checks: {{tests: '{command}'}}\n"
    runners = {"junit.sh": JUNIT, "status.sh": STATUS, "bug-hunter.yaml": config}
    repo.commit({"lib/cart.pl": CODE, "tests/old.pl": 'require "cart.pl";\n', **runners})
    repo.write({"lib/cart.pl": BUGGY})
    return repo


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.clients  # many runs of the tests
def test_a_regression_is_proven_and_patched(repo, model, command):
    asked = model(answer({"tests/new.pl": TEST, "lib/cart.pl": CODE}), test=[{}])
    words = "--ci-mode", "--trust-config"
    status, verdict = prove(
        change_project(repo, command), asked, *words, flag="--fix", findings=[LOSES]
    )
    proof = only_item(verdict)["proof"]
    assert (status, proof["outcome"], proof["fix"]["status"]) == (3, "regression", "tested")
    assert proof["command"].startswith(command[:12])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_test_that_cannot_load_does_not_clear_the_change(repo, model, command):
    asked, critical = (
        model(answer({"tests/new.pl": 'require "gone.pl";\n'})),
        {"severity": "critical"},
    )
    words = "--ci-mode", "--trust-config"
    status, verdict = prove(
        change_project(repo, command), asked, *words, findings=[LOSES | critical]
    )
    assert (status, only_item(verdict)["proof"]["outcome"]) == (3, "not_reproduced")


def test_an_exit_status_that_another_test_spoils_does_not_clear_the_change(repo, model):
    change_project(repo, "sh status.sh tests/old.pl {files}")
    repo.write({"lib/cart.pl": CODE})
    repo.commit({"tests/old.pl": "exit 1;\n"})
    repo.write({"lib/cart.pl": BUGGY})
    _, verdict = prove(
        repo, model(answer({"tests/new.pl": TEST})), "--trust-config", findings=[LOSES]
    )
    assert "only if a fix makes it pass" in only_item(verdict)["proof"]["reason"]
