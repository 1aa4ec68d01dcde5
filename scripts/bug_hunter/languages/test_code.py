"""Which files are test code. Security rules are off there, so a doubtful file is product code."""

import re

_SCRIPT = r"\.[cm]?[jt]sx?$"
# The top of the repository, or of one package in a monorepo.
_PROJECT_TOP = r"^((packages|crates)/(@[^/]+/)?[^/]+/)?"
_CI_CONFIG = (
    r"(^|/)(\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|tekton|semaphore)"
    r"|workflows|pipelines|\.?ci)/.*\.ya?ml$"
    r"|(\.(gitlab-ci|travis|drone|cirrus)|-pipelines|appveyor|cloudbuild|buildspec)[^/]*\.ya?ml$"
    r"|(^|/)Jenkinsfile[^/]*$"
)
# Places that hold nothing but tests, their helpers and their data.
_TEST_PLACE = (
    rf"{_PROJECT_TOP}(tests?|(unit|integration|functional|e2e)[_-]tests?)/"
    r"|(^|/)(__(tests?|mocks|fixtures|snapshots)__|testdata)/"
    r"|(^|/)tests?/(fixtures?|data|unit|integration|e2e)/"
    r"|(^|/)src/(test|testFixtures|\w+Test)/(java|kotlin|scala|groovy|resources)/"
    r"|(^|/)conftest\.py$|_test\.go$"
)
# Below these, a folder called `tests` may be a feature or a URL, as in a school's application.
_SHIPPED_FOLDER = r"(^|/)(src|lib|app|api|pages|routes|controllers|views|handlers|features)/"
_JVM_PRODUCT = r"(^|/)src/main/.*"
# Names that test runners look for. Product code has them too: `ab_test.py`, `openapi.spec.ts`.
_TEST_NAME = (
    r"(^|/)(test_[^/]*|tests|[^/]*_tests?)\.(py|rs)$|_(spec|test)\.rb$|(Tests?|IT)\.(java|kt)$"
    rf"|[.-](test|spec|test-d|cy){_SCRIPT}|(^|/)test(/.*)?{_SCRIPT}|^(spec|e2e)/.*{_SCRIPT}"
    r"|(^|/)tests/|^testing/.*\.py$"
)
_SIGN_OF_TESTS = (
    rb"(?m)^[ \t]*(?:(?:import|from) (?:pytest|unittest|django\.test)\b|class \w+\(.*TestCase\)"
    rb"|(?:async )?def test\w*\((?:self)?\)"
    rb"|(?:await |Deno\.)?(?:describe|it|test|suite|expect|expectType\w*)(?:\.\w+)*[(<]"
    rb"|func Test\w*\(|(?:RSpec\.)?describe |#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b"
    rb"|import (?:static )?(?:org\.)?(?:junit|testng)\b)"
    rb"|(?:from |require\()['\"](?:node:test|vitest|ava|tape?|chai|@jest/|@playwright/test)"
)
_PYTEST_FUNCTION = rb"(?m)^[ \t]*(?:async )?def test"
_DATA_FOLDER = r"(^|/)(testdata|__fixtures__|(tests?|__tests__)/(.*/)?(data|fixtures?|cases|ui))/"
_EXAMPLE_PLACE = rf"{_PROJECT_TOP}(examples|benchmarks|benches|playground)/"


def is_test(path: str, content: bytes | None = None) -> bool:
    """Give `content` before relaxing a rule: a file only named like a test must then hold one."""
    if is_ci_config(path):
        return False
    path = re.sub(_JVM_PRODUCT, r"\1", path)  # only the folders above it can make that a test
    above, tests_folder, _ = path.partition("/tests/")
    if re.search(_TEST_PLACE, path):
        return True
    if tests_folder and not re.search(_SHIPPED_FOLDER, f"{above}/"):
        return True
    return bool(re.search(_TEST_NAME, path)) and (content is None or holds_tests(content))


def is_test_or_example(path: str, content: bytes | None = None) -> bool:
    """Examples and benchmarks are no tests, but do not ship either."""
    return is_test(path, content) or (
        bool(re.search(_EXAMPLE_PLACE, path)) and not is_ci_config(path)
    )


def is_test_data(path: str, content: bytes) -> bool:
    """Code that tests feed to the product, such as a formatter's input. It need not run."""
    return (
        bool(re.search(_DATA_FOLDER, path)) and is_test(path, content) and not holds_tests(content)
    )


def is_ci_config(path: str) -> bool:
    """A pipeline runs with real credentials, whatever it is called."""
    return re.search(_CI_CONFIG, path) is not None


def holds_tests(content: bytes) -> bool:
    if re.search(_SIGN_OF_TESTS, content):
        return True
    return b"assert" in content and re.search(_PYTEST_FUNCTION, content) is not None
