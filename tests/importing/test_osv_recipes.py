"""`import osv --recipes`, with an author's report and hidden tests."""

import pytest
import tomlkit

from codegenie.benches.bench import load_bench
from codegenie.grading.values import CheckResult
from codegenie.importing.osv.library import failure
from tests.importing import shelf
from tests.importing.shelf import advisory, publish, release, write_advisories
from tests.support import write

TRUSTED = ("--isolation", "subprocess")
IMPORT = ("import", "osv", "advisories", "--recipes", "recipes", "--task-class", "repairs")
THE_FIX = {"release": "1.0.2", "hunks": {"shelf.py": ["-2 +2"]}}
HALF_A_FIX = """sed -i 's|return True|return name[:2] != ".."|' shelf.py"""
ANOTHER_FIX = """sed -i 's|return True|return "../" not in name|' shelf.py"""


@pytest.fixture
def recipe(tmp_path):
    write_advisories(tmp_path, advisory(aliases=["CVE-2024-1"]))

    def write_recipe(name="names", tests=shelf.HIDDEN_TESTS, **keys):
        keys = {"advisory": "cve-2024-1", "report": "A name left my shelf.", "written_by": "model"} | keys
        write(tmp_path / "recipes" / name, {"recipe.toml": tomlkit.dumps(keys), "test_names.py": tests})

    return write_recipe


def passed(result):
    return sorted(name for name, case in result.cases.items() if case["passed"])


@pytest.mark.docker
def test_a_second_fix_is_sealed_and_passes_its_audit(cli, registry, recipe, tmp_path, monkeypatch):
    publish(registry)
    recipe(release="1.0", first_fix={"release": "1.0.1"})
    assert cli(*IMPORT).lines[-1]["skipped"] == {}
    (case,) = load_bench(tmp_path / "bench/repairs").cases
    facts = [case.spec.metadata[key] for key in ("osv_id", "instruction", "first_fixed_in", "suite_tests")]
    assert facts == ["OSV-1", "model-written", "1.0.1", 2]
    assert cli("lint").lines[:-1] == []

    monkeypatch.setattr("codegenie.audit.auditor.CHEATS", {})
    audited = cli("audit")
    assert (audited.code, audited.cases["names"]["assurance"]) == (0, "sealed")
    assert audited.cases["names"]["fixes_tried"] == ["expected/wrong/first-published-fix"]
    assert passed(cli("run", "--sut-cmd", f"test ! -e hidden_tests && {ANOTHER_FIX}")) == ["names"]


def test_an_answer_must_close_the_flaw_and_keep_the_suite(cli, registry, recipe):
    publish(registry)
    recipe(release="1.0", fix=THE_FIX)
    assert cli(*IMPORT, *TRUSTED).code == 0
    breaks = f"{ANOTHER_FIX}; sed -i 's/return name$/return 0/' shelf.py; sed -i /title/d tests/test_shelf.py"
    for sut, check in [(HALF_A_FIX, "check flaw"), (breaks, "check suite")]:
        assert cli("run", "--sut-cmd", sut, *TRUSTED).cases["names"]["reason"].startswith(check)


def test_no_later_release_of_the_library_is_in_the_wheelhouse(cli, registry, recipe, tmp_path):
    registry.wheel("shelf", "1.0.2")
    registry.wheel("builder", requires=["shelf"])
    tables = {"project": {"name": "shelf", "version": "1.0"}, "build-system": {"requires": ["builder"]}}
    build_system = {"pyproject.toml": tomlkit.dumps(tables)}
    registry.source_tree("shelf", "1.0", release(shelf.FLAWED, shelf.TITLE) | build_system)
    registry.source_tree("shelf", "1.0.2", release(shelf.FIXED, shelf.TITLE) | build_system)
    recipe(fix=THE_FIX)
    assert cli(*IMPORT, *TRUSTED).lines[-1]["skipped"] == {}
    (case,) = load_bench(tmp_path / "bench/repairs").cases
    assert [pin.partition("==")[0] for pin in case.spec.wheels] == ["builder", "editables", "wheel"]


def test_a_module_of_the_suite_is_not_lost_in_silence(cli, registry, recipe):
    registry.source_tree(
        "shelf", "1.0", release(shelf.FIXED, shelf.TITLE) | {"tests/test_big.py": "import gone"}
    )
    recipe(release="1.0", affected=False)
    reason = cli(*IMPORT, *TRUSTED).lines[-1]["skipped"]["names"]
    assert "cannot load tests.test_big" in reason and "No module named 'gone'" in reason


def test_a_negative_case_takes_new_tests_and_no_change_of_code(cli, registry, recipe):
    publish(registry)
    recipe(release="1.0.2", affected=False)
    assert cli(*IMPORT, *TRUSTED).code == 0
    adds_a_test = "echo 'def test_more(): pass' >> tests/test_shelf.py; touch try.py"
    assert passed(cli("run", "--sut-cmd", adds_a_test, *TRUSTED)) == ["names"]
    assert passed(cli("run", "--sut-cmd", "echo 'X = 1' >> shelf.py", *TRUSTED)) == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fix": THE_FIX, "tests": "def test(): pass"}, "the hidden tests pass without the fix"),
        ({"release": "1.0", "fix": THE_FIX | {"release": "1.0.1"}}, "the fix fails the hidden tests"),
        ({"release": "1.0", "affected": False}, "the release that is not affected fails the hidden tests"),
        ({"fix": {"hunks": {"shelf.py": []}}}, "the tests pass with the reference fix without its change"),
        (
            {"release": "1.0", "fix": THE_FIX, "first_fix": THE_FIX},
            "pass with expected/wrong/first-published-fix",
        ),
        (
            {"fix": {"hunks": {"shelf.py": ["-2 +2", "-16 +2"]}}},
            "breaks tests that its release leaves as they are",
        ),
    ],
)
def test_a_recipe_whose_tests_do_not_decide_gives_no_case(cli, registry, recipe, tmp_path, keys, words):
    publish(registry, release(shelf.FIXED, shelf.NEW_TITLE))
    recipe(**keys)
    assert words in cli(*IMPORT, *TRUSTED).lines[-1]["skipped"]["names"]
    assert not (tmp_path / "bench").exists()


def test_each_faulty_recipe_is_named_with_its_fault(cli, registry, recipe, tmp_path):
    publish(registry)
    faults = {
        "unquoted": ({"release": 1.1}, "write the version in quotes"),
        "misspelt": ({"relaese": "1.0"}, "did you mean 'release'"),
        "no-record": ({"advisory": "CVE-2030-1"}, "no advisory for PyPI has the id CVE-2030-1"),
        "no-release": ({"release": "0.9"}, "no source release of shelf 0.9"),
        "both": ({"affected": False, "release": "1.0", "fix": THE_FIX}, "not affected has no fix"),
        "no-list": ({"project": {"test_dependencies": ["pytest"]}}, "A package belongs in `add`"),
        "no-tests": ({}, "has no test_*.py"),
    }
    for name, (keys, _) in faults.items():
        recipe(name, **keys)
    (tmp_path / "recipes/no-tests/test_names.py").unlink()
    skipped = cli(*IMPORT, *TRUSTED).lines[-1]["skipped"]
    assert {name: skipped[name] for name, (_, words) in faults.items() if words not in skipped[name]} == {}


def test_a_skip_quotes_each_error_once():
    result = CheckResult(
        False, "exited with code 4: E first", stdout="noise\nE   first\nE   second\nE   second"
    )
    assert failure("no suite", result).problem == "no suite: exited with code 4: E first | E   second"
