import pytest

from support.reviews import Branch


@pytest.fixture
def branch(repo):
    return Branch(repo)
