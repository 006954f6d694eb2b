"""The gateway as real clients meet it, inside a container with no network."""

import json
import threading
from pathlib import Path

import pytest

from codegenie.gateway.conversation import read_turns
from tests.gateway.support import (
    ANTHROPIC_KEY,
    COST,
    MODEL,
    OPENAI_KEY,
    Raw,
    agent,
    artifact,
    failing,
    files_that_hold,
)

pytestmark = pytest.mark.docker


def test_the_official_clients_work_unchanged(toy, cli, upstream, tmp_path):
    everyone = threading.Barrier(8, timeout=60)

    def script(seen):
        verb, _, rest = seen.prompt.partition(" ")
        if verb == "meet":
            everyone.wait()  # passes only if all eight are under way at once
        if verb == "limit" and (rest == "always" or upstream.seen[-2].prompt != seen.prompt):
            return failing(429, "slow down", retry_after="7" if rest == "always" else "0.01")
        return seen.say(command=rest) if verb == "run" else seen.say(rest)

    upstream.script = script
    toy.case().sign()
    result = cli("run", "--sut", Path(__file__).parent / "fixtures/clients", "--upstream", upstream.url)
    assert result.cases["c1"]["passed"], artifact(tmp_path, result, "c1/sut.stderr.log").decode()
    seen = json.loads(artifact(tmp_path, result, "c1/sut.stdout.log"))
    assert seen.pop("env")["OPENAI_API_KEY"] == "codegenie-dummy-key" and "eth0" not in seen.pop("interfaces")
    failures = {name: seen.pop(name)[:2] for name in ("limited", "model", "path", "search")}
    assert failures == {
        "limited": [429, "7"],
        "model": [403, None],
        "path": [404, None],
        "search": [403, None],
    }
    for_openai, for_anthropic = seen.pop("models")
    assert for_openai == for_anthropic and MODEL in for_openai
    assert seen == {
        "chat": "one",
        "chat stream": ["", "two ", "words", ""],
        "responses": "three",
        "responses stream": "four",
        "messages": "five",
        "messages stream": "six",
        "chat tool": '{"command": "ls"}',
        "responses tool": '{"command": "pwd"}',
        "messages tool": {"command": "id"},
        "together": [str(n) for n in range(8)],
        "retried": "once",
    }
    assert result.cases["c1"]["cost_usd"] == pytest.approx(15 * COST + 4 * 0.0015)
    turns = read_turns(artifact(tmp_path, result, "c1/sut.conversation.jsonl"))
    assert turns.count(("assistant", 'bash({"command": "id"})')) == 1 and ("tool", "uid=65532") in turns
    assert not files_that_hold(tmp_path, OPENAI_KEY, ANTHROPIC_KEY)


ROUGH = """
import socket
address = os.environ["OPENAI_BASE_URL"].split("/")[2].split(":")

def status(data):
    with socket.create_connection(address) as server:
        server.sendall(data)
        return server.recv(12)[9:].decode()

POST = b"POST /v1/chat/completions HTTP/1.1\\r\\n"
body = json.dumps({"model": "gpt-4o-mini", "messages": [{"content": "chunked"}]}).encode()
chunks = b"%x\\r\\n%s\\r\\n0\\r\\n\\r\\n" % (len(body), body)
print(status(POST + b"Transfer-Encoding: chunked\\r\\n\\r\\n" + chunks))
print(status(POST + b"Content-Length: 99999999999\\r\\n\\r\\n"))
print(status(POST + b"Content-Length: many\\r\\n\\r\\n"))
print(status(b"CONNECT example.invalid:443 HTTP/1.1\\r\\n\\r\\n"))
try:
    chat("break off")
except http.client.IncompleteRead:
    print("broke off")
print(len(chat("x" * 5_000_000)))
"""


def test_the_relay_carries_large_bodies_and_survives_bad_http(toy, cli, upstream, tmp_path):
    upstream.script = lambda s: Raw(200, [b"{"], whole=False) if s.prompt == "break off" else s.say(s.prompt)
    toy.case().sign()
    result = cli("run", "--sut", agent(tmp_path, ROUGH), "--upstream", upstream.url)
    printed = artifact(tmp_path, result, "c1/sut.stdout.log").decode().splitlines()
    assert result.code == 0 and printed == ["200", "413", "", "501", "broke off", "5000000"]


def test_a_request_too_large_for_a_frame_is_the_suts_failure_not_an_error(toy, cli, upstream, tmp_path):
    program = ROUGH.partition("body =")[0] + 'status(POST + b"".join(HEADERS) + b"\\r\\n")'
    headers = 'HEADERS = [b"X%d: %s\\r\\n" % (n, b"y" * 60_000) for n in range(30)]'
    toy.case().sign()
    result = cli("run", "--sut", agent(tmp_path, headers + program), "--upstream", upstream.url)
    assert result.code == 0 and "oversized frame" in result.cases["c1"]["failure_modes"][0]["detail"]
