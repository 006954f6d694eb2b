"""`sut new`. The guide's test runs the folder that `--calls-model` writes."""

import pytest

from codegenie.core.tree import scan
from tests.gateway.support import artifact


@pytest.mark.docker
def test_a_new_sut_runs_as_it_stands(cli, toy, tmp_path):
    toy.without_rubric().case(env={"TEST_COMMAND": "grep good app.txt"}).sign()
    assert cli("sut", "new").lines == [{"kind": "sut", "name": "my-sut", "folder": "my-sut"}]
    result = cli("run", "--sut", "my-sut")
    printed = artifact(tmp_path, result, "c1/sut.stdout.log").decode()
    assert result.code == 0 and "Make it good." in printed and "The visible tests fail." in printed
    assert not result.aggregate["block_severity_failure_modes"]


def test_the_next_command_names_the_folder_even_if_a_built_in_sut_has_its_name(cli):
    assert "--sut ./noop" in cli("sut", "new", "noop", "--format", "table").stdout


@pytest.mark.parametrize("folder", ["deep/mine", "deep/MINE", ".", "..", "two words", "deep/mine/sut.toml/x"])
def test_nothing_is_overwritten_or_left_behind(cli, tmp_path, folder):
    assert cli("sut", "new", "deep/mine").code == 0
    before = scan(tmp_path)
    result = cli("sut", "new", folder, "--calls-model")
    assert result.code == 1 and result.stderr.startswith("Error") and scan(tmp_path) == before
