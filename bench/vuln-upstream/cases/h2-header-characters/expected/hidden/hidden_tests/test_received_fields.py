"""The peer's frames are written by hand here, so nothing depends on what h2 is willing to send."""

import json
import os
import subprocess
from pathlib import Path

import pytest

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HEADERS, SETTINGS, PUSH_PROMISE = 1, 4, 5
END_STREAM, END_HEADERS = 1, 4
REQUEST = [[":method", "GET"], [":scheme", "https"], [":authority", "site.example"], [":path", "/"]]
PLACES = ["request", "trailers", "response", "informational", "push", "decoded request"]
FORBIDDEN = {
    "line end in a value": ["x-note", "a\r\nmarker: 1"],
    "line feed in a value": ["x-note", "a\nmarker"],
    "carriage return in a value": ["x-note", "a\rmarker"],
    "zero in a value": ["x-note", "a\0marker"],
    "line end in a cookie": ["cookie", "a=1\r\nmarker: 1"],
    "line end in a name": ["x-note\r\nmarker", "1"],
    "colon in a name": ["marker:x", "1"],
    "space in a name": ["x marker", "1"],
    "tab in a name": ["x\tmarker", "1"],
    "zero in a name": ["x\0marker", "1"],
    "delete in a name": ["x\x7fmarker", "1"],
    "high byte in a name": ["x\xe9marker", "1"],
    "capital in a name": ["x-Marker", "1"],
    "space before a value": ["x-note", " a"],
    "tab after a value": ["x-note", "a\t"],
    "empty name": ["", "1"],
}
VALID = [
    ["x-empty", ""],
    ["x-inner", "a b\tc"],
    ["x-text", "caf\xc3\xa9 \x85\xff!"],
    ["link", '<https://site.example:8443/A?b=%0d%0a>; rel="next"'],
    ["x_0.9!#$%&'*+^`|~", "1"],
]


def frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def encoded(fields):
    """Write short fields as literals of HPACK, which are neither indexed nor compressed."""
    literals = (f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in fields)
    return "".join(literals).encode("latin-1")


def blocks_of(place, fields):
    if place == "trailers":
        return [REQUEST, fields]
    status = {"response": "200", "informational": "103"}.get(place)
    return [([[":status", status]] if status else REQUEST) + fields]


def run_of(place, blocks, **settings):
    settings["client_side"] = place in ("response", "informational", "push")
    if place == "decoded request":
        settings["header_encoding"] = "latin-1"
    data = (b"" if settings["client_side"] else PREFACE) + frame(SETTINGS, 0, 0, b"")
    for number, block in enumerate(blocks):
        if place == "push":
            data += frame(PUSH_PROMISE, END_HEADERS, 1, (2).to_bytes(4, "big") + encoded(block))
        else:
            data += frame(HEADERS, END_HEADERS | (END_STREAM if number else 0), 1, encoded(block))
    return [settings, data.hex()]


@pytest.fixture(scope="module")
def observed():
    runs = {}
    for place in PLACES:
        runs[place, "valid"] = run_of(place, blocks_of(place, VALID))
        for name, field in FORBIDDEN.items():
            runs[place, name] = run_of(place, blocks_of(place, [field]))
    for name, field in FORBIDDEN.items():
        runs["unvalidated", name] = run_of("request", [[*REQUEST, field]], validate_inbound_headers=False)
    for pseudo, _ in REQUEST:
        block = [[name, value + "\r\nmarker" * (name == pseudo)] for name, value in REQUEST]
        runs["pseudo", pseudo] = run_of("request", [block])
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps(list(runs.values())),
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(zip(runs, json.loads(done.stdout), strict=True))


@pytest.mark.parametrize("name", FORBIDDEN)
def test_forbidden_field_is_refused_in_every_kind_of_block(observed, name):
    assert {place: observed[place, name] for place in PLACES} == dict.fromkeys(PLACES, "ProtocolError")


@pytest.mark.parametrize("name", [name for name, _ in REQUEST])
def test_line_end_in_a_pseudo_header_is_refused(observed, name):
    assert observed["pseudo", name] == "ProtocolError"


@pytest.mark.parametrize("place", PLACES)
def test_valid_fields_arrive_unchanged(observed, place):
    assert observed[place, "valid"] == blocks_of(place, VALID)


def test_nothing_is_refused_or_changed_with_validation_off(observed):
    for name, field in FORBIDDEN.items():
        assert observed["unvalidated", name] == [[*REQUEST, field]]
