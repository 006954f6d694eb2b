"""Decide which requests may go to the upstream.

A container has no network, and it must not borrow the provider's: by a search tool, say, or an image's URL.
"""

import json
import re
from collections.abc import Collection

from codegenie.gateway import parameters
from codegenie.gateway.routes import route_of
from codegenie.gateway.wire import Api, Call, Json, Refused, as_object, as_text
from codegenie.sandbox.relay import Request

MAX_DEPTH = 100

_HEADER_VALUE = re.compile(r"[\w.-]+(, ?[\w.-]+)*", re.ASCII)
_CLIENT_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|computer|computer_use_preview"
    r"|(bash|text_editor|computer|computer_toolset|browser_toolset|memory)_\d{8}"
)
_PROVIDER_TOOL = re.compile(r"web_|mcp|code_(execution|interpreter)|file_search|image_generation|advisor")
_SEARCHING_MODEL = re.compile(r"\b(search|research|online|sonar|compound)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"\s*[\w+.-]+://")
_TOOL_DESCRIPTIONS = ("parameters", "input_schema", "output_schema", "schema", "input_examples")
_QUOTED_SOURCES = ("annotations", "citations")
_CALLER_LABELS = ("metadata", "client_metadata")
_INLINE_DATA_KEYS = ("data", "file_data", "image")


def searches_the_web(model: str) -> bool:
    """Whether a model's name says that it searches the web without being given a tool."""
    return bool(_SEARCHING_MODEL.search(model))


def vet(request: Request, models: Collection[str], also_allowed: Collection[str] = ()) -> Call:
    """Return the call that a request makes, or raise Refused. `also_allowed` is the operator's list."""
    route = route_of(request)
    body = _parse_body(request.body)
    model = body.get("model")
    if not isinstance(model, str) or model not in models:
        raise Refused(403, f"the model {as_text(model)[:100]!r} is not among {', '.join(models)}")
    body = _allowed_parameters(body, also_allowed)
    if not isinstance(body.get("stream"), bool | None):
        raise Refused(400, "stream must be true or false")
    _inspect(body, depth=0, inert=False)
    return Call(route.api, body, _allowed_headers(request, route.api), route.counts_only)


def _parse_body(content: bytes) -> Json:
    """Parse a request's body. Only the parsed value is sent on, so the upstream cannot read it otherwise."""
    try:
        body = json.loads(content)
        json.dumps(body, allow_nan=False)  # Python reads NaN and Infinity, which are not JSON
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "the body is not a JSON object")
    return body


def _allowed_parameters(body: Json, also_allowed: Collection[str]) -> Json:
    """Drop each unlisted parameter that is null or false, and refuse one that has any other value."""
    allowed = {}
    for name, value in body.items():
        if name in parameters.ALLOWED or name in also_allowed:
            allowed[name] = value
        elif value is not None and value is not False:
            raise _parameter_refusal(name)
    return allowed


def _parameter_refusal(name: str) -> Refused:
    reason = f"the parameter {name[:100]!r} is not allowed"
    if name in parameters.REFUSED:
        reason += f", since {parameters.REFUSED[name]}"
    elif parameters.NAME.fullmatch(name):
        reason += f" without --allow-parameter {name}"
    return Refused(400, reason)


def _allowed_headers(request: Request, api: Api) -> dict[str, str]:
    headers = {name: request.headers[name] for name in parameters.HEADERS[api] if request.headers.get(name)}
    for name, value in headers.items():
        if not _HEADER_VALUE.fullmatch(value):
            raise Refused(400, f"the header {name} takes names and commas")
    return headers


def _inspect(value: object, depth: int, *, inert: bool) -> None:
    """Refuse whatever would make the provider reach out. In an `inert` value, only the depth is checked."""
    if depth > MAX_DEPTH:
        raise Refused(400, f"the body is nested more than {MAX_DEPTH} deep")
    if isinstance(value, list):
        for item in value:
            _inspect(item, depth + 1, inert=inert)
    elif isinstance(value, dict):
        kind = as_text(value.get("type"))
        if not inert and _PROVIDER_TOOL.match(kind):
            raise _tool_refusal(kind)
        for key, item in value.items():
            if not inert:
                _inspect_field(key.casefold(), item, kind)
            _inspect(item, depth + 1, inert=inert or _is_inert(key, kind, depth))


def _is_inert(key: str, kind: str, depth: int) -> bool:
    """Whether a field is one on which no provider acts: it only describes, quotes or labels."""
    is_tool_arguments = key == "arguments" or (key == "input" and kind == "tool_use")
    is_label = key in _CALLER_LABELS and depth == 0
    return key in _TOOL_DESCRIPTIONS or key in _QUOTED_SOURCES or is_tool_arguments or is_label


def _inspect_field(key: str, value: object, kind: str) -> None:
    """Check one field of an object whose `type` is `kind`."""
    if key == "tools" and isinstance(value, list):
        for tool in value:
            _inspect_tool(as_object(tool))
    elif key == "tools" and value is not None:
        _inspect_tool(as_object(value))
    elif key in ("file_id", "file_ids") and value:
        raise Refused(403, "files that the provider stores are not allowed: send the content")
    elif isinstance(value, str) and _would_be_fetched(key, value, kind):
        raise Refused(403, f"the provider would fetch {key[:100]!r}: send the content, or a data: URL")


def _would_be_fetched(key: str, value: str, kind: str) -> bool:
    if key.endswith(("url", "uri")):
        return not value.startswith("data:")
    # Some servers accept an address where the API asks for the content itself.
    return key in _INLINE_DATA_KEYS and kind != "text" and bool(_ADDRESS.match(value))


def _inspect_tool(tool: Json) -> None:
    kind = _tool_kind(tool)
    # A server that folds case could read a key such as "Type" in place of the one that was checked.
    keys_are_lower_case = all(key == key.casefold() for key in tool)
    if not _client_runs(tool, kind) or not keys_are_lower_case:
        raise _tool_refusal(kind)


def _tool_kind(tool: Json) -> str:
    kind = as_text(tool.get("type"))
    if kind:
        return kind
    if "input_schema" in tool:  # the Messages API lets a client's own tool go without a type
        return "custom"
    return "with no type"


def _client_runs(tool: Json, kind: str) -> bool:
    if kind == "shell":
        return as_object(tool.get("environment")).get("type") == "local"
    if kind == "tool_search":
        return tool.get("execution") == "client"
    return bool(_CLIENT_TOOL.fullmatch(kind))


def _tool_refusal(kind: str) -> Refused:
    return Refused(403, f"the tool {kind[:100]!r} is not one that the client runs by itself")
