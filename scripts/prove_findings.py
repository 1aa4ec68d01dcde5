#!/usr/bin/env python3
"""Have a model write a test for each finding, and run it with and without the change."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("prove_findings")
