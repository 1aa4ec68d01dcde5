import pytest

from bug_hunter.graph import build, load_graph
from bug_hunter.graph.records import MAX_PARSED_BYTES

CART = """\
LIMIT = 3
class Cart:
    @property
    def total(self):
        def inner():
            return 1
        return inner()
    def between(self): ...
    @total.setter
    def total(self, value): ...
"""


def test_nodes_and_their_lines(repo):
    repo.write({"cart.py": CART, "notes.md": "a\n", "logo.png": b"\0", "tests/test_a.py": ""})
    graph = load_graph(repo.path)
    assert [(n.name, n.kind, n.start) for n in graph.nodes_in("cart.py")] == [
        ("cart.py", "file", 1),
        ("Cart.total", "method", 3),
        ("Cart.between", "method", 8),
    ]
    at = [graph.node_at("cart.py", line).name for line in (1, 6, 8, 10)]
    assert at == ["cart.py", "Cart.total", "Cart.between", "Cart.total"]
    assert len(graph) == len(list(graph.nodes())) == 5
    assert graph.node("notes.md").language == "other"
    assert graph.node("tests/test_a.py").is_test
    assert graph.node("logo.png") is None
    assert "logo.png" in graph.file_hashes


def test_body_hash_follows_the_code_alone(repo):
    repo.write(
        {
            "a.py": "def f(x):\n    if x:\n        g('#')\n        h()\n",
            "moved.py": "\ufeffclass C:\r\n    def other(x):  # why\r\n\r\n        if x:\r\n"
            "            g('#')\r\n            h()\r\n",
            "dedented.py": "def f(x):\n    if x:\n        g('#')\n    h()\n",
            "string.py": "def f(x):\n    if x:\n        g('#!')\n        h()\n",
        }
    )
    graph = load_graph(repo.path)
    hashes = {node.file: node.body_hash for node in graph.nodes() if node.kind != "file"}
    assert hashes["a.py"] == hashes["moved.py"]
    assert len(set(hashes.values())) == 3


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("bad.py", "\ndef f(:", "line 2"),
        ("bad.py", b"x = '\xff'", "line 1"),
        ("bad.py", b"\0", "null"),
        ("bad.py", "x = " + "1 + " * 20_000 + "1", "nested too deeply"),
        ("bad.js", "x = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("bad.js", "function f(){};" * 50, "minified"),
        ("tsconfig.json", "{,,", "not valid JSON"),
        ("bad.go", "package a\nfunc f( {", "line 2: syntax error"),
        ("bad.py", "#" * (MAX_PARSED_BYTES + 1), "over the limit"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_reported_and_the_rest_go_on(repo, name, source, reason):
    repo.write({name: source, "good.py": "def f(): ..."})
    graph = load_graph(repo.path)
    assert reason in graph.problems[name]
    assert name in graph
    assert "good.py::f" in graph


def test_runtime_edges(repo):
    repo.write({"a.py": "def f(): ...\ndef g(): ..."})
    graph = load_graph(repo.path)
    assert graph.callers("a.py::g") == []
    graph.add_edges([("a.py::f", "a.py::g"), ("a.py::f", "a.py::g"), ("gone.py", "a.py::g")])
    assert graph.callers("a.py::g") == ["a.py::f"]
    assert graph.fan_in() == {"a.py::g": 1}


def test_workers_agree_and_import_nothing_of_the_project(repo, monkeypatch):
    trap = "raise SystemExit(9)"
    repo.write({"ast.py": trap, "msgspec.py": trap, "a.py": "def f(): f2()\ndef f2(): ..."})
    repo.write({"b.go": "package b\nfunc G() {}"})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PYTHONPATH", str(repo.path))
    monkeypatch.setattr(build, "BYTES_PER_WORKER", 1)
    monkeypatch.setattr(build, "_cores", lambda: 2)
    graph = load_graph(repo.path)
    assert graph.callees("a.py::f") == ["a.py::f2"]
    assert "b.go::G" in graph
