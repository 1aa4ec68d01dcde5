"""Where an issue comes from: a failing test, a finding of the last review, or a source."""

import re
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.contracts import VerdictItem, all_items, is_proven
from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.job import Project
from bug_hunter.fix.sources import fetch_issue, issue_from_fields
from bug_hunter.fix.state import Json
from bug_hunter.graph import load_graph
from bug_hunter.languages import language_of
from bug_hunter.languages.test_code import is_test

_FINDING = re.compile(r"BUG-\d{3,}", re.IGNORECASE)


def fetch(project: Project, issue_id: str, base: str, folder: Path) -> Json:
    """The first fields of extract.json. Attachments are saved in `folder`."""
    if is_a_test(project, issue_id):
        return _from_test(project.root, issue_id)
    if item := finding_named(project, issue_id):
        return _from_finding(project.root, item, base)
    return {"issue": fetch_issue(issue_id, source_config(project), folder).to_json()}


def is_a_test(project: Project, issue_id: str) -> bool:
    source = project.options.source
    return source == "test" or (source is None and _names_a_test(issue_id))


def source_config(project: Project) -> FixConfig:
    source = project.options.source
    return project.config.with_source(source) if source else project.config


def finding_named(project: Project, issue_id: str) -> VerdictItem | None:
    """The finding with this id. Without --source, a file in issues/sources/ takes precedence."""
    options, is_named = project.options, project.options.source == "finding"
    if not is_named and (options.source or not _FINDING.fullmatch(issue_id)):
        return None
    from bug_hunter.feedback.review_paths import find_review_paths, item_named

    review = find_review_paths(Path(options.out_dir) if options.out_dir else None, project.root)
    if is_named:
        return item_named(review.verdict(), issue_id)
    has_issue_file = (project.root / "issues" / "sources" / f"{issue_id}.json").exists()
    if has_issue_file or not review.verdict_path.exists():
        return None
    items = all_items(review.verdict())
    return next((item for item in items if item["bucket_id"] == issue_id.upper()), None)


def _names_a_test(issue_id: str) -> bool:
    file = issue_id.partition("::")[0]
    return "::" in issue_id or bool(language_of(file) and is_test(file))


def _from_test(root: Path, issue_id: str) -> Json:
    typed, separator, name = issue_id.partition("::")
    places = ((start / typed).resolve() for start in (root, Path.cwd()))
    path = next((each for each in places if each.is_relative_to(root) and each.is_file()), None)
    if path and is_test(file := path.relative_to(root).as_posix()):
        test = f"{file}{separator}{name}"
    elif found := _in_graph(root, issue_id):
        test = found
    else:
        raise InputError(
            f"{typed} is not a test file of {root}",
            remedy="Name a failing test as in tests/test_cart.py::test_total.",
        )
    fields = {"issue_id": issue_id, "summary": f"{test} fails", "expected": "The test passes."}
    return {"issue": issue_from_fields(fields, "the test").to_json(), "failing_test": test}


def _in_graph(root: Path, issue_id: str) -> str | None:
    """Go and Rust name a test by its package, as in `example.com/shop::TestTotal/empty`."""
    name = issue_id.rpartition("::")[2]
    function = name.partition("/")[0]
    graph = load_graph(root)
    files = {
        file
        for file in filter(is_test, graph.file_hashes)
        if any(node.name == function for node in graph.nodes_in(file))
    }
    return f"{files.pop()}::{name}" if len(files) == 1 else None


def _from_finding(root: Path, item: VerdictItem, base: str) -> Json:
    name, file = item["bucket_id"], item["file"]
    if item["outcome"] != "accepted":
        raise InputError(
            f"{name} is not an accepted finding: it is {item['outcome'].replace('_', ' ')}",
            remedy="If it is a bug, accept it with `bug-hunter decide` and review again.",
        )
    if git.ask(root, "hash-object", "--", file) != git.ask(root, "rev-parse", f"{base}:{file}"):
        raise InputError(
            f"{name} is in {file}, which differs from the commit that the fix would start from",
            remedy="Commit your changes first.",
        )
    return issue_of(item)


def issue_of(item: VerdictItem) -> Json:
    """A proven finding brings its reproduction."""
    name, file = item["bucket_id"], item["file"]
    descriptions = list(dict.fromkeys(each["description"] for each in item["findings"]))
    fixes = dict.fromkeys(filter(None, (each.get("fix_code") for each in item["findings"])))
    proof = item["proof"] if is_proven(item) else None
    fields = {
        "issue_id": name,
        "summary": descriptions[0],
        "module": file,
        "description": "\n\n".join(
            [
                f"A review found this {item['severity']} {item['primary_type']} bug at "
                f"{file}:{item['line']}.",
                *descriptions,
                *([f"A test shows it: {proof['evidence']}"] if proof else []),
                *(f"A reviewer suggested:\n{fix}" for fix in fixes),
            ]
        ),
    }
    issue = issue_from_fields(fields, "the review").to_json()
    found: Json = {"issue": issue, "fingerprint": item["fingerprint"]}
    if proof:
        kept = {key: proof.get(key, "") for key in ("tests", "test_patch", "build")}
        found |= {"failing_test": proof["tests"][0], "proof": kept}
    return found
