"""Lines for the audit log."""

import jwt


def describe(token):
    """Say what a token claims, without trusting it."""
    try:
        name = jwt.get_unverified_header(token).get("kid")
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        return "unreadable token"
    return f"{name!r} claims {claims.get('scopes', [])!r}"
