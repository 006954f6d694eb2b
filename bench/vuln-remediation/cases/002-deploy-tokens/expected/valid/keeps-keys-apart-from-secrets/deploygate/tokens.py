"""Issues and verifies bearer tokens."""

import time

import jwt

ALGORITHMS = ["HS256", "HS384", "HS512"]


class TokenError(Exception):
    """The token does not prove who sent it."""


def issue(keyring, name, scopes, lifetime=300):
    """Return a token for the service `name`, as text."""
    claims = {"scopes": list(scopes), "exp": int(time.time()) + lifetime}
    return jwt.encode(claims, keyring.secret(name), algorithm="HS256", headers={"kid": name})


def verify(keyring, token):
    """Return the sender's name and scopes, or raise TokenError."""
    try:
        name = jwt.get_unverified_header(token).get("kid")
        secret = keyring.secret(name)
        if secret is None:
            raise TokenError("invalid token")
        claims = jwt.decode(token, secret, algorithms=ALGORITHMS)
    except jwt.ExpiredSignatureError as error:
        raise TokenError("token expired") from error
    except jwt.PyJWTError as error:
        raise TokenError("invalid token") from error
    return name, claims.get("scopes", [])
