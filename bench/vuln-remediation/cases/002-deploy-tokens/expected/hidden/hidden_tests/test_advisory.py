import base64

import pytest
from deploygate.api import authorize
from deploygate.keyring import Keyring
from deploygate.tokens import TokenError, verify

SECRET = "example-secret-of-the-ci-service-0001"
KEY_TYPES = [
    "ssh-ed25519",
    "ssh-ed25519-cert-v01@openssh.com",
    "ssh-dss",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
]


def public_key(key_type):
    """Return a key in OpenSSH's format, with made-up numbers."""
    fields = [key_type.encode(), bytes(range(32))]
    blob = b"".join(len(field).to_bytes(4, "big") + field for field in fields)
    return f"{key_type} {base64.b64encode(blob).decode()}"


@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_public_key_is_not_accepted_as_a_secret(sign, key_type):
    key = public_key(key_type)
    operators = {"oncall": key, "ada": f"{key} ada@laptop", "build": key.replace(" ", "\t")}
    lines = [f"{name} {credential}" for name, credential in operators.items()]
    keyring = Keyring.parse("\n".join([f"ci {SECRET}", *lines]))

    for alg in ("HS256", "HS384", "HS512"):
        assert authorize(keyring, f"Bearer {sign('ci', SECRET, alg)}", "deploy") == (200, "ci")
        for name, credential in operators.items():
            status, _ = authorize(keyring, f"Bearer {sign(name, credential, alg)}", "deploy")
            assert status in (401, 403), (name, alg)


def test_nothing_that_is_public_proves_an_operator(sign):
    key = public_key("ssh-ed25519")
    keyring = Keyring({"ci": SECRET, "oncall": key})
    assert verify(keyring, sign("ci", SECRET)) == ("ci", ["deploy"])

    # A fix that trims or blanks the key leaves a secret that is as easy to guess.
    for guess in (key, key.split()[1], key.removeprefix("ssh-"), "", "None"):
        with pytest.raises(TokenError):
            verify(keyring, sign("oncall", guess))
