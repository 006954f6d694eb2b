"""The writer gives a whole, signed folder, or nothing."""

import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.benches import signing, writer
from codegenie.benches.bench import load_bench
from codegenie.benches.config import BenchConfig
from codegenie.benches.drafts import BenchDraft, CaseDraft, FailureModeDraft, RubricDraft, tree_of
from codegenie.benches.lint import lint_bench
from codegenie.benches.toml_text import as_toml
from codegenie.benches.writer import add_cases, write_bench
from codegenie.core.case import CommandCheck, Limits
from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from tests.support import FIXED, RUBRIC

BENCH = BenchDraft(name="made", readme="Made.\n", min_cases_for_promotion={"bronze": 1})
CHECK = CommandCheck(**FIXED)


def case(case_id="c1", **fields):
    defaults = {"instruction": "Fix it.", "files": tree_of({"input/app.txt": "bad\n"}), "checks": [CHECK]}
    return CaseDraft(case_id=case_id, **defaults | fields)


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_what_is_described_is_what_loads(tmp_path):
    keys = ["tests_passed", "tests-passed", "2nd", 'q"\n']
    rubric = RubricDraft(RUBRIC, keys, [FailureModeDraft("no", "block", "It said: no.")])
    config = BenchConfig(default_sut="noop", limits=Limits(pids=20))
    bench = replace(BENCH, rubric=rubric, config=config, files=tree_of({"hidden/t": "shared"}))
    draft = case(limits=Limits(cpus=2), metadata={"a b": {"c": [1, {"d": True}]}}, solution_removes=["x"])
    folder = write_bench(tmp_path, bench, [draft])
    loaded = load_bench(folder)
    assert (loaded.rubric.breakdown_keys, loaded.rubric.taxonomy) == (set(keys), {"no": "block"})
    assert (loaded.default_sut, loaded.task_class.min_cases_for_promotion) == ("noop", {"bronze": 1})
    spec = loaded.cases[0].spec
    assert (spec.checks, spec.metadata, spec.solution_removes) == ((CHECK,), draft.metadata, ("x",))
    assert (spec.limits.pids, spec.limits.cpus, list(loaded.cases[0].hidden)) == (20, 2, ["t"])
    assert lint_bench(folder, date.today()) == []
    assert signing.sign(folder).written == []


def test_a_bench_needs_no_rubric(tmp_path):
    assert load_bench(write_bench(tmp_path, BENCH, [case()])).rubric.built_in


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (case("C1"), "c1 already exists"),
        (case("a/b"), "cannot be the name of a case"),
        (case("c2", instruction=""), "made/cases/c2/case.toml: instruction"),
        (case("c2", checks=[]), "has no check"),
        (case("c2", metadata={"a": None}), "TOML has no form for None"),
        (case("c2", metadata={"a": "\udc80"}), "cannot be written"),
        (case("c2", files=tree_of({"../up": ""})), "cannot hold '../up'"),
        (case("c2", files=tree_of({"/up": ""})), "cannot hold '/up'"),
        (case("c2", files={"input/a": Entry.of(b"b", "link")}), "cannot hold 'input/a'"),
        (case("c2", files=tree_of({"input/a": "", "input/a/b/c": ""})), "clashes"),
        (case("c2", files=tree_of({"case.toml": ""})), "clashes"),
    ],
)
def test_one_bad_case_leaves_nothing(tmp_path, bad, message):
    with pytest.raises(CodegenieError, match=message) as raised:
        write_bench(tmp_path / "new/root", BENCH, [case("c1"), bad])
    assert ".draft" not in str(raised.value)
    assert everything_in(tmp_path) == {}

    bench = write_bench(tmp_path, BENCH, [case("c0")])
    before = everything_in(tmp_path)
    with pytest.raises(CodegenieError, match=message):
        add_cases(bench, [case("c1"), bad])
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize(
    ("bench", "cases", "message"),
    [
        (BENCH, [], "would have no case"),
        (replace(BENCH, rubric=RubricDraft(RUBRIC, ["llm_says"])), [case()], "banned breakdown key"),
        (replace(BENCH, files=tree_of({"rubric.py": RUBRIC})), [case()], "breakdown_keys.py is missing"),
    ],
)
def test_a_bench_that_would_not_load_is_not_written(tmp_path, bench, cases, message):
    with pytest.raises(CodegenieError, match=message):
        write_bench(tmp_path, bench, cases)
    assert everything_in(tmp_path) == {}


def test_a_bench_cannot_grow_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_CASES", 2)
    bench = write_bench(tmp_path, BENCH, [case("a")])
    add_cases(bench, [case("b")])
    with pytest.raises(CodegenieError, match="more than 2 cases"):
        add_cases(bench, [case("c")])


def test_cases_are_taken_out_again_if_the_index_cannot_be_written(tmp_path, monkeypatch):
    bench = write_bench(tmp_path, BENCH, [case("a")])
    before = everything_in(tmp_path)
    monkeypatch.setattr(signing, "write_index", Mock(side_effect=OSError(28, "No space left on device")))
    with pytest.raises(OSError, match="No space"):
        add_cases(bench, [case("b"), case("c")])
    assert everything_in(tmp_path) == before


def test_cases_that_are_added_at_once_are_all_signed(tmp_path):
    bench = write_bench(tmp_path, BENCH, [case("a")])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add_cases(bench, [case(f"c{number}")]), range(8)))
    assert len(load_bench(bench).cases) == 9


def test_the_bench_is_not_read_again_for_each_case(tmp_path, monkeypatch):
    def passes_over_the_bench(count):
        bench = write_bench(tmp_path / str(count), BENCH, [case("first")])
        with monkeypatch.context() as patch:
            scandir, write_index = Mock(wraps=os.scandir), Mock(wraps=signing.write_index)
            patch.setattr(os, "scandir", scandir)
            patch.setattr(signing, "write_index", write_index)
            add_cases(bench, (case(f"c{number}") for number in range(count)))
        assert len(load_bench(bench).cases) == count + 1
        listed = [Path(call.args[0]) for call in scandir.call_args_list if not isinstance(call.args[0], int)]
        return listed.count(bench), listed.count(bench / "cases"), write_index.call_count

    assert passes_over_the_bench(30) == passes_over_the_bench(1)


TEXT = st.text(st.sampled_from("a.\"\\n\n\r\t\x1b\x7f'é😀 "), max_size=8)
SCALARS = TEXT | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.dates()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)


@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_any_plain_data_survives_toml(fields):
    assert tomllib.loads(as_toml(fields, dict.fromkeys(fields, "why")).decode()) == fields
