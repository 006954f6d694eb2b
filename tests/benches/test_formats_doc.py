"""docs/formats.md against the code that it describes."""

import re
import tomllib
from typing import get_args

from codegenie.benches.bench import load_bench
from codegenie.benches.config import BenchConfig, SutConfig
from codegenie.benches.upstream import Taken
from codegenie.core.case import BenchCase, DiffCheck, Limits, TestsCheck
from codegenie.core.score import ReservedCode
from tests.support import REPO, write

PAGE = (REPO / "docs/formats.md").read_text()
EXAMPLE_NAMES = [
    "registration.py",
    "breakdown_keys.py",
    "cases/003-last-page/case.toml",
    "upstream.toml",
    "failure_modes.yaml",
    "suts/one/sut.toml",
]
EXAMPLES = dict(zip(EXAMPLE_NAMES, re.findall(r"(?s)```(?:python|toml|yaml)\n(.*?)```", PAGE), strict=True))


def test_every_key_and_reserved_code_is_described():
    models = (BenchCase, BenchConfig, SutConfig, Limits, TestsCheck, DiffCheck, Taken)
    names = {name for model in models for name in model.model_fields} | set(get_args(ReservedCode))
    assert names - set(re.findall(r"`\[*([\w.]+)\]*`", PAGE)) == set()


def test_the_examples_make_a_bench(tmp_path):
    files = {name: text for name, text in EXAMPLES.items() if name != "upstream.toml"}
    write(tmp_path / "paging", files | {"rubric.py": "", "cases/003-last-page/input/a": ""})
    (case,) = load_bench(tmp_path / "paging", signed=False).cases
    assert [check.name for check in case.spec.checks] == ["regression", "scope"]


def test_the_example_of_a_pointer_is_one():
    (fields,) = tomllib.loads(EXAMPLES["upstream.toml"].replace("<hex>", "0" * 64))["file"]
    assert Taken.model_validate(fields).hunks == ("-40,2 +40,5",)
