"""The paths that the gateway serves. Clients disagree on whether a base URL ends in /v1, so both work."""

import json
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

from codegenie.gateway.wire import COUNT_PATHS, PATHS, Api, Json, Refused, Reply
from codegenie.sandbox.relay import Request

_MODELS = "/models"


class Route(NamedTuple):
    """The API that a request is for, and whether the request only asks for a count of its tokens."""

    api: Api
    counts_only: bool


_ROUTES = {path: Route(api, counts_only=False) for api, path in PATHS.items()}
_ROUTES |= {path: Route(api, counts_only=True) for api, path in COUNT_PATHS.items()}


def route_of(request: Request) -> Route:
    """Return the route of a request for the upstream, or raise Refused."""
    path = _path_of(request)
    if request.method != "POST" or path not in _ROUTES:
        raise Refused(404, f"{request.method[:10]} {request.path[:100]!r} is not served")
    return _ROUTES[path]


def asks_for_models(request: Request) -> bool:
    """Whether a request is for the list of models, or for one of them."""
    path = _path_of(request)
    return request.method == "GET" and (path == _MODELS or path.startswith(f"{_MODELS}/"))


def describe_models(request: Request, models: Collection[str]) -> Reply:
    """Answer from the allowed models. The upstream's own list would name the operator's private ones."""
    wanted = unquote(_path_of(request).removeprefix(_MODELS).strip("/"))
    if not wanted:
        entries = [_model_entry(model) for model in models]
        description: Json = {"object": "list", "data": entries, "has_more": False}
    elif wanted in models:
        description = _model_entry(wanted)
    else:
        raise Refused(404, f"the model {wanted[:100]!r} is not among {', '.join(models)}")
    body = bytearray(json.dumps(description).encode())
    return Reply(200, {"content-type": "application/json"}, body, whole=True)


def _model_entry(model: str) -> Json:
    for_openai = {"object": "model", "created": 0, "owned_by": "upstream"}
    for_anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z", "display_name": model}
    return {"id": model, **for_openai, **for_anthropic}


def _path_of(request: Request) -> str:
    path, _, _ = request.path.partition("?")
    return path.removeprefix("/v1")
