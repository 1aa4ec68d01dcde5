"""No single file may stall or fail a run."""

import pytest

from bug_hunter.change.collect import collect_change
from bug_hunter.core import worker
from bug_hunter.core.config import Config
from bug_hunter.core.errors import IncompleteError
from bug_hunter.graph import load_graph, parsing, resolve
from bug_hunter.reviewers.graph import review
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.stages.curvature_score import curvature_score

pytestmark = pytest.mark.clients  # waits for time limits

SOUND = {"lib.py": "def f(): ...\n", "use.py": "from lib import f\ndef g(): f()\n"}
DEEP = "export const x = " + "[" * 20_000 + "]" * 20_000
FAULTY_READER = """
import os, sys
sys.path += sys.argv[1:]
from bug_hunter.core import worker
from bug_hunter.graph import parsing
sound = parsing.read_facts
def read_facts(path, source, wanted):
    if path == "bad.py":
        {}
    return sound(path, source, wanted)
parsing.read_facts = read_facts
worker.serve()
"""


@pytest.fixture
def break_reader(monkeypatch):
    def install(statement):
        monkeypatch.setattr(worker, "_PROGRAM", FAULTY_READER.format(statement))
        monkeypatch.setattr(worker, "_forked", lambda: None)
        monkeypatch.setattr(parsing, "BASE_SECONDS", 1.0)

    worker.stop_idle()
    yield install
    worker.stop_idle()


def graph_review(repo, **config):
    return review(ReviewRequest(collect_change(repo.path), Config(**config)))


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("while True: pass", "CPU time"),
        ("sum(range(10**15))", "CPU time"),  # never returns to the interpreter
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("[][0]", "IndexError"),
    ],
)
def test_a_file_that_defeats_its_reader_is_named_and_the_rest_are_read(
    repo, break_reader, fault, problem
):
    break_reader(fault)
    repo.write(SOUND | {"bad.py": "def h(): ...\n"})
    graph = load_graph(repo.path)
    assert list(graph.problems) == ["bad.py"]
    assert problem in graph.problems["bad.py"]
    assert "bad.py" in graph
    assert graph.callers("lib.py::f") == ["use.py::g"]
    (note,) = curvature_score({"accepted": [], "rejected": []}, graph, {})["notes"]
    assert "bad.py" in note


def test_a_broken_installation_is_not_blamed_on_a_file(repo, break_reader):
    break_reader("import no_such_grammar")
    repo.write({"bad.py": ""})
    with pytest.raises(IncompleteError, match="no_such_grammar"):
        load_graph(repo.path)


def test_a_parser_process_that_was_killed_while_idle_is_replaced(repo):
    parsing.parse("a.py", b"", None)
    worker._idle[-1].kill()
    while worker._idle[-1].poll() is None:
        pass
    repo.write(SOUND)
    assert load_graph(repo.path).problems == {}


def test_a_changed_file_that_was_given_up_on_is_missed(repo):
    repo.commit(SOUND | {"deep.js": "export const x = 1"})
    repo.write({"lib.py": "", "deep.js": DEEP})
    result = graph_review(repo)
    (record,) = result["reviewers"]
    assert (record["files"], record["missed"]) == (["lib.py"], ["deep.js"])
    assert [finding["file"] for finding in result["findings"]] == ["use.py"]
    assert "missed" not in graph_review(repo, skip=("deep.js",))["reviewers"][0]


def test_following_references_is_bounded_for_each_file(repo, monkeypatch):
    monkeypatch.setattr(resolve, "MAX_STEPS", 50)
    many = "import lib\n" + "".join(f"lib.f().a{n}; lib.b{n}\n" for n in range(100))
    repo.write(SOUND | {"many.py": many})
    graph = load_graph(repo.path)
    assert graph.limits == {"many.py": "work"}
    assert graph.callers("lib.py::f") == ["use.py::g"]


def test_a_long_chain_is_read(repo):
    chain = " + ".join(["f()"] * 900)
    repo.write({"a.js": f"function f() {{}}\nfunction g() {{ return {chain} }}"})
    assert load_graph(repo.path).callers("a.js::f") == ["a.js::g"]


def test_a_member_may_be_assigned_by_its_key(repo):
    table = (
        "const table = {}\ntable['click'] = function () {}\ntable[key] = () => {}\n"
        "table[''] = () => {}\nexports[key] = function () {}\nexports['run'] = function () {}\n"
        "function use() { table.click() }"
    )
    repo.write({"a.js": table, "b.js": "module.exports = { [key]() {}, '': () => {} }"})
    graph = load_graph(repo.path)
    assert graph.problems == {}
    assert [node.name for node in graph.nodes()] == ["a.js", "table.click", "run", "use", "b.js"]
    assert graph.callees("a.js::use") == ["a.js::table.click"]


NEWER_PYTHON = """\
type Pair[T] = tuple[T, T]
class Box[
    T: (int, str),
    *Rest,
]:
    def get[U](self, other: list[U]) -> T: ...
def show(box: Box, names):
    try:
        return ("a" f"{names["x"]} {
            box.get(f"{1}")!r:>{9}}" t"{names}")
    except KeyError, ValueError:
        last()
def last(): ...
"""


def test_python_newer_than_the_interpreter_is_read(repo):
    repo.write({"a.py": NEWER_PYTHON})
    graph = load_graph(repo.path)
    assert graph.problems == {}
    assert graph.callees("a.py::show") == ["a.py::Box.get", "a.py::last"]
    assert graph.node("a.py::last").start == 13


def test_a_type_variable_may_become_a_type_parameter(repo):
    body = "(x):\n    return cast(T, x)\ndef g(): ...\n"
    repo.commit({"a.py": f"T = TypeVar('T')\ndef f{body}", "b.py": "from a import g\n"})
    repo.write({"a.py": f"def f[T]{body.replace('def g', 'def h')}"})
    assert [finding["file"] for finding in graph_review(repo)["findings"]] == ["b.py"]


def test_a_file_that_no_longer_parses_is_missed_if_a_use_may_be_broken(repo):
    repo.commit(SOUND | {"script.py": "def h(): ...\n"})
    repo.write({"lib.py": "def other(:\n", "script.py": "%load_ext autoreload\n"})
    (record,) = graph_review(repo)["reviewers"]
    assert (record["files"], record["missed"]) == ([], ["lib.py"])


def test_a_translation_is_no_typescript(repo):
    repo.commit(SOUND)
    repo.write({"de.ts": '<?xml version="1.0"?>\n<TS>' + "<a>b</a>\n" * 9000 + "</TS>\n"})
    assert "missed" not in graph_review(repo)["reviewers"][0]
    assert load_graph(repo.path).problems == {}


def test_a_secret_in_a_title_is_not_in_the_name_of_the_test(repo):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
    repo.write({"a.test.js": f"it('accepts {token}', () => {{}})"})
    _, test = load_graph(repo.path).nodes()
    assert test.name.startswith("it(accepts ")
    assert token not in test.id
