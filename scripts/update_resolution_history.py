#!/usr/bin/env python3
"""Learn reviewers' weights from decisions."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("update_resolution_history")
