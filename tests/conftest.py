import logging
import os
import sys
from functools import cache

import pytest
from hypothesis import settings

from codegenie.cli.main import invoke
from codegenie.core.log import logger
from codegenie.runner import Runner
from codegenie.sandbox.engine import NoEngine, connect, docker_is_installed
from tests.mining.registry import Registry
from tests.support import Result, ToyBench

if sys.platform == "linux":  # tests never pull
    os.environ.setdefault("CODEGENIE_BASE_IMAGE", "local")
os.environ.pop("GITHUB_STEP_SUMMARY", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

NO_DOCKER = "Docker is not installed"


@cache
def engine_trouble():
    try:
        connect()[0].close()
    except NoEngine as error:
        return str(error)
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and engine_trouble():
        if docker_is_installed() or os.environ.get("CI") == "true":
            pytest.fail(engine_trouble(), pytrace=False)
        pytest.skip(NO_DOCKER)


def pytest_terminal_summary(terminalreporter):
    skipped = [
        report for report in terminalreporter.stats.get("skipped", []) if NO_DOCKER in str(report.longrepr)
    ]
    if skipped:
        terminalreporter.write_line(
            f"{NO_DOCKER}, so {len(skipped)} container tests were skipped.", yellow=True
        )


@pytest.fixture
def toy(tmp_path):
    """A bench with no cases yet, in tmp_path/bench/toy."""
    return ToyBench(tmp_path)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in tmp_path, within this process, which saves starting Python and importing scipy."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        return Result(invoke([str(argument) for argument in arguments]), *capsys.readouterr())

    yield call
    logger.handlers = [logging.NullHandler()]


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
def run_toy(toy):
    """Signs the toy bench and runs a shell command on it, uncached and unchained. Returns the report."""
    from codegenie.benches.bench import load_bench
    from codegenie.benches.suts import command_sut

    def run(command, isolation="container", caps=None, **options):
        bench = load_bench(toy.sign().folder)
        with Runner(isolation=isolation) as runner:
            return runner.execute(runner.plan_for(bench, command_sut(command), caps=caps), **options)

    return run
