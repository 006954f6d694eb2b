"""Assemble a streamed reply into its result: the object that the API would have sent unstreamed."""

import re
from dataclasses import dataclass, field

from codegenie.gateway.wire import Api, Json, Reply, as_object, as_text, objects_in, parse_object

EVENT_END = re.compile(rb"\r?\n\r?\n")
_LAST_RESPONSE_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def event_data(event: bytes | bytearray) -> Json:
    """Return the object that one server-sent event carries."""
    data_lines = [line.removeprefix(b"data:") for line in event.splitlines() if line.startswith(b"data:")]
    return parse_object(b"\n".join(data_lines))


def assemble(api: Api, reply: Reply) -> Json:
    """Return a reply's result. The result has `error` if the upstream reported one, even in mid-stream."""
    if not reply.streamed:
        return parse_object(reply.body)
    parsed = map(event_data, EVENT_END.split(reply.body))
    events = [event for event in parsed if event]
    if api == "chat":
        result = _assemble_chat(events)
    elif api == "responses":
        result = _assemble_responses(events)
    else:
        result = _assemble_messages(events)
    for event in events:
        if event.get("error"):
            result["error"] = event["error"]
        elif event.get("type") == "error":
            result["error"] = event
    return result


def ran_to_its_end(api: Api, reply: Reply, result: Json) -> bool:
    """Whether the model finished. HTTP alone cannot tell, since some servers do not frame their streams."""
    if not reply.whole:
        return False
    if not reply.streamed:
        return bool(result)
    if api != "chat":
        return bool(result.get("ended"))
    choices = objects_in(result.get("choices"))
    has_finish_reason = any(choice.get("finish_reason") for choice in choices)
    return has_finish_reason or reply.body.rstrip().endswith(b"[DONE]")


class _StreamedObject:
    """An object whose text fields arrive in pieces.

    The pieces are joined once, at the end. Adding each piece to a string would take quadratic time.
    """

    def __init__(self, start: Json | None = None) -> None:
        self._start = start or {}
        self._pieces: dict[str, list[str]] = {}

    def extend(self, delta: Json, *names: str) -> None:
        for name in names:
            piece = as_text(delta.get(name))
            if piece:
                self._pieces.setdefault(name, []).append(piece)

    def joined(self) -> Json:
        whole = dict(self._start)
        for name, pieces in self._pieces.items():
            whole[name] = as_text(whole.get(name)) + "".join(pieces)
        return whole


@dataclass
class _StreamedChoice:
    """One choice of a streamed chat completion."""

    message: _StreamedObject = field(default_factory=_StreamedObject)
    functions: dict[str, _StreamedObject] = field(default_factory=dict)  # by the index of their tool call
    finish_reason: object = None

    def extend(self, part: Json) -> None:
        if part.get("finish_reason"):
            self.finish_reason = part["finish_reason"]
        delta = as_object(part.get("delta"))
        self.message.extend(delta, "content", "refusal", "reasoning_content")
        for tool_call in objects_in(delta.get("tool_calls")):
            function = self.functions.setdefault(_index_of(tool_call), _StreamedObject())
            function.extend(as_object(tool_call.get("function")), "name", "arguments")

    def joined(self) -> Json:
        message = self.message.joined()
        message["tool_calls"] = [{"function": function.joined()} for function in self.functions.values()]
        return {"message": message, "finish_reason": self.finish_reason}


def _index_of(part: Json) -> str:
    # The index becomes text, since an upstream could send a value that cannot be a key.
    return str(part.get("index"))


def _assemble_chat(events: list[Json]) -> Json:
    result: Json = {}
    choices: dict[str, _StreamedChoice] = {}
    for event in events:
        for name in ("usage", "service_tier"):
            if event.get(name):
                result[name] = event[name]
        for part in objects_in(event.get("choices")):
            choice = choices.setdefault(_index_of(part), _StreamedChoice())
            choice.extend(part)
    result["choices"] = [choice.joined() for choice in choices.values()]
    return result


def _assemble_responses(events: list[Json]) -> Json:
    for event in reversed(events):
        if event.get("type") in _LAST_RESPONSE_EVENTS:  # such an event repeats the whole response
            return as_object(event.get("response")) | {"ended": True}
    text = "".join(as_text(event.get("delta")) for event in events)
    return {"output": [{"role": "assistant", "content": text}]}


def _assemble_messages(events: list[Json]) -> Json:
    blocks: dict[str, _StreamedObject] = {}
    for event in events:
        if event.get("type") == "content_block_start":
            blocks[_index_of(event)] = _StreamedObject(as_object(event.get("content_block")))
        elif event.get("type") == "content_block_delta":
            streamed = blocks.setdefault(_index_of(event), _StreamedObject())
            streamed.extend(as_object(event.get("delta")), "text", "thinking", "partial_json")
    content = [streamed.joined() for streamed in blocks.values()]
    for block in content:
        if "partial_json" in block:
            block["input"] = block.pop("partial_json")
    result: Json = {"usage": _latest_usage(events), "content": content}
    if events:
        result["ended"] = any(event.get("type") == "message_stop" for event in events)
    return result


def _latest_usage(events: list[Json]) -> Json:
    """The Messages API streams running totals, so the last value of each figure counts."""
    usage: Json = {}
    for event in events:
        reported = event.get("usage") or as_object(event.get("message")).get("usage")
        for name, value in as_object(reported).items():
            if value is not None:
                usage[name] = value
    return usage
