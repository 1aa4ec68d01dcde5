import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bug_hunter.graph import build, listing, load_graph

VERSIONS = {
    "a.py": [
        "class A:\n def m(self): ...\n def n(self): self.m()\ndef make(): return A()",
        "class A:\n def __init__(self): ...\n def n(self): self.m()\ndef make(): ...",
        "from b import B as A\ndef make() -> A: ...",
        "def (",
    ],
    "b.py": [
        "import a\nclass B(a.A):\n def m(self): ...",
        "class B:\n def m(self): ...",
        "from a import *\nclass B(A): ...\nthing = make()",
        "from a import A as B, make as thing",
        None,
    ],
    "c.py": [
        "from b import *\ndef f(): B().n(); thing.m(); make()",
        "import a, b\nclass C(b.B):\n def m(self): ...\n def n(self): ...",
    ],
    "e.py": ["from b import B as K\ndef get(): return K()", "import a\nK = a.A\ndef get(): ..."],
    "f.py": ["import e\ndef h(): e.get().n()\ndef i(): e.K()"],
    "d.py": ["import a\ndef g(x: a.A): x.m(); a.make().n(); a.A()", None],
}
EDITS = [(path, text) for path, texts in VERSIONS.items() for text in texts]


def everything(graph):
    return {node: graph.callees(node.id) for node in graph.nodes()}


@settings(max_examples=25)
@given(edits=st.lists(st.sampled_from(EDITS), min_size=3, max_size=6))
def test_an_updated_graph_equals_a_fresh_one(tmp_path_factory, edits):
    root = tmp_path_factory.mktemp("project")
    for path, texts in VERSIONS.items():
        (root / path).write_text(texts[0])
    load_graph(root)
    for path, text in edits:
        (root / path).unlink(missing_ok=True)
        if text is not None:
            (root / path).write_text(text)
        updated = everything(load_graph(root))
        shutil.rmtree(root / ".bug-hunter", ignore_errors=True)
        assert updated == everything(load_graph(root))


@pytest.mark.parametrize("settling_ns", [listing.SETTLING_NS, 0])
def test_only_an_edited_file_is_parsed_though_size_and_time_are_kept(
    repo, monkeypatch, settling_ns
):
    monkeypatch.setattr(listing, "SETTLING_NS", settling_ns)
    repo.write({"a.py": "def f(): ...", "b.py": ""})
    before = (repo.path / "a.py").stat()
    load_graph(repo.path)
    repo.write({"a.py": "def g(): ..."})
    os.utime(repo.path / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    parsed, read = [], build.read_records
    monkeypatch.setattr(build, "read_records", lambda r, s: parsed.extend(s) or read(r, s))
    assert "a.py::g" in load_graph(repo.path)
    assert parsed == ["a.py"]


def test_a_manifest_relinks_its_language(repo):
    repo.write({"x/m.ts": "export function f() {}", "a.ts": "import { f } from 'm'\nf()"})
    assert load_graph(repo.path).callers("x/m.ts::f") == []
    repo.write({"tsconfig.json": '{"compilerOptions": {"baseUrl": "x"}}'})
    assert load_graph(repo.path).callers("x/m.ts::f") == ["a.ts"]


@pytest.mark.parametrize(
    "damage", [lambda d: d[:-9], lambda d: d.replace(b'"f"', b'"x"'), lambda d: b""]
)
def test_a_damaged_cache_is_rebuilt(repo, damage):
    repo.write({"a.py": "def f(): ..."})
    expected = everything(load_graph(repo.path))
    (cache,) = (repo.path / ".bug-hunter/cache").iterdir()
    cache.write_bytes(damage(cache.read_bytes()))
    assert everything(load_graph(repo.path)) == expected


def test_a_cache_that_cannot_be_written_is_done_without(repo):
    repo.write({"a.py": "def f(): ...", ".bug-hunter/cache": "in the way"})
    assert "a.py::f" in load_graph(repo.path)


def test_parallel_runs_agree(repo):
    repo.write({path: texts[0] for path, texts in VERSIONS.items()})
    with ThreadPoolExecutor(4) as pool:
        graphs = [everything(graph) for graph in pool.map(load_graph, [repo.path] * 4)]
    assert graphs == [everything(load_graph(repo.path))] * 4
