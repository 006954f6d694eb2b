import pytest

from codegenie.authoring import scaffold
from codegenie.benches.bench import load_bench
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.writer import add_cases
from codegenie.core.tree import scan
from codegenie.eval.errors import BenchCaseLoadError


def test_a_new_bench_lints_clean_and_tells_a_fix_from_none(cli):
    assert cli("init", "demo").lines == [{"kind": "bench", "task_class": "demo", "folder": "bench/demo"}]
    lint = cli("lint")
    assert (lint.code, [line for line in lint.lines if line["kind"] == "finding"]) == (0, [])
    assert cli("run", "--isolation", "subprocess").aggregate["mean_score"] == 1
    noop = cli("run", "--isolation", "subprocess", "--sut", "noop").cases["001-example"]
    assert (noop["score"], noop["failure_modes"][0]["code"]) == (0, "check.failed")


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "", "two words", 'q"uote', "x" * 129, "a\n"])
def test_a_bad_name_writes_nothing(cli, tmp_path, name):
    result = cli("init", name)
    assert result.code == 1 and "cannot be the name of a bench" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("again", [("init", "demo"), ("init", "DEMO"), ("case", "new", "001-Example")])
def test_nothing_is_overwritten(cli, tmp_path, again):
    cli("init", "demo")
    (tmp_path / "bench/demo/rubric.py").write_text("mine")
    before = scan(tmp_path)
    result = cli(*again)
    assert result.code == 1 and "already exists" in result.stderr
    assert scan(tmp_path) == before


def test_new_cases_are_numbered_and_signed(cli):
    cli("init", "demo", "--bench-root", "else/where")
    given = [[], ["017-mine"], [], ["1e3"], ["no"]]
    ids = [cli("case", "new", *words, "--bench-root", "else/where").lines[0]["case_id"] for words in given]
    assert ids == ["002-new-case", "017-mine", "018-new-case", "1e3", "no"]
    assert cli("sign", "--check", "--bench-root", "else/where").lines[0]["cases"] == 6


def test_adding_a_case_does_not_sign_an_edit_to_another(cli, tmp_path):
    cli("init", "demo")
    (tmp_path / "bench/demo/cases/001-example/input/paging.py").write_text("edited")
    assert cli("case", "new", "second").code == 0
    result = cli("sign", "--check")
    assert result.code == 6 and "001-example" in result.stderr and "second" not in result.stderr


def test_a_case_is_never_added_to_a_bundled_bench(cli):
    result = cli("case", "new", "--task-class", "vuln-remediation")
    assert result.code == 4 and "codegenie init" in result.stderr


def test_a_case_that_cannot_be_loaded_leaves_nothing_behind(tmp_path):
    bench = scaffold.init_bench(tmp_path, "demo")
    with pytest.raises(BenchCaseLoadError):
        add_cases(bench, [CaseDraft(case_id="broken", instruction="", files={})])
    assert sorted(path.name for path in (bench / "cases").iterdir()) == ["001-example", "digests.yaml"]


def test_a_new_case_does_not_repeat_a_check_of_the_bench(tmp_path):
    bench = scaffold.init_bench(tmp_path, "demo")
    (bench / "bench.toml").write_text('[[checks]]\nname = "hidden-tests"\nkind = "command"\ncommand = "true"')
    assert scaffold.new_case(bench, "second").spec.checks == ()


def test_a_new_bench_explains_itself(tmp_path):
    bench = scaffold.init_bench(tmp_path, "demo")
    comments = {
        "cases/001-example/case.toml": 'difficulty = "easy"  # easy | medium | hard',
        "bench.toml": "# What all cases share",
        "registration.py": "# Raise the minimum",
        "failure_modes.yaml": "# The codes that the rubric may give.",
        ".gitattributes": "* -text",
    }
    for name, comment in comments.items():
        assert comment in (bench / name).read_text()
    assert not load_bench(bench).rubric.built_in
