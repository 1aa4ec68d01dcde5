from bug_hunter.testing import environment


class SharedDependencies(environment.SharedDependencies):
    def __init__(self, config):
        super().__init__(config.root, config.settings.get("pass_env", ()), config.secret_names)

    lend = environment.SharedDependencies.add_to
