#!/usr/bin/env python3
"""Debate the doubtful findings of a verdict, and check its suggested fixes."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("run_debate")
