#!/usr/bin/env python3
"""Record a finished review in the project's memory."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("remember_review")
