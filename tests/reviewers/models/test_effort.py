import re

import pytest

from bug_hunter.core.contracts import SECURITY
from support.model_reviews import by_role, claim, finds, model_says, open_shop, review, role_of

LOGIN = "def login(user, password):\n    return user.password == password\n"


@pytest.fixture
def shop(repo):
    shop = open_shop(repo)
    shop.write({"login.py": LOGIN})
    return shop


def files_by_role(model):
    changes = {role_of(t): re.search(r"(?s)<change-.*</change-", t.prompt)[0] for t in model.turns}
    return {role: sorted(re.findall(r"### (\S+)", text)) for role, text in changes.items()}


@pytest.mark.parametrize(
    ("effort", "specialists"),
    [
        ("low", {}),
        ("normal", {"security": ["login.py"]}),
        ("high", dict.fromkeys(("security", "system"), ["login.py", "pricing.py"])),  # noqa: RUF024
    ],
)
def test_one_reader_sees_everything_and_specialists_what_is_theirs(shop, effort, specialists):
    with model_says(by_role()) as model:
        assert review(shop, "--effort", effort, "--ci-mode")[0] == 0
    assert files_by_role(model) == {"logic": ["login.py", "pricing.py"], **specialists}


def test_silence_counts_only_from_a_specialist_who_looked(shop):
    unseen = claim(type="security", severity="major", confidence=0.8)
    seen = unseen | {"file": "login.py", "line": 2, "quote": LOGIN.splitlines()[1]}
    with model_says(by_role(logic=finds(unseen, seen))):
        _, verdict = review(shop, "--debate=none")
    assert [(item["file"], item["score"]) for item in verdict["accepted"]] == [("pricing.py", 0.8)]
    assert SECURITY.name in " ".join(verdict["rejected"][0]["score_reasons"])


def test_a_large_review_says_its_cost_first(repo, capsys):
    repo.commit()
    repo.write({"table.py": "".join(f"row_{n} = '{'x' * 80}'\n" for n in range(3500))})
    with model_says(by_role()) as model:
        review(repo)
    told = capsys.readouterr().err
    assert re.match(
        rf"A big change: {len(model.turns)} model calls, with about [\d,]+ tokens", told
    )
