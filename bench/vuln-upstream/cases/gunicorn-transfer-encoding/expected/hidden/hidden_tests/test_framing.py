"""A doubtful request may be refused or answered. What follows it on the connection may not be served."""

import pytest

CHUNKS = "4\r\ntext\r\n0\r\n\r\n"
MARKER = "GET /marker HTTP/1.1\r\nHost: app.example\r\n\r\n"
CODING = "Transfer-Encoding: "
LENGTH = f"Content-Length: {len(CHUNKS)}"


def post(*headers, body=CHUNKS, version="1.1"):
    return "\r\n".join([f"POST /upload HTTP/{version}", "Host: app.example", *headers, "", body])


UNDECODABLE = [
    "gzip",
    "Deflate",
    "xchunked",
    '"chunked"',
    "gzip, chunked",
    "chunked, gzip",
    "chunked, chunked",
]
DOUBTFUL = {
    **{f"{coding} with a length": post(CODING + coding, LENGTH) for coding in UNDECODABLE},
    **{f"{coding} without a length": post(CODING + coding, body="") for coding in UNDECODABLE},
    "chunked on two lines": post(CODING + "chunked", CODING + "chunked"),
    "gzip on a line after chunked": post(CODING + "chunked", CODING + "gzip"),
    "unknown coding on a line before chunked": post(CODING + "unknown", CODING + "chunked"),
    "chunked, then a length": post(CODING + "chunked", f"Content-Length: {len(CHUNKS + MARKER)}"),
    "a length, then chunked": post(f"Content-Length: {len(CHUNKS + MARKER)}", CODING + "chunked"),
    "chunked with a length of zero": post("Content-Length: 0", CODING + "chunked"),
    "chunked and a wish to keep the connection": post("Connection: keep-alive", CODING + "chunked", LENGTH),
    "gzip and a wish to keep the connection": post("Connection: keep-alive", CODING + "gzip", LENGTH),
    "chunked in HTTP/1.0": post("Connection: keep-alive", CODING + "chunked", version="1.0"),
}
ORDINARY = {
    "length": post("Content-Length: 4", body="text"),
    "length in HTTP/1.0": post("Connection: keep-alive", "Content-Length: 4", body="text", version="1.0"),
    "chunked": post(CODING + "chunked"),
    "chunked in capitals": post(CODING + "CHUNKED"),
    "chunked with padding": post(CODING + "\tchunked "),
}
OLD_CLIENTS = {
    "identity": post(CODING + "identity", "Content-Length: 4", body="text"),
    "identity ahead of chunked": post(CODING + "identity", CODING + "chunked"),
}


@pytest.fixture(scope="module")
def seen(observe):
    return observe({name: text + MARKER for name, text in (DOUBTFUL | ORDINARY).items()} | OLD_CLIENTS)


@pytest.mark.parametrize("name", DOUBTFUL)
def test_nothing_is_served_after_a_doubtful_request(seen, name):
    assert [path for path, _, _ in seen[name]["served"]] in ([], ["/upload"])


@pytest.mark.parametrize("name", [name for name in DOUBTFUL if "without a length" not in name])
def test_doubtful_request_is_answered_without_an_internal_error(seen, name):
    assert seen[name]["statuses"] != []
    assert 500 not in seen[name]["statuses"]


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_requests_share_a_connection(seen, name):
    assert seen[name]["served"] == [["/upload", "text", None], ["/marker", "", None]]


@pytest.mark.parametrize("name", OLD_CLIENTS)
def test_client_that_names_the_identity_coding_is_served(seen, name):
    assert seen[name]["served"] == [["/upload", "text", None]]
