"""What failed, what fixed it and what was dismissed. references/SCAN.md is its manual.

Events are only ever added, and all else is derived from them. A function is one node on every
branch. A failure that was recorded without git is open on every branch.
"""
