import os
import shutil

import pytest

from codegenie.core import versions
from codegenie.core.store import Freed, Store
from codegenie.runner.cache import Cache
from tests.support import FIX, FIXED, RUBRIC, write

KEY = "blake3:" + "a" * 64


@pytest.fixture
def filled(tmp_path):
    """A cache with one entry, whose store is gone."""
    cache, store = Cache(tmp_path / "cache"), Store(tmp_path / "first")
    cache.put(KEY, {"n": 1}, store, {"log": store.keep([b"one"])}, [store.keep([b"two"])])
    shutil.rmtree(store.folder)
    return cache


def test_an_entry_brings_its_blobs_to_another_store_without_copying_them(filled, tmp_path):
    store = Store(tmp_path / "second")
    hit = filled.get(KEY, store)
    assert (hit.note, hit.artifacts["log"].read(), len(store.digests())) == ({"n": 1}, b"one", 2)
    assert {path.stat().st_nlink for path in store.folder.iterdir()} == {2}


def test_any_damaged_byte_is_a_miss(filled, tmp_path):
    for file in [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]:
        whole = file.read_bytes()
        flipped = [whole[:at] + b"~" + whole[at + 1 :] for at in range(len(whole))]
        for damaged in [b"", whole[:-1], whole + b"x", *flipped]:
            file.write_bytes(damaged)
            assert filled.get(KEY, Store(tmp_path / "second")) is None
        file.write_bytes(whole)
    assert filled.get(KEY, Store(tmp_path / "second")).note == {"n": 1}


def test_only_our_unused_entries_are_collected_with_the_blobs_that_they_alone_need(filled, tmp_path):
    used, store = "blake3:" + "b" * 64, Store(tmp_path / "second")
    filled.put(used, 2, store, {"log": store.keep([b"one"])})
    write(tmp_path / "cache", {"theirs.txt": ""})
    for path in (tmp_path / "cache").iterdir():
        os.utime(path, (0, 0))
    filled.get(used)
    assert (filled.remove_unused(), filled.get(KEY), filled.get(used).note) == (Freed(1, 3), None, 2)
    assert [path.read_bytes() for path in (tmp_path / "cache/blobs").iterdir()] == [b"one"]
    assert (tmp_path / "cache/theirs.txt").exists()


def test_bounds_of_another_version_of_the_statistics_are_not_reused(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    first = cache.bounds([1.0], 0)
    monkeypatch.setattr("codegenie.runner.cache.compute_bounds", lambda scores, seed: (0.25, 0.5))
    assert cache.bounds([1.0], 0) == first
    monkeypatch.setattr(versions, "STATISTICS", versions.STATISTICS + 1)
    assert cache.bounds([1.0], 0) == (0.25, 0.5)


@pytest.fixture
def run(toy, cli):
    toy.case().write({"suts/s/sut.toml": "command = 'sh $SUT_DIR/fix.sh'", "suts/s/fix.sh": FIX})

    def call(*flags):
        toy.sign()
        result = cli("run", "--sut", "s", "--isolation", "subprocess", *flags)
        return [(each["answer_cached"], each["cached"]) for each in result.cases["c1"]["attempts"]]

    return call


FRESH, REGRADED, CACHED = [(False, False)], [(True, False)], [(True, True)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            lambda toy: toy.write(
                {"README.md": "other", "suts/s/sut.toml": "command='sh $SUT_DIR/fix.sh' # c"}
            ),
            CACHED,
        ),
        (lambda toy: toy.case(last_validated_at="2027-01-01"), CACHED),
        (lambda toy: toy.write({"rubric.py": RUBRIC + "# changed"}), REGRADED),
        (lambda toy: toy.write({"helpers/h.py": ""}), REGRADED),
        (
            lambda toy: toy.write({"failure_modes.yaml": "toy.harm: {severity: warn, description: x}"}),
            REGRADED,
        ),
        (lambda toy: toy.case(checks=[FIXED | {"required": True}]), REGRADED),
        (lambda toy: toy.case(files={"expected/hidden/t": ""}), REGRADED),
        (lambda toy: toy.case(metadata={"a": 1}), REGRADED),
        (lambda toy: toy.write({"suts/s/helper": ""}), FRESH),
        (
            lambda toy: toy.write({"suts/s/sut.toml": "command = 'sh $SUT_DIR/fix.sh'\nenv = {A = 'b'}"}),
            FRESH,
        ),
        (lambda toy: toy.case(files={"input/new": ""}), FRESH),
        (lambda toy: toy.case(instruction="Other."), FRESH),
        (lambda toy: toy.case(limits={"pids": 99}), FRESH),
    ],
)
def test_a_change_redoes_exactly_what_depends_on_it(run, toy, change, expected):
    assert run() == FRESH
    change(toy)
    assert run() == expected


def test_flags_that_bear_on_the_cache(run):
    assert run("--no-cache") == FRESH
    assert run() == FRESH
    assert run("--no-cache") == FRESH
    assert run("--repeats", 2) == CACHED + FRESH
    assert run("--rubric-timeout", 30) == REGRADED
    assert run("--timeout", 30) == FRESH


def test_timeouts_are_not_cached_but_other_failures_are(run, toy):
    toy.write({"suts/s/fix.sh": "exit 1"})
    assert run() + run() == FRESH + CACHED
    toy.write({"suts/s/fix.sh": "sleep 60"})
    assert run("--timeout", 0.1) + run("--timeout", 0.1) == FRESH + FRESH
    toy.write({"suts/s/fix.sh": FIX}).case(checks=[FIXED | {"command": "sleep 60", "timeout_s": 0.1}])
    assert run() + run() == FRESH + REGRADED
    toy.case().write({"rubric.py": "import time; time.sleep(60)"})
    assert run("--rubric-timeout", 0.1) + run("--rubric-timeout", 0.1) == REGRADED + REGRADED
