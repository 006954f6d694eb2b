"""The bundled bench vuln-upstream: what it holds, and in real containers, what passes it."""

import re
from collections import Counter

import pytest
from packaging.version import Version

from codegenie.benches.bench import load_bench
from codegenie.benches.upstream import taken_by, with_upstream_files
from codegenie.importing.osv.library import is_later_release
from tests.support import REPO

FOLDER = REPO / "bench/vuln-upstream"
BENCH = ("--task-class", "vuln-upstream", "--bench-root", FOLDER.parent)
CASES = load_bench(FOLDER).cases
NEGATIVE = {case.id for case in CASES if case.spec.disposition == "negative"}
GIVEAWAY = re.compile(r"(?i)\b(CVE|GHSA|PYSEC)-|\w\.py\b|\bline \d|\b\d+\.\d+\.\d+\b")


def kind_of(case):
    if case.id in NEGATIVE:
        return "negative"
    if any(file.into.startswith("wrong/") for file in taken_by(case)):
        return "second fix"
    return "fix"


def test_it_has_enough_of_each_kind():
    kinds = Counter(map(kind_of, CASES))
    assert len(CASES) >= 50 and len({case.spec.group for case in CASES}) >= 20
    assert kinds["second fix"] >= 10 and kinds["negative"] >= 8


def test_the_readme_lists_each_case_as_it_is():
    listing = (FOLDER / "README.md").read_text().partition("## Cases")[2]
    rows = re.findall(r"(?m)^\| `([\w.-]+)` \| (.*) \|$", listing)
    stated = {name: cells.split(" | ") for name, cells in rows}
    keys = ("advisory", "version", "licence")
    assert stated == {case.id: [kind_of(case), *map(case.spec.metadata.get, keys)] for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_a_case_holds_only_pointers_and_sealed_tests_of_its_own(case):
    assert case.spec.input_from and not case.input
    assert [path for path in case.expected if not path.startswith("hidden/hidden_tests/")] in (
        [],
        ["upstream.toml"],
    )
    assert case.has_sealed_check and case.spec.metadata["instruction"] == "model-written"
    assert GIVEAWAY.search(case.spec.instruction) is None
    version = Version(case.spec.metadata["version"])
    assert [pin for pin in case.spec.wheels if is_later_release(pin, case.spec.group, version)] == []


@pytest.mark.parametrize("text", ["see CVE-2024-1", "in filters.py", "at line 7", "fixed in 3.1.4"])
def test_a_planted_giveaway_is_caught(text):
    assert GIVEAWAY.search(text)


def test_no_label_shows_before_the_report():
    assert len({case.spec.instruction.partition("## The report")[0] for case in CASES}) == 1


@pytest.mark.nightly
def test_every_pointer_leads_to_a_change():
    for case in map(with_upstream_files, CASES):
        fix = {path: entry for path, entry in case.expected.items() if path.startswith("solution/")}
        assert all(entry != case.input.get(path.removeprefix("solution/")) for path, entry in fix.items())
        assert bool(fix) == (case.id not in NEGATIVE)


@pytest.mark.docker
@pytest.mark.parametrize(
    "cases", ["h11-chunk-ending,wheel-unpack-0.38", pytest.param("*", marks=pytest.mark.nightly)]
)
def test_oracle_passes_every_case_and_noop_only_the_negative_ones(cli, cases):
    oracle = cli("run", *BENCH, "--sut", "oracle", "--cases", cases).cases
    assert {name: case["reason"] for name, case in oracle.items() if not case["passed"]} == {}
    assert {case["assurance"] for name, case in oracle.items() if name not in NEGATIVE} == {"sealed"}
    noop = cli("run", *BENCH, "--sut", "noop", "--cases", cases)
    assert noop.aggregate["complete"]
    assert {name for name, case in noop.cases.items() if case["passed"]} == NEGATIVE & oracle.keys()
