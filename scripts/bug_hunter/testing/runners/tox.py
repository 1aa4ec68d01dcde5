"""tox: it says how it would run the tests, and they are run that way on the copy's code.

tox itself would test a package that it built earlier, and takes chosen tests only by `{posargs}`.
"""

import configparser
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.testing.environment import SCRIPTS, virtual_environments
from bug_hunter.testing.results import TestResult
from bug_hunter.testing.runners.command_lines import split
from bug_hunter.testing.runners.protocol import Invocation, Runner, SuiteError, without_options
from bug_hunter.testing.runners.python import Django, Pytest, Unittest, uses_pytest
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import ProjectFiles

_INNER = (Pytest(), Django(), Unittest())
_KEYS = ("commands", "set_env", "change_dir", "env_dir")
_SUBCOMMANDS = ("run", "r", "run-parallel", "p")


class Tox(Runner):
    family = "python"
    program = r"(?:uv run (?:\S+ )*?|uvx |\S*python\S* -m )?(?:\S*/)?tox"
    reports_starts = paths_from_top = True

    def detect(self, folder: Path) -> str:
        """Only where tox's environments are all that the project has."""
        made = sorted(path.name for path in folder.glob(".tox/py*") if path.is_dir())
        return f"tox -e {made[-1]}" if made and not any(virtual_environments(folder)) else ""

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        own = words[: words.index("--")] if "--" in words else words
        inner = Pytest() if uses_pytest(home) else Unittest()
        return [*own, "--", *inner.targets(home, choices)] if choices else list(words)

    def run(self, call: Invocation) -> Iterable[TestResult]:
        name, settings = self._settings(call)
        spare = Path(settings["env_dir"])
        place = _users_environment(call, settings) or spare
        if not (place / "pyvenv.cfg").exists():
            made = call.execute([*self._words(call, "run", name), "--notest"])
            if made.status != 0:
                raise call.stopped(made)
        if spare.is_relative_to(call.cache):
            (spare / "tmp").mkdir(parents=True, exist_ok=True)
        installed = re.compile(rf"{re.escape(str(spare))}(?=[/\\](?:bin|[Ll]ib|Scripts))")
        settings = {key: installed.sub(lambda _: str(place), settings[key]) for key in _KEYS}
        runner, words = _test_command(settings) or (Pytest(), [])
        pairs = (line.partition("=") for line in settings["set_env"].splitlines())
        env = {**call.env, **{key: value for key, _, value in pairs if key}}
        env |= {"PATH": f"{place / SCRIPTS}{os.pathsep}{env['PATH']}", "VIRTUAL_ENV": str(place)}
        return runner.run(replace(_in_folder(call, settings["change_dir"]), command=words, env=env))

    def _settings(self, call: Invocation) -> tuple[str, Mapping[str, str]]:
        """Of the first environment that runs tests. One that exists already goes first."""
        done = call.execute([*self._words(call, "config"), "-k", *_KEYS])
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(done.stdout[max(done.stdout.find("[testenv:"), 0) :])
        except configparser.Error:
            raise call.stopped(done) from None
        if done.status != 0:
            raise call.stopped(done)
        usable = [parser[name] for name in parser.sections() if _test_command(parser[name])]
        if not usable:
            raise SuiteError(
                f"`{call.suite.command}` runs neither pytest, unittest nor Django's tests",
                remedy="Name the test command itself in quality_checks.tests.",
            )
        chosen = min(usable, key=lambda each: not _users_environment(call, each))
        return chosen.name.partition(":")[2], chosen

    def _words(self, call: Invocation, action: str, name: str = "") -> list[str]:
        program, *_ = self.parts(call.command, call.home)
        rest = list(call.command[len(program) :])
        rest = rest[: rest.index("--")] if "--" in rest else rest
        rest = rest[1:] if rest and rest[0] in _SUBCOMMANDS else rest
        if name:
            rest = [*without_options(rest, "(?!)", "-e|-m|-f"), "-e", name]
        start = ["tox"] if program[:2] == ["uv", "run"] else program  # the project's own, on PATH
        # Even `tox config` writes there, which it must not do in the user's checkout.
        return [*start, action, *rest, "--colored=no", f"--workdir={call.cache / 'tox'}"]


def _users_environment(call: Invocation, settings: Mapping[str, str]) -> Path | None:
    place = call.root / call.suite.home / ".tox" / Path(settings["env_dir"]).name
    return place if (place / "pyvenv.cfg").exists() else None


def _test_command(settings: Mapping[str, str]) -> tuple[Runner, list[str]] | None:
    lines = settings.get("commands", "").splitlines()
    known = ((runner, line) for line in lines for runner in _INNER if runner.recognises(line))
    return next(((runner, split(line)[1]) for runner, line in known), None)


def _in_folder(call: Invocation, folder: str) -> Invocation:
    """For tox's `change_dir`, unless that leaves the project."""
    home = call.home / folder
    if home == call.home or not home.is_relative_to(call.folder):
        return call
    choices = [c._replace(file=os.path.relpath(call.home / c.file, home)) for c in call.choices]
    inside = (os.path.relpath(call.home / file, home) for file in call.project_files)
    suite = call.suite._replace(home=home.relative_to(call.folder).as_posix())
    return replace(call, suite=suite, choices=choices, project_files=ProjectFiles(home, inside))
