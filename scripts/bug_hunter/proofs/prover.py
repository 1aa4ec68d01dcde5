"""Asking a model for a test, up to three times, each time with what the last one did."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from rapidfuzz import fuzz

from bug_hunter.agents import Backend, Task
from bug_hunter.core.contracts import SEVERITIES, Proof, VerdictItem
from bug_hunter.core.patches import Files, make_patch
from bug_hunter.core.terminal import printable
from bug_hunter.graph.model import file_of
from bug_hunter.languages import family_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.proofs.judging import Judge, Judgement, Submission
from bug_hunter.proofs.project import Project, Workspace
from bug_hunter.proofs.trial import Trial
from bug_hunter.redaction.scrub import scrubbed
from bug_hunter.reviewers.models.purpose import is_quoted
from bug_hunter.reviewers.models.session import Session
from bug_hunter.testing.runners.protocol import SuiteError
from bug_hunter.testing.split import FileEdit

ATTEMPTS = 3
_AGENT_SECONDS = 1800.0
_LARGEST_PATCH = 200_000
_LONGEST_TEXT = 2000
_SHORTEST_QUOTE = 12
_MOST_CLAIMS = 5
_MOST_EXAMPLES = 5
_MOST_READ = 500  # test files, in search of those examples
_TEXT = {"type": "string"}
_FIELDS: dict[str, Any] = {
    "tests": {"type": "array", "items": {"type": "string", "minLength": 1}, "maxItems": 20},
    "evidence": _TEXT,
    "build": _TEXT,
    "uses_mocks": {"type": "boolean"},
    "intended": _TEXT,
    "needs": _TEXT,
}
_FOUND = {"line": {"type": "integer"}, "severity": {"type": "string", "enum": list(SEVERITIES)}}
_SCHEMAS = {
    label: {"type": "object", "properties": fields, "required": ["tests", "evidence"]}
    for label, fields in (("prove", _FIELDS), ("probe", _FIELDS | _FOUND))
}


class Prover:
    """One finding's proof. With the label `probe`, the item names only a file to search."""

    def __init__(
        self, project: Project, judge: Judge, session: Session, backend: Backend, label: str
    ) -> None:
        self._project, self._judge, self._session = project, judge, session
        self._backend, self._label = backend, label
        self.reply: dict[str, Any] = {}

    def prove(self, item: VerdictItem, trial: Trial, known: Sequence[str] = ()) -> Judgement:
        """Raises AgentError. `known` are the claims that a probe need not find again."""
        judged: dict[Submission | str, Judgement] = {}
        last: Judgement | None = None
        with self._project.workspace(self._session.code.files) as workspace:
            for attempt in range(1, ATTEMPTS + 1):
                task = self._task(item, workspace, trial, known, attempt, last)
                self.reply = self._clean(self._backend.ask(task).data)
                if not (judgement := self._concession(last)):
                    submission = self._submission(self.reply, workspace)
                    # A flaky test must not get three chances.
                    key = repr(submission._replace(evidence=""))
                    judgement = judged.get(key) or self._judged(item, submission, trial)
                    judged[key] = judgement
                last = judgement._replace(proof={**judgement.proof, "attempts": attempt})
                if last.is_final:
                    break
        assert last is not None
        return last

    def _judged(self, item: VerdictItem, submission: Submission, trial: Trial) -> Judgement:
        """An agent's earlier attempts are replayed at each of its runs, but are run only once."""
        fresh: list[Judgement] = []

        def judge() -> tuple[Proof, bool]:
            fresh.append(self._judge.judge(item, submission, trial))
            return fresh[0].proof, fresh[0].is_final

        kept = self._session.once((self._label, item["fingerprint"], submission), judge)
        return fresh[0] if fresh else Judgement(*kept)

    def _clean(self, value: Any) -> Any:
        return scrubbed(value, self._session.request.secrets)

    def _concession(self, last: Judgement | None) -> Judgement | None:
        """The outcome of a reply that offers no test as a proof."""
        reply = self.reply
        proof = Proof(
            outcome="not_reproduced",
            reason="the model found no test that shows it",
            tests=[],
            evidence=_tidy(reply["evidence"]),
            backend=self._backend.name,
            attempts=0,
            change=self._project.digest,
        )
        if quote := _tidy(reply.get("intended", "")):
            if not self._is_in_change(quote):
                reason = f"`{quote}` is not in the change's description, docs or tests"
                return Judgement({**proof, "reason": reason}, is_final=False)
            reason = "the change asks for this difference"
            return Judgement(
                {**proof, "outcome": "intended", "reason": reason, "quote": quote}, True
            )
        if reply["tests"]:
            return None
        if needs := _tidy(reply.get("needs", "")):
            return Judgement(
                {**proof, "outcome": "unprovable", "reason": f"it needs {needs}"}, True
            )
        if last and last.proof["outcome"] in ("intended", "unprovable"):
            proof = last.proof  # a run showed that, which says more than giving up does
        return Judgement(proof, True)

    def _is_in_change(self, quote: str) -> bool:
        change = self._project.change
        added = b" ".join(text for file in change.files for text in file.added.values())
        stated = (each.text for each in self._session.prompter.purpose.of(change.by_path))
        texts = [*stated, added.decode(errors="replace")]
        return len(quote) >= _SHORTEST_QUOTE and is_quoted(quote, texts)

    def _submission(self, reply: dict[str, Any], workspace: Workspace) -> Submission:
        """Whatever else the model edited is taken for a fix, and is no part of the test."""
        folder = f"{workspace.folder}/"
        tests = [test.strip().removeprefix(folder).removeprefix("./") for test in reply["tests"]]
        named = set(map(file_of, tests))
        edits = [FileEdit(p, workspace.original(p), new) for p, new in workspace.edits().items()]
        scripts = [edit for edit in edits if edit.old is None and edit.path in named]
        split = self._project.splitter.split(edit for edit in edits if edit not in scripts)
        for_tests = {edit.path: edit.new for edit in (*scripts, *split.tests) if _is_text(edit)}
        fix = {edit.path: edit.new for edit in split.product if _is_text(edit)}
        before_fix = {edit.path: edit.old for edit in split.product}
        return Submission(
            tests=list(dict.fromkeys(tests)),
            test_patch=self._patch(
                {path: workspace.original(path) for path in for_tests}, for_tests
            ),
            evidence=_tidy(reply["evidence"]),
            backend=self._backend.name,
            draft_fix=self._patch(before_fix, fix),
            build=reply.get("build", "").strip(),
            uses_mocks=reply.get("uses_mocks", False),
        )

    def _patch(self, before: Files, after: Files) -> str:
        """It is redacted before it is run, so that what is stored is exactly what ran."""
        return str(self._clean(make_patch(before.get, after).decode(errors="replace")))

    def _task(
        self,
        item: VerdictItem,
        workspace: Workspace,
        trial: Trial,
        known: Sequence[str],
        attempt: int,
        last: Judgement | None,
    ) -> Task:
        prompter = self._session.prompter
        passages = self._session.plan.passages_near(item["file"], item["line"])
        is_probe, project = self._label == "probe", self._project
        lines = project.change.by_path[item["file"]].touched if is_probe else [item["line"]]
        prompt = prompter.question(
            "prove",
            passages,
            prompter.background({item["file"]: sorted(lines)}, passages),
            probed=item["file"] if is_probe else "",
            claims=known if is_probe else claims_in(item),
            example=self._example(item["file"], trial),
            attempt=attempt,
            attempts=ATTEMPTS,
            last=last and last.proof,
        )

        def run_tests(tests: Sequence[str]) -> str:
            submission = self._submission({"tests": tests, "evidence": ""}, workspace)
            return prompter.render(
                "proof_result", last=self._judge.judge(item, submission, trial).proof
            )

        return Task(
            prompter.render("prove_system", is_probe=is_probe, seconds=project.timeout),
            prompt,
            _SCHEMAS[self._label],
            workspace.folder,
            access="write",
            timeout=_AGENT_SECONDS,
            label=self._label,
            topic=item["file"] if is_probe else item["fingerprint"],
            sandbox=project.sandbox,
            run_tests=run_tests,
        )

    def _example(self, path: str, trial: Trial) -> tuple[str, str] | None:
        """A test file to take the style from, and the command that runs it."""
        project, stem = self._project, PurePosixPath(path).stem
        tests = [p for p in project.files if family_of(p) == family_of(path) and is_test(p)]
        own = [p for p in tests if p in project.head]
        alike = sorted(tests, key=lambda test: (stem not in test, -fuzz.ratio(path, test)))
        real = islice(filter(project.holds_tests, [*own, *alike[:_MOST_READ]]), _MOST_EXAMPLES)
        for test in chain(real, own, alike[:_MOST_EXAMPLES]):  # the rest may be mere samples
            try:
                if project.suites.for_files(trial.folder, [test]):
                    return test, project.suites.rerun_command(trial.folder, [test], in_copy=True)
            except SuiteError:
                return None
        return None


def claims_in(item: VerdictItem) -> list[str]:
    claims = (
        f"{f['file']}:{f['line']}, {f['severity']}: {f['description']}" for f in item["findings"]
    )
    return list(dict.fromkeys(map(_tidy, claims)))[:_MOST_CLAIMS]


def _is_text(edit: FileEdit) -> bool:
    """Anything else was left behind by a build or a run."""
    new = edit.new or b""
    return b"\0" not in new and len(new) - len(edit.old or b"") <= _LARGEST_PATCH


def _tidy(text: str) -> str:
    return printable(text).strip()[:_LONGEST_TEXT]
