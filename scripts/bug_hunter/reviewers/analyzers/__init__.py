"""The reviewers that need no model: ruff, ast-grep, and a search for secrets.

Values are not followed across files or through an object's fields, and types are not inferred.
Where the evidence is weaker, as in tests and tooling, `hits` lowers severity and confidence.
"""
