#!/usr/bin/env python3
"""Read findings leniently and write them in the contract's form."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("validate_findings")
