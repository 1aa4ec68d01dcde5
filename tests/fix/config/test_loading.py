import pytest

from bug_hunter.core.approval import approve
from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import DevServer, load_fix_config, select_config

AGENT_FIX = """
project_name: shop
framework: react-vite
monorepo: {tool: turborepo, main_workspace: web, workspaces: ["apps/*"]}
paths:
  root: ../repo
  shared_packages: [packages/ui/]
  shared_components: [apps/web/src/hooks/]
  isolated_modules: [apps/web/src/app/]
quality_checks:
  typescript: {command: "yarn workspace {{main_workspace}} tsc --noEmit", enabled: true}
  tests: {command: yarn test, enabled: false}
coding_standards: {naming: {variables: camelCase}}
issue_source: {type: jira, options: {jql_base: project = SHOP}}
auth: {username_env: SHOP_USER}
dev_server: {port: 3001, command: null}
mcp_servers:
  chrome-devtools: {command: npx, args: [-y, chrome-devtools-mcp], pre_launch_wait: 3}
  other: {command: uvx, enabled: false}
behavior_validation:
  enabled: true
  port: 3001
  workspace: web
  channel: null
  auth: {login_url: /, login_trigger: "#open", state_ttl_hours: 24}
"""


def configured(repo, text):
    repo.write({"bug-hunter.yaml": text})
    return load_fix_config(repo.path)


def test_an_agent_fix_config_leads_to_its_project(repo, tmp_path, monkeypatch):
    repo.write({"apps/site/package.json": '{"name": "web", "scripts": {"dev": "next dev"}}'})
    (tmp_path / "tool").mkdir()
    (tmp_path / "config.yaml").write_text(AGENT_FIX)
    monkeypatch.setenv("PROJECT_CONFIG", str(tmp_path / "config.yaml"))
    config = load_fix_config(tmp_path / "tool")
    assert (config.root, config.needs_approval, config.tests) == (repo.path, "", ())
    [check] = config.quality_checks
    assert (check.command, check.timeout) == ("yarn workspace web tsc --noEmit", 120)
    assert config.dev_server == DevServer("npm run dev -- --port {port}", 3001, "apps/site")
    assert config.issue_source.options == {"jql_base": "project = SHOP"}
    assert config.behavior_validation.auth.login_trigger == ["#open"]
    assert "SHOP_USER" in config.secret_names
    assert list(config.mcp_servers) == ["chrome-devtools"]
    assert config.is_shared("packages/ui/a.ts")
    assert not config.is_shared("packages/ui-kit/a.ts")


def test_every_problem_is_listed_at_once(repo):
    text = """
issue_source: {type: trello, api_token: x}
quality_check: {}
quality_checks: {lint: {timeout: 0}, types: {command: tsc, workspace: ../other}}
dev_server: {port: 70000}
shared_paths: [../up]
"""
    with pytest.raises(InputError) as caught:
        configured(repo, text)
    causes = ["trello", "api_token", "'quality_check'", "'command'", "lint.timeout", "../other"]
    assert [each for each in [*causes, "70000", "../up"] if each not in str(caught.value)] == []


@pytest.mark.parametrize("value", ["3", "[1]", "[[a]]", "{1: [2]}", "2027-01-02"])
@pytest.mark.parametrize(
    "key", ["issue_source", "quality_checks", "dev_server", "behavior_validation", "workspaces"]
)
def test_a_wrong_shape_is_a_clear_error(repo, key, value):
    with pytest.raises(InputError, match=key):
        configured(repo, f"{key}: {value}\n")


def test_short_forms_and_the_keys_of_review(repo):
    text = "threshold: 0.5\nIssue-Source: GitHub\ntest_command: pytest -x\n"
    text += "quality_checks: {lint: make\xa0lint, eslint: false}\ndev_server: ./serve\n"
    config = configured(repo, text.replace("\n", "\r\n").encode("utf-16"))
    assert config.issue_source.type == "github"
    commands = [each.command for each in (*config.quality_checks, *config.tests)]
    assert commands == ["make lint", "pytest -x"]
    assert config.behavior_validation.enabled


@pytest.mark.parametrize(
    "text",
    [
        "quality_checks: {lint: make}",
        "test_command: make",
        "dev_server: make",
        "issue_source: {type: jira, url: 'https://jira.example.com'}",
        "issue_source: {type: csv, path: ../private.csv}",
        "behavior_validation: {executable: ./browser}",
        "behavior_validation: {auth: {password_env: HOME}}",
        "fix: {pass_env: [NPM_TOKEN]}",
    ],
)
def test_commands_and_endpoints_need_approval(repo, text):
    config = configured(repo, text)
    with pytest.raises(InputError, match="not approved"):
        config.require_approval(trusted=False)
    approve(repo.path, config.source)
    config.require_approval(trusted=False)
    assert load_fix_config(repo.path, repo.path / "bug-hunter.yaml").needs_approval


def test_paths_within_the_project_need_none(repo):
    text = "issue_source: {type: csv, path: bugs.csv}\nshared_paths: lib"
    assert configured(repo, text).needs_approval == ""


def test_a_config_that_an_agent_names_needs_approval_wherever_it_is(repo, tmp_path):
    (tmp_path / "mine.yaml").write_text("quality_checks: {lint: make}")
    with pytest.raises(InputError, match="not approved"):
        select_config(repo.path, str(tmp_path / "mine.yaml"), trusted=False)
    assert select_config(repo.path, "../mine.yaml", trusted=True).checks_of("lint")


def test_another_source_does_not_get_this_ones_address(repo):
    config = configured(repo, "issue_source: {type: github, api_url: 'https://git.example.com'}")
    assert config.with_source("GitHub") is config
    assert config.with_source("sheets").issue_source.options == {}
