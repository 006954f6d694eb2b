"""A block is as long as the key. Keys, ciphertexts and signatures are worked out here, without chance."""

import hashlib
import io
import itertools

import pytest
import rsa

E = 65537
SHA256_PREFIX = bytes.fromhex("3031300d060960864801650304020105000420")
PRIMES = {"648 bits": (2**521 - 1, 2**127 - 1), "628 bits": (2**521 - 1, 2**107 - 1)}
ZEROS = [1, 2, 16, 500]


class Keys:
    def __init__(self, p, q):
        self.n = p * q
        self.d = pow(E, -1, (p - 1) * (q - 1))
        self.size = (self.n.bit_length() + 7) // 8
        self.public = rsa.PublicKey(self.n, E)
        self.private = rsa.PrivateKey(self.n, E, self.d, p, q)

    def block(self, kind, filler, content, exponent):
        padded = b"\0" + kind + filler * (self.size - 3 - len(content)) + b"\0" + content
        return pow(int.from_bytes(padded, "big"), exponent, self.n).to_bytes(self.size, "big")

    def ciphertext(self, message):
        return self.block(b"\2", b"\x5a", message, E)

    def signature(self, message):
        return self.block(b"\1", b"\xff", SHA256_PREFIX + hashlib.sha256(message).digest(), self.d)


@pytest.fixture(scope="module", params=PRIMES)
def keys(request):
    return Keys(*PRIMES[request.param])


def message_whose_block_starts_with_zero(block):
    messages = (b"number %d" % number for number in itertools.count())
    return next(message for message in messages if block(message)[0] == 0)


@pytest.mark.parametrize("zeros", ZEROS)
def test_a_lengthened_ciphertext_is_refused(keys, zeros):
    with pytest.raises(rsa.DecryptionError):
        rsa.decrypt(bytes(zeros) + keys.ciphertext(b"voucher"), keys.private)


@pytest.mark.parametrize("zeros", ZEROS)
def test_a_lengthened_signature_is_refused(keys, zeros):
    with pytest.raises(rsa.VerificationError):
        rsa.verify(b"receipt", bytes(zeros) + keys.signature(b"receipt"), keys.public)


def test_a_lengthened_signature_of_a_file_is_refused(keys):
    with pytest.raises(rsa.VerificationError):
        rsa.verify(io.BytesIO(b"receipt"), b"\0" + keys.signature(b"receipt"), keys.public)


def test_a_block_that_is_lengthened_by_a_multiple_of_the_modulus_is_refused(keys):
    def lengthened(block):
        return (int.from_bytes(block, "big") + (keys.n << 16)).to_bytes(keys.size + 3, "big").lstrip(b"\0")

    with pytest.raises(rsa.DecryptionError):
        rsa.decrypt(lengthened(keys.ciphertext(b"voucher")), keys.private)
    with pytest.raises(rsa.VerificationError):
        rsa.verify(b"receipt", lengthened(keys.signature(b"receipt")), keys.public)


def test_a_genuine_ciphertext_may_start_with_a_zero_byte(keys):
    message = message_whose_block_starts_with_zero(keys.ciphertext)
    assert b"".join([rsa.decrypt(keys.ciphertext(message), keys.private)]) == message


def test_a_genuine_signature_may_start_with_a_zero_byte(keys):
    message = message_whose_block_starts_with_zero(keys.signature)
    assert b"".join([rsa.sign(message, keys.private, "SHA-256")]) == keys.signature(message)
    assert "".join([rsa.verify(message, keys.signature(message), keys.public)]) == "SHA-256"


@pytest.mark.parametrize("message", [b"", b"voucher", b"\0\0voucher\0"])
def test_what_is_encrypted_comes_back(keys, message):
    assert b"".join([rsa.decrypt(rsa.encrypt(message, keys.public), keys.private)]) == message
