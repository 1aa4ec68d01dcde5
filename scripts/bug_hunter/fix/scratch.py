"""The reviewed code as a repository of its own, in which `review --fix` takes the steps of a fix.

So the user's repository gets no branch or commit, and uncommitted work can be fixed too.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from bug_hunter.agents import AgentError, Backend, Budget, Reply, Task
from bug_hunter.agents.workspace import listed_files
from bug_hunter.core import git, json_text
from bug_hunter.core.patches import ConflictError, merged
from bug_hunter.core.state import cache_dir, state_path
from bug_hunter.fix import commits
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.job import Options, Project
from bug_hunter.proofs.project import Project as Reviewed
from bug_hunter.redaction.paths import read_inside, real_path
from bug_hunter.reviewers.models.session import Session
from bug_hunter.testing.checkout import replace_file

_BYTES_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding\n"


class ScratchProject(Project):
    """Its tests, checks and agent are confined like a proof's."""

    def __init__(self, config: FixConfig, reviewed: Reviewed, session: Session, root: Path) -> None:
        # The change has edited this code itself, so it is not too widely used to be edited.
        shared = () if config.is_sharing_detected else config.shared_paths
        config = replace(config, shared_paths=shared, dev_server=None, mcp_servers={})
        super().__init__(config, Options(trust_config=session.request.trust_config))
        self.root, self.base = root, _commit_all(root, reviewed)
        self.worktree_home = root.parent / "worktrees"
        self.suites, self.sandbox = reviewed.suites, reviewed.sandbox
        reviewed.sandbox.add_repository(root)
        self.reviewers, self.judge, self.most_files = [], None, None
        self.test_seconds = reviewed.timeout
        self.reviewed, self.session = reviewed, session
        self.topics: dict[Path, str] = {}  # by worktree

    def tests_near_change(self) -> Sequence[str]:
        return self.reviewed.nearest_tests()

    def backend(self, spec: str, budget: Budget) -> Backend:
        return cast(Backend, _MaskedBackend(self))


@contextmanager
def scratch_project(
    config: FixConfig, reviewed: Reviewed, session: Session
) -> Iterator[ScratchProject]:
    with reviewed.copy() as folder:
        yield ScratchProject(config, reviewed, session, folder)


def _commit_all(root: Path, reviewed: Reviewed) -> str:
    names = {*listed_files(root), *reviewed.files, *reviewed.head}
    paths = [p for name in names if os.path.lexists(root / (p := real_path(reviewed.root, name)))]
    git.git(root, "init", "--quiet", "--template=")
    (root / ".git/info").mkdir()
    (root / ".git/info/attributes").write_text(_BYTES_AS_THEY_ARE)
    given = os.fsencode("".join(f"{path}\0" for path in paths if not _is_folder(root / path)))
    quickly = ("-c", "core.compression=0", "-c", "core.bigFileThreshold=1")  # into one pack
    git.git(root, *quickly, "update-index", "--add", "-z", "--stdin", stdin=given)
    commit = commits.commit(root, git.git(root, "write-tree").decode().strip(), None, "Reviewed")
    git.git(root, "update-ref", "HEAD", commit)
    for cached in (state_path(reviewed.root) / "cache").glob("graph-*"):
        with suppress(OSError):
            shutil.copy(cached, cache_dir(root))
    return commit


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


@dataclass
class _MaskedBackend:
    """The model works in a copy without secrets or git. Only its edits reach the worktree."""

    project: ScratchProject
    enforces = True  # it cannot reach the checkout

    def ask(self, task: Task) -> Reply:
        project, worktree = self.project, task.files.root
        reviewed, session = project.reviewed, project.session
        assert session.prover
        edited = commits.changed_paths(
            worktree, project.base, commits.tree_of(worktree, project.base)
        )
        with reviewed.workspace(session.code.files) as copy:
            try:
                for path in edited:
                    now = read_inside(worktree, path)
                    replace_file(
                        copy.folder, path, merged(reviewed.read(path), copy.original(path), now)
                    )
                confined = replace(
                    task,
                    prompt=task.prompt.replace(str(worktree), str(copy.folder)),
                    workspace=copy.folder,
                    sandbox=reviewed.sandbox,
                    mcp_servers={},
                    topic=project.topics[worktree],
                )
                reply = session.prover.ask(confined)
                for path in {*edited, *copy.edits()}:
                    now = read_inside(copy.folder, path)
                    replace_file(
                        worktree, path, merged(copy.original(path), reviewed.read(path), now)
                    )
            except ConflictError as error:
                raise AgentError("failed", f"it edited a masked line of {path}") from error
            return replace(reply, data=_relative(reply.data, copy.folder))


def _relative(data: Any, folder: Path) -> Any:
    return json_text.loads(
        json_text.dumps(data).replace(json_text.dumps(f"{folder}{os.sep}")[1:-1], b"")
    )
