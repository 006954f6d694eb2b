"""One signature on the curve P-192, written in its correct encoding and in others."""

import hashlib

import pytest
from ecdsa import BadSignatureError, NIST192p, NIST521p, VerifyingKey
from ecdsa.der import UnexpectedDER
from ecdsa.util import sigdecode_der

ORDER = b"order 17"
PUBLIC_KEY = bytes.fromhex(
    "0ce01de0641c8e538ac09e4ba8782021d5c2c3fdc8a063fffb02b9c484291a0f8b87a47a8a23b597ec4fb6a04851892a"
)
R = bytes.fromhex("00dafebf5828783f2ad35534631588a3f629a70fb16982a888")
S = bytes.fromhex("31c87b8e75062f3b7bd44e77ae319b160d7482af1b2a37bf")
OTHER_S = bytes.fromhex("00ce3784718af9d0c4842bb187ebad5d2006f7470299a7f072")


def integer(body, length_prefix=b"", missing=0):
    return b"\x02" + length_prefix + bytes([len(body) + missing]) + body


def sequence(body, length_prefix=b"", missing=0):
    return b"\x30" + length_prefix + bytes([len(body) + missing]) + body


PAIR = integer(R) + integer(S)
NOT_DER = {
    "r has a spare zero": sequence(integer(b"\0" + R) + integer(S)),
    "s has a spare zero": sequence(integer(R) + integer(b"\0" + S)),
    "s has several spare zeros": sequence(integer(R) + integer(bytes(3) + S)),
    "r lacks the zero that makes it positive": sequence(integer(R[1:]) + integer(S)),
    "the length of r is in the long form": sequence(integer(R, b"\x81") + integer(S)),
    "the length of s starts with zero": sequence(integer(R) + integer(S, b"\x82\0")),
    "the length of s is overstated": sequence(integer(R) + integer(S, missing=1)),
    "the whole length is in the long form": sequence(PAIR, b"\x81"),
    "the whole length starts with zero": sequence(PAIR, b"\x82\0"),
    "the whole length is overstated": sequence(PAIR, missing=1),
    "the whole length is left open": b"\x30\x80" + PAIR + b"\0\0",
    "a byte follows s": sequence(PAIR + b"\0"),
    "a byte follows the end": sequence(PAIR) + b"\0",
}


@pytest.fixture(scope="module")
def key():
    return VerifyingKey.from_string(PUBLIC_KEY, curve=NIST192p)


@pytest.mark.parametrize("name", NOT_DER)
def test_another_encoding_is_refused(key, name):
    with pytest.raises((BadSignatureError, UnexpectedDER)):
        key.verify(NOT_DER[name], ORDER, sigdecode=sigdecode_der)


def test_another_encoding_is_refused_for_a_digest(key):
    with pytest.raises((BadSignatureError, UnexpectedDER)):
        key.verify_digest(sequence(PAIR, b"\x81"), hashlib.sha1(ORDER).digest(), sigdecode=sigdecode_der)


@pytest.mark.parametrize("s", [S, OTHER_S], ids=["low s", "high s"])
def test_the_correct_encoding_verifies(key, s):
    assert key.verify(sequence(integer(R) + integer(s)), ORDER, sigdecode=sigdecode_der) is True


def test_the_signature_of_another_order_is_refused(key):
    with pytest.raises(BadSignatureError):
        key.verify(sequence(PAIR), b"order 18", sigdecode=sigdecode_der)


def test_a_signature_that_needs_the_long_form_is_read():
    r, s = b"\x01" + b"\x11" * 65, b"\0" + b"\x99" * 65
    numbers = sigdecode_der(sequence(integer(r) + integer(s), b"\x81"), NIST521p.order)
    assert [hex(number) for number in numbers] == ["0x1" + "11" * 65, "0x" + "99" * 65]


def test_numbers_that_are_shorter_than_the_curve_are_read():
    numbers = sigdecode_der(sequence(integer(b"\x7f") + integer(b"\0\x80")), NIST192p.order)
    assert [hex(number) for number in numbers] == ["0x7f", "0x80"]
