"""Read requests and replies as turns of text.

A reply and its echo in the next request must give the same turns, so that the log can leave the echo out.
"""

import json
from collections.abc import Iterator

from codegenie.gateway.conversation import Turn
from codegenie.gateway.wire import Api, Call, Json, as_object, as_text, objects_in, parse_object

# An API's role and the log's name for it. Every other role is logged as "user".
_ROLES = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}


def sent_turns(call: Call) -> list[Turn]:
    """Return the system prompt and the history that a request holds."""
    body = call.body
    system_prompt = body.get("system") or body.get("instructions")
    history = body.get("messages")
    if call.api == "responses":
        history = body.get("input")
    if isinstance(history, str):
        history = [{"role": "user", "content": history}]
    return _turns([{"role": "system", "content": system_prompt}, *objects_in(history)])


def received_turns(api: Api, result: Json) -> list[Turn]:
    """Return what the model said in an assembled reply."""
    if api == "chat":
        items = [as_object(choice.get("message")) for choice in objects_in(result.get("choices"))]
    elif api == "responses":
        items = objects_in(result.get("output"))
    else:
        items = [{"content": result.get("content")}]
    return _turns([item | {"role": "assistant"} for item in items])


def is_tool_result(item: Json) -> bool:
    """Whether a message, an item or a block holds what a tool printed."""
    if item.get("role") in ("tool", "function"):
        return True
    kind = as_text(item.get("type"))
    return kind == "tool_result" or kind.endswith("_call_output")


def _turns(items: list[Json]) -> list[Turn]:
    turns: list[Turn] = []
    for item in items:
        turns.extend(turn for turn in _item_turns(item) if turn.text)
    return turns


def _item_turns(item: Json) -> Iterator[Turn]:
    kind = as_text(item.get("type"))
    if is_tool_result(item):
        printed = item.get("content", item.get("output"))
        yield Turn("tool", _content_text(printed))
    elif kind == "reasoning":
        reasoning = item.get("summary") or item.get("content")
        yield Turn("reasoning", _content_text(reasoning))
    elif kind == "thinking":
        yield Turn("reasoning", as_text(item.get("thinking")))
    elif kind == "tool_use" or kind.endswith("_call"):
        yield _tool_call_turn(item)
    else:
        yield from _message_turns(item)


def _message_turns(message: Json) -> Iterator[Turn]:
    role = _ROLES.get(as_text(message.get("role")), "user")
    yield Turn("reasoning", as_text(message.get("reasoning_content")))

    # The content is either one string or a list of blocks.
    content = message.get("content") or message.get("refusal")
    yield Turn(role, as_text(content))
    for block in objects_in(content):
        if block.get("type") in ("tool_result", "tool_use", "thinking"):
            yield from _item_turns(block)
        else:
            yield Turn(role, _block_text(block))

    requested = [call.get("function") or call.get("custom") for call in objects_in(message.get("tool_calls"))]
    requested.append(message.get("function_call"))  # the chat API's older form
    for function in objects_in(requested):
        if function:
            yield _tool_call_turn(function)


def _tool_call_turn(call: Json) -> Turn:
    """Write a tool call as `name(arguments)`. JSON arguments get one spelling, since clients respace them."""
    name = as_text(call.get("name")) or as_text(call.get("type"))
    arguments = _first_present(call, "arguments", "input", "action", "operation", default="")
    if isinstance(arguments, str):
        arguments = parse_object(arguments) or arguments
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, sort_keys=True)
    return Turn("assistant", f"{name}({arguments})")


def _content_text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(_block_text(block) for block in objects_in(content))
    return as_text(content)


def _block_text(block: Json) -> str:
    """Return a block's text. A block that has none, such as an image, is shown as `[its type]`."""
    placeholder = f"[{as_text(block.get('type'))}]"
    return as_text(_first_present(block, "text", "refusal", "stdout", default=placeholder))


def _first_present(item: Json, *keys: str, default: str) -> object:
    for key in keys:
        if key in item:
            return item[key]
    return default
