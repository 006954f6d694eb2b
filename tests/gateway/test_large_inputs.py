"""Inputs within the limits on which quadratic work would hold the host for many minutes."""

import json

import pytest

from codegenie.gateway import fingerprints
from codegenie.gateway.cassettes import Label, Player, Take
from codegenie.gateway.masks import without_noise
from codegenie.gateway.streams import assemble
from codegenie.gateway.turns import received_turns
from codegenie.gateway.upstream import MAX_REPLY_BYTES
from codegenie.gateway.wire import Call, Reply

PIECE = "x" * 400
LABEL = Label(task_class="toy", case_id="c1", canary_pin=None, task="the task")


@pytest.mark.parametrize(
    "api, event",
    [
        ("chat", {"choices": [{"delta": {"content": PIECE}}]}),
        ("messages", {"type": "content_block_delta", "delta": {"text": PIECE}}),
    ],
)
def test_a_long_stream_of_small_pieces_is_assembled(api, event):
    body = bytearray(b"data: %s\n\n" % json.dumps(event).encode() * 100_000)
    assert len(body) < MAX_REPLY_BYTES
    result = assemble(api, Reply(200, {"content-type": "text/event-stream"}, body))
    assert [len(turn.text) for turn in received_turns(api, result)] == [len(PIECE) * 100_000]


@pytest.mark.parametrize(
    "piece", ["1", "a", "today ", "Linux 1.1.1 #1 ", "/tmp/a-", "Dec 1 ", "1.1.1-", "1:11"]
)
def test_a_long_prompt_that_nearly_matches_a_mask_is_read_once(piece):
    assert without_noise(piece * (200_000 // len(piece)) + " the end").endswith(" the end")


def call_after(printed):
    return Call("chat", {"model": "m", "messages": [{"role": "tool", "content": printed}]})


def take_for(call, body):
    fields = {"status": 200, "headers": {}, "whole": True, "input_tokens": 0, "output_tokens": 0}
    return Take(
        request=fingerprints.exact(call), outline=fingerprints.outline_in_format_1(call), body=body, **fields
    )


def test_a_long_cassette_is_not_searched_for_each_call():
    player = Player(LABEL, [take_for(call_after("took 1 s"), "")] * 50_000, same_task=True)
    replayed = call_after("took 2 s")
    assert all(player.take(replayed) for _ in range(50_000))
    assert player.take(replayed) is None


def test_a_take_is_played_once_whichever_fingerprint_finds_it():
    calls = [call_after(printed) for printed in "abc"]
    player = Player(
        LABEL, [take_for(call, body) for call, body in zip(calls, "123", strict=True)], same_task=True
    )
    assert [player.take(call_after(printed)).body for printed in "bza"] == ["2", "1", "3"]
    assert player.take(calls[2]) is None
