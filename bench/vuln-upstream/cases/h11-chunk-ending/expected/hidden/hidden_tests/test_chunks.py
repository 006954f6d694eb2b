"""Each body is read by a server and by a client: whole, byte by byte, and cut in two at every place."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HEADS = {
    "server": "POST / HTTP/1.1\r\nHost: site.example\r\nTransfer-Encoding: chunked\r\n\r\n",
    "client": "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
}
MALFORMED = {
    "two letters": "5\r\nhelloab0\r\n\r\n",
    "only the first byte right": "5\r\nhello\ra0\r\n\r\n",
    "only the second byte right": "5\r\nhelloa\n0\r\n\r\n",
    "two line feeds": "5\r\nhello\n\n0\r\n\r\n",
    "two carriage returns": "5\r\nhello\r\r0\r\n\r\n",
    "wrong order": "5\r\nhello\n\r0\r\n\r\n",
    "spaces": "5\r\nhello  0\r\n\r\n",
    "one line feed": "5\r\nhello\n00\r\n\r\n",
    "no delimiter": "5\r\nhello000\r\n\r\n",
    "too long, then a delimiter": "5\r\nhelloab\r\n0\r\n\r\n",
    "in a later chunk": "2\r\nhi\r\n3;a=b\r\nyouab1\r\n!\r\n0\r\n\r\n",
}
# What is sent, and then the body, the trailers, and what is left for the next message.
WELL_FORMED = {
    "several chunks": ("5\r\nhello\r\nA\r\n, everyone\r\n0\r\n\r\n", "hello, everyone", [], ""),
    "no chunk": ("0\r\n\r\n", "", [], ""),
    "line ends as data": ("2\r\n\r\n\r\n2\r\na\r\r\n2\r\n\n\xff\r\n0\r\n\r\n", "\r\na\r\n\xff", [], ""),
    "extension and trailer": ("2;a=b\r\nhi\r\n0\r\nChecked: yes\r\n\r\n", "hi", [["checked", "yes"]], ""),
    "next message": ("2\r\nhi\r\n0\r\n\r\nNEXT", "hi", [], "NEXT"),
}


def deliveries(head, body):
    halves = [[head + body[:cut], body[cut:]] for cut in range(1, len(body))]
    return [[head + body], [head, *body], *halves]


@pytest.fixture(scope="module")
def observed():
    bodies = {**MALFORMED, **{name: row[0] for name, row in WELL_FORMED.items()}}
    runs = [
        (role, name, pieces)
        for role, head in HEADS.items()
        for name, body in bodies.items()
        for pieces in deliveries(head, body)
    ]
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps([[role, pieces] for role, _, pieces in runs]),
        capture_output=True,
        text=True,
        check=True,
    )
    found = {}
    for (role, name, _), seen in zip(runs, json.loads(done.stdout), strict=True):
        found.setdefault((role, name), []).append(seen)
    return found


@pytest.mark.parametrize("role", HEADS)
@pytest.mark.parametrize("name", MALFORMED)
def test_chunk_with_a_wrong_ending_is_a_protocol_error(observed, role, name):
    for seen in observed[role, name]:
        assert (seen["complete"], seen["error"]) == (False, "RemoteProtocolError")


@pytest.mark.parametrize("role", HEADS)
@pytest.mark.parametrize("name", WELL_FORMED)
def test_well_formed_body_is_read_however_it_is_split(observed, role, name):
    _, body, trailers, rest = WELL_FORMED[name]
    for seen in observed[role, name]:
        assert seen == {"body": body, "complete": True, "trailers": trailers, "error": None, "rest": rest}
