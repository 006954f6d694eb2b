"""docs/formats.md against the code that it describes."""

import re
from typing import get_args

from codegenie.benches.bench import load_bench
from codegenie.benches.config import BenchConfig, SutConfig
from codegenie.core.case import BenchCase, DiffCheck, Limits, TestsCheck
from codegenie.core.score import ReservedCode
from tests.support import REPO, write

PAGE = (REPO / "docs/formats.md").read_text()


def test_every_key_and_reserved_code_is_described():
    models = (BenchCase, BenchConfig, SutConfig, Limits, TestsCheck, DiffCheck)
    names = {name for model in models for name in model.model_fields} | set(get_args(ReservedCode))
    assert names - set(re.findall(r"`\[*([\w.]+)\]*`", PAGE)) == set()


def test_the_examples_make_a_bench(tmp_path):
    names = ["registration.py", "breakdown_keys.py", "cases/003-last-page/case.toml", "failure_modes.yaml"]
    examples = re.findall(r"```(?:python|toml|yaml)\n(.*?)```", PAGE, re.DOTALL)
    files = dict(zip([*names, "suts/one/sut.toml"], examples, strict=True))
    write(tmp_path / "paging", files | {"rubric.py": "", "cases/003-last-page/input/a": ""})
    (case,) = load_bench(tmp_path / "paging", signed=False).cases
    assert [check.name for check in case.spec.checks] == ["regression", "scope"]
