"""pytest, unittest and Django's tests, run in a copy of a project with the Python of the original.

The recorder gives their results, so nothing has to be installed or parsed.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from bug_hunter.core import processes
from bug_hunter.testing.environment import SCRIPTS, virtual_environments
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.runners.command_lines import split
from bug_hunter.testing.runners.protocol import (
    Invocation,
    Probe,
    Runner,
    SuiteError,
    text_at,
    without_options,
)
from bug_hunter.testing.selection import Choice, qualified
from bug_hunter.testing.stack_traces import ProjectFiles

_PYTHON = "python.exe" if os.name == "nt" else "python"
_ANY_PREFIX = r"(?!(?:make|just|tox|nox|npm) |.* install )(?:.* )?(?<!-with )(?<!-group )(?:\S*/)?"
_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.*", "Makefile", "*requirements*.txt")
_PYTEST_ONLY = ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "test*/conftest.py")
_TEST_FILES = ("test*.py", "*/test*.py", "*/test*/test*.py")
_PYTEST_STYLE = re.compile(r"^(?:(?:async )?def test|class Test\w*:|(?:import|from) pytest)", re.M)
_ANY_STYLE = re.compile(r"^ *(?:async )?def test|^class \w*(?:Test|Suite)", re.M)
_FILES_SAMPLED = 40
_CRASHED = "died while this test was running"  # the recorder's words
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(.+)")


class _PythonRunner(Runner):
    family = "python"
    reports_starts = paths_from_top = True

    def finds_tests_in(self, folder: Path, path: str) -> bool:
        """A project may tell its runner to look for any name, such as `unittests/*tests.py`."""
        is_likely = path.endswith(".py") and re.search(r"tests?/(?:.*/)?\w*test\w*\.py$", path)
        return bool(is_likely and _ANY_STYLE.search(text_at(folder, path)))

    def locate(self, test: Choice, folder: Path, files: ProjectFiles) -> list[Choice]:
        """The name may have dots, as unittest writes it, and may stand without its file."""
        if test.file.endswith(".py"):
            name, bracket, parameters = test.name.partition("[")
            name = name if "::" in name else name.replace(".", "::")
            return qualified(folder, test._replace(name=name + bracket + parameters))
        parts = [] if test.name else test.file.split(".")
        for length in range(len(parts), 0, -1):
            if file := files.find("/".join(parts[:length]) + ".py"):
                return [Choice(file, "::".join(parts[length:]))]
        return []

    def results(self, call: Invocation, words: Sequence[str]) -> list[TestResult]:
        imported = call.report.with_name("imported")
        env = call.recorder.inject(_for_uv(call) if Path(words[0]).stem == "uv" else call.env) | {
            "BUG_HUNTER_ORIGINAL": str(call.root),
            "BUG_HUNTER_COPY": str(call.folder),
            "BUG_HUNTER_IMPORTED": str(imported),
            "PYTHONDONTWRITEBYTECODE": "1",  # a file may change twice within its time stamp
        }
        earlier = set(call.recorder.event_files)
        done = call.execute(words, env)
        if done.status is None and earlier == set(call.recorder.event_files):
            raise call.stopped(done)
        run = call.recorder.read(done.status or 0)
        outside = next(_outside_code(imported, call), "")
        found = [replace(each, outside_code=each.outside_code or outside) for each in run.results]
        if done.status is None:
            raise call.stopped(done, [_as_hang(result) for result in found])
        if not found and done.status and not re.search("found no tests", run.problem):
            raise _not_loaded(call, done) if "Traceback" in done.stderr else call.stopped(done)
        is_aborted = any(each.id.endswith("conftest.py") for each in found)
        if is_aborted or "died" in run.problem or done.status in (2, 3):
            raise call.stopped(done, found)
        return found


class Pytest(_PythonRunner):
    program = rf"{_ANY_PREFIX}py\.?test(?:\.exe)?"
    default_command = "python -m pytest"  # stands for whichever Python has pytest
    path_options = (
        r"-[ckmop]|--(?:cov\S*|ignore\S*|deselect|\w*dir|junit-?xml|basetemp|ds|\S*-file)"
    )

    def detect(self, folder: Path) -> str:
        has_uv = (folder / "uv.lock").is_file() and (folder / ".venv").is_dir()
        return "uv run pytest" if has_uv else self.default_command

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> processes.Command:
        if configured in ("", self.default_command):
            return [_python_with_pytest(root, home, probe), "-m", "pytest"]
        return _in_project(list(super().command(configured, root, home, probe)), root, home)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        words += ["-p", "bug_hunter_redirect", "--continue-on-collection-errors", "--maxfail=0"]
        if len(call.choices) == 1:  # to start a worker for each core would take longer than this
            call = replace(call, env={"PYTEST_XDIST_AUTO_NUM_WORKERS": "0", **call.env})
        return self.results(call, words)


class Unittest(_PythonRunner):
    program = r"(?:.* )?-m unittest"
    default_command = "python -m unittest"
    path_options = r"-[stpk]|--(?:start-directory|top-level-directory|pattern|settings|pythonpath)"

    def detect(self, folder: Path) -> str:
        texts = [
            text_at(folder, path) for path in islice(_matching(folder, _TEST_FILES), _FILES_SAMPLED)
        ]
        is_used = any("TestCase" in text for text in texts) and not uses_pytest(folder)
        if not is_used or any(map(_PYTEST_STYLE.search, texts)):
            return ""
        # Discovery enters only packages.
        plain = (n for n in ("tests", "test") if not (folder / n / "__init__.py").exists())
        start = next((name for name in plain if any(folder.glob(f"{name}/test*.py"))), "")
        return f"{self.default_command} discover -s {start}" if start else self.default_command

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> processes.Command:
        words = list(super().command(configured, root, home, probe))
        if words[0].endswith(".py"):
            words.insert(0, "python")
        if words[0] in ("python", "python3"):
            words[0] = next(_pythons(root, home), words[0])
        return _in_project(words, root, home)

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        words = without_options(words, "-f|--failfast")
        if not choices:
            return words
        program, options, targets = self.parts(words, home)
        if "discover" not in targets:
            return [*program, *options, *self.targets(home, choices)]
        # Discovery decides which folder the tests import from, so it stays.
        names = [f"*.{c.name.replace('::', '.')}" for c in choices if c.name]
        files = {PurePosixPath(choice.file).name for choice in choices}
        if len(files) > 1:
            names = names or [f"*{file.removesuffix('.py')}.*" for file in sorted(files)]
        else:
            options = [*without_options(options, "(?!)", "-p|--pattern"), "-p", *files]
        patterns = [word for name in names for word in ("-k", name, "-k", f"{name}.*")]
        return [*program, *targets[:2], *options, *patterns]

    def targets(self, home: Path, choices: Sequence[Choice]) -> list[str]:
        modules = (each.file.removesuffix(".py").removesuffix("/__init__") for each in choices)
        return [
            re.sub("/|::", ".", str(choice._replace(file=module.removeprefix("src/"))))
            for module, choice in zip(modules, choices, strict=True)
        ]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        return self.results(call, self.select(call.command, call.home, call.choices))


class Django(Unittest):
    """Also a script of the project's own that takes the same labels, such as runtests.py."""

    program = rf"{_ANY_PREFIX}(?:(?:manage\.py|django-admin|django) test|run_?tests\.py)"
    default_command = "python manage.py test"

    def detect(self, folder: Path) -> str:
        if uses_pytest(folder):
            return ""
        if (folder / "manage.py").is_file():
            return self.default_command
        scripts = _matching(folder, ("runtests.py", "run_tests.py", "tests/runtests.py"))
        for script in scripts:
            text = text_at(folder, script)
            if re.search(r"\bdjango\b", text) and "pytest" not in text:
                return f"python {script}"
        return ""

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        """Labels start in the script's folder, if the tests are there."""
        script = next((word for word in self.parts(words, home)[0] if word.endswith(".py")), "")
        inside = f"{PurePosixPath(script).parent}/"
        labels = [choice._replace(file=choice.file.removeprefix(inside)) for choice in choices]
        return super().select(words, home, labels)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        asks = "test" in self.parts(words, call.home)[0]  # whether to drop an old test database
        return self.results(call, [*words, "--noinput"] if asks else words)


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[str]:
    paths = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return (path.relative_to(folder).as_posix() for path in paths)


def uses_pytest(folder: Path) -> bool:
    settings = _matching(folder, (*_SETTINGS, "requirements/*.txt"))
    return any(_matching(folder, _PYTEST_ONLY)) or any(
        re.search(r"\bpy\.?test\b", text_at(folder, path)) for path in settings
    )


def _pythons(root: Path, home: str) -> Iterator[str]:
    """Those of the project's own environments, and of the one that is active."""
    places = [*virtual_environments(root / home, root), os.environ.get("VIRTUAL_ENV")]
    places += sorted(root.glob(".tox/py*"), reverse=True)
    pythons = (Path(place, SCRIPTS, _PYTHON) for place in places if place)
    return (str(python) for python in pythons if python.exists())


def _python_with_pytest(root: Path, home: str, probe: Probe) -> str:
    """The project's Python if it has pytest, else the one in use."""
    for python in (*_pythons(root, home), "python", "python3", sys.executable):
        has_script = Path(python).is_absolute() and any(Path(python).parent.glob("pytest*"))
        if has_script or probe([python, "-c", "import pytest"]):
            return python
    raise SuiteError(
        "no Python with pytest was found",
        remedy="Activate the project's environment, or set test_command in bug-hunter.yaml.",
    )


def _in_project(words: list[str], root: Path, home: str) -> list[str]:
    """`uv run` and its like only find the project's environment, which lies in the original."""
    if not re.fullmatch(r"(?:uv|poetry|pdm|pipenv) run \S+", " ".join(words[:3])):
        return words
    program, *rest = without_options(words[2:], "--frozen|--locked|--no-sync") or words
    found = (each / SCRIPTS / program for each in virtual_environments(root / home, root))
    return next(([str(path), *rest] for path in found if path.exists()), words)


def _for_uv(call: Invocation) -> Mapping[str, str]:
    """uv must not install the copy into the user's environment."""
    _, options = split(call.suite.command)
    own = next(virtual_environments(call.root / call.suite.home, call.root), None)
    lacks_pytest = "pytest" in options and own and not any(own.glob(f"{SCRIPTS}/pytest*"))
    if own and not lacks_pytest:
        return {**call.env, "UV_PROJECT_ENVIRONMENT": str(own), "UV_NO_SYNC": "1"}
    return {**call.env, "UV_PROJECT_ENVIRONMENT": str(call.cache / "uv")}


def _not_loaded(call: Invocation, done: processes.Finished) -> SuiteError:
    """With paths from the top, like the recorder's."""
    home = PurePosixPath(call.suite.home)
    choices = [choice._replace(file=str(home / choice.file)) for choice in call.choices]
    files = ProjectFiles(call.folder, (str(home / file) for file in call.project_files))
    return replace(call, choices=choices, project_files=files).not_loaded(done)


def _as_hang(result: TestResult) -> TestResult:
    if _CRASHED not in result.message:
        return result
    return replace(result, cause="hang", message="it did not end", output="it did not end")


def _outside_code(imported: Path, call: Invocation) -> Iterator[str]:
    """The modules of the project that were imported from the original or an installed copy."""
    lines = imported.read_text("utf-8", "replace").splitlines() if imported.exists() else []
    for path in (path for path in map(Path, lines) if not path.is_relative_to(call.folder)):
        if installed := _INSTALLED.fullmatch(path.as_posix()):
            module, top = installed[1], f"/{installed[1]}"
            own = (f"/{file}" for file in call.project_files.named(path.name))
            # Not a vendored library, and not a test's sample.
            places = (file.removesuffix(top) for file in own if file.endswith(top))
            if "/" in module and any(_is_import_root(call.home, each) for each in places):
                yield str(path)
        elif (
            path.is_relative_to(call.root) and (call.folder / path.relative_to(call.root)).exists()
        ):
            yield str(path)


def _is_import_root(home: Path, place: str) -> bool:
    folder = home / place.lstrip("/").removesuffix("src").removesuffix("lib")
    is_project = folder == home or any((folder / name).exists() for name in _SETTINGS[:3])
    return is_project and not re.search("test|vendor|example", place)
