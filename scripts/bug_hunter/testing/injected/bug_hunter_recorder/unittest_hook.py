"""Records any runner that is built on unittest, such as Django's. It observes, and changes nothing.

They all call a suite with a result object, so that call is the session.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
import time
import traceback
import unittest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .channel import Writer
from .monitoring import FunctionMonitor
from .project_code import ProjectCode, describe, surroundings
from .settings import VARIABLE, inject, withdraw

if TYPE_CHECKING:
    from collections.abc import Callable

    from .channel import Event

_FAILED, _INTERRUPTED, _NO_TESTS = 1, 2, 5  # as pytest's exit statuses
_FIXTURES = ("setUp", "asyncSetUp", "tearDown", "asyncTearDown", "doCleanups")


def install() -> None:
    process = _Process(json.loads(os.environ[VARIABLE]))
    _wrap(unittest.BaseTestSuite, "__call__", process.run_suite)
    _wrap(unittest.TestLoader, "loadTestsFromName", process.load_name)
    _wrap(unittest.loader, "_make_failed_import_test", process.fail_import)


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: wrapper(original, *args, **options))


def identify(test: Any, project: ProjectCode) -> Event:
    """The id that pytest would give a test."""
    name = test.id()
    if type(test).__name__ == "_ErrorHolder":  # as in "setUpClass (module.Class)"
        fixture, _, owner = name.rstrip(")").partition(" (")
        name = f"{owner}.{fixture}"
    module = type(test).__module__ if name.startswith(f"{type(test).__module__}.") else name
    while module and module not in sys.modules:
        module = module.rpartition(".")[0]
    source = getattr(sys.modules.get(module), "__file__", None)
    file = project.relative(str(project.start / source)) if source else ""
    inside = name[len(module) + 1 :].replace(".", "::", 1) or "doctest"
    return {"id": f"{file}::{inside}" if file else name, "file": file}


def _failure(error: BaseException, project: ProjectCode, trace: Any = None) -> Event:
    lines = traceback.format_exception(type(error), error, trace or error.__traceback__)
    details = {"message": describe(error), "frames": project.frames(error, trace)}
    return {"outcome": "failed", "output": "".join(lines), **details}


class _Process:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._project = ProjectCode(Path(settings["root"]))
        self._environment = dict(os.environ)
        self._started = time.perf_counter()
        self._unloaded: dict[str, Event] = {}
        self._suites = 0
        self._is_busy = False
        self._will_trace = settings.get("seconds") != 0

    @property
    def _is_ours(self) -> bool:
        """Not if a test runs tests of its own, under this recorder or under pytest's."""
        return not self._is_busy and (self._suites > 0 or VARIABLE in os.environ)

    def _writer(self) -> Writer:
        writer = Writer(Path(self._settings["folder"]), self._settings["key"])
        writer.send({"kind": "started", "runner": "unittest"})
        return writer

    def _load_failure(self, name: str, error: BaseException) -> Event:
        details = _failure(error, self._project)
        files = [frame[0] for frame in details["frames"] if frame[2] == "<module>"]
        path = f"/{name.replace('.', '/')}/"
        named = [file for file in files if f"/{Path(file).stem}/" in path]
        file = next(iter(named + files[-1:]), "")
        return {"kind": "result", "id": file or name, "file": file, "cause": "load", **details}

    def fail_import(self, original: Any, name: str, *rest: Any) -> Any:
        """unittest keeps only the text of the error that it is handling."""
        if self._is_ours and (error := sys.exc_info()[1]):
            self._unloaded[name] = self._load_failure(name, error)
        return original(name, *rest)

    def load_name(self, original: Any, loader: Any, name: str, *rest: Any, **options: Any) -> Any:
        """A module that is named, and raises anything but ImportError, ends the program."""
        try:
            return original(loader, name, *rest, **options)
        except Exception as error:
            if self._is_ours and "plan" not in self._settings:
                writer = self._writer()
                writer.send(self._load_failure(name, error))
                writer.send({"kind": "finished", "status": _FAILED})
                writer.close()
            raise

    def run_suite(self, original: Any, suite: Any, result: Any, *rest: Any, **options: Any) -> Any:
        if not self._is_ours:
            return original(suite, result, *rest, **options)
        withdraw(os.environ)
        self._suites += 1
        self._is_busy = True
        for folder in sys.path:
            self._project.add_alias(str(folder))
        try:
            if "plan" in self._settings:
                from .second_run.unittest_session import trace_suite

                return trace_suite(suite, self._suites, self._project) or result
            return self._record(lambda: original(suite, result, *rest, **options), result)
        finally:
            self._is_busy = False

    def _record(self, run: Callable[[], Any], result: Any) -> Any:
        writer = self._writer()
        observer = _Observer(self._project, writer, self._unloaded)
        observer.watch(result)
        status = _INTERRUPTED
        try:
            returned = run()
            failed = any(each["outcome"] == "failed" for each in observer.results)
            status = _FAILED if failed else 0 if observer.results else _NO_TESTS
        finally:
            observer.leave(result)
            writer.send({"kind": "finished", "status": status, **surroundings(self._project)})
            writer.close()
        self._plan_second_run([each for each in observer.results if each.get("cause") != "load"])
        return returned

    def _plan_second_run(self, results: list[Event]) -> None:
        main = sys.modules["__main__"]
        spec, script = getattr(main, "__spec__", None), getattr(main, "__file__", None)
        failed = any(each["outcome"] == "failed" for each in results)
        if not (failed and self._will_trace and (spec or script)) or "--pdb" in sys.argv:
            return
        from .second_run import launch

        self._will_trace = False
        # From `__main__`, not from the command line, which may be that of `coverage run`.
        arguments = [*(["-m", spec.name] if spec else [str(script)]), *sys.argv[1:]]
        plan = {**self._settings, "suite": self._suites}
        environment = inject(self._environment, {**self._settings, "plan": "on stdin"})
        seconds, owner = time.perf_counter() - self._started, os.getpid()

        def start() -> None:
            if os.getpid() == owner:
                launch(arguments, self._project.start, environment, plan, results, seconds)

        atexit.register(start)  # By then Django has removed its test databases.


class _Observer:
    """Listens to the calls that a result object gets, and sends one event for each test."""

    def __init__(self, project: ProjectCode, writer: Writer, unloaded: dict[str, Event]) -> None:
        self._project, self._writer, self._unloaded = project, writer, unloaded
        self._monitor = FunctionMonitor.start(project)
        self._open: Event | None = None
        self.results: list[Event] = []
        self._listeners: dict[str, Callable[..., None]] = {
            "startTest": self._start,
            "stopTest": self._stop,
            "addSkip": self._skip,
            "addError": self._fail,
            "addFailure": self._fail,
            "addSubTest": self._subtest,
            "addExpectedFailure": self._skip,
            "addUnexpectedSuccess": self._unexpected,
        }

    def watch(self, result: Any) -> None:
        for name, listener in self._listeners.items():

            def both(original: Any, *args: Any, _listener: Any = listener, **options: Any) -> Any:
                returned = original(*args, **options)  # First, so that we cannot cost it a failure.
                _listener(*args)
                return returned

            if hasattr(result, name):
                _wrap(result, name, both)

    def leave(self, result: Any) -> None:
        for name in self._listeners:
            vars(result).pop(name, None)
        if self._monitor:
            self._monitor.stop()

    def _start(self, test: Any) -> None:
        identity = identify(test, self._project)
        self._open = {"kind": "result", "outcome": "passed", **identity}
        self._writer.send({"kind": "running", **identity})

    def _stop(self, _test: Any) -> None:
        result, self._open = self._open, None
        if result:
            self._send({**result, "lines": self._monitor.take() if self._monitor else {}})

    def _send(self, result: Event) -> None:
        self.results.append(result)
        self._writer.send(result, wait=result["outcome"] != "failed")

    def _note(self, test: Any, details: Event) -> None:
        if self._open is None:  # a fixture of a class or module
            identity = identify(test, self._project)
            self._send({"kind": "result", **identity, **details, "cause": "setup"})
        elif self._open["outcome"] != "failed":
            self._open.update(details)

    def _skip(self, test: Any, *_why: object) -> None:
        if not hasattr(test, "test_case"):  # One skipped subtest does not skip its test.
            self._note(test, {"outcome": "skipped"})

    def _fail(self, test: Any, raised: Any = None) -> None:
        if hasattr(raised, "getTracebackObject"):  # Twisted's own runner passes a `Failure`.
            raised = None, raised.value, raised.getTracebackObject()
        _, error, trace = raised or (None, AssertionError(), None)
        details = _failure(error, self._project, trace)
        if type(test).__name__ == "_FailedTest":
            details = self._unloaded.get(test._testMethodName, {**details, "cause": "load"})
        elif details["frames"] and details["frames"][0][2] in _FIXTURES:
            details["cause"] = "setup"
        self._note(test, details)

    def _subtest(self, test: Any, _subtest: Any, raised: Any) -> None:
        if raised is not None:
            self._fail(test, raised)

    def _unexpected(self, test: Any, *_why: object) -> None:
        self._note(test, {"outcome": "failed", "message": "it passed, but is expected to fail"})
