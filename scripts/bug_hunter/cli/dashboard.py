"""Open a heat map of the code, and the review metrics by week, in the browser.

The page is one file that needs no network. It needs the `dashboard` extra.

examples:
  bug-hunter dashboard
  bug-hunter dashboard -o dashboard.html    only write it
"""

import gc
import webbrowser
from argparse import SUPPRESS, ArgumentParser, Namespace

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.extras import require_extra
from bug_hunter.core.files import write_text
from bug_hunter.core.state import cache_dir
from bug_hunter.core.terminal import progress, say
from bug_hunter.feedback.metrics import metrics
from bug_hunter.graph import load_graph
from bug_hunter.reports.dashboard import render_dashboard
from bug_hunter.stages.arguments import add_repo, stream_path


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=stream_path,
        default=SUPPRESS,
        metavar="FILE",
        help="write the page here (- for stdout), and do not open it",
    )


def run(args: Namespace) -> ExitCode:
    require_extra("dashboard")
    gc.disable()  # a short process that builds many small objects and no cycles worth finding
    root = project_of(args)
    with progress("reading the code and the memory"):
        page = render_dashboard(load_graph(root), metrics(root))
    if "output" in args:
        write_text(args.output, page)
        return ExitCode.OK
    write_text(target := cache_dir(root) / "dashboard.html", page)
    opened = webbrowser.open(target.as_uri())
    say(f"Opened {target}" if opened else f"No browser was found. Open {target}")
    return ExitCode.OK
