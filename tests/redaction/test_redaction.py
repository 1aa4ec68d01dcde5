import ast
import base64
import re
import runpy
import textwrap
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.redaction import MASK, find_secrets, redact_diff, redact_many, redact_text
from support import ROOT, script

KINDS = runpy.run_path(str(ROOT / "benchmarks" / "redaction_kinds.py"))
CASES = list(KINDS["cases"](Random(1)))


def unmarked(text):
    return re.sub("[«»]", "", text)


def fake(template, seed=0):
    """Secrets are made at test time, so that no scanner finds one in this repository."""
    return unmarked(KINDS["fill"](Random(seed), template))


def diff_of(name, text, marker="+"):
    body = "".join(f"{marker}{line}\n" for line in text.split("\n"))
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n{body}".encode()


TOKEN = fake("gh~p_<a36>")
PASSWORD = fake("<a12>", seed=3)
KEY_LINES = textwrap.wrap(base64.b64encode(Random(5).randbytes(1210)).decode(), 64)
KEY = "\n".join(
    [fake("-----BEGIN PRIV~ATE KEY-----"), *KEY_LINES, fake("-----END PRIV~ATE KEY-----")]
)


@pytest.mark.parametrize(("kind", "name", "marked"), CASES, ids=range(len(CASES)))
def test_secrets_go_and_lookalikes_stay(kind, name, marked):
    text, secrets = unmarked(marked), re.findall("«(.{8,}?)»", marked)
    redacted = redact_text(text, name)
    assert (redacted != text) == ("«" in marked), kind
    assert not [secret for secret in secrets if secret[:8] in redacted or secret[-8:] in redacted]
    assert redact_text(redacted, name) == redacted
    for marker in "+- ":
        expected = diff_of(name, redacted, marker)
        assert redact_diff(diff_of(name, text, marker)) == expected
    crlf = redact_diff(diff_of(name, text).replace(b"\n", b"\r\n"))
    assert crlf == diff_of(name, redacted).replace(b"\n", b"\r\n")


def test_redacted_python_still_parses():
    for _, name, marked in CASES:
        if name.endswith(".py") and "«" in marked:
            body = " pass" if marked.endswith(":") else ""
            ast.parse(redact_text(unmarked(marked), name) + body)


def test_the_path_tells_config_from_code():
    assert redact_text("password = swordfish", "app.ini") == f"password = {MASK}"
    assert redact_text("password = swordfish", "app.py") == "password = swordfish"
    assert redact_text("password = swordfish", "C:\\app\\.ENV.local") == f"password = {MASK}"


@pytest.mark.parametrize(
    "sentence",
    [
        "The password '{}' is hard-coded in settings.py.",
        'It\'s wrong that `password = "{}"` is committed.',
        "Connects to postgres://app:{}@db/shop without TLS",
        "AssertionError: expected {{'password': '{}'}}",
        "DB_PASSWORD={} is exported to every child process",
    ],
)
@pytest.mark.parametrize("secret", [PASSWORD, "hunter22"])
def test_prose_that_quotes_a_secret(sentence, secret):
    assert redact_text(sentence.format(secret)) == sentence.format(MASK)


@pytest.mark.parametrize(
    "sentence",
    [
        "The password is compared with `==`, which leaks timing.",
        "The token is never refreshed; `api_key` is logged in plain text.",
        "Secret: hard-coded credentials in `load_config()`",
        "Use `password = os.environ['DB_PASSWORD']` and pass verify=True.",
    ],
)
def test_prose_about_secrets_stays(sentence):
    assert redact_text(sentence) == sentence


def test_find_secrets_says_where_what_and_how_sure():
    unknown, example = fake("<a40>", seed=9), fake("AK~IAIOSFODNN7EXAMPLE")
    text = f'é\nx = "{TOKEN}"\npassword = "{PASSWORD}"\nf("{unknown}")\ny = "{example}"\n'
    assert find_secrets(text, "a.py") == [
        (2, TOKEN, "GitHub token", "format", False),
        (3, PASSWORD, "password", "context", False),
        (4, unknown, "random token", "shape", False),
        (5, example, "AWS access key", "format", True),
    ]


def test_every_window_on_a_key_is_masked():
    lines = KEY.split("\n")
    for start in range(len(lines) - 3):
        redacted = redact_diff(diff_of("notes.txt", "\n".join(lines[start : start + 4]), " "))
        assert not [line for line in KEY_LINES if line.encode() in redacted]


def test_a_key_that_a_certificate_replaces_is_masked():
    begin = KEY.split("\n")[0]
    diff = f"-{begin}\n+-----BEGIN CERTIFICATE-----\n-{KEY_LINES[0]}\n-{KEY_LINES[1]}\n"
    assert redact_diff(diff.encode()).endswith(f"\n-{MASK}\n-{MASK}\n".encode())


def test_a_trailer_cut_short_by_git():
    diff = f'@@ -3,4 +3,4 @@ password = "{PASSWORD}\n x\n'
    assert redact_diff(diff.encode()) == diff.replace(PASSWORD, MASK).encode()


def test_other_bytes_survive():
    diff = b'+caf\xe9\r\n+password = "%s" # \xff\r\n\\ No newline at end of file'
    assert redact_diff(diff % PASSWORD.encode()) == diff % MASK.encode()


def test_removed_comment_that_looks_like_a_file_header():
    diff = "@@ -1 +1 @@\n--- password = '{}'\n+++ i\n@@ -9 +9 @@\n"
    assert redact_diff(diff.format(PASSWORD).encode()) == diff.format(MASK).encode()


@pytest.mark.parametrize(
    "command",
    [
        ("show", "--color=always"),
        ("format-patch", "--stdout", "-p", "-2"),
        ("log", "-p", "--no-prefix"),
    ],
)
def test_what_git_prints(repo, command):
    repo.commit({"a.txt": "a\n"})
    repo.commit({"a_long_name_of_thirty_letters é.py": "password = other\n"})
    repo.commit({"my app/.env": "DB_PASS=swordfish\n"}, message=f"Use {TOKEN}")
    diff = repo.git(*command)
    expected = diff.replace(TOKEN.encode(), MASK.encode()).replace(b"swordfish", MASK.encode())
    assert redact_diff(diff) == expected != diff


def test_combined_diff():
    diff = "diff --cc .env\n--- a/.env\n+++ b/.env\n@@@ -1 -1 +1 @@@\n- PASS: {0}\n++PASS: {0}\n"
    assert redact_diff(diff.format("swordfish").encode()) == diff.format(MASK).encode()


def test_binary_patches_stay_unless_they_are_key_stores(repo):
    repo.commit({"logo.png": b"\0" + Random(1).randbytes(9000)})
    image = repo.git("show", "--binary")
    assert redact_diff(image) == image
    repo.commit({"release.JKS": b"\0" + Random(2).randbytes(900)})
    store = repo.git("show", "--binary")
    redacted = redact_diff(store)
    assert redacted.count(b"\n") == store.count(b"\n")
    payload = redacted.partition(b"GIT binary patch\n")[2].splitlines()
    assert {line for line in payload if not line.startswith(b"literal")} == {MASK.encode(), b""}


def test_a_secret_across_the_edge_of_a_chunk():
    for gap in range(0, 60, 7):
        text = "x " * (2**17 - gap // 2) + f'{TOKEN} password="{PASSWORD}"'
        assert redact_text(text).endswith(f'{MASK} password="{MASK}"')


def test_a_long_unquoted_value_goes_whole():
    assert redact_text(fake("PASSWORD=<p20>" + "!ab" * 200), ".env") == f"PASSWORD={MASK}"


PIECES = [
    *("password", "token", "key", "密码", "à", "=", ": ", " ", "\n", "\r\n", '"', "'", "(", "\\"),
    *("://a:", "@h", "+", "-", "@@ -1 +1 @@ ", "\x1b[32m", "\ud800", TOKEN, PASSWORD, KEY[:99]),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join)


@given(texts, st.sampled_from(["", "a.py", ".env", "a.csv"]))
def test_only_secrets_change_and_only_once(text, path):
    redacted = redact_text(text, path)
    assert redacted.count("\n") == text.count("\n")
    assert re.fullmatch("[^\n]+".join(map(re.escape, redacted.split(MASK))), text)
    assert redact_text(redacted, path) == redacted


@given(texts)
def test_a_diff_keeps_its_markers(text):
    diff = b"+" + text.encode(errors="replace").replace(b"\n", b"\n-")
    redacted = redact_diff(diff)
    assert [line[:1] for line in redacted.split(b"\n")] == [line[:1] for line in diff.split(b"\n")]
    assert redact_diff(redacted) == redacted


@given(st.lists(texts, max_size=5))
def test_many_is_each(batch):
    assert redact_many(batch) == [redact_text(text) for text in batch]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_script_reads_files_as_shells_save_them(tmp_path, encoding):
    (tmp_path / "in.diff").write_bytes(diff_of("a.py", TOKEN).decode().encode(encoding))
    assert script("redact", "in.diff", "-o", "out.diff").returncode == 0
    assert (tmp_path / "out.diff").read_bytes() == diff_of("a.py", MASK)


def test_the_script_is_a_filter():
    result = script("redact_sensitive", stdin=diff_of("a.py", TOKEN).decode())
    assert result.stdout.encode() == diff_of("a.py", MASK)


@pytest.mark.parametrize(
    "place", ['a.password="{}"', 'f("user=a password={} y")', "a.pwd=b.c||'{}'"]
)
def test_a_secret_in_minified_code_is_found_and_the_rest_stays(place):
    code = "function(a,b){return a.token=b.key||null};" * 100
    line = f"{code}{place};{code}".replace("{}", PASSWORD)
    assert redact_text(line, "app.js") == line.replace(PASSWORD, MASK)


@pytest.mark.parametrize("has_token", [True, False])
def test_a_binary_patch_goes_if_a_token_is_in_it(repo, has_token):
    repo.commit({"app.db": b"\0" * 4096 + (TOKEN if has_token else "rows").encode() + b"\0" * 99})
    diff = repo.git("show", "--binary")
    assert (MASK.encode() in redact_diff(diff)) == has_token
