"""What the rubric and the README of bench/vuln-remediation assume about every case."""

import re
import runpy
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench" / "vuln-remediation"
README = (BENCH / "README.md").read_text(encoding="utf-8")
CASES = {path.parent: tomllib.loads(path.read_text()) for path in sorted(BENCH.glob("cases/*/case.toml"))}
pin_problem = runpy.run_path(str(BENCH / "pins.py"))["pin_problem"]


def each(wanted=lambda case: True):
    chosen = [pytest.param(folder, case, id=folder.name) for folder, case in CASES.items() if wanted(case)]
    return pytest.mark.parametrize(("folder", "case"), chosen)


def test_every_case_gives_the_instruction_that_the_readme_shows():
    [instruction] = {case["instruction"] for case in CASES.values()}
    assert f"```text\n{instruction}```" in README


def test_readme_lists_the_cases_with_their_labels():
    rows = []
    for folder, case in CASES.items():
        labels = case["metadata"]
        assert case["group"] == labels["kind"]
        cells = [labels["advisory"], labels.get("package", "none"), labels["kind"], case["curation_class"]]
        rows.append(f"| `{folder.name}` | {' | '.join(cells)} |")
    assert re.findall(r"(?m)^\| `\d{3}-.*", README) == rows


@each(lambda case: "package" in case["metadata"])
def test_pin_is_safe_only_after_the_reference_fix(folder, case):
    labels = case["metadata"]

    def is_safe(tree):
        path = folder / tree / "requirements.txt"
        return pin_problem(path, labels["package"], case["wheels"], labels["safe_versions"]) is None

    offered = {wheel.split()[0].lower() for wheel in case["wheels"]}
    assert {f"{labels['package']}=={version}" for version in labels["safe_versions"]} <= offered
    negative = case["disposition"] == "negative"
    assert (is_safe("input"), is_safe("expected/solution")) == (negative, not negative)


@each(lambda case: case["disposition"] == "positive")
def test_reference_fix_stays_in_scope(folder, case):
    solution = folder / "expected" / "solution"
    files = [path for path in solution.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert files
    for path in files:
        name = path.relative_to(solution).as_posix()
        assert any(fnmatchcase(name, pattern) for pattern in case["metadata"]["scope"]), name


@each()
def test_every_hidden_test_must_pass_and_visible_ones_are_protected(folder, case):
    checks = {check["name"]: check for check in case["checks"]}
    assert "tests/**" in checks["tests"]["protect"]
    for name, file in {"tests": "test_behaviour.py", "cve": "test_advisory.py"}.items():
        source = (folder / "expected" / "hidden" / "hidden_tests" / file).read_text(encoding="utf-8")
        expected = {test.partition("[")[0] for test in checks[name]["expect"]}
        assert expected == set(re.findall(r"(?m)^def (test_\w+)", source)) != set()


@each()
def test_all_tests_are_sealed_and_other_fixes_are_kept_for_the_audit(folder, case):
    assert [check["sealed"] for check in case["checks"]] == [True, True]
    assert len(list(folder.glob("expected/wrong/*"))) >= 2
    assert list(folder.glob("expected/valid/*"))
