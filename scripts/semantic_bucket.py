#!/usr/bin/env python3
"""Merge findings that describe the same bug."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("semantic_bucket")
