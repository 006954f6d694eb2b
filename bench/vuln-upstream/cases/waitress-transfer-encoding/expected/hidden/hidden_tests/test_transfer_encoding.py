"""Only spaces and tabs may pad the name of a transfer coding."""

import pytest

CHUNKS = "6\r\nmarker\r\n0\r\n\r\n"
NEXT = "GET /next HTTP/1.1\r\nHost: app.example\r\n\r\n"


def upload(coding, more=""):
    return f"POST /upload HTTP/1.1\r\nHost: app.example\r\nTransfer-Encoding:{coding}\r\n{more}\r\n{CHUNKS}"


ODD_BYTES = "\x0b\x0c\x1c\x1f\x85\xa0"
LOOKALIKES = [
    *(f" {odd}chunked" for odd in ODD_BYTES),
    *(f" chunked{odd}" for odd in ODD_BYTES),
    "\x0b chunked",
    " chunked \xa0 ",
    " ,\x85chunked",
    " chunked\x0c,",
    "\r\n \x0bchunked",
    " unknown",
]
PROPER = [" chunked", "chunked", "  chunked  ", "\tchunked\t", " Chunked", " CHUNKED"]
NOTES = ["plain", "two words\tand a tab", "caf\xc3\xa9 menu", "a\xc2\xa0b \xc3\x85 c", ""]


@pytest.fixture(scope="module")
def seen(observe):
    length = f"Content-Length: {len(CHUNKS + NEXT)}\r\n"
    return observe(
        {coding: upload(coding, length) + NEXT for coding in LOOKALIKES}
        | {f"alone{coding}": upload(coding) for coding in LOOKALIKES}
        | {coding: upload(coding) + NEXT for coding in PROPER}
        | {f"note {note}": upload(" chunked", f"X-Note: {note}\r\n") for note in NOTES}
        | {"length": "POST /upload HTTP/1.1\r\nHost: app.example\r\nContent-Length: 6\r\n\r\nmarker" + NEXT}
    )


@pytest.mark.parametrize("coding", LOOKALIKES)
def test_coding_that_only_looks_like_chunked_is_refused(seen, coding):
    for answer in (seen[coding], seen[f"alone{coding}"]):
        assert answer["served"] == []
        assert answer["statuses"] != []
        assert answer["statuses"][0] >= 400


@pytest.mark.parametrize("name", [*PROPER, "length"])
def test_proper_upload_is_served_and_so_is_the_next_request(seen, name):
    assert seen[name]["served"] == [["/upload", "marker", None], ["/next", "", None]]


@pytest.mark.parametrize("note", NOTES)
def test_other_headers_arrive_unchanged(seen, note):
    assert seen[f"note {note}"]["served"] == [["/upload", "marker", note]]
