"""Splitting a change into groups of files, shards, and the questions for each persona."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from bug_hunter.change.passes import Pass
from bug_hunter.graph.model import file_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.reviewers.models.cache import digest_of_all
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.cues import holds_cue
from bug_hunter.reviewers.models.panel import Persona
from bug_hunter.reviewers.models.passages import Passage, one_line, packed, passages_of
from bug_hunter.reviewers.models.prompts import Background, PromptBuilder
from bug_hunter.reviewers.models.standing import EarlierFindings

# A prompt with more changed lines than each of these is read once more, in another order.
_MORE_PASSES_AFTER = (300, 900)
_MOST_NAMED = 40

Part = tuple[Passage, ...]


class Question(NamedTuple):
    pass_id: int
    files: list[str]
    prompt: str


class Plan:
    def __init__(
        self, passes: Sequence[Pass], prompter: PromptBuilder, standing: EarlierFindings
    ) -> None:
        self._passes, self._prompter, self._code = passes, prompter, prompter.code
        self._standing = standing
        self.passages = passages_of(passes[0].files, self._code, prompter.part_size)
        self._sizes = {path: sum(p.size for p in each) for path, each in self.passages.items()}
        self.groups = _group_files(self._sizes, self._code, prompter.part_size)
        self._backgrounds: dict[Part, Background] = {}
        self._contents: dict[str, str] = {}
        self._holds_cue = cache(partial(holds_cue, code=self._code))
        self._hunk_positions = [_hunk_positions(each) for each in passes]

    @property
    def identity(self) -> str:
        """A digest that is equal wherever the same change is split in the same way."""
        return digest_of_all(self.passages, self.groups, self._prompter.options.effort)

    def owners(self, shards: int) -> dict[str, int]:
        return _assign_shards(self.groups, self._sizes, shards)

    def content_of(self, path: str) -> str:
        """A digest of what prompts say about a file, and of the code that an answer depends on."""
        if path not in self._contents:
            rules = self._prompter.standards_for([path])
            basis = self._standing.bases.of_file(path)
            self._contents[path] = digest_of_all(
                self.passages[path], self._code.lines(path), rules, basis
            )
        return self._contents[path]

    def system(self, persona: Persona) -> str:
        return self._prompter.render("review_system", persona=persona)

    def passages_for(self, persona: Persona, path: str) -> list[Passage]:
        """What a persona reads of a file."""
        passages = self.passages[path] if persona.reads(path) else []
        if persona.lead and persona.lead.reads(path) and not self._standing.reminders([path]):
            return [each for each in passages if self._holds_cue(each, tuple(persona.remit))]
        return passages

    def read_whole(self, persona: Persona, files: Iterable[str]) -> list[str]:
        """Silence about a file counts only from one who saw all of its change."""
        return [path for path in files if self.passages_for(persona, path) == self.passages[path]]

    def groups_for(self, persona: Persona, is_wanted: Callable[[str], bool]) -> list[list[str]]:
        """The files that a persona reads together. A specialist's few passages share prompts."""
        groups = [
            [path for path in group if is_wanted(path) and self.passages_for(persona, path)]
            for group in self.groups
        ]
        return [list(chain.from_iterable(groups))] if persona.lead else groups

    def questions(self, persona: Persona, turn: int, files: Sequence[str]) -> Iterator[Question]:
        """The questions about some files of one group. Each `turn` starts on another pass."""
        is_thorough = self._prompter.options.effort == "high"
        passages = (passage for path in files for passage in self.passages_for(persona, path))
        for part in map(tuple, packed(passages, self._prompter.part_size, lambda p: p.size)):
            readings = persona.passes or (_pass_count(part) if is_thorough else 1)
            for reading in range(min(readings, len(self._passes))):
                index = (turn + reading) % len(self._passes) if is_thorough else reading
                yield self._question(persona, part, index, is_shuffled=is_thorough or reading > 0)

    def _question(self, persona: Persona, part: Part, index: int, *, is_shuffled: bool) -> Question:
        files, pass_id = sorted({each.path for each in part}), self._passes[index].pass_id
        if is_shuffled:
            positions = self._hunk_positions[index]
            ordered = sorted(part, key=lambda each: positions.get((each.path, each.hunk), 0))
        else:
            ordered = sorted(part, key=lambda each: not self._code.is_product(each.path))
        prompt = self._prompter.question(
            "review",
            ordered,
            self._background(part),
            persona=persona,
            pass_id=pass_id,
            is_shuffled=is_shuffled,
            elsewhere=self._elsewhere(part),
            reminders=self._standing.reminders(files),
        )
        return Question(pass_id, files, prompt)

    def _background(self, part: Part) -> Background:
        if part not in self._backgrounds:
            places: dict[str, set[int]] = defaultdict(set)
            for passage in part:
                places[passage.path] |= self._code.change.by_path[
                    passage.path
                ].touched.intersection(passage.shown)
            self._backgrounds[part] = self._prompter.background(places, part)
        return self._backgrounds[part]

    def passages_near(self, path: str, line: int) -> list[Passage]:
        """As much of the change as fits: this file first, then the change's tests."""

        def distance(each: Passage) -> tuple[bool, bool, int]:
            lines = max(each.shown.start - line, line - each.shown.stop, 0)
            return each.path != path, not is_test(each.path), lines * (each.path == path)

        everything = (each for file in self.passages.values() for each in file)
        room = self._prompter.part_size // 2
        nearest = next(packed(sorted(everything, key=distance), room, lambda each: each.size), [])
        return sorted(nearest, key=lambda each: (each.path != path, each.path, each.shown.start))

    def _elsewhere(self, part: Part) -> list[str]:
        shown = set(part)
        paths = [path for path, each in self.passages.items() if not shown.issuperset(each)]
        more = [f"and {len(paths) - _MOST_NAMED} more"] if len(paths) > _MOST_NAMED else []
        return [*map(one_line, paths[:_MOST_NAMED]), *more]


def _pass_count(part: Part) -> int:
    """A reader attends least to the middle of a long text. One passage has only one order."""
    changed = sum(passage.changed for passage in part)
    return min(1 + sum(changed > step for step in _MORE_PASSES_AFTER), len(part))


def _hunk_positions(order: Pass) -> dict[tuple[str, int], int]:
    hunks = (
        (file.path, start)
        for file in order.files
        for start in [hunk.new_start for hunk in file.hunks] or [0]
    )
    return {hunk: place for place, hunk in enumerate(hunks)}


def _group_files(sizes: Mapping[str, int], code: Code, limit: int) -> list[list[str]]:
    """Files that call each other stay together, the closest first, as far as they fit.

    The rest goes by path, which keeps a folder together.
    """
    if sum(sizes.values()) <= limit:
        return [sorted(sizes)]

    def size(files: list[str]) -> int:
        return sum(sizes[path] for path in files)

    cluster_of = {path: [path] for path in sizes}
    for pair, _ in sorted(_calls_between(sizes, code).items(), key=lambda tie: (-tie[1], tie[0])):
        first, second = (cluster_of[path] for path in pair)
        if first is not second and size(first) + size(second) <= limit:
            first += second
            cluster_of.update(dict.fromkeys(second, first))
    clusters = sorted(sorted(files) for path, files in cluster_of.items() if files[0] == path)
    return [sorted(chain.from_iterable(run)) for run in packed(clusters, limit, size)]


def _calls_between(changed: Mapping[str, int], code: Code) -> Counter[tuple[str, ...]]:
    """For each pair of changed files, the number of calls and imports between them."""
    if (graph := code.graph) is None:
        return Counter()
    return Counter(
        tuple(sorted((path, other)))
        for path in changed
        for node in graph.nodes_in(path)
        for other in map(file_of, graph.callees(node.id))
        if other != path and other in changed
    )


def _assign_shards(
    groups: Sequence[list[str]], sizes: Mapping[str, int], shards: int
) -> dict[str, int]:
    """The shard of each file. A group stays whole, so its prompts are those of one run."""
    loads = dict.fromkeys(range(1, shards + 1), 0)
    owners: dict[str, int] = {}
    weighed = [(sum(sizes[path] for path in group), group) for group in groups]
    for size, group in sorted(weighed, reverse=True):
        lightest = min(loads, key=loads.__getitem__)
        loads[lightest] += size
        owners |= dict.fromkeys(group, lightest)
    return owners
