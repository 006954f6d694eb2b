"""Real SUTs, checks and rubrics: the gate, regrade and signing as a user meets them."""

import json
import shutil
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support import FIX, FIXED, write

HERE = ("--isolation", "subprocess")
RUNS = Path(".codegenie/eval/runs")


def make_key(name, *, ssh=False):
    key, pem = Ed25519PrivateKey.generate(), formats.Encoding.PEM
    private = formats.PrivateFormat.OpenSSH if ssh else formats.PrivateFormat.PKCS8
    public = (
        (formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH)
        if ssh
        else (pem, formats.PublicFormat.SubjectPublicKeyInfo)
    )
    Path(name).write_bytes(key.private_bytes(pem, private, formats.NoEncryption()))
    Path(f"{name}.pub").write_bytes(key.public_key().public_bytes(*public))


@pytest.mark.docker
def test_from_a_run_in_containers_to_a_verdict_and_back_to_stale(toy, cli, tmp_path):
    for number in range(5):
        checks = [{"name": "fixed", "kind": "diff", "contains": ["good"]}]
        toy.case(f"c{number}", {"input/number": str(number)}, checks=checks)
    toy.sign()
    write(
        tmp_path,
        {"agent/sut.toml": f"command = {FIX!r}", "low.yaml": "schema_version: 1\nthresholds: {bronze: 0.5}"},
    )
    result = cli("run", "--sut", "agent", "--with-verdict", "--tiers", "low.yaml")
    assert (result.code, result.lines[-1]["reasons"]) == (0, [])
    (reason,) = cli("promote-verdict").lines[0]["reasons"]
    assert "0.549 is below the bronze threshold 0.7" in reason
    assert cli("lint").lines[-1]["evidence"] == "fresh"
    toy.write({"bench.toml": 'image = "codegenie-noshell"'})
    result = cli("lint")
    assert (result.code, "the SUT's image of 5 cases" in result.stdout) == (7, True)


def test_the_oracle_is_fresh_but_never_evidence(toy, cli):
    toy.case().sign()
    result = cli("run", "--sut", "oracle", "--with-verdict", *HERE)
    assert (result.code, result.aggregate["passed_count"]) == (7, 1)
    assert "the oracle" in result.lines[-1]["reasons"][0]
    assert cli("lint").lines[-1]["evidence"] == "fresh"


def test_regrade_uses_stored_answers_with_no_cache_and_no_sut(toy, cli, tmp_path):
    toy.case().sign()
    trace = tmp_path / "trace"
    write(tmp_path, {"agent/sut.toml": f'command = "echo ran >> {trace}; echo fine > app.txt"'})
    first = cli("run", "--sut", "agent", *HERE).aggregate
    assert first["passed_count"] == 0
    toy.case(checks=[FIXED | {"command": "grep -q fine app.txt"}]).sign()
    assert "`codegenie regrade 1 --isolation subprocess`" in cli("lint").stdout
    shutil.rmtree(".codegenie/eval/cache")
    Path("agent").rename("away")
    second = cli("regrade", first["chain_head"][:6], *HERE).aggregate
    assert (second["passed_count"], second["sequence"], second["regraded_from"]) == (
        1,
        2,
        first["chain_head"],
    )
    assert trace.read_text() == "ran\n"
    Path("away").rename("agent")
    assert cli("lint").lines[-1]["evidence"] == "fresh"
    verdict = cli("promote-verdict").lines[0]
    assert (verdict["passed_count"], verdict["execution_count"]) == (1, 1)
    assert cli("verify").lines[0]["records"] == 2
    toy.case(files={"input/app.txt": "other"}).sign()
    refused = cli("regrade", *HERE)
    assert (refused.code, "the input of c1 changed" in refused.stderr) == (1, True)


@pytest.mark.parametrize("ssh", [False, True])
def test_the_public_key_alone_catches_a_rewritten_chain(toy, cli, ssh):
    toy.case().sign()
    make_key("ours", ssh=ssh)
    make_key("theirs")
    run = ("run", "--sut", "noop", *HERE)
    cli(*run, "--sign-key", "ours")
    cli(*run, "--sign-key", "ours")
    Path("ours").unlink()
    assert cli("verify", "--public-key", "ours.pub").code == 0
    assert cli("verify", "--public-key", "theirs.pub").code == 5

    last = max(RUNS.glob("*.json"))
    signature = json.loads(last.read_text())["signature"]
    last.write_text(last.read_text().replace(signature, signature[::-1]))
    assert cli("verify").code == 5

    for flags in ([], ["--sign-key", "theirs"]):
        shutil.rmtree(RUNS)
        assert cli("verify", "--public-key", "ours.pub").code == 5
        cli(*run, *flags)
        assert (cli("verify").code, cli("verify", "--public-key", "ours.pub").code) == (0, 5)


def test_a_wrong_key_file_is_refused_before_anything_runs(toy, cli):
    toy.case().sign()
    make_key("key")
    result = cli("run", "--sut", "noop", "--sign-key", "key.pub", *HERE)
    assert (result.code, "not an Ed25519 private key" in result.stderr, RUNS.exists()) == (1, True, False)
    assert cli("verify", "--public-key", "key").code == 1


def test_submitted_patches_are_never_evidence_and_can_go_stale(toy, cli):
    toy.case().sign()
    Path("made.jsonl").write_text(json.dumps({"instance_id": "c1", "model_patch": ""}))
    result = cli("run", "--sut-patches", "made.jsonl", "--with-verdict", *HERE)
    assert (result.code, "patches submitted" in result.lines[-1]["reasons"][0]) == (7, True)
    assert cli("lint").lines[-1]["evidence"] == "fresh"
    Path("made.jsonl").write_text(json.dumps({"instance_id": "c1", "model_patch": "other"}))
    assert cli("lint").lines[-1]["evidence"] == "stale"
