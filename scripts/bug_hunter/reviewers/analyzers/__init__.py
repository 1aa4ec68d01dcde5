"""The reviewers that need no model: ruff, ast-grep, and a search for secrets."""
