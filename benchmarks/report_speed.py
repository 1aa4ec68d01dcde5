"""Time each report format on many findings, and a project's dashboard: writing, then opening."""

import argparse
import gc
import shutil
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from playwright.sync_api import sync_playwright

from bug_hunter.core.contracts import Findings, Verdict
from bug_hunter.reports.formats import FORMATS
from bug_hunter.stages.render_report import render_report
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from pipeline_speed import findings
from timing import measure

RUNS = 5
AFTER_PAINT = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def seconds_to_render(verdict: Verdict, format_name: str) -> float:
    started = time.process_time()
    render_report(verdict, None, format_name)
    return time.process_time() - started


def seconds_to_open(path: Path, drawn: str) -> float:
    """From the start of navigation until `drawn` is painted; the median of fresh profiles."""
    times: list[float] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(RUNS):
            with browser.new_page() as page:
                page.goto(path.as_uri())
                page.wait_for_selector(drawn, state="attached")
                times.append(page.evaluate(f"{AFTER_PAINT}.then(() => performance.now())") / 1000)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a checkout to draw, such as Django's")
    parser.add_argument("--findings", type=int, default=10_000)
    args = parser.parse_args()
    gc.disable()  # as a review does
    found = cast(Findings, {"findings": list(findings(args.findings, files=500, lines=400))})
    verdict = weighted_vote(semantic_bucket(found))
    for name in FORMATS:
        seconds = statistics.median(seconds_to_render(verdict, name) for _ in range(RUNS))
        print(f"render {name}: {seconds:.3f} s of CPU")
    with TemporaryDirectory() as scratch:
        page = Path(scratch) / "page.html"
        page.write_text(render_report(verdict, None, "html"), "utf-8")
        print(f"open the HTML report: {seconds_to_open(page, '.card'):.2f} s")
        command = [sys.executable, "-P", "-m", "bug_hunter", "dashboard", "-o", str(page)]
        print(f"write the dashboard: {measure(command, args.project)}")
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        print(f"open the dashboard ({size}): {seconds_to_open(page, '#map .slice'):.2f} s")


if __name__ == "__main__":
    main()
