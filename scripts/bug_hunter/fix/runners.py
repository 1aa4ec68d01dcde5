from bug_hunter.testing.runners import configured_suite, suites_for
from bug_hunter.testing.runners.protocol import Suite


class Runner(Suite):
    kind = Suite.runner


def as_suites(checks):
    return [configured_suite(c.command, c.workspace, c.timeout, c.pass_env) for c in checks]


def runners_for(folder, paths, checks):
    return [Runner(*suite) for suite in suites_for(folder, paths, as_suites(checks))]
