"""When a hook speaks."""

from __future__ import annotations

import sys
from typing import Any

from bug_hunter.integrations.hooks import wording
from bug_hunter.integrations.hooks.events import Event, read_event
from bug_hunter.integrations.hooks.project import Project, find_project
from bug_hunter.memory.briefing_format import Lead, Span

# Of an event or a briefing that is not what we expect.
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def respond(data: bytes) -> dict[str, Any]:
    """Advice is optional, so a hook that cannot give it says why only on standard error."""
    try:
        event = read_event(data)
        project = find_project(event.folder)
        text = _advice(event, project) if project else ""
    except _UNREADABLE as error:
        print(f"bug-hunter: the hook gave no advice: {error!r}", file=sys.stderr)
        return {}
    return event.reply(text) if text else {}


def _advice(event: Event, project: Project) -> str:
    if event.is_start:
        return _tell(event, project, project.leads())
    if not event.runs_tests:
        return _before_edit(event, project)
    if event.has_failed:
        return _after_failed_tests(event, project)
    if not project.has_just_recorded:  # the memory has missed what may be the fix
        project.set_leads_aside()
    return ""


def _tell(event: Event, project: Project, leads: list[Lead]) -> str:
    """A lead is news again when a rule starts to apply, or its test breaks anew."""
    news = [
        lead
        for lead in leads
        if project.is_news(event.listener, lead["cause"], lead["passed_at"], lead["rules"])
    ]
    return wording.about_leads(news) if news else ""


def _after_failed_tests(event: Event, project: Project) -> str:
    leads = project.leads()
    if project.has_just_recorded:
        return _tell(event, project, leads)
    output = event.output
    if known := [lead for lead in leads if any(_name(test) in output for test in lead["tests"])]:
        return _tell(event, project, known)
    return wording.about_recording() if project.is_news(event.listener, "recording") else ""


def _name(test: str) -> str:
    return test.rpartition("::")[2].rpartition(" > ")[2]


def _before_edit(event: Event, project: Project) -> str:
    """An agent sees our words only with the tool's result, so we speak when it opens the file."""
    leads = project.leads()
    files = event.files if leads else set()
    for lead in leads:
        for symptom in lead["symptoms"]:
            if project.root / symptom["file"] in files and _may_edit(event, project, symptom):
                topic = (symptom["file"], lead["cause"], lead["passed_at"])
                if project.is_news(event.listener, *topic):
                    return wording.about_symptom(symptom, lead)
    return ""


def _may_edit(event: Event, project: Project, symptom: Span) -> bool:
    if not (replaced := event.replaced_text):
        return True
    source = (project.root / symptom["file"]).read_text(encoding="utf-8", errors="replace")
    before, found, _ = source.partition(replaced)
    first = before.count("\n") + 1
    last = first + replaced.rstrip().count("\n")
    return bool(found) and first <= symptom["end"] and last >= symptom["start"]
