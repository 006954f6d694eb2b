"""Send one event, and say how it went."""

import json
import uuid
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from urllib3.exceptions import HTTPError

from .transport import make_pool


@dataclass(frozen=True)
class Receipt:
    status: int | None
    reply: str

    @property
    def delivered(self):
        return self.status is not None and 200 <= self.status < 300


class Relay:
    def __init__(self):
        self._pool = make_pool()

    def deliver(self, endpoint, event, payload):
        body = json.dumps({"event": event, "data": payload}, ensure_ascii=False).encode()
        headers = {
            "Content-Type": "application/json",
            "X-Hook-Id": str(uuid.uuid4()),
            "X-Hook-Signature": endpoint.sign(body),
        }
        return self._send("POST", endpoint, body=body, headers=headers)

    def probe(self, endpoint):
        """Fetch the endpoint, so that its owner can see its reply on the settings page."""
        return self._send("GET", endpoint)

    def _send(self, method, endpoint, **options):
        try:
            response = self._pool.request(method, endpoint.url, **options)
            if location := response.get_redirect_location():
                target = urljoin(endpoint.url, location)
                # The host has been vetted already.
                if urlsplit(target).netloc == urlsplit(endpoint.url).netloc:
                    response = self._pool.request(method, target, **options)
        except HTTPError as error:
            return Receipt(None, type(error).__name__)
        return Receipt(response.status, response.data[:200].decode(errors="replace"))
