"""The report as one web page. Its script draws the findings, so that thousands stay quick."""

import shlex

from bug_hunter.core.contracts import Finding
from bug_hunter.reports.entry import LONGEST_DESCRIPTION, Entry
from bug_hunter.reports.page import asset, render_page
from bug_hunter.reports.phrases import clip
from bug_hunter.reports.proof import ShownProof
from bug_hunter.reports.view import PREEXISTING, ReportView

_MOST_IN_BLOCK = 2000, 200_000  # lines and characters


def render(view: ReportView) -> str:
    sections = {
        "proven": view.proven,
        "accepted": view.accepted[len(view.proven) :],
        "disputed": view.disputed,
        "preexisting": view.preexisting,
        "rejected": view.rejected,
    }
    data = {
        "threshold": view.verdict["threshold"],
        "findings": [_card(each, name) for name, entries in sections.items() for each in entries],
        "blocking": [item["bucket_id"] for item in view.gate.blocking],
        "wasTested": view.was_tested,
        "preexisting": PREEXISTING,
    }
    return render_page("report", [asset("report_card.js"), asset("report.js")], data, view=view)


def _card(entry: Entry, section: str) -> dict[str, object]:
    item, fix = entry.item, entry.shown_fix
    parts = item.get("rank_parts", {}).values()
    shares = {reason: share for part in parts for reason, share in part.items()}
    return {
        "id": entry.id,
        "section": section,
        "outcome": item["outcome"],
        "severity": entry.severity,
        "type": entry.type,
        "types": item["types"] if item["type_conflict"] else [entry.type],
        "place": entry.place,
        "title": entry.title,
        "description": " ".join(filter(None, [entry.explanation, entry.also_at_line])),
        "score": entry.score,
        "scoreText": entry.score_text,
        "commands": _commands(entry),
        "code": [tuple(line) for line in entry.code],
        "fix": fix and {"label": entry.fix_label, "code": fix["fix_code"], "note": entry.fix_note},
        "mark": entry.mark,
        "unproven": entry.unproven_line,
        "proof": entry.proof and _proof(entry.proof),
        "evidence": [_evidence(finding) for finding in entry.findings],
        "scoreReasons": entry.score_reasons,
        "rankReasons": [(reason, shares.get(reason)) for reason in item["rank_reasons"]],
        "debate": entry.debate and {**entry.debate, "line": entry.debate_line},
    }


def _commands(entry: Entry) -> list[str]:
    decide = f"bug-hunter decide {shlex.quote(entry.id)}"
    return list(filter(None, [entry.next_command, f"{decide} accept", f"{decide} reject"]))


def _proof(proof: ShownProof) -> dict[str, object]:
    return {
        "title": proof.title,
        "reason": proof.reason,
        "evidence": proof.evidence,
        "caveats": proof.caveats,
        "blocks": [each.shortened(*_MOST_IN_BLOCK)._asdict() for each in proof.blocks],
    }


def _evidence(finding: Finding) -> dict[str, object]:
    return {
        "reviewer": finding["agent"],
        "rule": finding.get("rule"),
        "pass": finding.get("pass_id"),
        "claim": f"{finding['severity']} {finding['type']}, {finding['file']}:{finding['line']}",
        "confidence": finding["confidence"],
        "description": clip(finding["description"], LONGEST_DESCRIPTION),
        "fix": finding.get("fix_code"),
    }
