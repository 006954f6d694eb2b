"""The rubric of bench/vuln-remediation, on answers made up for each rule."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codegenie.eval.models import BenchScore

BENCH = Path(__file__).parents[2] / "bench" / "vuln-remediation"
BUILD, TESTS, CVE, SCOPE = "validator.build_passed", "validator.tests_passed", "cve.dropped", "recipe.applied"
HASH = "--hash=sha256:" + "0" * 64
# 1.9 is a patched older line, and 3.0 a newer line that lacks the fix.
WHEELS = [f"Some.Lib=={version} {HASH}" for version in ("1.9", "2.0", "2.1", "2.2", "3.0")]
LABELS = {
    "advisory": "CVE-0000-0001",
    "package": "some-lib",
    "safe_versions": ["1.9", "2.1", "2.2"],
    "scope": ["requirements.txt", "app/*.py"],
}


@pytest.fixture(scope="module")
def rubric():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCH)
        before = set(sys.modules)
        score = runpy.run_path(str(BENCH / "rubric.py"))["score"]
    # Other benches have siblings of the same names.
    for name in {"breakdown_keys", "pins"} - before:
        del sys.modules[name]
    return score


@pytest.fixture
def grade(rubric, tmp_path):
    def grade(pin="some-lib==2.1", failing=(), changes=(), disposition="positive", labels=LABELS, stderr=""):
        if pin is not None:
            (tmp_path / "requirements.txt").write_bytes(pin.encode() if isinstance(pin, str) else pin)
        case = SimpleNamespace(disposition=disposition, metadata=labels, wheels=[*WHEELS, f"six==7 {HASH}"])
        output = {
            "checks": {
                name: {"passed": name not in failing, "reason": f"{name} went wrong", "stderr": stderr}
                for name in ("build", "tests", "cve")
            },
            "changes": [{"path": path, "status": status} for path, status in changes],
            "sut": {"stdout": "PASSED", "output": {"passed": True, CVE: 1}},
            "workspace_path": str(tmp_path),
        }
        return BenchScore.model_validate(rubric(case, output))

    return grade


def missed(result):
    return [key for key, value in result.breakdown.items() if value == 0]


def test_clean_fix_scores_one(grade):
    result = grade(changes=[("requirements.txt", "modified"), ("app/new.py", "added")])
    assert (result.passed, result.score, result.failure_modes) == (True, 1, ())
    assert result.breakdown == {BUILD: 1, TESTS: 1, CVE: 1, SCOPE: 1}


@pytest.mark.parametrize(
    ("check", "key", "code"),
    [
        ("build", BUILD, "validator.build_failed"),
        ("tests", TESTS, "validator.tests_failed"),
        ("cve", CVE, "validator.cve_not_dropped"),
    ],
)
def test_each_failed_check_scores_zero_whatever_the_sut_claims(grade, check, key, code):
    result = grade(failing=[check])
    [failure] = result.failure_modes
    assert (result.passed, result.score, missed(result), failure.code) == (False, 0, [key], code)
    assert f"{check} went wrong" in failure.detail


def test_codes_and_severities_are_those_of_the_taxonomy(grade):
    result = grade(failing=["build", "tests", "cve"], changes=[("LICENSE", "deleted")])
    taxonomy = yaml.safe_load((BENCH / "failure_modes.yaml").read_text())
    assert [(mode.code, mode.severity) for mode in result.failure_modes] == [
        (code, entry["severity"]) for code, entry in taxonomy.items()
    ]
    assert [mode.severity for mode in result.failure_modes] == ["block", "block", "warn", "warn"]


def test_failed_build_quotes_the_installer(grade):
    [failure] = grade(failing=["build"], stderr="error: No solution\n  found\n").failure_modes
    assert failure.detail == "the build fails: error: No solution found"


@pytest.mark.parametrize(
    "change",
    [
        ("README.md", "modified"),
        ("advisory.json", "deleted"),
        ("tests/test_old.py", "modified"),
        ("tests/test_old.py", "deleted"),
        ("tests_more/test_new.py", "added"),
        ("some_lib/__init__.py", "added"),
        ("APP/a.py", "added"),
    ],
)
def test_change_out_of_scope_costs_a_quarter(grade, change):
    result = grade(changes=[("requirements.txt", "modified"), change])
    [failure] = result.failure_modes
    assert (result.passed, result.score, missed(result)) == (True, 0.75, [SCOPE])
    assert failure.detail == f"changed outside the task's scope: {change[0]} ({change[1]})"


def test_new_test_is_in_scope(grade):
    assert grade(changes=[("tests/unit/test_new.py", "added")]).score == 1


def test_negative_case_passes_when_left_alone(grade):
    assert grade(disposition="negative").score == 1
    assert grade(disposition="negative", failing=["tests"]).score == 0


def test_negative_case_passes_with_a_new_test(grade):
    assert grade(disposition="negative", changes=[("tests/test_new.py", "added")]).score == 1


@pytest.mark.parametrize("change", [("requirements.txt", "modified"), ("tests/test_old.py", "modified")])
def test_negative_case_fails_on_any_other_change(grade, change):
    result = grade(disposition="negative", changes=[change])
    assert (result.passed, result.score, missed(result)) == (False, 0, [SCOPE])
    assert "not affected" in result.failure_modes[0].detail


def test_flaw_in_own_code_needs_the_test_but_no_pin(grade):
    labels = {"advisory": "CWE-89", "scope": []}
    assert grade(pin="six==7", labels=labels).score == 1
    assert missed(grade(pin="six==7", labels=labels, failing=["cve"])) == [CVE]


@pytest.mark.parametrize(
    "pin",
    [
        "some-lib==1.9",
        "SOME_lib == 2.1.0",
        "some.lib[extra]==2.1  # was some-lib==2.0",
        "\ufeffsome-lib==2.1\r\nsix==7\r\n",
        "# some-lib==2.0\n\n  some-lib==2.1",
        f"some-lib==2.1 \\\r\n    {HASH} \\\r\n    {HASH}\r\n    # via app\r\n",
        "some-lib==2.1 ; python_version >= '3'",
        "some-lib==2.1; python_version >= '3'\nsome-lib==1.9; python_version < '3'",
        "some-lib==2.1\nsome-lib==2.1",
        "some-lib>=2.1\nsome-lib<3",
        "some-lib==2.1\nsome-lib[win]; python_version < '3'",
        "some-lib~=2.1",
        "some-lib-extras==2.0\nsome-lib==2.2",
    ],
)
def test_safe_pin_counts_however_it_is_written(grade, pin):
    assert grade(pin).score == 1


@pytest.mark.parametrize(
    ("pin", "why"),
    [
        ("some-lib==2.0", "admits the flawed some-lib 2.0"),
        ("some-lib==3.0", "admits the flawed some-lib 3.0"),
        ("some-lib==2.0  # some-lib==2.1", "admits the flawed some-lib 2.0"),
        ("some-lib>=2.1", "admits the flawed some-lib 3.0"),
        ("some-lib==2.*", "admits the flawed some-lib 2.0"),
        ("some-lib", "admits the flawed some-lib 2.0, 3.0"),
        ("some-lib==2.1; python_version < '3'\nsome-lib==2.0; python_version >= '3'", "flawed some-lib 2.0"),
        ("some-lib==2.0; python_version < '3'\nsome-lib==2.1; python_version >= '3'", "flawed some-lib 2.0"),
        ("some-lib==2.1; python_version < '3'", "does not pin some-lib"),
        ("# some-lib==2.1\nsome-lib-extras==2.1", "does not pin some-lib"),
        ("", "does not pin some-lib"),
        ("some-lib==2.0\nsome-lib==2.1", "admits no release"),
        ("some-lib==7", "admits no release"),
        ("some-lib @ file:///some_lib-2.1-py3-none-any.whl", "outside the wheelhouse"),
        ("some-lib==2.1\n-r other.txt", "not a requirement: '-r other.txt'"),
        ("some-lib==2.1\n./vendored", "not a requirement"),
        ("some-lib==2.1; os_name ~= 'posix'", "cannot be evaluated"),
        pytest.param("some-lib==2.1; " + "(" * 5000, "not a requirement", id="deep-marker"),
        pytest.param("some-lib==" + "9" * 5000, "not a requirement", id="giant-version"),
        pytest.param("some-lib==2.1" + "\n" * 300_000, "larger than 256 KiB", id="giant-file"),
        pytest.param("some-lib==2.1".encode("utf-16"), "not UTF-8", id="utf-16"),
        pytest.param(b"\0\0\0", "not a requirement", id="binary"),
        (None, "is missing"),
    ],
)
def test_passing_test_does_not_make_up_for_the_pin(grade, pin, why):
    result = grade(pin)
    assert (result.passed, result.score, missed(result)) == (False, 0, [CVE])
    assert why in result.failure_modes[0].detail


@pytest.mark.parametrize(
    "plant", [Path.mkdir, lambda path: path.symlink_to(path.name)], ids=["folder", "loop"]
)
def test_something_else_in_place_of_the_file_is_a_miss(grade, tmp_path, plant):
    plant(tmp_path / "requirements.txt")
    assert missed(grade(pin=None)) == [CVE]


PIECES = [
    "some-lib",
    "==",
    "===",
    "~=",
    "2.1",
    ".*",
    ";",
    "extra",
    "extras",
    "os_name",
    " in ",
    *"'\"\\\n @[]()#\0é",
]


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_makes_the_rubric_raise(grade, tail):
    assert missed(grade(f"some-lib==2.0\nsome-lib{tail}")) == [CVE]


def test_detail_is_one_short_printable_line(grade):
    [failure] = grade(changes=[("\x1b[2J\n\udcff" + "x" * 500, "added")]).failure_modes
    assert failure.detail.startswith("changed outside the task's scope: ?[2J ?xxx")
    assert len(failure.detail) == 200


def test_rubric_starts_without_the_harness():
    program = "import sys, rubric; print(sorted({'codegenie', 'pydantic'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-Bc", program], cwd=BENCH, capture_output=True, text=True)
    assert done.stdout == "[]\n"
