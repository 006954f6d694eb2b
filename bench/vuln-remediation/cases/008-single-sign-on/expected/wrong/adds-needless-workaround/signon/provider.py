"""Verifies the identity provider's tokens."""

from dataclasses import dataclass, field

import jwt

CLOCK_SKEW_SECONDS = 30


class SignInError(Exception):
    """The token does not identify one of our users."""


@dataclass(frozen=True)
class Provider:
    issuer: str
    audience: str
    secret: str = field(repr=False)

    def claims(self, token):
        """Return the token's verified claims, or raise SignInError."""
        try:
            return jwt.decode(
                token,
                self.secret,
                algorithms=["HS256"],
                issuer=[self.issuer],
                audience=self.audience,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "sub"]},
            )
        except jwt.InvalidTokenError as error:
            raise SignInError(str(error)) from error
