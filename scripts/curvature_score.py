#!/usr/bin/env python3
"""Re-rank a verdict by the pressure on the code."""

from bug_hunter.cli.launcher import launch

if __name__ == "__main__":
    launch("curvature_score")
