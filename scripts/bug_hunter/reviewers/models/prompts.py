"""Filling in the prompts, which are in `subskills/`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from jinja2 import Environment

from bug_hunter.change.skipping import matches
from bug_hunter.core.contracts import Finding
from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import printable
from bug_hunter.diagnosis.node_report import advice_for
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.findings.duplicates import calls_it_a_duplicate
from bug_hunter.graph import Graph, Node
from bug_hunter.memory.decided import Decisions
from bug_hunter.memory.project_memory import Memory
from bug_hunter.redaction import MASK
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.cache import digest_of_all
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.conventions import Convention, Conventions
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.reviewers.models.passages import Passage
from bug_hunter.reviewers.models.purpose import Purpose, Statement, is_quoted
from bug_hunter.reviewers.models.surroundings import LinesByPath, excerpts_for, nodes_at

_MOST_LESSONS = 20
_MOST_DECISIONS = 5  # of one function
_LONGEST_LESSON = 1200


def lessons_for(nodes: Iterable[Node], graph: Graph) -> list[str]:
    try:
        with open_memory(graph) as memory:
            lessons = (
                f"{node.id}: {text}" for node in nodes for text in _lessons_of(node.id, memory)
            )
            return [printable(text)[:_LONGEST_LESSON] for text in islice(lessons, _MOST_LESSONS)]
    except BugHunterError:  # `apply_decisions` meets the same error, and reports it
        return []


def _lessons_of(node: str, memory: Memory) -> Iterator[str]:
    for each in Decisions(memory).latest_in(node)[-_MOST_DECISIONS:]:
        if calls_it_a_duplicate(each):
            continue
        verb = "dismissed" if each["status"] == "rejected" else "confirmed"
        reason = f" (reason: {each['reason']})" if each["reason"] else ""
        yield f"the maintainers {verb} this finding{reason}: {each['finding']['descriptions'][0]}"
    if fix := memory.lines.latest("fix", node):
        heading = f"{fix.data['tests'][0]} once failed ({fix.data['message']}), and this fixed it:"
        yield "\n".join([heading, *fix.data["diff"]])
    failure = memory.lines.latest("failure", node)
    if failure and memory.store.is_failing(failure.subject):
        yield f"{failure.subject} fails here: {failure.data['message']}"
    yield from (each["text"] for each in advice_for(memory, node) if each["rule"] != "show_fix")


# Characters. Models find less per line in longer changes, and each part costs a call.
_PART_SIZE, _THOROUGH_PART_SIZE = 96_000, 48_000
_CONTEXT_SHARE, _MOST_CONTEXT = 0.6, 28_800  # of the part size, on top of it
_FENCE_LENGTH = 12

Rule = Mapping[str, Any]


class Background(NamedTuple):
    """What a prompt holds beside the change."""

    excerpts: list[tuple[str, str]]
    left_out: int
    lessons: list[str]
    rules: list[Rule]
    conventions: list[Convention]
    purpose: list[Statement]


class PromptBuilder:
    def __init__(
        self,
        code: Code,
        settings: Mapping[str, Any],
        secrets: Collection[str],
        options: ModelOptions,
    ) -> None:
        self.code, self._secrets, self.options = code, secrets, options
        usual_size = _THOROUGH_PART_SIZE if options.effort == "high" else _PART_SIZE
        self.part_size: int = settings.get("part_size", usual_size)
        self.purpose, self._conventions = Purpose(code.change, options.intent), Conventions(code)
        self._rules: list[Rule] = [{"paths": [], **rule} for rule in settings.get("rules", ())]

    def standards_for(
        self, paths: Collection[str]
    ) -> tuple[list[Rule], list[Convention], list[Statement]]:
        """What these files are judged by, apart from the code."""
        rules = [
            rule
            for rule in self._rules
            if not rule["paths"] or any(matches(path, rule["paths"]) for path in paths)
        ]
        return rules, self._conventions.of(paths), self.purpose.of(paths)

    def states(self, finding: Finding) -> bool:
        """Whether a rule or the change's description has the words that a finding `contradicts`."""
        rules, conventions, purpose = self.standards_for([finding["file"]])
        texts = [*(rule["text"] for rule in rules), *(each.text for each in conventions)]
        return is_quoted(str(finding["contradicts"]), [*texts, *(each.text for each in purpose)])

    def background(self, places: LinesByPath, passages: Sequence[Passage]) -> Background:
        room = min(int(self.part_size * _CONTEXT_SHARE), _MOST_CONTEXT)
        excerpts, left_out = excerpts_for(places, passages, self.code, room)
        graph = self.code.graph
        lessons = lessons_for(nodes_at(places, self.code), graph) if graph else []
        return Background(excerpts, left_out, lessons, *self.standards_for(places))

    def question(
        self, template: str, passages: Sequence[Passage], background: Background, **more: object
    ) -> str:
        """The tags around untrusted text end in a digest of it, so it cannot close them.

        The conventions come first and have their own digest, so that providers can cache them.
        """
        hunks = [(passage.heading, passage.text) for passage in passages]
        fence = digest_of_all(hunks, background, more)[:_FENCE_LENGTH]
        more["conventions_fence"] = digest_of_all(background.conventions)[:_FENCE_LENGTH]
        return self.render(template, hunks=hunks, fence=fence, **background._asdict(), **more)

    def render(self, template: str, **values: object) -> str:
        """The diff's secrets are masked by value, since they may recur where no detector fires."""
        is_audit = self.code.change.is_audit
        texts = [filled(template, will_prove=self.options.prove, is_audit=is_audit, **values)]
        scrub(texts, self._secrets)
        return texts[0]


def filled(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.md.j2").render(mask=MASK, **values)


@cache
def _templates() -> Environment:
    return environment(BUNDLE / "subskills/prompts")
