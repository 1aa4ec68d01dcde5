import shutil

from bug_hunter.graph import load_graph


def edges(graph):
    return {node: graph.callees(node.id) for node in graph.nodes()}


def test_the_graph_of_a_copy_is_what_a_cold_build_gives(repo, tmp_path_factory):
    caller = "from lib import new, old\n\ndef run():\n    old()\n    new()\n"
    repo.write({"app.py": caller, "lib.py": "def old(): pass\n", "gone.py": "import app\n"})
    graph = load_graph(repo.path)
    before = edges(load_graph(repo.path))
    copy = tmp_path_factory.mktemp("copy") / "project"
    shutil.copytree(repo.path, copy, ignore=shutil.ignore_patterns(".*"))
    (copy / "lib.py").write_text("def new(): pass\n")
    (copy / "test_app.py").write_text("import app\n\ndef test_run():\n    app.run()\n")
    (copy / "gone.py").unlink()

    derived = graph.of_copy(copy, ["lib.py", "test_app.py", "gone.py"])

    assert not (copy / ".bug-hunter").exists()
    assert derived.callees("app.py::run") == ["lib.py::new"]
    assert edges(derived) == edges(load_graph(copy))
    assert edges(graph) == before
