import threading
from pathlib import Path

import pytest

from codegenie.gateway.access import Access
from codegenie.gateway.live import Live
from codegenie.gateway.service import Service
from codegenie.gateway.settings import Gateway
from tests.gateway.support import ANTHROPIC_KEY, MODEL, OPENAI_KEY, Scripted


@pytest.fixture(autouse=True)
def planted_keys(monkeypatch):
    """No test here can see a real key."""
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", ANTHROPIC_KEY)


@pytest.fixture(autouse=True)
def retries_at_once(monkeypatch):
    monkeypatch.setattr("codegenie.gateway.live.RETRY_AFTER_S", (0, 0, 0))


@pytest.fixture
def upstream():
    server = Scripted()
    yield server
    server.stop()


@pytest.fixture
def live(upstream):
    """Makes an endpoint before the scripted upstream, with no container."""
    services = []

    def make(models=(MODEL,), timeout_s=60, cassette=None, stop=None, **settings):
        stop, settings = stop or threading.Event(), {"upstream": upstream.url} | settings
        access = Access(Gateway(**settings), {"sut": models}, Path(), {})
        services.append(Service(access, stop, lambda reason: stop.set()))
        return Live(access, "sut", services[-1], timeout_s, cassette)

    yield make
    for service in services:
        service.close()


@pytest.fixture
def run(cli, toy, upstream):
    """Signs the toy bench and runs ./agent on it, with no containers."""

    def call(*more, sut="agent", url=True):
        toy.sign()
        target = ["--upstream", upstream.url] if url else []
        return cli("run", "--sut", sut, "--isolation", "subprocess", "--concurrency", 1, *target, *more)

    return call
