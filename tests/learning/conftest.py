import pytest

from review_support import Branch


@pytest.fixture
def branch(repo):
    return Branch(repo)
