"""The text of an asymmetric key is no HMAC secret. All keys here were made for these tests."""

import base64
import hmac
import json
from pathlib import Path

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

ED25519 = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
P256 = ec.derive_private_key(123456789, ec.SECP256R1())


def pem(key, form, encryption=None):
    return key.private_bytes(Encoding.PEM, form, encryption or NoEncryption()).decode()


KEYS = {
    **json.loads(Path(__file__).with_name("public_keys.json").read_text()),
    "private-pkcs8": pem(ED25519, PrivateFormat.PKCS8),
    "private-encrypted": pem(P256, PrivateFormat.PKCS8, BestAvailableEncryption(b"made up")),
    "private-ec": pem(P256, PrivateFormat.TraditionalOpenSSL),
    "private-rsa": pem(rsa.generate_private_key(65537, 1024), PrivateFormat.TraditionalOpenSSL),
    "private-openssh": pem(ED25519, PrivateFormat.OpenSSH),
}
SECRETS = [
    b"a made-up secret",
    b"ssh-gateway shared secret",
    b"-----made-up-----secret-----",
    b"not a PUBLIC KEY and not a CERTIFICATE",
    b"bWFkZS11cCBzZWNyZXQgaW4gYmFzZTY0IQ==",
    bytes(range(255, 191, -1)),
]


def segment(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signature(text, secret, bits=256):
    return segment(hmac.digest(secret, text.encode(), f"sha{bits}"))


def token(secret, bits=256):
    text = segment(b'{"typ":"JWT","alg":"HS%d"}' % bits) + "." + segment(b'{"sub":"marker"}')
    return text + "." + signature(text, secret, bits)


@pytest.mark.parametrize("name", KEYS)
def test_a_key_does_not_verify_an_hmac_token(name):
    with pytest.raises(jwt.InvalidKeyError):
        jwt.decode(token(KEYS[name].encode()), KEYS[name], algorithms=["HS256", "EdDSA"])


@pytest.mark.parametrize("name", KEYS)
def test_a_key_does_not_sign_an_hmac_token(name):
    with pytest.raises(jwt.InvalidKeyError):
        jwt.encode({"sub": "marker"}, KEYS[name].encode(), algorithm="HS256")


@pytest.mark.parametrize("bits", [256, 384, 512])
def test_a_key_is_refused_when_hmac_is_all_that_is_allowed(bits):
    key = KEYS["openssh-p256"].encode()
    with pytest.raises(jwt.InvalidKeyError):
        jwt.PyJWS().decode(token(key, bits), key, algorithms=[f"HS{bits}"])


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_an_ordinary_secret_signs_and_verifies(secret):
    text, _, signed = "".join([jwt.encode({"sub": "ann"}, secret, algorithm="HS256")]).rpartition(".")
    assert signed == signature(text, secret)
    claims = jwt.decode(token(secret), secret, algorithms=["HS256", "EdDSA"])
    assert json.dumps(claims) == '{"sub": "marker"}'


@pytest.mark.parametrize(("key", "algorithm"), [(ED25519, "EdDSA"), (P256, "ES256")], ids=["EdDSA", "ES256"])
def test_a_key_still_works_with_its_own_algorithm(key, algorithm):
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    signed = jwt.encode({"sub": "ann"}, pem(key, PrivateFormat.PKCS8), algorithm=algorithm)
    assert json.dumps(jwt.decode(signed, public, algorithms=["HS256", algorithm])) == '{"sub": "ann"}'
