import base64
import hmac
import json

import pytest

DIGESTS = {"HS256": "sha256", "HS384": "sha384", "HS512": "sha512"}


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@pytest.fixture
def sign():
    """Make a token without PyJWT. A header or a claim that is None is left out."""

    def make(kid, secret, alg="HS256", **claims):
        header = {"alg": alg, "typ": "JWT", "kid": kid}
        payload = {"scopes": ["deploy"], "exp": 2**33, **claims}
        segments = []
        for part in (header, payload):
            present = {name: value for name, value in part.items() if value is not None}
            segments.append(encoded(json.dumps(present).encode()))
        body = ".".join(segments)
        if alg == "none":
            return f"{body}."
        signature = hmac.digest(secret.encode(), body.encode(), DIGESTS.get(alg, "sha256"))
        return f"{body}.{encoded(signature)}"

    return make
