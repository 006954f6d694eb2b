import json
import shutil
import stat

import pytest
import rfc8785
from blake3 import blake3

from codegenie.benches.bench import load_bench
from codegenie.benches.suts import find_sut
from codegenie.eval.errors import ChainTamperDetected, CodegenieError
from codegenie.evidence.chain import Chain
from codegenie.runner import Runner
from tests.support import ToyBench


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    root = tmp_path_factory.mktemp("seeded")
    bench, chain = load_bench(ToyBench(root).case().sign().folder), Chain(root / "runs")
    with Runner(isolation="subprocess") as runner:
        for sut in ("oracle", "noop", "oracle"):
            runner.execute_into(chain, runner.plan_for(bench, find_sut(bench, sut)))
    return chain.folder


@pytest.fixture
def out(seeded, tmp_path):
    return shutil.copytree(seeded, tmp_path / "runs", symlinks=True)


def records(out):
    return [out / link.name for link in Chain(out).verify()]


def test_a_head_can_be_recomputed_from_the_documented_rule(out):
    previous = None
    for sequence, path in enumerate(records(out), start=1):
        record = json.loads(path.read_bytes())
        assert path.read_bytes() == rfc8785.dumps(record)
        head, _ = record.pop("chain_head"), record.pop("signature")
        assert (head, record["prev_hash"], record["sequence"]) == (
            blake3(rfc8785.dumps(record)).hexdigest(),
            previous,
            sequence,
        )
        assert (path.name[-13:], stat.S_IMODE(path.stat().st_mode)) == (f"{head[:8]}.json", 0o600)
        previous = head


def test_every_byte_of_a_record_counts(out):
    first, *others = records(out)
    for path in others:
        path.unlink()
    whole = first.read_bytes()
    for at in range(len(whole)):
        first.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(ChainTamperDetected):
            Chain(out).verify()
    first.write_bytes(whole + b"\n")
    with pytest.raises(ChainTamperDetected):
        Chain(out).verify()


@pytest.mark.parametrize("keep_links", [True, False])
def test_every_artifact_and_every_blob_counts_in_any_kind_of_copy(seeded, tmp_path, keep_links):
    out = shutil.copytree(seeded, tmp_path / "runs", symlinks=keep_links)
    files = [path for path in out.glob("*/**/*") if path.is_file()]
    assert {path.name for path in files} >= {"answer.json", "changes.diff", "checks.json"}
    assert b"good\n" in [path.read_bytes() for path in files]
    for path in files:
        assert len(records(out)) == 3
        whole = path.read_bytes()
        path.rename(tmp_path / "aside")
        with pytest.raises(ChainTamperDetected, match="is missing"):
            Chain(out).verify()
        path.write_bytes(whole + b" ")
        with pytest.raises(ChainTamperDetected, match="was altered"):
            Chain(out).verify()
        (tmp_path / "aside").replace(path)


def test_every_artifact_is_at_the_path_that_its_record_gives(out):
    for path in records(out):
        record = json.loads(path.read_bytes())
        for name, digest in record["artifacts"].items():
            content = (out / record["artifact_dir"] / name).read_bytes()
            assert f"blake3:{blake3(content).hexdigest()}" == digest


def swap(one, other):
    content = one.read_bytes()
    one.write_bytes(other.read_bytes())
    other.write_bytes(content)


def reseal(path, **changes):
    record = json.loads(path.read_bytes()) | changes
    del record["chain_head"], record["signature"]
    head = blake3(rfc8785.dumps(record)).hexdigest()
    path.unlink()
    path.with_name(f"{path.name[:-13]}{head[:8]}.json").write_bytes(
        rfc8785.dumps(record | {"chain_head": head, "signature": None})
    )


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda paths: paths[0].unlink(), "record 1, which comes before it, is missing"),
        (lambda paths: paths[1].unlink(), "record 2, which comes before it, is missing"),
        (lambda paths: swap(paths[0], paths[2]), "belongs to another file"),
        (
            lambda paths: shutil.copy(paths[1], paths[1].with_name("2" + paths[1].name)),
            "also has the number 2",
        ),
        (lambda paths: reseal(paths[1], passed_count=1), "prev_hash is not the head"),
        (
            lambda paths: (reseal(paths[1], sequence=3), reseal(paths[2], sequence=2)),
            "prev_hash is not the head",
        ),
        (lambda paths: reseal(paths[2], artifact_dir="../runs/artifacts"), "is missing"),
        (lambda paths: paths[2].write_text("[]"), "not a readable record"),
    ],
)
def test_records_removed_swapped_reordered_or_resealed(out, tamper, message):
    tamper(records(out))
    with pytest.raises(ChainTamperDetected, match=message):
        Chain(out).verify()


def test_a_cut_tail_shows_only_against_a_noted_head(out, cli):
    *_, second, third = Chain(out).verify()
    assert cli("verify", "--out", out, "--expect-head", third.head.upper()).lines == [
        {"kind": "verify", "ok": True, "chain_head": third.head, "records": 3}
    ]
    assert "That was record 2 of 3" in cli("verify", "--out", out, "--expect-head", second.head).stderr
    (out / third.name).unlink()
    assert cli("verify", "--out", out).code == 0
    assert cli("verify", "--out", out, "--expect-head", third.head).code == 5
    assert cli("verify", "--out", out, "--expect-head", "").code == 1


def test_order_comes_from_the_sequence_and_other_files_are_ignored(out):
    last = records(out)[-1]
    last.rename(last.with_name("19990101T000000Z" + last.name[-14:]))
    (out / "notes.json").write_text("{}")
    assert [link.sequence for link in Chain(out).verify()] == [1, 2, 3]


def test_a_later_format_verifies_but_asks_for_an_upgrade_to_be_read(out):
    reseal(records(out)[-1], format_version=3)
    with pytest.raises(CodegenieError, match="Upgrade codegenie"):
        Chain(out).open(Chain(out).find())
