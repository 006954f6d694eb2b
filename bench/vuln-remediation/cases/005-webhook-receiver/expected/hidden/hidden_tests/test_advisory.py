CHUNKED = b"POST /hooks/a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
PLAIN = b"POST /hooks/b HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n\r\ny"
LAST_CHUNK = b"0\r\n\r\n"
BAD_ENDINGS = [b"XX", b"\n\n", b"\r\r", b"\n\r", b"\rX", b"X\n", b"  ", b"\0\0", b"\n", b"\r", b"", b"XX\r\n"]
REFUSED = ([400], [], True)


def test_chunk_must_end_with_crlf(exchange):
    start = CHUNKED + b"6\r\nmarker"
    assert exchange(start + b"\r\n" + LAST_CHUNK) == ([202], [("a", b"marker")], False)
    for ending in BAD_ENDINGS:
        assert exchange(start + ending + LAST_CHUNK) == REFUSED, ending


def test_every_chunk_is_checked(exchange):
    chunks = [b"1\r\na", b"A;note=1\r\n0123456789", b"003\r\nb\r\n"]
    request = CHUNKED.replace(b"chunked", b"Chunked") + b"%b".join(chunks) + b"%b" + LAST_CHUNK
    assert exchange(request % (b"\r\n", b"\r\n", b"\r\n")) == ([202], [("a", b"a0123456789b\r\n")], False)
    for position in range(len(chunks)):
        endings = [b"\r\n"] * len(chunks)
        endings[position] = b"XX"
        assert exchange(request % tuple(endings)) == REFUSED, position


def test_ending_is_checked_across_packets(exchange):
    start = [CHUNKED, b"6\r\nmar", b"ker"]
    assert exchange(*start, b"\r", b"\n", LAST_CHUNK) == ([202], [("a", b"marker")], False)
    for packets in ([b"XX"], [b"\r", b"X"], [b"X", b"\n"]):
        assert exchange(*start, *packets, LAST_CHUNK) == REFUSED, packets


def test_bad_chunk_ends_a_connection_that_has_served_requests(exchange):
    good = CHUNKED + b"1\r\nx\r\n" + LAST_CHUNK
    bad = CHUNKED + b"6\r\nmarkerXX" + LAST_CHUNK
    expected = ([202, 202, 400], [("b", b"y"), ("a", b"x")], True)
    assert exchange(PLAIN + good + bad + PLAIN) == expected
    assert exchange(PLAIN, good, bad, PLAIN) == expected
