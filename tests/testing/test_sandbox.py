"""The sandbox, judged by what real commands manage to do in it."""

import json
import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from bug_hunter.core import processes
from bug_hunter.core.errors import InputError
from bug_hunter.testing.environment import project_environment
from bug_hunter.testing.sandbox import open_sandbox, platforms

PRIVATE = "PRIVATE_NOTE"
# These need bubblewrap and the right to use it.
confined = pytest.mark.clients


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CARGO_HOME", raising=False)
    return write(tmp_path / "home", {"notes": PRIVATE, ".ssh/id": PRIVATE})


@pytest.fixture
def copy(tmp_path):
    return write(tmp_path / "copy", {"src/app.py": "print('copy')"})


@pytest.fixture
def run(repo, copy):
    """Opens the sandbox at the first command, once the test has arranged its files."""
    repo.commit({"src/app.py": "print('checkout')", ".gitignore": ".env\n"})
    opened = []
    with ExitStack() as stack:

        def run(command, folder=copy, timeout=120, disposable=False):
            if not opened:
                opened.append(stack.enter_context(open_sandbox(repo.path, disposable=disposable)))
            env = project_environment(repo.path, folder) | dict(os.environ)
            env["PATH"] = project_environment(repo.path, folder)["PATH"]
            return opened[0].run(command, cwd=folder, timeout=timeout, env=env, writable=[folder])

        yield run


@confined
def test_tools_and_packages_are_readable_and_nothing_private_is(run, repo, home, monkeypatch):
    cargo_settings = f'[registries.own]\nindex = "mirror"\ntoken = "{PRIVATE}"\n'
    write(home, {".cargo/registry/crate": "crate\n", ".cargo/credentials.toml": PRIVATE})
    write(home, {".cargo/config.toml": cargo_settings, "kit/pyvenv.cfg": "", "kit/data": "kit\n"})
    write(home, {"kit/bin/tool": f"cat {home}/kit/data", "bin/other": ""})
    (home / "bin/tool").symlink_to(home / "kit/bin/tool")
    write(repo.path, {".env": PRIVATE, "node_modules/a/index.js": "package\n"})
    repo.git("config", "http.extraheader", PRIVATE)
    monkeypatch.setenv("PATH", f"{home}/bin:{home}:{os.defpath}")
    monkeypatch.setenv("NPM_TOKEN", PRIVATE)
    monkeypatch.setenv("https_proxy", f"http://me:{PRIVATE}@proxy.invalid")

    done = run(f"tool; cat ~/.cargo/registry/crate {repo.path}/node_modules/a/*; cat ~/.cargo/con*")
    assert done.stdout == 'kit\ncrate\npackage\n[registries.own]\nindex = "mirror"'
    done = run(f"env; grep -Rs {PRIVATE} {home} {repo.path} ~")
    assert "PATH=" in done.stdout and PRIVATE not in done.stdout


@confined
def test_the_user_can_name_more_folders(run, home, monkeypatch):
    settings = f'[source.vendored]\ndirectory = "{home}/crates"\n'
    write(home, {".cargo/config.toml": settings, "crates/a": "crate ", "data/a": "data"})
    monkeypatch.setenv("BUG_HUNTER_SANDBOX_READ", f"{home}/data")
    assert run(f"cat {home}/crates/a {home}/data/a {home}/notes").stdout == "crate data"


@confined
def test_a_change_cannot_widen_the_view_with_links_or_false_signs(run, repo, home):
    write(repo.path, {"api/.env": PRIVATE, "api/pyvenv.cfg": "", "api/bin/tool": ""})
    (repo.path / "venv").symlink_to("api")
    (repo.path / ".venv/bin").mkdir(parents=True)
    (repo.path / ".venv/bin/key").symlink_to(home / "notes")
    (repo.path / "node_modules").symlink_to(home / ".ssh")
    repo.commit({})
    done = run(f"echo ran; grep -Rs {PRIVATE} {home} {repo.path}")
    assert done.stdout == "ran\n"


@confined
def test_only_the_copy_keeps_what_is_written(run, repo, copy, home, tmp_path):
    write(home, {".cargo/registry/crate": ""})
    write(repo.path, {"node_modules/a": ""})
    outside = [home, home / ".cargo/registry", repo.path, repo.path / "node_modules", tmp_path]
    run(f"for each in . ~ $TMPDIR {' '.join(map(str, outside))}; do touch $each/new; done")
    assert list(tmp_path.rglob("new")) == [copy / "new"]
    assert run("test -e ~/new || test -e $TMPDIR/new").status == 1


@confined
def test_a_path_into_the_checkout_leads_to_the_copy(run, repo):
    write(repo.path, {"src/node_modules/a": ""})
    assert run([sys.executable, str(repo.path / "src/app.py")]).stdout == "copy\n"


@confined
def test_git_reads_a_worktree_but_no_command_can_set_it_up(run, repo, copy, tmp_path):
    repo.git("config", "http.extraheader", PRIVATE)
    repo.git("worktree", "add", "-q", worktree := tmp_path / "worktree")
    pointer = (worktree / ".git").read_text()
    done = run("git ls-files; git config -l; git branch stray; rm .git; echo > .git", worktree)
    assert "src/app.py" in done.stdout and PRIVATE not in done.stdout
    assert (worktree / ".git").read_text() == pointer and b"stray" not in repo.git("branch")
    assert run("git init -q && chmod 0 .git").status == 0
    assert not (copy / ".git").exists()


@confined
def test_its_own_servers_answer_and_the_hosts_do_not(run, repo, tmp_path):
    script = """
import socket, sys
own = socket.create_server(("127.0.0.1", 0)), socket.create_server("s", family=socket.AF_UNIX)
for address in [*(each.getsockname() for each in own), *eval(sys.argv[1])]:
    family = socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX
    print(socket.socket(family).connect_ex(address) == 0)
"""
    write(repo.path, {"node_modules/a": ""})
    names = [str(tmp_path / "s"), str(repo.path / "node_modules/s"), f"\0{tmp_path}"]
    with ExitStack() as stack:
        servers = [socket.create_server(name, family=socket.AF_UNIX) for name in names]
        servers.append(socket.create_server(("127.0.0.1", 0)))
        addresses = [stack.enter_context(server).getsockname() for server in servers]
        done = run([sys.executable, "-c", script, repr(addresses)])
    assert done.stdout.split() == ["True"] * 2 + ["False"] * 4


@confined
@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("sleep 60", None)])
def test_no_process_outlives_the_run(run, copy, ending, status):
    daemon = "setsid flock lock sh -c 'touch held; sleep 600' &"
    done = run(f"{daemon} until [ -e held ]; do sleep .01; done; echo up; {ending}", timeout=2)
    assert (done.status, done.stdout) == (status, "up\n")
    assert processes.run(["flock", "-w9", "lock", "true"], cwd=copy, timeout=None).status == 0


@confined
def test_limits_and_a_missing_program(run):
    done = run("head -c 20000000 /dev/zero")
    assert done.status is None and "printed over 16 MiB" in done.stderr
    assert run("truncate -s 5G big").status != 0
    assert run(["no-such-program"]).status == 127


@confined
def test_cargo_never_runs_the_build_of_another_copy(run, tmp_path):
    manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
    main = 'fn main() { print!("%s") }'
    sides = [
        write(tmp_path / side, {"Cargo.toml": manifest, "src/main.rs": main % side})
        for side in ("base", "head")
    ]
    for side in sides:
        assert run("cargo build && target/debug/app", side).stdout == side.name
    assert "Compiling" not in run("cargo build", sides[1]).stderr
    assert len({run("echo $CARGO_HOME $GOPATH $GOCACHE", sides[1]).stdout for _ in sides}) == 1
    os.utime(write(sides[1], {"src/main.rs": main % "old"}) / "src/main.rs", (0, 0))
    assert run("cargo run", sides[1]).stdout == "old"
    assert not os.path.lexists(sides[1] / "target")


@pytest.mark.parametrize(
    ("wrapper", "problem"),
    [(["/missing/bwrap"], "not installed"), (["sh", "-c", "echo denied >&2; false"], "denied")],
)
def test_without_a_sandbox_only_a_disposable_machine_runs_code(
    run, home, monkeypatch, wrapper, problem
):
    monkeypatch.setattr(platforms, "native", lambda: platforms.Platform("box", lambda _: wrapper))
    monkeypatch.setenv("NPM_TOKEN", PRIVATE)
    with pytest.raises(InputError, match=f"(?s){problem}.*--disposable-machine"):
        run("true")
    done = run("echo ran $NPM_TOKEN; cat ~/notes", disposable=True)
    assert done.stdout == "ran\n"


OURS, FORK = {"full_name": "us/app"}, {"full_name": "them/app"}
OWN_RUN = {"head_repository": OURS}


@pytest.mark.parametrize(
    ("event", "payload", "refused"),
    [
        ("pull_request", {"pull_request": {"head": {"repo": FORK}}}, False),
        ("pull_request_target", {"pull_request": {"head": {"repo": OURS}}}, False),
        ("pull_request_target", {"pull_request": {"head": {"repo": FORK}}}, True),
        ("pull_request_target", {"pull_request": {"head": {"repo": None}}}, True),
        ("workflow_run", {"workflow_run": {"event": "push", "head_repository": OURS}}, False),
        ("workflow_run", {"workflow_run": {"event": "push", "head_repository": FORK}}, True),
        ("workflow_run", {"workflow_run": {"event": "issue_comment"} | OWN_RUN}, True),
        ("issue_comment", {"issue": {"pull_request": {}}}, True),
        ("issue_comment", {"issue": {}}, False),
    ],
)
def test_github_jobs_that_can_write_run_no_fork(tmp_path, monkeypatch, event, payload, refused):
    (tmp_path / "event").write_text(json.dumps({"repository": OURS, **payload}))
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    assert is_refused(tmp_path, monkeypatch) == refused


@pytest.mark.parametrize(("project", "refused"), [("1", True), ("2", False)])
def test_gitlab_runs_a_fork_only_in_its_own_project(tmp_path, monkeypatch, project, refused):
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "2")
    monkeypatch.setenv("CI_PROJECT_ID", project)
    assert is_refused(tmp_path, monkeypatch) == refused


def is_refused(root, monkeypatch):
    monkeypatch.setattr(platforms, "native", lambda: None)
    try:
        with open_sandbox(root, disposable=True):
            return False
    except InputError as error:
        return "fork" in str(error)


def test_the_macos_profile_puts_inner_rules_last_and_closes_ports_in_use():
    listeners = (
        "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\ntcp46  0  0  *.80  *.*  LISTEN\n"
        "tcp4  0  0  127.0.0.1.50000  127.0.0.1.5432  ESTABLISHED\n"
    )
    view = platforms.View([Path('/a"/.git')], [Path('/a"')], [])
    rules = platforms.seatbelt_profile(view, listeners).splitlines()
    assert rules[-3:] == [
        '(deny file-write* (subpath "/a\\"/.git"))',
        '(deny network-outbound (remote ip "localhost:5432"))',
        '(deny network-outbound (remote ip "localhost:80"))',
    ]
