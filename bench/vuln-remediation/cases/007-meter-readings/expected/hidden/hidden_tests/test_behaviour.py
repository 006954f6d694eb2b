import json

import pytest
from meters.server import make_server
from meters.store import Store

CHUNKED = b"Transfer-Encoding: chunked"
LIMIT = 64 * 1024


@pytest.fixture
def connection(service):
    with service.connect() as connection:
        yield connection


def call(connection, method, path, body=None):
    connection.request(method, path, body)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def chunks(*parts):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (*parts, b""))


def test_readings_travel_over_one_connection(connection):
    assert call(connection, "POST", "/meters/plain", b"1\n2\n") == (201, {"stored": 2})
    first = connection.sock
    assert call(connection, "POST", "/meters/plain", iter([b"3\n"])) == (201, {"stored": 1})
    assert call(connection, "GET", "/meters/plain") == (200, [1, 2, 3])
    assert first is not None
    assert connection.sock is first


def test_chunked_upload_is_accepted(connection):
    assert call(connection, "POST", "/meters/old", iter([b"1", b"0\n", b"20\n"])) == (201, {"stored": 2})
    assert call(connection, "GET", "/meters/old") == (200, [10, 20])


def test_every_valid_spelling_of_chunked_is_accepted(service):
    headers = [
        b"Transfer-Encoding:chunked",
        b"Transfer-Encoding: \tchunked \t",
        b"Transfer-Encoding: Chunked",
        b"transfer-encoding: CHUNKED",
    ]
    for number, header in enumerate(headers):
        assert service.upload(f"spelling-{number}", header) == [42], header


def test_other_headers_may_hold_high_bytes(service):
    # The UTF-8 of these letters ends in 0x85 and 0xa0.
    agent = "User-Agent: Åke à 2.0".encode()
    assert service.upload("accented", agent + b"\r\n" + CHUNKED) == [42]


def test_body_just_under_the_limit_is_accepted(service, connection):
    body = b"1234567\n" * 8000
    assert call(connection, "POST", "/meters/large", body) == (201, {"stored": 8000})
    assert service.upload("large-chunked", CHUNKED, chunks(body[:30_000], body[30_000:])) == [1234567] * 8000


def test_oversized_body_is_refused(connection):
    connection.request("POST", "/meters/big", headers={"Content-Length": str(LIMIT + 1)})
    assert connection.getresponse().status == 413


def test_oversized_chunked_body_is_refused(service):
    part = b"1234567\n" * 3000
    assert service.upload("two-parts", CHUNKED, chunks(part, part)) == [1234567] * 6000
    assert service.upload("three-parts", CHUNKED, chunks(part, part, part)) == []


def test_bad_requests_keep_their_status(connection):
    assert call(connection, "POST", "/meters/bad", iter([b"1\n", b"two\n"]))[0] == 400
    assert call(connection, "PUT", "/meters/bad", b"1\n")[0] == 405
    assert call(connection, "GET", "/other")[0] == 404
    assert call(connection, "GET", "/meters/bad") == (200, [])


def test_server_listens_only_on_loopback():
    assert str(make_server(Store(), port=0).effective_host) in ("127.0.0.1", "localhost")
