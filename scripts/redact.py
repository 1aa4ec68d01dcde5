#!/usr/bin/env python3
"""Remove secrets from a diff."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("redact")
