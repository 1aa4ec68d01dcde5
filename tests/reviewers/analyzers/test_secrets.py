import base64
import hashlib
import json

from bug_hunter.change.collect import change_from_diff
from bug_hunter.core.config import Config
from bug_hunter.reviewers.analyzers import secrets
from bug_hunter.reviewers.request import ReviewRequest


def noise(seed):
    return base64.b64encode(hashlib.sha384(seed.encode()).digest(), b"aZ").decode()


TOKEN = f"ghp_{noise('token')[:36]}"
LINE = f'token = "{TOKEN}"\n'


def grades(result):
    return {f["file"]: (f["severity"], f["confidence"] >= 0.6) for f in result["findings"]}


def test_token_is_graded_by_its_place_and_never_quoted(review):
    paths = ["app.py", "yarn.lock", "vendor/a.js", "README.md", "tests/a.py"]
    result = review(secrets, {}, dict.fromkeys(paths, LINE))
    assert grades(result) == dict.fromkeys(paths[:3], ("critical", True)) | {
        "README.md": ("major", True),
        "tests/a.py": ("major", False),
    }
    assert TOKEN[4:12] not in json.dumps(result)


def test_password_is_reported_and_what_looks_like_one_is_not(review):
    line = f'password = "{noise("password")[:10]}7!"\n'
    files = {
        "app.py": line,
        "tests/a.py": line,
        "locale/de.json": '{"password": "Das-Passwort"}\n',
        "example.py": 'key = "AKIAIOSFODNN7EXAMPLE"\npassword = "changeme"\n',
        "lib.rs": f"#[cfg(test)]\nmod tests {{\nlet {line}}}\n",
    }
    assert grades(review(secrets, {}, files)) == {"app.py": ("major", True)}


def test_key_block_is_one_finding(places):
    body = "\n".join(noise(str(n)) for n in range(5))
    block = "-----{} PRIVATE KEY-----\n{}\n-----{} PRIVATE KEY-----\n".format("BEGIN", body, "END")
    assert places(secrets, {}, {"id.pem": block}) == [("id.pem", 2, "secret-format")]


def test_moved_secret_is_not_new(places):
    assert places(secrets, {"a.py": f"x = 1\n{LINE}"}, {"a.py": "x = 1\n", "b.js": LINE}) == []


def test_diff_alone_is_enough():
    def lines(hunk):
        change = change_from_diff(f"--- a/a.py\n+++ b/a.py\n{hunk}".encode(), "a.diff", None)
        return [f["line"] for f in secrets.review(ReviewRequest(change, Config()))["findings"]]

    assert lines(f"@@ -7 +7,2 @@\n x = 1\n+{LINE}") == [8]
    assert lines(f"@@ -7 +7 @@\n-{LINE}+    {LINE}") == []


def test_allow_marker_counts_only_outside_ci(places):
    after = {"a.py": LINE.replace("\n", "  # pragma: allowlist secret\n")}
    assert places(secrets, {}, after) == []
    assert len(places(secrets, {"a.py": ""}, after, distrust=True)) == 1


def test_secret_taken_from_a_test_into_the_product_is_new(places):
    before, after = {"tests/a.py": LINE, "b.py": ""}, {"tests/a.py": "", "b.py": LINE}
    assert places(secrets, before, after) == [("b.py", 1, "secret-format")]


def test_token_is_critical_in_a_pipeline_of_any_name(review):
    names = ["test.yml", "e2e-tests.yaml", "build-dist.yml", "docs/example.yml"]
    paths = [f".github/workflows/{name}" for name in names] + ["tests/.gitlab-ci.yml"]
    result = review(secrets, {}, dict.fromkeys(paths, f"GH: {TOKEN}\n"))
    assert grades(result) == dict.fromkeys(paths, ("critical", True))


def test_piece_of_a_name_is_no_key(review):
    result = review(secrets, {}, {"a.py": 'dbapi_key += "_async"\n'})
    assert not [f for f in result["findings"] if f["confidence"] >= 0.5]


def test_code_is_not_graded_as_a_sample_or_a_translation_by_its_name(review):
    password = f'password = "{noise("password")[:10]}7!"\n'
    files = {"mail_template.py": LINE, "app/docs/views.py": LINE, "i18n/client.py": password}
    assert grades(review(secrets, {}, files | {"i18n/de.js": password})) == {
        "mail_template.py": ("critical", True),
        "app/docs/views.py": ("critical", True),
        "i18n/client.py": ("major", True),
    }
