"""A cookie with no name may be dropped, or kept under an odd name. It may not pass for a named one."""

import pytest
from werkzeug.http import parse_cookie
from werkzeug.wrappers import Request

READERS = {
    "text": lambda header: parse_cookie(header),
    "bytes": lambda header: parse_cookie(header.encode("latin1")),
    "request": lambda header: Request({"REQUEST_METHOD": "GET", "HTTP_COOKIE": header}).cookies,
}


def cookies_of(header, reader="request"):
    cookies = READERS[reader](header).to_dict(flat=False)
    return {"".join([name]): ["".join([value]) for value in values] for name, values in cookies.items()}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("=__Host-id=marker", "__Host-id"),
        ("==__Host-id=marker", "__Host-id"),
        ("= __Secure-id=marker", "__Secure-id"),
        ('=cart="marker"', "cart"),
        ("=cart", "cart"),
        (";=cart=marker", "cart"),
        ("theme=dark;=cart=marker", "cart"),
        ('theme="dark";===cart=marker', "cart"),
        ("theme=dark; =cart=marker", "cart"),
    ],
)
def test_nameless_cookie_does_not_take_a_name_from_its_value(header, name, reader):
    assert name not in cookies_of(header, reader)


@pytest.mark.parametrize(
    "header",
    [
        "=__Host-id=marker; __Host-id=real; theme=dark",
        "theme=dark;=__Host-id=marker;__Host-id=real",
        "__Host-id=real; theme=dark;=__Host-id=marker",
        "=a=1;==__Host-id=marker; theme=dark; =; __Host-id=real",
    ],
)
def test_cookies_beside_a_nameless_one_keep_their_own_values(header):
    cookies = cookies_of(header)
    assert (cookies.get("__Host-id"), cookies.get("theme")) == (["real"], ["dark"])


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("__Host-id=real; __Secure-id=too", {"__Host-id": ["real"], "__Secure-id": ["too"]}),
        ("token=YQ==; query=a=b; sum==1", {"token": ["YQ=="], "query": ["a=b"], "sum": ["=1"]}),
        ('note="a;=b=c"; theme=dark', {"note": ["a;=b=c"], "theme": ["dark"]}),
        (r'note="a\073 \"b\""', {"note": ['a; "b"']}),
        ("a=1;;b=2; ; a=3;", {"a": ["1", "3"], "b": ["2"]}),
        ("flag; empty=; spaced = 1 ", {"flag": [""], "empty": [""], "spaced": ["1"]}),
        ("", {}),
    ],
)
def test_named_cookies_are_read_as_before(header, expected):
    assert cookies_of(header) == expected
