"""Finding the uses that a change breaks, at a cost that follows the change and not the project.

The cached references of the files that mention a changed name are followed first. Only a file
with a suspect among them is parsed again, for the lines and the arguments.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.model import Change
from bug_hunter.core import json_text
from bug_hunter.graph.affected import MAX_NAMES, WORD, with_dependent_names, words_for
from bug_hunter.graph.on_demand import adopt, may_mention, parse_together
from bug_hunter.graph.records import Record, Records, facts_of
from bug_hunter.graph.resolve import LimitError
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import ALIAS, CALL, IMPORT, STEP, Facts, Site
from bug_hunter.reviewers.graph.breakage import Breakage, Fault
from bug_hunter.reviewers.graph.calls import Callee, call_fault, changed_callee
from bug_hunter.reviewers.graph.interface_changes import InterfaceChange
from bug_hunter.reviewers.graph.removals import removal
from bug_hunter.reviewers.graph.versions import Versions, load_checkout

_EXPECTS_ERROR = re.compile(rb"@ts-(expect-error|ignore)")


class Search(NamedTuple):
    breakages: list[Breakage]
    given_up: set[str]  # the files that may hold more


def search(
    root: Path, change: Change, edits: list[InterfaceChange], records: Callable[[], Records]
) -> Search:
    found = Search([], set())
    risky = (edit for edit in edits if edit.leaves_old_path or any(edit.names_at_risk()))
    families = {known.family for edit in risky if (known := language_of(edit.old_path or ""))}
    if not families:
        return found
    checkout = load_checkout(root, records(), staged=change.staged, commit=change.commit)
    for edit in edits:
        adopt(checkout.records.get(edit.path), edit.new_text or b"", edit.new)
    for family in sorted(families):
        versions = Versions(checkout, family, edits)
        before, after = versions.before.resolver, versions.after.resolver
        for file, references in _candidates(versions):
            if file in change.by_path and change.by_path[file].skip_reason:
                continue
            try:
                with before.bounded(), after.bounded():
                    found.breakages.extend(_Caller(versions, file, change).breakages(references))
            except LimitError:
                found.given_up.add(file)
        found.given_up.update(versions.after.unparsed_but_needed.intersection(change.by_path))
    return found


def _candidates(versions: Versions) -> Iterator[tuple[str, list[str]]]:
    """Each file's references that mention something at risk."""
    words = _words_at_risk(versions)
    needles = [word.encode() for word in words or ()]
    files = versions.after.files
    if words is None:
        parse_together(files)
    for file, record in (files if words is None else may_mention(files, words)).items():
        if words is None or versions.old_path(file) != file:
            yield file, _references(record)
        elif any(needle in record.uses for needle in needles):
            yield file, [r for r in _references(record) if not words.isdisjoint(WORD.findall(r))]


def _words_at_risk(versions: Versions) -> set[str] | None:
    """None if there are so many that every reference is followed."""
    edits = [edit for edit in versions.edits if edit.old_path in versions.before.files]
    at_risk: set[str] = set()
    for edit in edits:
        for name in edit.names_at_risk():
            at_risk.update(words_for(versions.layout, name, edit.old.names))
            if len(at_risk) > MAX_NAMES:
                return None
    words = with_dependent_names(
        versions.layout, versions.before.files, at_risk, narrow=may_mention
    )
    return None if words is None else words.union(*(edit.module_words() for edit in edits))


def _references(record: Record) -> list[str]:
    return list(chain.from_iterable(json_text.loads(record.uses).values()))


class _Caller:
    """One file that may be broken."""

    def __init__(self, versions: Versions, file: str, change: Change) -> None:
        self.versions, self.file, self.distrust = versions, file, change.distrust
        self.touched = change.by_path[file].touched if file in change.by_path else set()
        self.missing: dict[str, Fault] = {}
        self.callees: dict[str, Callee] = {}
        self._leads_on: dict[str, bool] = {}

    def breakages(self, references: list[str]) -> Iterator[Breakage]:
        for reference in references:
            self._follow(reference)
        if not (self.missing or self.callees) or not self.versions.layout.is_built(self.file):
            return
        broken = {r: fault for r in references if (fault := self._first_fault(r))} | self.missing
        names = self.versions.after.resolver.names_of(self.file)
        imported = {n: entry[1:] for n, entry in names.items() if _is_alias_of(entry, broken)}
        wanted = {*broken, *self.callees, *imported}
        text = self.versions.after.text(self.file)
        facts, expect_errors = facts_of(self.file, text, wanted), self._lines_expecting_errors(text)
        if facts.limit:
            raise LimitError(facts.problem)
        sites = [site for site in facts.sites if not self._is_awaited_later(site, facts)]
        # If an import has no site, it is guarded, and the uses of its name are in order.
        unguarded = {site.reference for site in sites}
        faults = broken | {name: broken[r] for name, r in imported.items() if r in unguarded}
        for site in sites:
            fault = faults.get(site.reference) or self._call_fault(site)
            if fault and site.line not in expect_errors:
                yield Breakage(self.file, site, fault)

    def _is_awaited_later(self, site: Site, facts: Facts) -> bool:
        """Returning an unawaited result is fine if the changed files await the function."""
        holders = (each.name for each in facts.symbols if each.start <= site.line <= each.end)
        callee = self.callees.get(site.reference)
        if site.result != "returned" or not callee or not callee.new[0].is_async:
            return False
        name = max(holders, key=len, default="").rpartition(".")[2]
        return name.encode() in self.versions.awaited

    def _lines_expecting_errors(self, text: bytes) -> set[int]:
        """Lines that say that they are wrong on purpose, as a test of the error does."""
        numbered = enumerate(text.splitlines(), 1)
        marks = (number for number, line in numbered if _EXPECTS_ERROR.search(line))
        return {n + 1 for n in marks if not (self.distrust and n in self.touched)}

    def _first_fault(self, reference: str) -> Fault | None:
        """The fault of an import such as `@gone|name`, which has no site for its first step."""
        head, _, rest = reference.partition(STEP)
        return self.missing.get(head) if head.startswith(IMPORT) and STEP not in rest else None

    def _call_fault(self, site: Site) -> Fault | None:
        if site.reference not in self.callees or site.arguments is None:
            return None
        was_edited = not self.touched.isdisjoint(range(site.line, site.arguments.last_line + 1))
        return call_fault(self.callees[site.reference], site, site.arguments, was_edited)

    def _follow(self, reference: str) -> bool:
        """Check each step of a reference once. Returns whether it leads anywhere."""
        if reference not in self._leads_on:
            before, _, step = reference.rpartition(STEP)
            called = before if step == CALL else ""
            is_reached = not before or self._follow(before)
            self._leads_on[reference] = is_reached and self._check(reference, called)
        return self._leads_on[reference]

    def _check(self, reference: str, called: str) -> bool:
        if called and (callee := changed_callee(self.versions, self.file, called)):
            self.callees[called] = callee
        if self.versions.after.resolver.evaluate(self.file, reference):
            return True
        if not called and (fault := removal(self.versions, self.file, reference)):
            self.missing[reference] = fault
        return False


def _is_alias_of(entry: str, references: Collection[str]) -> bool:
    return entry.startswith(ALIAS) and entry[1:] in references
