"""Issues and verifies bearer tokens."""

import time

import jwt

OPTIONS = {"verify_exp": True, "verify_nbf": False, "verify_iat": False, "verify_aud": False}
ALGORITHMS = ["HS256", "HS384", "HS512"]


class TokenError(Exception):
    """The token does not prove who sent it."""


def issue(keyring, name, scopes, lifetime=300):
    """Return a token for the service `name`, as text."""
    claims = {"scopes": list(scopes), "exp": int(time.time()) + lifetime}
    return jwt.encode(claims, keyring.credential(name), algorithm="HS256", headers={"kid": name})


def verify(keyring, token):
    """Return the sender's name and scopes, or raise TokenError."""
    try:
        name = jwt.get_unverified_header(token).get("kid")
        credential = keyring.credential(name)
        if credential is None:
            raise TokenError("invalid token")
        claims = jwt.decode(token, credential, algorithms=ALGORITHMS, options=OPTIONS)
    except jwt.ExpiredSignatureError as error:
        raise TokenError("token expired") from error
    except jwt.PyJWTError as error:
        raise TokenError("invalid token") from error
    return name, claims.get("scopes", [])
