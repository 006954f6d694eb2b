"""`read_bench` reads each part by itself, and `load_bench` raises the first fault."""

import pytest

from codegenie.benches.bench import Fault, load_bench, read_bench
from codegenie.benches.suts import find_sut
from codegenie.eval.errors import CodegenieError

PARTS = ["task_class", "config", "rubric_files", "breakdown_keys", "taxonomy", "written_cases"]
# In the order in which loading reports them.
DAMAGE = {
    "registration.py": ("def (", "task_class"),
    "bench.toml": ("a =", "config"),
    "breakdown_keys.py": ("def (", "breakdown_keys"),
    "failure_modes.yaml": ("[", "taxonomy"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_one_unreadable_part_hides_no_other(toy, name):
    content, part = DAMAGE[name]
    reading = read_bench(toy.case().sign().write({name: content}).folder)
    assert [each for each in PARTS if isinstance(getattr(reading, each), Fault)] == [part]
    assert name in getattr(reading, part).problem


def test_one_unreadable_case_hides_no_other(toy):
    reading = read_bench(toy.case("a").case("b").sign().write({"cases/a/case.toml": "="}).folder)
    assert "a/case.toml" in reading.completed_cases["a"].problem
    assert list(find_sut(reading, "oracle").prepared) == ["b"]


def test_a_case_has_the_fault_of_the_part_that_it_is_made_from(toy):
    reading = read_bench(toy.case().sign().write({"bench.toml": "a ="}).folder)
    assert reading.completed_cases == {"c1": reading.config}
    assert reading.written_cases["c1"].id == "c1"


def test_a_folder_that_is_gone_gives_only_faults(tmp_path):
    reading = read_bench(tmp_path / "gone")
    assert all(isinstance(part, Fault) for part in (reading.task_class, reading.rubric, reading.image))
    assert reading.has_rubric.remedy == "Make it readable."
    assert reading.cases == ()


def test_loading_raises_the_first_fault(toy):
    toy.case().sign()
    damage = {name: content for name, (content, _) in DAMAGE.items()} | {"cases/c1/case.toml": "="}
    for name in reversed(damage):
        with pytest.raises(CodegenieError, match=name):
            load_bench(toy.write({name: damage[name]}).folder)
