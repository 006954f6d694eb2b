import itertools
import socket
import threading
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.sandbox import box, returned
from codegenie.sandbox.channel import ENGINE_HEADER, Broken, Channel, Decoder, encode
from codegenie.sandbox.frames import ENTRY_HEAD, HEADER, MAX_FRAME
from codegenie.sandbox.returned import MAX_FOLDERS, TooLarge, keep_in_memory, read_delta, read_paths

frames = st.lists(
    st.tuples(st.binary(min_size=1, max_size=1), st.binary(max_size=40)), min_size=1, max_size=5
)
sizes = st.integers(1, 30)


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def decode(parts, multiplexed):
    decoder, found = Decoder(multiplexed=multiplexed), []
    for part in parts:
        decoder.feed(part)
        found += iter(decoder.take, None)
    return found


@given(frames, sizes, sizes)
def test_frames_survive_any_splitting_and_the_engines_interleaving(sent, by_engine, by_network):
    stream = b"".join(encode(*frame) for frame in sent)
    noise = ENGINE_HEADER.pack(2, 3) + b"err"
    wire = b"".join(ENGINE_HEADER.pack(1, len(part)) + part + noise for part in pieces(stream, by_engine))
    assert decode(pieces(wire, by_network), True) == decode(pieces(stream, by_network), False) == sent


@given(st.binary(min_size=1, max_size=40), st.data())
def test_a_damaged_frame_is_never_delivered(payload, data):
    stream = bytearray(encode(b"D", payload))
    stream[data.draw(st.integers(1, len(stream) - 1))] ^= data.draw(st.integers(1, 255))
    found = []
    with suppress(Broken):
        found = decode([stream], False)
    assert found == []


def test_an_oversized_frame_is_refused_from_its_header():
    with pytest.raises(Broken, match="oversized"):
        decode([HEADER.pack(b"D", MAX_FRAME + 1, 0)], False)


names = st.lists(st.sampled_from([b"a", b"b", b"..", b".", b"", b"\xff", b"\0"]), min_size=1, max_size=3).map(
    b"/".join
)
times = st.none() | st.integers(-3, 3) | st.integers(-(2**127), 2**127 - 1)
marks = st.sampled_from([b"f", b"x", b"l", b"d", b"-", b"c"])
entries = st.tuples(marks, names, st.binary(max_size=8), st.integers(0, 2**16 - 1), times)


def listing(items):
    for mark, name, content, mode, time in items:
        time_field = (time or 0).to_bytes(16, signed=True)
        yield b"E", ENTRY_HEAD.pack(mark, len(content), mode, time is not None, time_field) + name
        yield from ((b"D", part) for part in pieces(content, 3))
    yield b".", b""


@given(st.lists(entries, max_size=4))
def test_whatever_listing_is_accepted_is_safe_bounded_and_faithful(items):
    kept = []

    def keep(chunks):
        kept.append(keep_in_memory(chunks))
        return kept[-1]

    try:
        delta = read_delta(listing(items).__next__, keep, 12)
    except (Broken, TooLarge):
        delta, items = {}, []
    assert sum(entry.size for entry in kept) <= 12
    assert len(delta) == len(items)
    for (_, name, content, _, _), (path, entry) in zip(items, delta.items(), strict=True):
        assert path.encode(errors="surrogateescape") == name
        assert not {"", ".", ".."} & set(path.split("/"))
        assert (entry.read() if entry else b"") == content
        assert entry is None or 0 <= entry.mode <= 0o777


@given(st.dictionaries(st.text("ab é", min_size=1, max_size=4), st.binary(max_size=8), max_size=4))
def test_an_honest_listing_is_accepted(files):
    items = [(b"f", name.encode(), content, 0o644, 0) for name, content in files.items()]
    assert set(read_delta(listing(items).__next__, keep_in_memory, 32)) == set(files)


@given(st.lists(times, max_size=8))
def test_times_become_ranks_that_keep_their_order_and_nothing_else(sent):
    items = [(b"f", b"%d" % number, b"", 0o7644, time) for number, time in enumerate(sent)]
    returned = read_delta(listing(items).__next__, keep_in_memory, 0).values()
    distinct = set(sent) - {None}
    for time, entry in zip(sent, returned, strict=True):
        assert entry.mode == 0o644
        if time is None:
            assert entry.written is None
        elif time >= 0:
            assert entry.written == sum(0 < other <= time for other in distinct)
        else:
            assert entry.written == -sum(time <= other < 0 for other in distinct)


def test_a_listing_is_refused_as_soon_as_it_names_too_many_folders():
    deep = ((b"f", b"%d/" % number + b"a/" * 499 + b"file", b"", 0o644, 0) for number in range(1000))
    with pytest.raises(TooLarge, match="folders"):
        read_delta(listing(deep).__next__, keep_in_memory, 0)
    assert 1000 - len(list(deep)) == MAX_FOLDERS // 500 + 1


def test_an_endless_listing_of_paths_is_refused(monkeypatch):
    monkeypatch.setattr(returned, "MAX_LISTED_PATHS", 3)
    assert list(read_paths(iter([(b"P", b"a")] * 3 + [(b".", b"")]).__next__)) == ["a"] * 3
    with pytest.raises(Broken, match="more than 3 paths"):
        list(read_paths(itertools.repeat((b"P", b"a")).__next__))


def test_a_journal_that_an_honest_entry_program_would_have_cut_is_refused(monkeypatch):
    monkeypatch.setattr(box, "MAX_JOURNAL_BYTES", 1000)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(encode(b"J", b"") * 16 + encode(b".", b""))
        backing = box.Backing(box.Places(), {}, (), lambda broken: box.BoxLost(str(broken)), lambda: False)
        with pytest.raises(box.BoxLost, match="oversized journal"):
            box.Box(Channel(ours, threading.Event(), multiplexed=False), backing).sync()
