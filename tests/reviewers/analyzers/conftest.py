import pytest

from bug_hunter.change.collect import collect_change
from bug_hunter.change.skipping import configure
from bug_hunter.reviewers.request import ReviewRequest


@pytest.fixture
def review(repo):
    """Commit `before`, write `after`, and have one reviewer read the difference."""

    def run(reviewer, before, after, *, distrust=False):
        base = repo.commit(before)
        repo.write(after)
        change = collect_change(repo.path.resolve(), base=base, distrust=distrust)
        return reviewer.review(ReviewRequest(change, configure(change)))

    return run


@pytest.fixture
def places(review):
    def run(*args, **options):
        return [(f["file"], f["line"], f["rule"]) for f in review(*args, **options)["findings"]]

    return run
