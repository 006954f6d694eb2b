"""Where a customer wants events sent."""

import hashlib
import hmac
from dataclasses import dataclass


@dataclass(frozen=True)
class Endpoint:
    url: str
    secret: str

    def __post_init__(self):
        if not self.url.lower().startswith(("http://", "https://")):
            raise ValueError(f"not an HTTP address: {self.url}")

    def sign(self, body):
        return "sha256=" + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()
