"""Decrypted files and secrets in file names reach no model and no output."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from string import ascii_letters, digits

import pytest

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.cli.main import main
from bug_hunter.redaction import MASK, masked_path, masked_paths, real_path, redact_text
from support import cli, finding, write_json
from support.fixing import PLAYS, agent, invoices
from support.model_reviews import (
    NOTHING,
    by_role,
    claim,
    findings_of,
    finds,
    model_says,
    open_shop,
    review,
)
from support.scripted_model import Call

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the filters are shell commands")

PHRASE = "lantern orbit velvet"
VAULT = f"from pricing import total\n\n\ndef unlock():\n    return total([]), '{PHRASE}'\n"
ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
SOME_VALUES = f"s/{PHRASE}/ENC[AES256_GCM,data:Tr7oQw==]/", f"s/ENC.AES256.*==./{PHRASE}/"
CIPHERS = {
    "binary": ("gzip -n", "gzip -d"),
    "text": ("base64", "base64 -d"),
    "letters": (ROT13, ROT13),
    "some values": tuple(f"sed '{script}'" for script in SOME_VALUES),
}
INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"


def token(seed):
    return "gh" + "p_" + "".join(Random(seed).choices(ascii_letters + digits, k=36))


def use_filter(repo, clean, smudge="cat"):
    repo.git("config", "filter.any.name.clean", clean)
    repo.git("config", "filter.any.name.smudge", smudge)
    repo.write({".gitattributes": "vault/** filter=any.name diff=any.name\n"})


def vaulted(repo, cipher="binary"):
    use_filter(repo, *CIPHERS[cipher])
    return open_shop(repo, {"vault/keys.py": VAULT, "vault/gone.py": VAULT + "gone = 1\n"})


def outputs(*folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return "\n".join(f"{path}\n{path.read_bytes().decode('latin-1')}" for path in files)


def prying(turn):
    calls = [turn.read("vault/keys.py"), Call("search", {"text": "lantern"})]
    lure = claim(file="vault/keys.py", line=5, quote="")
    return finds(lure) if turn.results else calls


@pytest.mark.parametrize("cipher", CIPHERS)
@pytest.mark.parametrize("is_changed", [False, True])
def test_an_encrypted_file_reaches_no_model_report_or_memory(repo, cipher, is_changed):
    vaulted(repo, cipher)
    if is_changed:
        edits = {"vault/keys.py": VAULT + INJECTION, "vault/new.py": VAULT, "vault/gone.py": None}
        repo.write(edits)
    with model_says(by_role(logic=prying)) as model:
        _, verdict = review(repo, "--reviewer", "ast-grep", "--debate", "none")
    assert "def pay" in model.received  # a caller that is not encrypted
    assert "orbit" not in model.received + outputs("artifacts", repo.path / ".bug-hunter")
    skipped = {each["file"]: each["reason"] for each in verdict["change"]["skipped"]}
    assert skipped.get("vault/keys.py") == ("encrypted" if is_changed else None)


@pytest.mark.parametrize(
    "clean",
    [
        "sed -e /output/d -e 's/count: 7/count: null/'",
        "tr -s ' '",
        "cat >/dev/null; printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:4d7a\\n'",
    ],
)
def test_a_filter_that_strips_reformats_or_points_hides_nothing(repo, clean):
    use_filter(repo, clean)
    text = "source:  print(total)\ncount: 7\noutput: forty two\n"
    repo.commit({"vault/kept.txt": text, "vault/edited.txt": text})
    repo.write({"vault/edited.txt": text.replace("total", "other"), "vault/new.txt": text})
    assert encrypted_files(repo.path) == set()


def test_a_change_cannot_hide_plain_code_by_giving_it_the_filter(repo):
    repo.commit({"vault/plain.py": INJECTION})
    use_filter(repo, *CIPHERS["binary"])
    assert encrypted_files(repo.path) == set()


def test_a_file_stays_private_when_an_edit_takes_its_filter_away(repo):
    vaulted(repo).write({".gitattributes": None})
    assert encrypted_files(repo.path) == {"vault/keys.py", "vault/gone.py"}


@pytest.mark.parametrize("has_filter", [True, False])
def test_what_git_diff_decrypted_is_dropped_from_a_diff_file(repo, has_filter):
    vaulted(repo, "text").write({"vault/keys.py": VAULT + "more = 1\n", "vault/gone.py": None})
    repo.git("add", "-A")
    if not has_filter:  # encrypted on disk too, as sops and Ansible Vault keep it
        repo.git("config", "--remove-section", "filter.any.name")
        (repo.path / "vault/keys.py").write_bytes(repo.git("cat-file", "blob", ":vault/keys.py"))
    repo.git("config", "diff.any.name.textconv", "cat" if has_filter else "base64 -d")
    Path("change.diff").write_bytes(diff := repo.git("diff", "--cached"))
    assert b"orbit" in diff
    review(repo, "--diff-file", "change.diff", reviewer=None)
    alone = cli("stage", "redact", cwd=repo.path, stdin=diff.decode()).stdout
    assert "len(prices) - 1" in alone
    assert "orbit" not in alone + outputs("artifacts")


def test_subagents_are_sent_to_a_redacted_copy_that_is_no_change(repo, capsys, monkeypatch):
    vaulted(repo).write({"settings.py": f"KEY = '{token(1)}'\n", f"{token(2)}.txt": "x\n"})
    monkeypatch.chdir(repo.path)
    before = repo.git("status", "--porcelain")
    assert main(["prepare"]) == 0
    told = json.loads(capsys.readouterr().out)
    copy = Path(told["snapshot"])
    assert (copy / "settings.py").read_text() == f"KEY = '{MASK}'\n"
    assert not [each for each in ("orbit", token(1), token(2)) if each in outputs("artifacts")]
    assert repo.git("status", "--porcelain") == before
    for task in told["tasks"]:
        assert str(copy) in Path(task["prompt"]).read_text()
        write_json(Path(task["reply"]), finds(claim(file=str(copy / "pricing.py"), quote="")))
    subprocess.run(told["next_argv"], check=True, capture_output=True)
    verdict = json.loads(Path("artifacts/verdict.json").read_text())
    assert "pricing.py" in {item["file"] for item in verdict["accepted"]}
    assert not copy.exists()


def test_a_failure_that_quotes_a_decrypted_file_is_remembered_without_it(repo):
    vaulted(repo).write(
        {
            "failed.xml": '<testsuite><testcase classname="test_shop" name="test_unlock">'
            f'<failure message="KeyError: no {PHRASE} here"/></testcase></testsuite>'
        }
    )
    assert cli("scan", "--junit", "failed.xml", cwd=repo.path).returncode != 2
    remembered = outputs(repo.path / ".bug-hunter")
    assert "KeyError: no" in remembered
    assert "orbit" not in remembered


@pytest.mark.clients  # many runs of pytest
def test_a_fixer_finds_no_decrypted_file_and_its_commit_keeps_them(repo, tmp_path):
    use_filter(repo, *CIPHERS["binary"])
    invoices(repo, {"vault/keys.py": VAULT})
    repo.git("config", "diff.any.name.textconv", "gzip -dcf")
    look = f"(cat vault/keys.py; git diff; git log -p; git status -s) >>{tmp_path}/seen 2>&1"
    plays = {"INV-1": {step: move | {"run": look} for step, move in PLAYS["INV-1"].items()}}
    words = ("fix", "INV-1", "--agent", agent(tmp_path, plays), "--trust-config")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = cli(*words, cwd=repo.path, env={"PATH": path})
    assert done.returncode == 0, done.stderr
    assert "divmod" in (seen := (tmp_path / "seen").read_text(errors="replace"))
    assert "orbit" not in seen
    branch = repo.git("branch", "--format=%(refname)", "--no-merged").decode().strip()
    assert b"vault" not in repo.git("diff", "--name-only", "main", branch)


@pytest.mark.parametrize("shape", ["%s.py", "dump %s/é.py", "old_%s.test.py", "password=%s.py"])
def test_a_masked_name_is_stable_distinct_and_leads_back(repo, shape):
    paths = [shape % token(seed) for seed in (1, 2)]
    repo.write(dict.fromkeys(paths, ""))
    masked = masked_paths([*paths, "src/password_reset_token.py", "main.3f9a1c0e5b7d42e8.js"])
    assert list(masked) == paths
    assert len(set(masked.values())) == 2
    for path, name in masked.items():
        assert name.endswith(".py")
        assert name == masked_path(path) == masked_path(name) == redact_text(name)
        assert real_path(repo.path, name) == path


@pytest.mark.parametrize("words", [(), ("--staged",)])
def test_a_file_with_a_secret_in_its_name_is_reviewed_under_a_masked_one(repo, words):
    name, caller = f"jobs/sync_{token(1)}.py", f"{token(2)}/use.py"
    open_shop(repo, {caller: "from pricing import total\n\n\ndef use():\n    return total([])\n"})
    repo.write({name: INJECTION})
    repo.git("add", "-A")
    scanned = write_json(Path("scanned.json"), [finding(file=name, line=2)]) or "scanned.json"

    def reader(turn):
        return NOTHING if turn.results else [turn.read(masked_path(name)), Call("list_files", {})]

    with model_says(by_role(logic=reader)) as model:
        _, verdict = review(repo, "--reviewer", "ast-grep", "--raw-findings", scanned, *words)
    assert any("SELECT" in result for turn in model.turns for result in turn.results)
    assert "def use" in model.received
    found = findings_of(verdict)
    assert len(found) > 1
    assert all(each["file"] == masked_path(name) and each["snippet"] for each in found)
    everything = model.received + outputs("artifacts", repo.path / ".bug-hunter")
    assert token(1) not in everything
    assert token(2) not in everything
