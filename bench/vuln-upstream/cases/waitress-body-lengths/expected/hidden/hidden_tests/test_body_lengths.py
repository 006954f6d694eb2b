"""Lengths and the lines that announce chunks are held to the grammar of RFC 7230."""

import pytest

START = "POST /upload HTTP/1.1\r\nHost: app.example\r\n"
BODY = "marker-text"  # eleven bytes, or b in hexadecimal
NEXT = "GET /next HTTP/1.1\r\nHost: app.example\r\n\r\n"


def with_length(length):
    return f"{START}Content-Length: {length}\r\n\r\n{BODY}"


def chunked(line, last="0"):
    return f"{START}Transfer-Encoding: chunked\r\n\r\n{line}\r\n{BODY}\r\n{last}\r\n\r\n"


MALFORMED = {
    **{f"length {n!a}": with_length(n) for n in ["+11", "-11", "-0", "1_1", "11\xa0", "\x8511", "0xb"]},
    **{f"size {n!a}": chunked(n) for n in ["+b", "-b", "0xb", "0Xb", "0_b", " b", "\x0bb", "b\x0c", "\nb"]},
    **{f"last size {n!a}": chunked("b", n) for n in ["-0", "+0", "0x0", "0_0", "-1"]},
    **{f"extended {n!a}": chunked(n) for n in ["+b;a=1", "b;a\nc", "b;a=1\rc", "b;a=\x01", 'b;a="open']},
    "last extension": chunked("b", "0;a\nc"),
}
WELL_FORMED = {
    **{f"length {n!a}": with_length(n) for n in ["11", "00011", " 11\t"]},
    **{f"size {n!a}": chunked(n) for n in ["b", "B", "000b"]},
    **{f"extended {n!a}": chunked(n) for n in ["b;a", "b;a=1", "b;a=1;c=d", 'b;a="x; y"', r'b;a="x\"y"']},
    **{f"last size {n!a}": chunked("b", n) for n in ["000", "0;done=yes"]},
    "two chunks": f"{START}Transfer-Encoding: chunked\r\n\r\n6\r\nmarker\r\n5\r\n-text\r\n0\r\n\r\n",
    "trailer": chunked("b", "0\r\nX-Sum: 1"),
}


@pytest.fixture(scope="module")
def seen(observe):
    empty = {"empty": f"{START}Content-Length: 0\r\n\r\n"}
    return observe(MALFORMED | {name: text + NEXT for name, text in (WELL_FORMED | empty).items()})


@pytest.mark.parametrize("name", MALFORMED)
def test_request_that_breaks_the_grammar_is_refused(seen, name):
    assert seen[name]["served"] == []
    assert seen[name]["statuses"][:1] == [400]


@pytest.mark.parametrize("name", WELL_FORMED)
def test_well_formed_upload_is_served_and_so_is_the_next_request(seen, name):
    assert seen[name]["served"] == [["/upload", BODY, None], ["/next", "", None]]


def test_length_of_zero_means_no_body(seen):
    assert seen["empty"]["served"] == [["/upload", "", None], ["/next", "", None]]
