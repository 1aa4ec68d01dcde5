import pytest

from bug_hunter.languages.test_code import is_test, is_test_or_example

PRODUCT = """
    src/backtest/store.py src/main/java/com/acme/spec/Parser.java com/acme/spec/Parser.java
    league/fixtures/views.py fixtures/views.py contest/entry.py latest.py Contest.java src/test.py
    django/test/client.py numpy/testing/utils.py app/mocks/server.js src/main/java/ABTest.java
    src/main/java/com/acme/tests/Exam.java src/examples/gallery.py src/playground/server.js
    spec/parser.go bench/cli.py testimonials/views.py deploy/test/values.yaml config/test.json
    .github/workflows/test.yml .github/workflows/tests/unit.yml tests/.gitlab-ci.yml
    docker-compose.test.yml .env.test
"""
TESTS = """
    tests/helper.py test/a.js shop/tests/factories.py packages/ui/test/keys/a.pem conftest.py
    src/__tests__/a.ts pkg/a_test.go pkg/testdata/a.json core/src/test/java/Helper.java
    app/src/androidTest/java/A.java tests/sample/src/main/java/A.java server/test/fixtures/a.pem
"""
NAMED_LIKE_TESTS = {
    "shop/ab_test.py": b"def test_split(users):\n    assert users\n",
    "testing/python/collect.py": b"import pytest\n",
    "api/test_connection.py": b"import pytest\n",
    "src/openapi.spec.ts": b"describe('api', () => {})\n",
    "app/api/tests/route.ts": b"import { it } from 'vitest'\n",
    "server/test/cart.js": b"  it.each([1])('adds', () => {})\n",
    "spec/cart.js": b"describe('cart', () => {})\n",
    "lab/BloodTest.java": b"class BloodTest {\n  @Test void a() {}\n}\n",
    "src/self_test.rs": b"#[tokio::test]\nasync fn a() {}\n",
}


@pytest.mark.parametrize("path", PRODUCT.split())
def test_product_code_is_known_by_its_path(path):
    assert not is_test_or_example(path)


@pytest.mark.parametrize("path", TESTS.split())
def test_everything_in_a_place_for_tests_is_test_code(path):
    assert is_test(path, b"")


@pytest.mark.parametrize(("path", "test"), NAMED_LIKE_TESTS.items())
def test_file_that_is_only_named_like_a_test_must_hold_one(path, test):
    assert is_test(path)
    assert is_test(path, test)
    assert not is_test(path, b"def test_connection(host):\n    return ping(host)\n")


def test_examples_are_no_tests():
    assert is_test_or_example("examples/a.py")
    assert not is_test("examples/a.py")
