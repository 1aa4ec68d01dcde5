import json

import pytest

from bug_hunter.fix.config import DevServer, load_fix_config


def package(**fields):
    return json.dumps(fields)


def commands(config):
    return {each.name: each.command for each in (*config.quality_checks, *config.tests)}


def test_a_python_project(repo):
    repo.write({"pyproject.toml": "[tool.ruff]\nfix = true\n[tool.mypy]\nfiles = ['src']\n"})
    found = commands(load_fix_config(repo.path))
    assert (found["tests"], found["mypy"]) == ("python -m pytest", "mypy")
    assert "--no-fix" in found["ruff"]


@pytest.mark.parametrize(
    ("lock", "script", "server"),
    [
        ("package-lock.json", "vite", DevServer("npm run dev -- --port {port}")),
        ("pnpm-lock.yaml", "vite", DevServer("pnpm run dev --port {port}")),
        ("yarn.lock", "node server.js", DevServer("yarn run dev")),
        ("yarn.lock", "next dev -p 4000", DevServer("yarn run dev", 4000)),
    ],
)
def test_a_web_app(repo, lock, script, server):
    scripts = {"dev": script, "test": 'echo "Error: no test specified" && exit 1'}
    repo.write({"package.json": package(scripts=scripts), lock: "", "index.html": ""})
    repo.write({"tsconfig.json": '{"files": [], "references": []}', "eslint.config.mjs": ""})
    config = load_fix_config(repo.path)
    assert config.dev_server == server
    assert commands(config) == {"typescript": "tsc --build", "eslint": "eslint ."}


@pytest.mark.parametrize(
    ("files", "tests"),
    [
        ({"manage.py": ""}, {"tests": "python manage.py test"}),
        ({"manage.py": "", "pytest.ini": ""}, {"tests": "python -m pytest"}),
        (
            {"tests/test_a.py": "class A(unittest.TestCase): ..."},
            {"tests": "python -m unittest discover -s tests"},
        ),
        ({"pyproject.toml": "", "uv.lock": "", ".venv/x": ""}, {"tests": "uv run pytest"}),
        ({"setup.py": "", ".tox/py312/x": ""}, {"tests": "tox -e py312"}),
        ({"go.mod": "", "gen.py": "", "sub/go.mod": ""}, {"tests": "go test ./..."}),
        ({"Cargo.toml": "[workspace]"}, {"tests": "cargo test --workspace"}),
        ({"package.json": package(devDependencies={"vitest": "3"})}, {"tests": "vitest run"}),
        (
            {"package.json": package(scripts={"test": "jest"}), "go.mod": "", "api/manage.py": ""},
            {
                "tests": "npm run test",
                "tests:go": "go test ./...",
                "tests:api": "python manage.py test",
            },
        ),
        ({"pom.xml": "", "Makefile": "test:\n"}, {"tests": "mvn test"}),
        ({"Makefile": "check: all\n", "examples/go.mod": ""}, {"tests": "make check"}),
    ],
)
def test_the_test_commands(repo, files, tests):
    repo.write(files)
    assert commands(load_fix_config(repo.path)) == tests


def test_a_node_librarys_helper_script_does_not_make_it_python(repo):
    repo.write({"package.json": package(scripts={"dev": "tsc --watch"}), "release.py": ""})
    config = load_fix_config(repo.path)
    assert (config.dev_server, config.tests) == (None, ())


@pytest.mark.parametrize(
    "top",
    [
        {"package.json": package(workspaces=["apps/*", "packages/*", "!apps/old"])},
        {
            "package.json": package(
                workspaces={"packages": ["./apps/*/", "packages/*", "!apps/old"]}
            )
        },
        {"pnpm-workspace.yaml": "packages: ['apps/**', 'packages/**', '!**/old/**']"},
    ],
)
def test_a_monorepo(repo, top):
    app = package(scripts={"dev": "next dev"}, dependencies={"next": "15", "@shop/ui": "*"})
    repo.write(top | {f"apps/{name}/package.json": app for name in ("admin", "web", "old")})
    repo.write({"apps/web/node_modules/x/package.json": "{}", "apps/web/tsconfig.json": "{}"})
    repo.write({"packages/ui/package.json": package(name="@shop/ui", scripts={"test": "vitest"})})
    config = load_fix_config(repo.path)
    assert config.workspaces == ("apps/admin", "apps/web", "packages/ui")
    assert [each.workspace for each in config.checks_of("typescript")] == ["apps/web"]
    assert [each.workspace for each in config.tests] == ["packages/ui"]
    assert (config.dev_server.workspace, config.shared_paths) == ("apps/web", ("packages/ui/",))
