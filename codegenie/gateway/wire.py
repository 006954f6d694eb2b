"""Calls and replies of the three model APIs, and cautious ways to read their JSON.

Requests come from a container, and replies from a server that we do not control. Nothing in the gateway
may therefore assume that JSON has the shape that its API describes.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Api = Literal["chat", "responses", "messages"]
Json = dict[str, Any]

PATHS: dict[Api, str] = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
COUNT_PATHS: dict[Api, str] = {"responses": "/responses/input_tokens", "messages": "/messages/count_tokens"}
OWN_ERROR_PREFIX = "codegenie gateway: "


class Refused(Exception):
    """The gateway turns a request down. A refusal is the client's doing, and never an error of the run."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Call:
    """A request that the policy allows to go to the upstream."""

    api: Api
    body: Json
    headers: dict[str, str] = field(default_factory=dict)
    counts_only: bool = False  # it asks how many tokens the request has, which is free

    @property
    def path(self) -> str:
        """The call's path below the upstream's base URL."""
        if self.counts_only:
            return COUNT_PATHS[self.api]
        return PATHS[self.api]

    @property
    def model(self) -> str:
        """The name of the model that the call asks for."""
        return str(self.body["model"])


@dataclass
class Reply:
    """The reply to a call. `status` is 0 until its head arrives, and `whole` is false until its body ends."""

    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    whole: bool = False

    @property
    def streamed(self) -> bool:
        """Whether the body is a series of server-sent events."""
        return "text/event-stream" in self.headers.get("content-type", "").lower()

    @property
    def ok(self) -> bool:
        """Whether the upstream accepted the request."""
        return 200 <= self.status < 300


def error_reply(status: int, kind: str, message: str) -> Reply:
    """Build an error of the gateway's own, in a shape that the clients of all three APIs read."""
    error = {"type": kind, "code": kind, "message": OWN_ERROR_PREFIX + message}
    body = json.dumps({"type": "error", "error": error}).encode()
    should_retry = status >= 500
    headers = {"content-type": "application/json", "x-should-retry": json.dumps(should_retry)}
    return Reply(status, headers, bytearray(body), whole=True)


def as_object(value: object) -> Json:
    """Return `value` if it is a JSON object, and otherwise an empty object."""
    if isinstance(value, dict):
        return value
    return {}


def objects_in(value: object) -> list[Json]:
    """Return the objects in a JSON array. Any other value holds none."""
    if isinstance(value, list):
        return [item for item in value if isinstance(item, dict)]
    return []


def as_text(value: object) -> str:
    """Return `value` if it is a string, and otherwise the empty string."""
    if isinstance(value, str):
        return value
    return ""


def parse_object(content: bytes | bytearray | str) -> Json:
    """Parse a JSON object. Anything else, valid JSON or not, gives an empty object."""
    try:
        return as_object(json.loads(content))
    except (ValueError, RecursionError):
        return {}
