"""Tracing the failures of Go and JavaScript tests, by running some tests again with coverage.

Python's tests are traced from inside their own process: see `injected/bug_hunter_recorder`.

JavaScript tests that run concurrently in one file share their traces. A Go test is traced as a
whole if its package has a `TestMain`, or if its rows come from a map.
"""
