import pytest

from tests.authoring.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def mine(cli, repo):
    """Mines the repository, without containers unless it is told otherwise."""

    def call(*options, isolation="subprocess"):
        return cli("case", "mine", repo.folder, "--isolation", isolation, *options)

    return call
