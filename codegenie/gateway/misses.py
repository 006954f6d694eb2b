"""Say how a call differs from a recorded one.

A request is divided into parts: each parameter, and each item of its history. An agent sends its whole
history with every call, so a cassette keeps each part's text once, and otherwise names it by a short digest.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz.distance import Prefix

from codegenie.core.tree import digest_of
from codegenie.gateway.fingerprints import outline_of
from codegenie.gateway.wire import Call

MAX_PART_CHARS = 200_000
MAX_PARTS = 10_000
_DIGEST_CHARS = 12
_SHOWN_BEFORE = 20
_SHOWN_AFTER = 40


def parts_of_request(call: Call) -> dict[str, str]:
    """Return the parts of a call's outline by their digests. Each text starts with its place in the body."""
    parts = {}
    for place, value in _places(call):
        text = f"{place} {json.dumps(value, ensure_ascii=False, sort_keys=True)}"
        content = text.encode(errors="replace")
        parts[digest_of(content)[-_DIGEST_CHARS:]] = content.decode()[:MAX_PART_CHARS]
        if len(parts) == MAX_PARTS:
            break
    return parts


def _places(call: Call) -> Iterator[tuple[str, object]]:
    yield "path", call.path
    for name, value in sorted(outline_of(call).items()):
        if not isinstance(value, list):
            yield name, value
            continue
        for position, item in enumerate(value):
            yield f"{name}[{position}]", item


def difference(call: Call, recorded: Sequence[Sequence[str]], texts: Mapping[str, str]) -> str | None:
    """Describe the first difference from the nearest recorded request, or return None if there is none.

    `recorded` has the digests of each request's parts, and `texts` has the parts themselves.
    """
    sent = parts_of_request(call)
    nearest = min(recorded, key=lambda digests: len(sent.keys() ^ set(digests)))
    in_nearest = set(nearest)
    only_sent = _by_place([text for digest, text in sent.items() if digest not in in_nearest])
    only_recorded = _by_place([texts.get(digest, "a_part ?") for digest in nearest if digest not in sent])
    for place, text in only_sent.items():
        if place in only_recorded:
            return _changed(place, only_recorded[place], text)
    for place, text in only_sent.items():
        return f"{place} is new: {_excerpt(text, 0)}"
    for place, text in only_recorded.items():
        return f"{place} is gone: {_excerpt(text, 0)}"
    return None


def _by_place(parts: Sequence[str]) -> dict[str, str]:
    divided = [part.partition(" ") for part in parts]
    return {place: text for place, _, text in divided}


def _changed(place: str, recorded: str, sent: str) -> str:
    if recorded == sent:
        return f"{place} differs after its first {MAX_PART_CHARS:,} characters"
    position = Prefix.similarity(recorded, sent)
    return f"{place} was {_excerpt(recorded, position)} and is now {_excerpt(sent, position)}"


def _excerpt(text: str, position: int) -> str:
    start = max(0, position - _SHOWN_BEFORE)
    return f"«{text[start : position + _SHOWN_AFTER]}»"
