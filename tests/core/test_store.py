import errno
import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.core.answer import Answer
from codegenie.core.errors import BenchCaseDigestMismatch
from codegenie.core.store import Freed, Store
from codegenie.core.tree import Entry, digest_of, overlay, parents


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_one_content_is_one_private_file_however_it_arrives(store):
    entries = [store.keep([b"ab", b"c"]), store.keep([b"abc"]), store.add(Entry.of(b"abc"))]
    assert [entry.read() for entry in entries] == [b"abc"] * 3
    assert [(path.read_bytes(), path.stat().st_mode & 0o777) for path in store.folder.iterdir()] == [
        (b"abc", 0o600)
    ]


def test_a_damaged_blob_is_never_read_and_never_stands_in_for_new_content(store):
    entry = store.keep([b"good"])
    with open(entry.source, "wb") as blob:
        blob.write(b"evil")
    with pytest.raises(BenchCaseDigestMismatch):
        entry.read()
    assert store.keep([b"good"]).read() == b"good"


def test_a_stream_that_breaks_off_leaves_nothing(store):
    def breaking():
        yield b"half"
        raise ConnectionError

    with pytest.raises(ConnectionError):
        store.keep(breaking())
    assert list(store.folder.iterdir()) == []


def test_a_digest_cannot_name_a_file_elsewhere(store):
    with pytest.raises(ValueError, match="is not a digest"):
        store.path("blake3:../" + "a" * 61)


def test_a_blob_is_copied_where_it_cannot_be_linked(store, tmp_path, monkeypatch):
    def across_devices(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", across_devices)
    digest, other = store.keep([b"abc"]).digest, Store(tmp_path / "other")
    assert (other.share_from(store, digest), other.holds(digest)) == (True, True)
    assert not other.share_from(store, digest_of(b"absent"))


def test_only_unneeded_blobs_are_removed(store):
    needed, _ = store.keep([b"needed"]), store.keep([b"other"])
    (store.folder / "notes.txt").write_text("not ours")
    assert store.remove_all_but({needed.digest}) == Freed(1, 5)
    assert (store.digests(), (store.folder / "notes.txt").exists()) == ({needed.digest}, True)


def test_an_answer_comes_back_from_its_artifacts_with_modes_order_and_odd_names(store):
    private = replace(Entry.of(b"key"), mode=0o600, written=2)
    workspace = {"k\udcff": private, "gone": None, "link": Entry.of(b"k", "link"), "d": Entry.of(b"", "dir")}
    answer = Answer(3, "sut.exception", "why", workspace, {"log": Entry.of(b"")}, b"out").kept_in(store)
    back = Answer.from_artifacts(store.add_all(answer.artifacts()), store)
    key = back.workspace["k\udcff"]
    assert (back, key.read(), key.mode, key.written) == (answer, b"key", 0o600, 2)


paths = st.lists(st.sampled_from(["a", "a-b", "b"]), min_size=1, max_size=4).map("/".join)


@given(st.sets(paths, max_size=8), st.sets(paths, max_size=3))
def test_overlay_removes_exactly_what_stands_in_the_way(lower, upper):
    def in_the_way(path):
        return any(other in parents(path) or path in parents(other) for other in upper)

    laid = overlay(dict.fromkeys(lower, Entry.of(b"")), dict.fromkeys(upper, Entry.of(b"new")))
    assert set(laid) == upper | {path for path in lower if not in_the_way(path)}
