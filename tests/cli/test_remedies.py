"""The commands that remedies offer."""

import pytest

from codegenie.benches.bench import read_bench
from codegenie.cli.command_lines import Commands
from codegenie.eval import BenchRunReport
from tests.evidence.lab import Lab
from tests.support import write

BUILT = 'dockerfile = "Dockerfile"\n'
BUILT_SUT = f'command = "true"\n{BUILT}'
OWN_DEFAULT = {"bench/toy/bench.toml": 'default_sut = "own"', "bench/toy/suts/own/sut.toml": BUILT_SUT}


@pytest.mark.parametrize(
    ("files", "needed_by"),
    [
        ({}, []),
        ({"bench/toy/bench.toml": BUILT}, ["first", "first of agent", "rerun", "regrade"]),
        ({"agent/sut.toml": BUILT_SUT}, ["first of agent", "rerun"]),
        (OWN_DEFAULT, ["first"]),
        ({"agent/sut.toml": "not toml"}, []),
    ],
)
def test_allow_build_is_offered_only_where_a_dockerfile_would_be_built(
    tmp_path, cli, monkeypatch, files, needed_by
):
    lab = Lab(tmp_path, cli, monkeypatch, count=1)
    fields = lab.run().aggregate
    unconfined = BenchRunReport.model_validate({name: fields[name] for name in fields.keys() - {"kind"}})
    record = unconfined.model_copy(update={"isolation_class": "container"})
    write(tmp_path, files)
    commands = Commands(read_bench(lab.bench.folder), tmp_path / "runs")
    offered = {
        "first": commands.first_run(),
        "first of agent": commands.first_run("agent"),
        "rerun": commands.rerun(record),
        "regrade": commands.regrade(record),
        "rerun unconfined": commands.rerun(unconfined),
    }
    assert [name for name, line in offered.items() if "--allow-build" in line] == needed_by
    assert commands.rerun(unconfined, isolation="container") == offered["rerun"]
