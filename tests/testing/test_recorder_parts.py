import ast
import os
import sys
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.testing.injected.bug_hunter_recorder import channel, settings
from bug_hunter.testing.injected.bug_hunter_recorder.project_code import ProjectCode
from bug_hunter.testing.injected.bug_hunter_recorder.second_run import tracing


def test_the_recorder_needs_only_python_3_8_and_pytest():
    imported = set()
    for file in Path(settings.FOLDER).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes(), feature_version=(3, 8))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names == {"pytest", "_pytest"}


@given(st.lists(st.text(), min_size=1, max_size=5), st.integers(1, 12))
def test_a_cut_file_gives_its_whole_events_and_shows_no_text(texts, cut):
    events = [{"message": text} for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        writer = channel.Writer(Path(folder), "key")
        for event in events:
            writer.send(event)
        writer.close()
        data = writer.path.read_bytes()
        assert b"message" not in data
        assert list(channel.read(writer.path, "key")) == events
        writer.path.write_bytes(data[:-cut])
        assert list(channel.read(writer.path, "key")) == events[:-1]


@given(
    st.dictionaries(
        st.sampled_from(["PYTHONPATH", "PYTEST_PLUGINS", "NODE_OPTIONS"]),
        st.text("ab:, ", min_size=1),
    )
)
def test_the_environment_is_restored(environment):
    injected = settings.inject(settings.inject(environment, {}), {})
    assert injected["PYTHONPATH"].split(os.pathsep).count(settings.FOLDER) == 1
    settings.withdraw(injected)
    assert injected == environment


def test_only_the_projects_own_files_count(tmp_path):
    project = ProjectCode(tmp_path / "app")
    expected = {
        "app/a/b.py": "a/b.py",
        "app/tests/../b.py": "b.py",
        "app/../other/b.py": "",
        "app2/b.py": "",
        "app/.venv/lib/site-packages/b.py": "",
    }
    assert {name: project.relative(str(tmp_path / name)) for name in expected} == expected


def test_values_are_read_without_running_their_code():
    class Hostile(list):
        def fail(self, *_):
            raise AssertionError

        __iter__ = __len__ = __repr__ = __bool__ = __getattribute__ = fail

    shapes = [tracing.shape_of(value) for value in (Hostile(), [], -3, None)]
    assert shapes == ["Hostile", "empty list", "negative int", "None"]
