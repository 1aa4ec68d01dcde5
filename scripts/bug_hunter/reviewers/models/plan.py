"""From a change to the questions that each persona is asked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bug_hunter.change.passes import Pass
from bug_hunter.reviewers.models.panel import Persona
from bug_hunter.reviewers.models.passages import Passage, one_line, packed, passages_of
from bug_hunter.reviewers.models.prompts import Background, Prompter
from bug_hunter.reviewers.models.splitting import deal, digest, groups_of
from bug_hunter.reviewers.models.standing import Standing

# Changed lines in one prompt, past each of which it is read in one more order.
_MORE_PASSES_AFTER = (300, 900)
_MOST_NAMED = 40

Part = tuple[Passage, ...]


class Question(NamedTuple):
    pass_id: int
    files: list[str]
    prompt: str


class Plan:
    def __init__(self, passes: Sequence[Pass], prompter: Prompter, standing: Standing) -> None:
        self._passes, self._prompter, self._code = passes, prompter, prompter.code
        self._standing = standing
        self.passages = passages_of(passes[0].files, self._code, prompter.part_size)
        self._sizes = {path: sum(p.size for p in each) for path, each in self.passages.items()}
        self.groups = groups_of(self._sizes, self._code, prompter.part_size)
        self._backgrounds: dict[Part, Background] = {}
        self._contents: dict[str, str] = {}
        self._places = [_places(each) for each in passes]

    @property
    def identity(self) -> str:
        """The same wherever the same change is split in the same way."""
        return digest(self.passages, self.groups)

    def owners(self, shards: int) -> dict[str, int]:
        return deal(self.groups, self._sizes, shards)

    def content_of(self, path: str) -> str:
        """A digest of all that is said about one file, and of the code that an answer rests on."""
        if path not in self._contents:
            rules = self._prompter.rules_for([path])
            basis = self._standing.bases.of_file(path)
            self._contents[path] = digest(self.passages[path], self._code.lines(path), rules, basis)
        return self._contents[path]

    def system(self, persona: Persona) -> str:
        return self._prompter.render("review_system", persona=persona)

    def questions(self, persona: Persona, turn: int, files: Sequence[str]) -> Iterator[Question]:
        """About some files of one group. Each `turn` starts on another pass."""
        passages = (passage for path in files for passage in self.passages[path])
        for part in map(tuple, packed(passages, self._prompter.part_size, lambda p: p.size)):
            for reading in range(min(persona.passes or _readings(part), len(self._passes))):
                yield self._question(persona, part, (turn + reading) % len(self._passes))

    def _question(self, persona: Persona, part: Part, index: int) -> Question:
        files, pass_id = sorted({each.path for each in part}), self._passes[index].pass_id
        places = self._places[index]
        prompt = self._prompter.question(
            "review",
            sorted(part, key=lambda each: places.get((each.path, each.hunk), 0)),
            self._background(part),
            persona=persona,
            pass_id=pass_id,
            elsewhere=self._elsewhere(part),
            reminders=self._standing.reminders(files),
        )
        return Question(pass_id, files, prompt)

    def _background(self, part: Part) -> Background:
        if part not in self._backgrounds:
            spots: dict[str, set[int]] = defaultdict(set)
            for passage in part:
                spots[passage.path] |= self._code.change.by_path[passage.path].touched.intersection(
                    passage.shown
                )
            self._backgrounds[part] = self._prompter.background(spots, part)
        return self._backgrounds[part]

    def _elsewhere(self, part: Part) -> list[str]:
        shown = set(part)
        paths = [path for path, each in self.passages.items() if not shown.issuperset(each)]
        more = [f"and {len(paths) - _MOST_NAMED} more"] if len(paths) > _MOST_NAMED else []
        return [*map(one_line, paths[:_MOST_NAMED]), *more]


def _readings(part: Part) -> int:
    """A reader attends least to the middle of a long text. One passage has only one order."""
    changed = sum(passage.changed for passage in part)
    return min(1 + sum(changed > step for step in _MORE_PASSES_AFTER), len(part))


def _places(order: Pass) -> dict[tuple[str, int], int]:
    hunks = (
        (file.path, start)
        for file in order.files
        for start in [hunk.new_start for hunk in file.hunks] or [0]
    )
    return {hunk: place for place, hunk in enumerate(hunks)}
