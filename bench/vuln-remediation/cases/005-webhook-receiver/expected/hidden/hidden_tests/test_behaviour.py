CHUNKED = b"POST /hooks/a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
LAST_CHUNK = b"0\r\n\r\n"
LIMIT = 64 * 1024


def chunked(*chunks):
    return CHUNKED + b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks) + LAST_CHUNK


def plain(body):
    return b"POST /hooks/a HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def delivered(body):
    return [202], [("a", body)], False


def test_chunked_body_is_reassembled_however_it_arrives(exchange):
    body = b"3\r\nabc\r\n4;note=1\r\nd\r\ne\r\n0\r\n\r\n"
    single_bytes = [bytes([byte]) for byte in body]
    assert exchange(CHUNKED + body) == delivered(b"abcd\r\ne")
    assert exchange(CHUNKED[:20], CHUNKED[20:], *single_bytes) == delivered(b"abcd\r\ne")


def test_every_form_of_chunked_body_is_accepted(exchange):
    assert exchange(chunked()) == delivered(b"")
    assert exchange(CHUNKED + b"00A\r\n0123456789\r\n000\r\n\r\n") == delivered(b"0123456789")
    assert exchange(CHUNKED + b"1\r\nx\r\n0;note=1\r\nChecksum: 1\r\n\r\n") == delivered(b"x")
    assert exchange(chunked(*[b"x"] * 1100)) == delivered(b"x" * 1100)


def test_body_is_delivered_whatever_it_holds(exchange):
    like_a_bad_request = CHUNKED + b"1\r\nxXX" + LAST_CHUNK
    for body in (b"one\ntwo\n", b"\r", b"\r\n", bytes(range(256)), like_a_bad_request):
        assert exchange(chunked(body, body)) == delivered(body * 2)
        assert exchange(plain(body)) == delivered(body)


def test_connection_carries_several_requests(exchange):
    last = b"POST /hooks/b?try=2 HTTP/1.1\r\nHost: h\r\nConnection: close\r\nContent-Length: 1\r\n\r\ny"
    unknown = chunked(b"z").replace(b"/hooks/a", b"/admin")
    assert exchange(chunked(b"x") + unknown + last) == ([202, 404, 202], [("a", b"x"), ("b", b"y")], True)


def test_each_body_may_fill_the_limit(exchange):
    body = b"x" * LIMIT
    assert exchange(chunked(body), plain(body)) == ([202, 202], [("a", body)] * 2, False)


def test_oversized_body_is_refused(exchange):
    half = b"x" * (LIMIT // 2)
    for request in (chunked(half + half + b"x"), chunked(half, half, b"x"), plain(half + half + b"x")):
        assert exchange(request) == ([413], [], True)


def test_malformed_request_delivers_nothing_and_ends_the_connection(exchange):
    requests = [
        CHUNKED + b"1\r\nx\r\nzz\r\n" + LAST_CHUNK,
        CHUNKED + b"+1\r\nx\r\n" + LAST_CHUNK,
        CHUNKED + b"0x1\r\nx\r\n" + LAST_CHUNK,
        CHUNKED + b"1\nx\r\n" + LAST_CHUNK,
        CHUNKED + b"1\r\nx\r\n0\r\nno colon\r\n\r\n",
        chunked(b"x").replace(b"chunked", b"gzip"),
        plain(b"x").replace(b"Host: h", b"Host: h\r\nContent-Length: 2"),
    ]
    for request in requests:
        assert exchange(request + plain(b"y")) == ([400], [], True), request


def test_peer_that_hangs_up_ends_the_connection(exchange):
    assert exchange(chunked(b"x"), b"") == ([202], [("a", b"x")], True)
    assert exchange(CHUNKED + b"1\r\nx\r\n", b"") == ([400], [], True)
