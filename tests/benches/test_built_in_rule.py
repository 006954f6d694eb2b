"""A bench has all three files of a rubric, or none."""

from datetime import date
from itertools import combinations

import pytest
import tomlkit

from codegenie.benches.bench import load_bench
from codegenie.benches.lint import lint_bench
from codegenie.eval.errors import BenchInvalid
from tests.support import FIXED

THREE = ["rubric.py", "breakdown_keys.py", "failure_modes.yaml"]


def linted(bench):
    findings = lint_bench(bench.folder, date(2026, 12, 25))
    return [(finding.rule, finding.file.relative_to(bench.folder).as_posix()) for finding in findings]


def test_a_bench_with_none_of_the_three_loads_and_lints_clean(toy):
    assert not load_bench(toy.case().sign().folder).rubric.built_in
    toy.without_rubric().write({"hidden/test_a.py": "", "rubric.md": "", "fabric.py": "", "Dockerfile": ""})
    bench = load_bench(toy.folder)
    assert (bench.rubric.built_in, bench.rubric.breakdown_keys, bench.rubric.taxonomy) == (True, set(), {})
    assert list(bench.cases[0].hidden) == ["test_a.py"]
    assert linted(toy) == []


@pytest.mark.parametrize("lost", [*combinations(THREE, 1), *combinations(THREE, 2)], ids="+".join)
def test_a_part_of_a_rubric_is_an_error(toy, lost):
    toy.case().sign()
    for name in lost:
        (toy.folder / name).unlink()
    with pytest.raises(BenchInvalid, match=f"{lost[0]} is missing.*\nAdd the rest .* or remove all three"):
        load_bench(toy.folder)
    assert linted(toy) == [("required-file", name) for name in lost]


def test_a_folder_or_a_dead_link_is_no_rubric(toy):
    rubric = toy.case().sign().without_rubric().folder / "rubric.py"
    rubric.mkdir()
    with pytest.raises(BenchInvalid, match=r"rubric\.py is missing"):
        load_bench(toy.folder)
    rubric.rmdir()
    rubric.symlink_to("gone")
    with pytest.raises(BenchInvalid, match=r"rubric\.py is a symlink"):
        load_bench(toy.folder)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Rubric.py", "rubric.py"),
        ("rubric.py.txt", "rubric.py"),
        ("rubric.py.orig", "rubric.py"),
        ("rubirc.py", "rubric.py"),
        ("rubric/__init__.py", "rubric.py"),
        ("breakdown-keys.py", "breakdown_keys.py"),
        ("failure_modes.yml", "failure_modes.yaml"),
    ],
)
def test_a_misnamed_file_of_a_rubric_is_an_error(toy, name, meant):
    toy.case().sign().without_rubric().write({name: ""})
    with pytest.raises(BenchInvalid, match=f"would not be read.*\nRename it to {meant}"):
        load_bench(toy.folder)
    assert linted(toy) == [("rubric", "rubric.py")]


def test_a_case_needs_a_check_of_its_own_or_of_the_bench(toy):
    assert load_bench(toy.case(checks=[]).sign().folder).cases  # A rubric may grade without one.
    with pytest.raises(BenchInvalid, match=r"c1/case\.toml has no check"):
        load_bench(toy.without_rubric().folder)
    assert linted(toy) == [("case", "cases/c1/case.toml")]
    assert load_bench(toy.write({"bench.toml": tomlkit.dumps({"checks": [FIXED]})}).folder).cases


def test_the_gateway_needs_a_rubric(toy):
    assert load_bench(toy.case().sign().write({"bench.toml": "[gateway]\nmodels = ['m']"}).folder).rubric
    with pytest.raises(BenchInvalid, match=r"has \[gateway\], which is for a rubric"):
        load_bench(toy.without_rubric().folder)
    assert linted(toy) == [("bench-config", "bench.toml")]
