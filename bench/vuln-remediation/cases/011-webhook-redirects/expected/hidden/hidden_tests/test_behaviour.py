import gzip
import hashlib
import hmac
import json
import os
import subprocess

import pytest
from hookrelay.delivery import Relay
from hookrelay.endpoints import Endpoint

# Waiting for a timeout would take half a minute, so this reads the limit off each socket.
PRINT_TIME_LIMITS = """
import json, sys
from hookrelay.delivery import Relay
from hookrelay.endpoints import Endpoint

sockets = []

def note_socket(event, arguments):
    if event == "socket.connect":
        sockets.append(arguments[0])

sys.addaudithook(note_socket)
endpoint = Endpoint(sys.argv[1], "s3cret")
Relay().deliver(endpoint, "order.paid", {})
Relay().probe(endpoint)
print(json.dumps([each.gettimeout() for each in sockets]))
"""


def test_event_arrives_signed(receiver):
    endpoint = Endpoint(receiver.url + "?shop=7", "sécret")

    receipt = Relay().deliver(endpoint, "order.paid", {"city": "Malmö"})

    [request] = receiver.seen
    signature = hmac.new("sécret".encode(), request.body, hashlib.sha256).hexdigest()
    assert (receipt.delivered, receipt.status, receipt.reply) == (True, 200, "noted")
    assert (request.method, request.path) == ("POST", "/hooks?shop=7")
    assert json.loads(request.body) == {"event": "order.paid", "data": {"city": "Malmö"}}
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["X-Hook-Signature"] == "sha256=" + signature


def test_probe_fetches_the_endpoint(receiver):
    receipt = Relay().probe(Endpoint(receiver.url, "s3cret"))

    [request] = receiver.seen
    assert (receipt.status, receipt.reply) == (200, "noted")
    assert (request.method, request.path, request.body) == ("GET", "/hooks", b"")


def test_delivery_is_repeated_under_one_id(receiver):
    receiver.statuses = [503, 502]
    relay = Relay()
    endpoint = Endpoint(receiver.url, "s3cret")

    relay.deliver(endpoint, "order.paid", {})
    relay.deliver(endpoint, "order.paid", {})

    *attempts, next_event = receiver.seen
    assert len(attempts) == 3
    for attempt in attempts:
        assert attempt.body == next_event.body
        assert attempt.headers["X-Hook-Signature"] == next_event.headers["X-Hook-Signature"]
        assert attempt.headers["X-Hook-Id"] == attempts[0].headers["X-Hook-Id"]
    assert next_event.headers["X-Hook-Id"] != attempts[0].headers["X-Hook-Id"]


@pytest.mark.parametrize("failure", [502, 503, 504, None])
def test_passing_failure_is_repeated(send, receiver, failure):
    receiver.statuses = [failure, failure, 201]

    receipt = send(receiver.url)

    assert (receipt.delivered, receipt.status, receipt.reply) == (True, 201, "noted")
    assert len(receiver.seen) == 3


@pytest.mark.parametrize("failure", [503, None])
def test_relay_gives_up_after_three_attempts(send, receiver, failure):
    receiver.statuses = [failure] * 3

    receipt = send(receiver.url)

    assert (receipt.delivered, receipt.status) == (False, failure)
    assert len(receiver.seen) == 3


@pytest.mark.parametrize("status", [400, 404, 500])
def test_refusal_is_not_repeated(send, receiver, status):
    receiver.statuses = [status]

    receipt = send(receiver.url)

    assert (receipt.delivered, receipt.status, receipt.reply) == (False, status, "noted")
    assert len(receiver.seen) == 1


def test_success_may_name_a_location(send, receiver):
    receiver.statuses = [201]
    receiver.reply_headers = {"Location": "/orders/7"}

    receipt = send(receiver.url)

    assert (receipt.delivered, receipt.status) == (True, 201)
    assert len(receiver.seen) == 1


def test_reply_is_shown_as_short_text(send, receiver):
    receiver.reply = gzip.compress(b"\xff" + b"a" * 300)
    receiver.reply_headers = {"Content-Encoding": "gzip"}

    assert send(receiver.url).reply == "\ufffd" + "a" * 199


def test_silent_endpoint_is_not_awaited_for_ever(receiver):
    command = [os.environ["SUBJECT"], "python", "-c", PRINT_TIME_LIMITS, receiver.url]

    limits = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    assert len(receiver.seen) == 2
    assert limits
    assert None not in limits


@pytest.mark.parametrize(
    "url", ["https://shop.example", "HTTP://Shop.Example:8080/hooks?a=1", "https://[2001:db8::1]/hooks"]
)
def test_http_address_is_accepted(url):
    assert Endpoint(url, "s3cret").url == url


@pytest.mark.parametrize(
    "url", ["", "shop.example/hooks", "http:///hooks", "https://:443/", "httpx://shop.example/", "file:///a"]
)
def test_address_needs_an_http_scheme_and_a_host(url):
    with pytest.raises(ValueError, match="not an HTTP address"):
        Endpoint(url, "s3cret")
