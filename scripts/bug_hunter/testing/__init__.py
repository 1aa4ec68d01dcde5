"""Running a project's tests, and reading their results."""
