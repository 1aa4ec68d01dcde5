#!/usr/bin/env python3
"""Pick the buckets that need a second opinion."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("debate_picker")
