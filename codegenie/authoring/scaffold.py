"""What `init` and `case new` write: a small bench that runs as it stands, and a case to edit."""

import re
from dataclasses import replace
from pathlib import Path

from codegenie.benches import signing
from codegenie.benches.bench import Fault, read_bench
from codegenie.benches.cases import Case, load_case
from codegenie.benches.config import BenchConfig
from codegenie.benches.drafts import BenchDraft, CaseDraft, FailureModeDraft, RubricDraft, tree_of
from codegenie.benches.writer import FreeNames, add_cases, write_bench
from codegenie.core.case import TestsCheck

_CASE_NUMBER = re.compile(r"\d+(?=-)")

_README = """\
# {name}

Say here what this bench measures, and where its cases come from.

| to | run |
| --- | --- |
| grade the default SUT | `codegenie run --task-class {name}` |
| add a case | `codegenie case new --task-class {name}` |
| make a case from a fix | `codegenie case from-commit REPO COMMIT --test-cmd pytest --task-class {name}` |
| accept an edit to a case | `codegenie sign --task-class {name}` |
| check the bench's form | `codegenie lint --task-class {name}` |
| try to game it | `codegenie audit --task-class {name}` |
"""

_RUBRIC = '''\
"""Turns what the checks found into a score. It runs in a container of its own, where no SUT code does."""


def score(case, harness_output):
    """Give 1 when every check passed, and otherwise 0."""
    checks = harness_output["checks"]
    failed = {name: check["reason"] for name, check in checks.items() if not check["passed"]}
    passed = bool(checks) and not failed
    return {
        "passed": passed,
        "score": float(passed),
        "breakdown": {"checks_passed": len(checks) - len(failed)},
        "failure_modes": [
            {"code": "check.failed", "detail": f"{name}: {reason}"[:200]} for name, reason in failed.items()
        ],
    }
'''

_SUT_FILES = {
    "suts/example/sut.toml": """\
# Runs in the case's workspace. This folder is $SUT_DIR, and the instruction is in $TASK_FILE.
command = "python $SUT_DIR/fix.py"
""",
    "suts/example/fix.py": '''\
"""A SUT that knows one fix: a division by the page size must round up. Replace it with your own."""

import re
from pathlib import Path

for path in Path().glob("*.py"):
    source = path.read_bytes()
    path.write_bytes(re.sub(rb"return (\\w+) // page_size", rb"return -(-\\1 // page_size)", source))
''',
}

_CHECK_NAME = "hidden-tests"
_CASE_FILES = {
    "input/paging.py": '''\
def page_count(items, page_size):
    """How many pages it takes to show all items."""
    return items // page_size
''',
    "input/tests/test_empty.py": """\
from paging import page_count


def test_no_items_need_no_page():
    assert page_count(0, 10) == 0
""",
    "expected/solution/paging.py": '''\
def page_count(items, page_size):
    """How many pages it takes to show all items."""
    return (items + page_size - 1) // page_size
''',
    "expected/hidden/test_paging.py": """\
import json

from paging import page_count


def counts(totals, page_size):
    # As JSON, since a bare == would accept an object that claims to equal anything.
    return json.dumps([page_count(items, page_size) for items in totals])


def test_partial_page_counts():
    assert counts([1, 11, 29], 10) == "[1, 2, 3]"


def test_full_pages_are_unchanged():
    assert counts([0, 5, 20], 5) == "[0, 1, 4]"
""",
}


def init_bench(root: Path, name: str) -> Path:
    """Write the bench `name` under `root`, with a rubric, one signed case and a SUT that solves it."""
    check_failed = FailureModeDraft("check.failed", "warn", "One of the case's checks did not pass.")
    bench = BenchDraft(
        name=name,
        readme=_README.format(name=name),
        min_cases_for_promotion={"bronze": 1},
        config=BenchConfig(default_sut="example", git=True),
        rubric=RubricDraft(_RUBRIC, ["checks_passed"], [check_failed]),
        files=tree_of(_SUT_FILES),
    )
    # The example SUT was written for this case, so the case is not held out.
    case = replace(_example_case("001-example"), curation_class="rag-corpus-derived")
    return write_bench(root, bench, [case])


def new_case(bench: Path, case_id: str | None) -> Case:
    """Add a small signed case for the author to edit."""
    draft = _example_case(free_case_id(bench, case_id, "new-case"))
    config = read_bench(bench).config
    if not isinstance(config, Fault) and any(check.name == _CHECK_NAME for check in config.checks):
        draft = replace(draft, checks=())  # The author has moved the example's check to bench.toml.
    (folder,) = add_cases(bench, [draft])
    return load_case(folder)


def free_case_id(bench: Path, given: str | None, slug: str) -> str:
    """Return the id for a new case: the given one, or the next number and `slug`. Raise if it is taken."""
    signing.read_index(bench)  # A damaged index is reported before any work is done.
    case_id = given
    if case_id is None:
        case_id = f"{_highest_case_number(bench) + 1:03}-{slug}"
    FreeNames(bench / "cases", "case").take(case_id)
    return case_id


def _highest_case_number(bench: Path) -> int:
    matches = [_CASE_NUMBER.match(path.name) for path in bench.glob("cases/*")]
    return max((int(match[0]) for match in matches if match), default=0)


def _example_case(case_id: str) -> CaseDraft:
    check = TestsCheck(
        name=_CHECK_NAME,
        kind="tests",
        runner="pytest",
        command="python -m pytest --junitxml=$OUT_DIR/junit.xml test_paging.py",
        expect=("test_partial_page_counts", "test_full_pages_are_unchanged"),
    )
    return CaseDraft(
        case_id=case_id,
        instruction="page_count in paging.py loses the last page when that page is not full. Fix it.",
        files=tree_of(_CASE_FILES),
        difficulty="easy",
        git=True,
        env={"TEST_COMMAND": "python -m pytest"},
        checks=[check],
    )
