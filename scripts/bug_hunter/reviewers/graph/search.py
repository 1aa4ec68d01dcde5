"""Finding the uses that a change breaks, at a cost that follows the change and not the project.

The cached references of the files that mention a changed name are followed first. Only a file
with a suspect among them is parsed again, for the lines and the arguments.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

import orjson

from bug_hunter.core.change import Change
from bug_hunter.graph.facts import ALIAS, CALL, IMPORT, STEP, Site
from bug_hunter.graph.languages import language_of
from bug_hunter.graph.project import load_records
from bug_hunter.graph.reach import WORD, spread, words_for
from bug_hunter.graph.records import Record, facts_of
from bug_hunter.reviewers.graph.breakage import Breakage, Fault
from bug_hunter.reviewers.graph.calls import Callee, call_fault, changed_callee
from bug_hunter.reviewers.graph.edits import Edit
from bug_hunter.reviewers.graph.removals import removal
from bug_hunter.reviewers.graph.versions import Versions


def breakages(root: Path, change: Change, edits: list[Edit]) -> Iterator[Breakage]:
    risky = (edit for edit in edits if edit.leaves_old_path or any(edit.names_at_risk()))
    families = {known.family for edit in risky if (known := language_of(edit.old_path or ""))}
    records = load_records(root) if families else {}
    for family in sorted(families):
        versions = Versions(root, family, records, edits)
        for file, references in _candidates(versions):
            changed = change.by_path.get(file)
            touched = changed.touched if changed else set()
            yield from _Caller(versions, file, touched).breakages(references)


def _candidates(versions: Versions) -> Iterator[tuple[str, list[str]]]:
    """Each file's references that mention something at risk."""
    edits = [edit for edit in versions.edits if edit.old_path in versions.before.files]
    at_risk = {
        word
        for edit in edits
        for name in edit.names_at_risk()
        for word in words_for(versions.layout, name, edit.old.names)
    }
    words = spread(versions.layout, versions.before.files, at_risk)
    if words is not None:
        words.update(*(edit.module_words() for edit in edits))
    needles = [word.encode() for word in words or ()]
    for file, record in versions.after.files.items():
        if words is None or versions.old_path(file) != file:
            yield file, _references(record)
        elif any(needle in record.uses for needle in needles):
            yield file, [r for r in _references(record) if not words.isdisjoint(WORD.findall(r))]


def _references(record: Record) -> list[str]:
    return list(chain.from_iterable(orjson.loads(record.uses).values()))


class _Caller:
    """One file that may be broken."""

    def __init__(self, versions: Versions, file: str, touched: set[int]) -> None:
        self.versions, self.file, self.touched = versions, file, touched
        self.missing: dict[str, Fault] = {}
        self.callees: dict[str, Callee] = {}
        self._leads_on: dict[str, bool] = {}

    def breakages(self, references: list[str]) -> Iterator[Breakage]:
        for reference in references:
            self._follow(reference)
        if not self.missing and not self.callees:
            return
        broken = {r: fault for r in references if (fault := self._first_fault(r))} | self.missing
        names = self.versions.after.resolver.names_of(self.file)
        imported = {n: entry[1:] for n, entry in names.items() if _is_alias_of(entry, broken)}
        wanted = {*broken, *self.callees, *imported}
        sites = facts_of(self.file, self.versions.after.text(self.file), wanted).sites
        # If an import has no site, it is guarded, and the uses of its name are in order.
        unguarded = {site.reference for site in sites}
        faults = broken | {name: broken[r] for name, r in imported.items() if r in unguarded}
        for site in sites:
            if fault := faults.get(site.reference) or self._call_fault(site):
                yield Breakage(self.file, site, fault)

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
            self._leads_on[reference] = (not before or self._follow(before)) and self._check(
                reference, before if step == CALL else ""
            )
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
