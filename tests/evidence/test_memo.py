"""A run need not hash again what is unchanged, but still stops on anything that changed."""

import os
from collections import Counter
from pathlib import Path

import pytest

from codegenie.core.tree import Entry
from codegenie.evidence import memo
from tests.support import FIX

OUT = Path(".codegenie/eval/runs")
RUN = ("run", "--isolation", "subprocess", "--sut-cmd", FIX)


@pytest.fixture
def hashed(toy, cli, monkeypatch):
    """Makes a verified chain of three equal runs, and counts how often each inode is hashed afterwards."""
    monkeypatch.setattr(memo, "SETTLED_AFTER_NS", -1)
    toy.case("a").case("b").sign()
    for _ in range(3):
        cli(*RUN)
    cli("show")
    counts, real = Counter(), memo._hash
    monkeypatch.setattr(
        memo, "_hash", lambda path, status: counts.update([status.st_ino]) or real(path, status)
    )
    return counts


def a_blob():
    return next(path for path in (OUT / "store").iterdir() if path.read_bytes() == b"good\n")


def rewrite_keeping_size_and_time(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().swapcase())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def repoint_a_link():
    link = next(OUT.glob("artifacts/*/a/changes.diff"))
    link.unlink()
    link.symlink_to(a_blob().absolute())


def test_a_run_hashes_nothing_that_was_verified_and_verify_hashes_each_file_once(hashed, cli):
    assert (cli(*RUN).code, hashed) == (0, {})
    assert cli("verify").code == 0
    files = [*OUT.glob("*.json"), *OUT.glob("store/*")]
    assert [hashed[path.stat().st_ino] for path in files] == [1] * len(files)


@pytest.mark.parametrize(
    "alter",
    [
        lambda: rewrite_keeping_size_and_time(a_blob()),
        lambda: rewrite_keeping_size_and_time(min(OUT.glob("*.json"))),
        lambda: a_blob().unlink(),
        lambda: min(OUT.glob("*.json")).unlink(),
        lambda: next(OUT.glob("artifacts/*/a/checks.json")).unlink(),
        repoint_a_link,
    ],
)
def test_a_run_still_stops_on_an_altered_chain(hashed, cli, alter):
    alter()
    assert [cli(*RUN).code, cli(*RUN).code] == [5, 5]


def test_a_file_that_was_only_touched_is_the_only_one_hashed_again(hashed, cli):
    os.utime(a_blob(), (0, 0))
    assert (cli("show").code, hashed) == (0, {a_blob().stat().st_ino: 1})


def test_damage_that_leaves_no_trace_in_the_times_is_found_by_verify_and_then_by_all(
    hashed, cli, monkeypatch
):
    blob, real_stamp = a_blob(), memo._stamp
    before = blob.stat()
    monkeypatch.setattr(
        memo, "_stamp", lambda now: real_stamp(before if now.st_ino == before.st_ino else now)
    )
    blob.write_bytes(b"evil\n")
    assert [cli("show").code, cli("verify").code, cli("show").code] == [0, 5, 5]


def test_a_file_that_changed_a_moment_ago_is_not_trusted_by_its_times(tmp_path, monkeypatch):
    monkeypatch.setattr(memo, "SETTLED_AFTER_NS", 10**18)
    monkeypatch.setattr(memo, "_stamp", lambda status: b"the same tick")
    (tmp_path / "f").write_text("one")
    first, second = memo.Memo(tmp_path), memo.Memo(tmp_path)
    first.digest("f")
    first.save()
    (tmp_path / "f").write_text("two")
    second.load()
    assert second.digest("f") == Entry.of(b"two").digest


def test_a_damaged_memo_only_costs_time(hashed, cli):
    memo.Memo(OUT)._path().write_bytes(b"\xff" * 100)
    assert (cli("show").code, bool(hashed)) == (0, True)
