"""Export what is remembered about this project, or merge in what others remember.

examples:
  bug-hunter memory export -o memory.json
  bug-hunter memory import ci-1.json ci-2.json     in any order, any number of times
  bug-hunter memory import .fixbug/memory.json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.terminal import plural, progress, say
from bug_hunter.diagnosis.inspection import export_memory
from bug_hunter.feedback.importing import Imported, import_memory
from bug_hunter.redaction import redact_text
from bug_hunter.stages.arguments import add_output, add_repo, stream_path

_NAMED_KINDS = ("run", "failure", "finding", "decision")
_MOST_LISTED = 50
_LONGEST_LINE = 300


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    export = actions.add_parser("export", help="write the memory as JSON")
    add_output(export, "the export")
    add_repo(export)
    merge = actions.add_parser("import", help="merge exports, or fixbug's memory.json")
    merge.add_argument("files", nargs="+", type=stream_path, metavar="FILE", help="- is stdin")
    add_repo(merge)


def run(args: Namespace) -> ExitCode:
    root = project_of(args)
    if args.action == "export":
        with progress("Exporting"):
            count = export_memory(root, args.output)
        say(f"Exported {plural(count, 'event')}" + (f" to {args.output}." if args.output else "."))
        return ExitCode.OK
    with progress("Importing"):
        imported = import_memory(root, args.files)
    say(redact_text("\n".join(line for each in imported for line in _summary(each))))
    return ExitCode.OK


def _summary(imported: Imported) -> Iterator[str]:
    source, left_out = imported.source, imported.source.left_out
    kinds = Counter[str](event.kind for event in imported.new if event.node or event.kind != "fix")
    parts = [plural(kinds[kind], kind) for kind in _NAMED_KINDS if kinds[kind]]
    parts += [f"{kinds['fix']:,} fix{'es' * (kinds['fix'] > 1)}"] if kinds["fix"] else []
    news = ", ".join(parts) or plural(len(imported.new), "event")
    yield f"{source.name}: {f'added {news}' if imported.new else 'nothing new'}."
    if dismissed := sum(event.data.get("status") == "rejected" for event in imported.new):
        yield f"Reviews here now honour {plural(dismissed, 'dismissal')} from it."
    if left_out.plain_passes:
        yield f"Left out {plural(left_out.plain_passes, 'passing test')} that ended no failure."
    unplaced = [f"{name}: {why}" for name, why in left_out.unplaced.items()]
    yield from _listed("Could not be placed, and left out:", unplaced)
    yield from _listed("Could not be read, and left out:", left_out.unreadable)
    yield from _listed("Not in this checkout, but kept:", source.absent)


def _listed(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield heading
        yield from (f"  - {line[:_LONGEST_LINE]}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED:,} more"
