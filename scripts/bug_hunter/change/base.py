"""Choosing the commit that a change is compared with, locally and in CI."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core import git
from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text
from bug_hunter.redaction import redact_text

_TARGET_BRANCH_VARIABLES = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",  # Azure Pipelines
    "CHANGE_TARGET",  # Jenkins
)
_HEAD_VARIABLES = (
    "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA",
    "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_SHA",
    "CI_COMMIT_SHA",
    "BITBUCKET_COMMIT",
    "SYSTEM_PULLREQUEST_SOURCECOMMITID",
)
# GitHub runs these on the default branch, though they are about another commit.
_RELAYED_EVENTS = ("workflow_run", "check_suite", "check_run")

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_LONG_LIVED = re.compile(
    r"main|master|trunk|dev(?:el(?:op(?:ment)?)?)?|next|staging|(?:release|stable)\b.*|v?\d[\d.x]*"
)


class CiBase(NamedTuple):
    revisions: list[str]  # the first one that the clone has is used
    label: str
    is_push: bool


class CiRequest(NamedTuple):
    label: str
    heads: list[str]  # the checkout must hold one of them; empty if the job does not say
    default_head: str = ""  # what is checked out unless the job asks for more


def ci_request(root: Path) -> CiRequest | None:
    """The pull request, or other commit, that the job was started for."""
    if not _is_in_workspace(root):
        return None
    event, sha = github_event(), os.environ.get("GITHUB_SHA", "")
    pull = _pull_request(event)
    if _text_at(pull, "merged_at") or pull.get("merged"):  # after a squash, no branch has its head
        return None
    relayed = (_text_at(event, name, "head_sha") for name in (*_RELAYED_EVENTS, "merge_group"))
    if head := next(filter(None, relayed), "") or _text_at(pull, "head", "sha"):
        is_merge = sha and os.environ.get("GITHUB_EVENT_NAME") == "pull_request"
        return CiRequest(f"commit {head[:8]}", [head, sha] if is_merge else [head])
    if isinstance(issue := event.get("issue"), dict) and "pull_request" in issue:
        return CiRequest("a pull request", [], sha)
    if not _target_branch():
        return None
    heads = list(filter(None, map(os.environ.get, _HEAD_VARIABLES)))
    # A merge train may have squashed the source branch's commits into its own.
    is_train = os.environ.get("CI_MERGE_REQUEST_EVENT_TYPE") in ("merge_train", "merged_result")
    return CiRequest("a pull request", heads if is_train else heads[:1])


def ci_base(root: Path) -> CiBase | None:
    if not _is_in_workspace(root):
        return None
    event = github_event()
    pull = _pull_request(event)
    branch = _target_branch() or _text_at(pull, "base", "ref")
    is_train = os.environ.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train"
    targets = [
        # The requests ahead in a queue have their own reviews, and their own dismissals.
        os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") if is_train else None,
        _text_at(event, "merge_group", "base_sha"),
        branch and f"refs/remotes/origin/{branch}",
        _text_at(pull, "base", "sha"),
        os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        branch and f"refs/heads/{branch}",
    ]
    if revisions := list(filter(None, targets)):
        return CiBase(revisions, f"the pull request's target {branch}".strip(), is_push=False)
    before = _text_at(event, "before") or os.environ.get("CI_COMMIT_BEFORE_SHA", "")
    if before.strip("0"):  # all zeros: the push created the branch
        return CiBase([before], "the head before this push", is_push=True)
    return None


def pull_request_head() -> str:
    """GitHub shows a job's annotations on this commit, whatever the job checked out."""
    return _text_at(github_event(), "pull_request", "head", "sha")


def first_pushed(root: Path) -> str:
    """The oldest commit of the push that GitHub started this job for."""
    commits = github_event().get("commits") if _is_in_workspace(root) else None
    return _text_at(commits[0], "id") if isinstance(commits, list) and commits else ""


def _is_in_workspace(root: Path) -> bool:
    """The job's event describes only the repository in the job's workspace."""
    workspace = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    return not workspace or root.is_relative_to(Path(workspace).resolve())


def _target_branch() -> str:
    branch = next(filter(None, map(os.environ.get, _TARGET_BRANCH_VARIABLES)), "")
    return branch.removeprefix("refs/heads/")


def _pull_request(event: dict[str, Any]) -> dict[str, Any]:
    relayed = (event[name] for name in _RELAYED_EVENTS if isinstance(event.get(name), dict))
    pulls = [event.get("pull_request"), *(p for r in relayed for p in r.get("pull_requests") or [])]
    return next((pull for pull in pulls if isinstance(pull, dict)), {})


def github_event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    event = parse_json(read_text(Path(path)), path) if path else {}
    if not isinstance(event, dict):
        raise InputError(f"{path} is not a GitHub event", remedy="Unset GITHUB_EVENT_PATH.")
    return event


def _text_at(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


class Base(NamedTuple):
    commit: str | None  # None: before the first commit
    description: str
    # HEAD is on the default branch, so if the work tree is clean the last commit is reviewed.
    or_last_commit: bool = False


def choose_base(root: Path, head: str | None, named: str | None, *, staged: bool) -> Base:
    if named is not None:
        return since(root, [named], named, "staged changes" if staged else "changes")
    if staged:
        return Base(head, "staged changes")
    if head is None:
        return Base(None, "all files (there is no commit yet)")
    if ci := ci_base(root):
        lost = ci.is_push and not git.commit_of(root, ci.revisions[0]) and not _is_shallow(root)
        if not lost:  # after a forced push, even a full clone lacks the previous head
            return _since_target(root, head, ci)
    if tracked := _tracked_target(root, head):
        return since(root, [tracked], f"the merge base with {_short(tracked)}")
    base = _since_default_branch(root, head)
    # A first or forced push of the default branch has no earlier head, but may have many commits.
    if base.or_last_commit and (first := first_pushed(root)) and _contains(root, head, first):
        return Base(_parent(root, first), "the commits of this push")
    return base


def require_commit(root: Path, revision: str) -> str:
    if (commit := git.commit_of(root, revision)) is None:
        raise _not_found(root, revision)
    return commit


def require_request_checked_out(root: Path) -> None:
    """Refuse a pull request's job that checked out the target branch instead of the request."""
    if (request := ci_request(root)) is None or (head := git.commit_of(root, "HEAD")) is None:
        return
    if request.heads and not any(_contains(root, head, commit) for commit in request.heads):
        if _is_shallow(root):
            raise _too_shallow(request.label)
        is_target = True
    elif ci := ci_base(root):
        known = [each for each in ci.revisions if git.commit_of(root, each)]
        holding = [_contains(root, each, head) for each in known]
        # If the request was merged since, its target holds HEAD, but the event's base does not.
        is_target = any(holding) and (all(holding) or not request.heads)
    else:
        targets = [] if request.heads else [*_default_branch_refs(root), request.default_head]
        is_target = any(_contains(root, target, head) for target in filter(None, targets))
    if is_target:
        raise InputError(
            f"this job is about {request.label}, but the checkout ({head[:8]}) does not hold it",
            remedy="Check out its head, with its history. With actions/checkout, set `ref` to that "
            "commit or to `refs/pull/NUMBER/head`, and run none of its code in a job that has "
            "secrets. The `pull_request` event needs no `ref`.",
        )


def _contains(root: Path, newer: str, older: str) -> bool:
    commit = git.commit_of(root, older)
    return commit is not None and git.ask(root, "merge-base", newer, commit) == commit


def _since_target(root: Path, head: str, ci: CiBase) -> Base:
    """If the request is merged already, compare with the event's base instead of the target."""
    base = since(root, ci.revisions, ci.label)
    if base.commit == head and not ci.is_push:
        earlier = (each for each in ci.revisions if not _contains(root, each, head))
        if known := [each for each in earlier if git.commit_of(root, each)]:
            return since(root, known, ci.label)
    return base


def _parent(root: Path, commit: str) -> str | None:
    parent = git.commit_of(root, f"{commit}^")
    if parent is None and _is_shallow(root):
        raise _too_shallow(f"the parent of {commit[:8]}")
    return parent


def last_commit(root: Path, head: str) -> Base:
    parent = _parent(root, head)
    subject = redact_text(git.ask(root, "log", "-1", "--encoding=UTF-8", "--format=%s", head) or "")
    return Base(parent, f"the last commit, {head[:8]} {subject[:72]}".strip())


def since(
    root: Path, revisions: list[str], label: str, what: str = "changes", head: str = "HEAD"
) -> Base:
    commit = next(filter(None, (git.commit_of(root, revision) for revision in revisions)), None)
    fork = commit and git.ask(root, "merge-base", head, commit)
    if not fork and _is_shallow(root):
        raise _too_shallow(f"the merge base with {label}")
    if not commit:
        raise _not_found(root, label)
    base = fork or commit
    return Base(base, f"{what} since {label} ({base[:8]})")


def _tracked_target(root: Path, head: str) -> str | None:
    """The branch that this one is meant for, if it tracks one other than the default branch.

    Mostly a branch tracks its own copy on the remote. That has its name, or holds its commits.
    """
    upstream = _upstream(root)
    own = git.ask(root, "symbolic-ref", "--quiet", "--short", "HEAD")
    if not (upstream and own) or upstream in _default_branch_refs(root):
        return None
    is_local = upstream.startswith("refs/heads/")
    name = _short(upstream) if is_local else _short(upstream).partition("/")[2]
    if f"/{name}".endswith(f"/{own}") or f"/{own}".endswith(f"/{name}"):
        return None
    is_shared = is_local or _LONG_LIVED.fullmatch(name)
    was_pushed = "update by push" in (git.ask(root, "reflog", "show", upstream, "--") or "")
    return upstream if is_shared or not (was_pushed or _contains(root, upstream, head)) else None


def _since_default_branch(root: Path, head: str) -> Base:
    current = git.ask(root, "symbolic-ref", "--quiet", "HEAD")
    refs = _default_branch_refs(root)
    if not refs and _is_shallow(root):
        raise _too_shallow("the default branch")
    # On the default branch itself, or without one, what counts is what has been pushed.
    others = [ref for ref in refs if ref != current] or list(filter(None, [_upstream(root)]))
    fork = git.ask(root, "merge-base", head, *others) if others else head
    if fork is None and _is_shallow(root):
        raise _too_shallow(f"the merge base with {_short(others[0])}")
    if fork == head:
        return Base(head, f"uncommitted changes since {head[:8]}", or_last_commit=True)
    if fork is None:
        return Base(None, f"all files (this branch shares no commit with {_short(others[0])})")
    what = "unpushed changes" if current in refs else "changes"
    return Base(fork, f"{what} since the merge base with {_short(others[0])} ({fork[:8]})")


def _default_branch_refs(root: Path) -> list[str]:
    """The default branch, on the remote and here: either may be ahead of the other."""
    listing = git.ask(
        root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    targets = dict(line.partition(" ")[::2] for line in (listing or "").splitlines())
    remotes = {ref.split("/")[2] for ref in targets if ref.startswith("refs/remotes/")}
    places = [f"refs/remotes/{name}/" for name in sorted(remotes, key=lambda r: (r != "origin", r))]
    declared = [targets.get(f"{place}HEAD", "").removeprefix(place) for place in places]
    for branch in filter(None, [*declared, *_USUAL_DEFAULT_BRANCHES]):
        on_remotes = [place + branch for place in places if place + branch in targets]
        here = [f"refs/heads/{branch}"] if f"refs/heads/{branch}" in targets else []
        if refs := on_remotes[:1] + here:
            return refs
    return []


def _upstream(root: Path) -> str | None:
    return git.ask(root, "rev-parse", "--symbolic-full-name", "@{upstream}")


def _short(ref: str) -> str:
    return ref.split("/", 2)[-1]


def _is_shallow(root: Path) -> bool:
    return git.ask(root, "rev-parse", "--is-shallow-repository") == "true"


def _not_found(root: Path, label: str) -> InputError:
    return InputError(
        f"cannot find {label} in {root}",
        remedy="Fetch it (`git fetch origin BRANCH`), or name another commit with --base.",
    )


def _too_shallow(missing: str) -> InputError:
    return InputError(
        f"this is a shallow clone, and it lacks {missing}",
        remedy="Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`.\n"
        "In CI, set `fetch-depth: 0` (actions/checkout) or `GIT_DEPTH: 0` (GitLab).",
    )
