import json

from bug_hunter.fix.config import load_fix_config


def test_a_package_that_fails_its_own_test_is_shared_only_if_the_user_says_so(repo):
    user = json.dumps({"dependencies": {"core": "*", "vite": "*"}, "scripts": {"dev": "vite"}})
    repo.write(
        {
            "package.json": '{"workspaces": ["core", "a", "b"]}',
            "core/package.json": '{"name": "core"}',
            "a/package.json": user,
            "b/package.json": user,
        }
    )
    detected = load_fix_config(repo.path)
    own = detected.for_failing_test("core/x.test.ts::adds")
    assert detected.dev_server
    assert (own.dev_server, own.shared_paths) == (None, ())
    assert detected.for_failing_test("a/x.test.ts").is_shared("core/x.ts")
    repo.write({"bug-hunter.yaml": "shared_paths: [core/]"})
    assert load_fix_config(repo.path).for_failing_test("core/x.test.ts").is_shared("core/x.ts")
