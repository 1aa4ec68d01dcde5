#!/usr/bin/env python3
"""Write a diff in several orders, one for each review pass."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("shuffle_diff")
