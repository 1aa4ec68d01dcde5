#!/usr/bin/env python3
"""Have reviewers read a change."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("run_reviewers")
