#!/usr/bin/env python3
"""Print the change under review as a diff."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("collect_diff")
