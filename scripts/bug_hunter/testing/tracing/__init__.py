"""Tracing the failures of Go and JavaScript tests, by running some tests again with coverage.

Python's tests are traced from inside their own process: see `injected/bug_hunter_recorder`.
"""
