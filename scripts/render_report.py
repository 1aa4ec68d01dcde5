#!/usr/bin/env python3
"""Write a verdict as a report."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("render_report")
