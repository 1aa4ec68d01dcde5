#!/usr/bin/env python3
"""Accept or reject each bucket."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("weighted_vote")
