"""The `case` that a rubric gets behaves as a BenchCase, whenever the rubric imports what."""

import textwrap

import pytest

IMPORT = "from codegenie.eval import BenchCase"
CHEAP = """
    assert type(case).__name__ == "RubricCase"
    assert (case.case_id, case.source, case.wheels, case.image) == ("c1", "curated", (), None)
    assert (case.input_path / "app.txt").read_text() == "bad\\n" and case.expected_path.is_dir()
    metadata = case.metadata
    read_first = {name: getattr(case, name) for name in run_rubric.PLAIN_FIELDS | run_rubric.TUPLE_FIELDS}
"""
WITHOUT_THE_CLASS = """
    import copy, datetime, pickle, weakref
    assert case.added_at == datetime.date(2026, 12, 25) and case.checks[0].name == "fixed"
    assert case.limits.memory_mb == 2048 and case.metadata is metadata
    assert case.model_dump()["metadata"] == {"labels": ["a"]} and dict(case)["case_id"] == "c1"
    assert case.model_copy(update={"case_id": "c2"}).case_id == "c2"
    assert case == copy.copy(case) == copy.deepcopy(case) == pickle.loads(pickle.dumps(case)) == case
    assert copy.deepcopy(case).metadata is not metadata and weakref.ref(case)() is case
    assert repr(case).startswith("BenchCase(") and " case_id='c1' " in f"{case}"
    assert "limits" in type(case).model_fields and "limits" in vars(case) and "limits" in dir(case)
    assert not hasattr(case, "absent") and case != 1 and not isinstance(case, dict)
    assert raised(lambda: setattr(case, "case_id", "c2")) == "ValidationError"
    assert raised(lambda: delattr(case, "case_id")) == "ValidationError"
    assert raised(lambda: hash(case)) == "TypeError" and case.case_id == "c1"
"""
WITH_THE_CLASS = """
    import pydantic, typing
    assert isinstance(case, BenchCase) and isinstance(case, pydantic.BaseModel)
    real = BenchCase.model_validate_json(case.model_dump_json())
    assert type(real) is BenchCase and case == real and real == case and not real != case
    assert (repr(case), str(case), dict(case)) == (repr(real), str(real), dict(real))
    for name in BenchCase.model_fields:
        value, wanted = read_first.get(name, getattr(case, name)), getattr(real, name)
        assert (value, type(value)) == (wanted, type(wanted)), name
    Holder = pydantic.create_model("Holder", one=(BenchCase, ...), other=(typing.Any, ...))
    held = Holder(one=case, other=case)
    assert held.model_dump_json(warnings="error") == Holder(one=real, other=real).model_dump_json()
    assert BenchCase.model_validate(case) == real
    match case:
        case BenchCase(case_id="c1"): pass
        case _: raise AssertionError("no match")
"""
NO_PYDANTIC_YET = "    assert 'pydantic' not in sys.modules\n"
RUBRICS = {
    "early import": (IMPORT, CHEAP + WITH_THE_CLASS + WITHOUT_THE_CLASS),
    "late import": ("", f"{CHEAP}{NO_PYDANTIC_YET}    {IMPORT}{WITH_THE_CLASS}{WITHOUT_THE_CLASS}"),
    "no import": ("", CHEAP + NO_PYDANTIC_YET + WITHOUT_THE_CLASS),
}
HELPERS = """
    import sys, run_rubric
    def raised(action):
        try:
            action()
        except Exception as error:
            return type(error).__name__
"""


@pytest.mark.parametrize("isolation", ["subprocess", pytest.param("container", marks=pytest.mark.docker)])
@pytest.mark.parametrize("name", RUBRICS)
def test_the_case_behaves_as_a_bench_case(toy, cli, tmp_path, name, isolation):
    top, body = RUBRICS[name]
    rubric = f"{top}{textwrap.dedent(HELPERS)}def score(case, harness_output):{body}"
    rubric += "    return {'passed': True, 'score': 1.0}\n"
    toy.case(metadata={"labels": ["a"]}).write({"rubric.py": rubric}).sign()
    result = cli("run", "--sut", "noop", "--isolation", isolation)
    assert result.aggregate["passed_count"] == 1, result.cases["c1"]
