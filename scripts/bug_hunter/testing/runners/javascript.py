"""Node's own test runner, vitest, jest, mocha and Jasmine.

`--bail=0` overrules a config that stops at the first failure, which would hide later ones.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.core import json_text
from bug_hunter.core.processes import Command
from bug_hunter.languages import language_of
from bug_hunter.languages.syntax import (
    descendants,
    field,
    last_line_of,
    line_of,
    parse_tree,
    text_of,
)
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing import injected
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.results import Outcome, TestResult
from bug_hunter.testing.runners.command_lines import join, package_at, split
from bug_hunter.testing.runners.protocol import (
    Invocation,
    Runner,
    Suite,
    as_argument,
    literal,
    result_of,
    text_at,
    without_options,
)
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import ProjectFiles

REPORTERS = Path(injected.__file__).with_name("reporters")
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_HOOK = re.compile(r"(?:\w+\.)?(?:(?:before|after)(?:Each|All)?|extend)")
_HOOK_FAILED = re.compile(r"Hook timed out in|timeout of .* for a hook|at _callCircusHook")
_TIMED_OUT = re.compile(
    r"Test timed out in \d|Exceeded timeout of \d|Timeout of \d+ms exceeded"
    r"|Async function did not complete within"
)
_RUNNERS_FRAME = re.compile(
    r"\n +at .*(?:[( ]node:|node_modules/(?:@jest|jest-|mocha/|jasmine)|<anonymous>\)|<Jasmine>).*"
)
_IMPORTS_NODE_TEST = re.compile(r"""["']node:test["']""")
_ANY_PREFIX = r"(?:(?:node|dotenv|xvfb-run|\S*/node) (?:.* )?)?(?:\S*/)?"


class _JavaScriptRunner(Runner):
    family = "javascript"
    package = ""  # a project that depends on it uses this runner
    settings = "package.json"  # a glob for the file that sets it up
    name_option = ""
    path_options = (
        r"-[cr]|--(?:config|require|import|(?:experimental-)?loader|env-file|root(?:Dir)?|dir|file"
        r"|project|workspace|exclude|ignore|env(?:ironment)?|\w*[Pp]atterns?|testMatch|[\w-]*reporter.*)"
    )
    clashing_flags = clashing_options = "(?!)"  # the second kind takes a value

    def covers(self, folder: Path, path: str) -> bool:
        return super().covers(folder, path) and not _IMPORTS_NODE_TEST.search(text_at(folder, path))

    def detect(self, folder: Path) -> str:
        package = package_at(folder)
        lists = (package, package.get("devDependencies"), package.get("dependencies"))
        is_used = any(isinstance(each, dict) and self.package in each for each in lists)
        return self.default_command if is_used else ""

    def is_set_up_in(self, folder: Path) -> bool:
        has_file = any(folder.glob(self.settings))
        return has_file or self.package in package_at(folder)

    def select(self, words: Sequence[str], home: Path, choices: Sequence[Choice]) -> list[str]:
        clashing = self.clashing_options
        if choices and choices[0].name:
            clashing += f"|{self.name_option}"
        program, options, targets = self.parts(words, home)
        options = without_options(options, self.clashing_flags, clashing)
        if choices:
            targets = self.targets(home, choices)
        else:
            targets = [path for target in targets for path in _globbed(target, home)]
        return self.ordered(program, options, targets)

    def rerun(self, suite: Suite, command: Command, folder: Path, choices: Sequence[Choice]) -> str:
        is_on_path = command[0] == "node" or "/" in command[0]
        words = [
            *([] if is_on_path else ["npx"]),
            *self.select(command, folder / suite.home, choices),
        ]
        return join(split(suite.command)[0], words)

    def ordered(self, program: list[str], options: list[str], targets: list[str]) -> list[str]:
        """Files come first, because some options take all the words after them."""
        return [*program, *targets, *options]

    def targets(self, home: Path, choices: Sequence[Choice]) -> list[str]:
        files = [*dict.fromkeys(as_argument(choice.file) for choice in choices)]
        names = "|".join(self.pattern(choice.name) for choice in choices if choice.name)
        return [*files, f"{self.name_option}={names}"] if names else files

    def pattern(self, name: str) -> str:
        return "[ >]+".join(map(literal, re.split(r" [>›] |::", name)))

    def results(self, call: Invocation, words: Sequence[str], **variables: str) -> list[TestResult]:
        env = {**call.env, "BUG_HUNTER_REPORT": str(call.report), **variables}
        done = call.execute(words, env)
        if done.status is None:
            raise call.stopped(done)
        if not (call.report.exists() and call.report.stat().st_size):
            raise call.not_loaded(done)
        found = self.read(call.report, call.project_files)
        is_empty = not found and re.search("No test(?:s| files) found", done.stdout + done.stderr)
        return [] if is_empty and call.choices else call.checked(done, found)

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        found = (_with_cause(result, files.root) for result in _jest_format(report, files))
        return [replace(each, output=_RUNNERS_FRAME.sub("", each.output)) for each in found]


class NodeTest(_JavaScriptRunner):
    program = r"(?:\S*/)?(?:node|tsx)(?: .*)? --test"
    default_command = "node --test"
    name_option = "--test-name-pattern"
    clashing_flags = r"--watch|--experimental-test-coverage|--test-coverage-\w+"
    clashing_options = "--test-reporter(?:-destination)?"
    finds_tests = False  # by itself it would run every file under `test`, helpers too

    def covers(self, folder: Path, path: str) -> bool:
        return _IMPORTS_NODE_TEST.search(text_at(folder, path)) is not None

    def detect(self, folder: Path) -> str:
        return ""

    def ordered(self, program: list[str], options: list[str], targets: list[str]) -> list[str]:
        """What follows a file is no option of Node's."""
        program = without_options(program, self.clashing_flags, self.clashing_options)
        return [*program, *options, *sorted(targets, key=lambda word: not word.startswith("-"))]

    def pattern(self, name: str) -> str:
        """Before Node 22, a pattern is matched with a test's own title only."""
        return literal(re.split(r" [>›] |::", name)[-1])

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        at = words.index("--test")
        words[at:at] = [
            f"--test-reporter={(REPORTERS / 'node.cjs').as_uri()}",
            f"--test-reporter-destination={call.report}",
        ]
        return self.results(call, words)


class Vitest(_JavaScriptRunner):
    package, settings = "vitest", "vite*.config.*"
    program = rf"{_ANY_PREFIX}vitest(?:\.mjs)?"
    default_command = "vitest run"
    name_option = "--testNamePattern"
    clashing_flags = r"--run|-w|--watch|--ui|--coverage\S*|-u|--update"
    clashing_options = r"--reporter|--outputFile\S*|--bail"

    def parts(self, words: Sequence[str], home: Path) -> tuple[list[str], list[str], list[str]]:
        program, options, targets = super().parts(words, home)
        files = [word for word in targets if word not in ("run", "watch", "dev")]
        return [*program, "run"], options, files

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        reporting = ["--reporter=default", "--reporter=junit", f"--outputFile.junit={call.report}"]
        return self.results(call, [*words, "--bail=0", "--coverage.enabled=false", *reporting])

    def read(self, report: Path, files: ProjectFiles) -> list[TestResult]:
        return [_with_cause(result, files.root) for result in read_junit([report], files).results]


class Jest(_JavaScriptRunner):
    package = default_command = "jest"
    settings = "jest.config.*"
    program = rf"{_ANY_PREFIX}jest(?:\.js)?|(?:react-scripts|craco) test"
    name_option = "--testNamePattern"
    clashing_flags = r"--ci|-b|--bail|--watch(?:All)?|--(?:collectC|c)overage|--json|-u"
    clashing_options = "--reporters|--outputFile"

    def targets(self, home: Path, choices: Sequence[Choice]) -> list[str]:
        """Otherwise a path is a pattern, and `[id].test.js` does not match itself."""
        return [*super().targets(home, choices), "--runTestsByPath"]

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        words += ["--ci", "--bail=0", "--coverage=false", "--watchAll=false"]
        words += ["--reporters=default", f"--reporters={REPORTERS / 'jest.cjs'}"]
        own = call.command[len(self.parts(call.command, call.home)[0]) :]
        return self.results(call, words, BUG_HUNTER_ARGUMENTS=json_text.dumps(own).decode())


class Mocha(_JavaScriptRunner):
    package = default_command = "mocha"
    settings = ".mocharc*"
    program = rf"{_ANY_PREFIX}(?:_|ts-)?mocha(?:\.js)?"
    name_option = "--grep"
    clashing_flags = "-b|--bail|-w|--watch"
    clashing_options = "-R|--reporter|-O|--reporter-options?"

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        return self.results(call, [*words, "--no-bail", f"--reporter={REPORTERS / 'mocha.cjs'}"])


class Jasmine(_JavaScriptRunner):
    package = default_command = "jasmine"
    program = rf"{_ANY_PREFIX}jasmine(?:\.js)?"
    name_option = "--filter"
    clashing_flags = "--fail-fast"
    clashing_options = "--reporter"

    def run(self, call: Invocation) -> Iterable[TestResult]:
        words = self.select(call.command, call.home, call.choices)
        return self.results(call, [*words, f"--reporter={REPORTERS / 'jasmine.cjs'}"])


def _globbed(target: str, home: Path) -> list[str]:
    """As the shell would have. A pattern with `**` is meant for the runner."""
    is_for_shell = "*" in target and "**" not in target and not Path(target).is_absolute()
    found = home.glob(target) if is_for_shell else ()
    return sorted(path.relative_to(home).as_posix() for path in found) or [target]


def _jest_format(report: Path, files: ProjectFiles) -> Iterator[TestResult]:
    """Our own reporters write it too, and add the cause of a failure where they know it."""
    for suite in json_text.loads(report.read_bytes())["testResults"]:
        file = files.find(suite["name"]) or suite["name"]
        if not suite["assertionResults"]:
            outcome = _OUTCOMES.get(suite["status"], "skipped")
            yield result_of(file, outcome, suite["message"], files, file, "load")
        for case in suite["assertionResults"]:
            test = Choice(file, " > ".join([*case["ancestorTitles"], case["title"]]))
            outcome, output = _OUTCOMES.get(case["status"], "skipped"), case["failureMessages"]
            cause = case.get("cause", "test")
            yield result_of(str(test), outcome, "\n".join(output), files, file, cause)


def _with_cause(result: TestResult, folder: Path) -> TestResult:
    """jest and vitest report what a hook threw as if the test had."""
    if result.outcome != "failed" or result.cause == "hang":
        return result
    if _HOOK_FAILED.search(result.output) or _began_in_hook(result, folder):
        return replace(result, cause="setup")
    return replace(result, cause="hang") if _TIMED_OUT.search(result.message) else result


def _began_in_hook(result: TestResult, folder: Path) -> bool:
    if not result.frames:
        return False
    file, line, _ = result.frames[0]
    language, source = language_of(file), read_inside(folder, file)
    if not (language and source):
        return False
    calls = (n for n in descendants(parse_tree(language, source)) if n.type == "call_expression")
    around = [call for call in calls if line_of(call) <= line <= last_line_of(call)]
    return any(_HOOK.fullmatch(text_of(field(call, "function"))) for call in around)
