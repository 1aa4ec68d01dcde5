"""Filling in the prompts, which are in `subskills/`."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment

from bug_hunter.core.change.skipping import matches
from bug_hunter.core.findings.scrubbing import scrub
from bug_hunter.core.redaction import MASK
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.templates import environment
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.lessons import lessons_for
from bug_hunter.reviewers.models.passages import Passage
from bug_hunter.reviewers.models.splitting import digest
from bug_hunter.reviewers.models.surroundings import Spots, excerpts_for, nodes_at

DEFAULT_PART_SIZE = 48_000  # characters; models find less per line in longer changes
_CONTEXT_SHARE = 0.6  # of the part size, on top of it
_FENCE_LENGTH = 12

Rule = Mapping[str, Any]


class Background(NamedTuple):
    """What a prompt holds beside the change."""

    excerpts: list[tuple[str, str]]
    left_out: int
    lessons: list[str]
    rules: list[Rule]


class Prompter:
    def __init__(self, code: Code, settings: Mapping[str, Any], secrets: Collection[str]) -> None:
        self.code, self._secrets = code, secrets
        self.part_size: int = settings.get("part_size", DEFAULT_PART_SIZE)
        self._rules: list[Rule] = [{"paths": [], **rule} for rule in settings.get("rules", ())]

    def rules_for(self, paths: Collection[str]) -> list[Rule]:
        return [
            rule
            for rule in self._rules
            if not rule["paths"] or any(matches(path, rule["paths"]) for path in paths)
        ]

    def background(self, spots: Spots, passages: Sequence[Passage]) -> Background:
        room = int(self.part_size * _CONTEXT_SHARE)
        excerpts, left_out = excerpts_for(spots, passages, self.code, room)
        graph = self.code.graph
        lessons = lessons_for(nodes_at(spots, self.code), graph) if graph else []
        return Background(excerpts, left_out, lessons, self.rules_for(spots))

    def question(
        self, template: str, passages: Sequence[Passage], background: Background, **more: object
    ) -> str:
        """The tags around untrusted text end in a digest of it, so it cannot close them."""
        hunks = [(passage.heading, passage.text) for passage in passages]
        fence = digest(hunks, background, more)[:_FENCE_LENGTH]
        return self.render(template, hunks=hunks, fence=fence, **background._asdict(), **more)

    def render(self, template: str, **values: object) -> str:
        """A secret of the diff may stand elsewhere with nothing around it to give it away."""
        texts = [filled(template, **values)]
        scrub(texts, self._secrets)
        return texts[0]


def filled(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.md.j2").render(mask=MASK, **values)


@cache
def _templates() -> Environment:
    return environment(BUNDLE / "subskills/prompts")
