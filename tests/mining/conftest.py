import pytest

from tests.authoring.repos import Repo
from tests.mining.registry import Registry


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def registry(monkeypatch, tmp_path):
    """pip, uv and npm reach this registry and no other, and what they download stays in tmp_path."""
    server = Registry()
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
    monkeypatch.setenv("npm_config_registry", server.url)
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    for module in ("sandbox.wheels", "sandbox.packages", "mining.python.resolver"):
        monkeypatch.setattr(f"codegenie.{module}.user_cache", lambda: tmp_path / "downloads")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def mine(cli, repo):
    """Mines the repository, without containers unless it is told otherwise."""

    def call(*options, isolation="subprocess"):
        return cli("case", "mine", repo.folder, "--isolation", isolation, *options)

    return call
