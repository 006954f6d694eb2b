"""The digests by which a replay recognises a call. They must never change: cassettes hold them."""

import json
from collections.abc import Callable

from codegenie.core.tree import digest_of
from codegenie.gateway.masks import without_noise, without_surroundings
from codegenie.gateway.turns import is_tool_result
from codegenie.gateway.wire import Call, Json, as_object

MAX_MASKED_CHARS = 200_000  # no other thread runs while a pattern is matched
# These parameters only identify the caller, and clients often fill them at random.
_IGNORED_PARAMETERS = ("metadata", "client_metadata", "user", "safety_identifier", "prompt_cache_key")
_ID_KEYS = ("id", "call_id", "tool_call_id", "tool_use_id")


def exact(call: Call) -> str:
    """Return the digest of all that a call says."""
    return _digest(call, _body(call))


def portable(call: Call) -> str:
    """Return a digest that is the same on another day and another machine."""
    return _digest(call, _masked(_body(call), without_surroundings))


def outline(call: Call) -> str:
    """Return the digest of `outline_of`."""
    return _digest(call, outline_of(call))


def outline_in_format_1(call: Call) -> str:
    """Return the digest of a call without what tools printed, as cassettes of format 1 hold it."""
    return _digest(call, _without_tool_results(_body(call)))


def outline_of(call: Call) -> Json:
    """Return a call's body without what tools printed, and without anything else that could be noise."""
    return as_object(_masked(_without_tool_results(_body(call)), without_noise))


def _body(call: Call) -> Json:
    return {name: value for name, value in call.body.items() if name not in _IGNORED_PARAMETERS}


def _digest(call: Call, body: object) -> str:
    route: str = call.api
    if call.counts_only:
        route = call.path
    return digest_of(json.dumps([route, body], sort_keys=True).encode())


def _without_tool_results(value: object) -> object:
    if isinstance(value, list):
        return [_without_tool_results(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = dict(value)
    if is_tool_result(value):
        kept.pop("content", None)
        kept.pop("output", None)
    return {key: _without_tool_results(item) for key, item in kept.items()}


def _masked(value: object, mask: Callable[[str], str]) -> object:
    """Apply a mask to every text in a value, and drop the ids that clients make up for a history's items."""
    if isinstance(value, str) and len(value) <= MAX_MASKED_CHARS:
        return mask(value)
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _masked(item, mask) for key, item in value.items() if not _is_made_up_id(value, key)}


def _is_made_up_id(item: Json, key: str) -> bool:
    is_item = "type" in item or "role" in item
    stands_for_content = item.get("type") == "item_reference"
    return key in _ID_KEYS and isinstance(item[key], str) and is_item and not stands_for_content
