from bug_hunter.fix.runners import as_suites
from bug_hunter.testing import suites
from bug_hunter.testing.results import Results  # noqa: F401


class Suites(suites.Suites):
    def __init__(self, root, shared, checks, seconds):
        super().__init__(root, shared.environment, as_suites(checks), seconds)

    pytest_command = suites.Suites.command_of
