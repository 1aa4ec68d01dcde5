from bug_hunter.testing.runners.protocol import SuiteError  # noqa: F401
