#!/usr/bin/env python3
"""Re-rank a verdict by the history of the code."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("world_line")
