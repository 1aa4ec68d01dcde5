#!/usr/bin/env python3
"""Run every stage of a review. The same command as `bug-hunter review`."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("review")
