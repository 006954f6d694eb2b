import shutil
from datetime import date, timedelta

import pytest

from codegenie.benches.catalog import BUNDLED, benches_in
from codegenie.benches.lint import lint_bench
from tests.support import FIXED, ToyBench, write

VALIDATED = date(2026, 12, 25)
KEYS = "class BreakdownKey:\n    A = 'LLM_score'\n"


def found_in(bench, today=VALIDATED):
    findings = lint_bench(bench.folder, today)
    assert all(finding.problem and finding.remedy for finding in findings)
    return [(finding.rule, finding.file.relative_to(bench.folder).as_posix()) for finding in findings]


def test_one_case_for_bronze_is_clean(toy, cli):
    assert found_in(toy.case().sign()) == []
    result = cli("lint")
    assert (result.code, result.lines[-1]["ok"], result.lines[-1]["evidence"]) == (0, True, "none")


@pytest.mark.parametrize("name", sorted(benches_in(BUNDLED)))
def test_the_bundled_benches_are_clean(name):
    assert lint_bench(BUNDLED / name, VALIDATED) == []


@pytest.mark.parametrize(
    "name",
    [
        "registration.py",
        "rubric.py",
        "breakdown_keys.py",
        "failure_modes.yaml",
        "README.md",
        "cases/digests.yaml",
    ],
)
def test_a_missing_file_is_one_finding(toy, name):
    (toy.case().sign().folder / name).unlink()
    assert found_in(toy) == [("required-file", name)]


@pytest.mark.parametrize(
    ("rule", "name", "content"),
    [
        ("registration", "registration.py", "register_task_class(NAME)"),
        ("registration", "registration.py", "register_task_class('other')"),
        ("breakdown-keys", "breakdown_keys.py", KEYS),
        ("taxonomy", "failure_modes.yaml", "x: {severity: fatal, description: X.}"),
        ("rubric", "rubric.py", "def score(:"),
        ("rubric", "rubric.py", "def grade(case, output): ..."),
        ("bench-config", "bench.toml", "imag = 'x'"),
        ("bench-config", "bench.toml", "default_sut = 'nop'"),
        ("sut", "suts/a/sut.toml", "command = ''"),
        ("case", "cases/c1/case.toml", "case_id = 'c1'"),
        ("digests", "cases/digests.yaml", "c1: blake3:00"),
        ("digests", "cases/digests.yaml", "<<<<<<< HEAD"),
    ],
)
def test_a_planted_fault_is_found_in_its_file(toy, rule, name, content):
    assert found_in(toy.case().sign().write({name: content})) == [(rule, name)]


def test_a_rubric_may_import_its_score_and_is_never_run(toy, tmp_path):
    toy.case().sign().write({"rubric.py": f"open({str(tmp_path / 'ran')!r}, 'w')\nfrom other import score"})
    assert (found_in(toy), (tmp_path / "ran").exists()) == ([], False)


def test_a_check_that_clashes_with_a_shared_one(toy):
    shared = "[[checks]]\n" + "\n".join(f"{key} = {value!r}" for key, value in FIXED.items())
    assert found_in(toy.case().sign().write({"bench.toml": shared})) == [("case", "cases/c1/case.toml")]


@pytest.mark.parametrize(
    ("tiers", "held_out", "rules"),
    [
        ({"bronze": 6, "silver": 25}, 5, []),
        ({"silver": 25, "bronze": 7}, 5, ["case-count"]),
        ({"gold": 50, "silver": 7}, 5, ["case-count"]),
        ({"bronze": 6, "silver": 25}, 4, ["held-out-floor"]),
        ({"gold": 1}, 4, ["held-out-floor"]),
        ({"bronze": 6}, 0, []),
    ],
)
def test_enough_cases(tmp_path, tiers, held_out, rules):
    bench = ToyBench(tmp_path, tiers=tiers)
    for number in range(6):
        label = "held-out" if number < held_out else "rag-corpus-derived"
        bench.case(f"c{number}", {"input/number": str(number)}, curation_class=label)
    assert [rule for rule, _ in found_in(bench.sign())] == rules


@pytest.mark.parametrize(
    ("files", "warned_of"),
    [
        ({"expected/solve.sh": "cp -r $SUT_DIR/solution/. ."}, []),
        ({"expected/solve.sh": "true"}, ["solve.sh"]),
        ({"expected/Solve.sh": "true"}, ["Solve.sh"]),
    ],
)
def test_a_reference_fix_that_the_oracle_would_not_use(toy, files, warned_of):
    expected = [("reference-fix", f"cases/c1/expected/{name}") for name in warned_of]
    assert found_in(toy.case(files=files).sign()) == expected


def test_ninety_days_is_only_a_warning(toy, cli):
    toy.case().sign()
    assert found_in(toy, VALIDATED + timedelta(90)) == []
    assert found_in(toy, VALIDATED + timedelta(91)) == [("last-validated", "cases/c1/case.toml")]
    toy.case(last_validated_at="2020-01-01").sign()
    result = cli("lint")
    assert (result.code, result.lines[0]["severity"]) == (0, "warning")


def test_all_findings_come_at_once(tmp_path, cli):
    bench = ToyBench(tmp_path, tiers={"bronze": 9, "silver": 25}).case("a").case("b").case("c").sign()
    shutil.copytree(bench.folder / "cases/a", bench.folder / "cases/copy")
    bench.write(
        {
            "breakdown_keys.py": KEYS,
            "failure_modes.yaml": "[",
            "cases/b/input/x": "",
            "cases/c/case.toml": "=",
        }
    )
    (bench.folder / "README.md").unlink()
    assert sorted(set(found_in(bench))) == [
        ("breakdown-keys", "breakdown_keys.py"),
        ("case", "cases/c/case.toml"),
        ("case-count", "registration.py"),
        ("case-id", "cases/copy/case.toml"),
        ("digests", "cases/b/case.toml"),
        ("digests", "cases/digests.yaml"),
        ("held-out-floor", "cases"),
        ("required-file", "README.md"),
        ("taxonomy", "failure_modes.yaml"),
    ]
    result = cli("lint", "--format", "table")
    assert result.code == 7
    assert "error [digests] bench/toy/cases/b/case.toml" in result.stdout
    assert "`codegenie sign --task-class toy`" in result.stdout


def test_every_bench_under_the_root_is_linted_even_a_gutted_one(toy, tmp_path, cli):
    toy.case().sign()
    write(tmp_path, {"bench/gutted/rubric.py": "", "bench/notes/README.md": "", "bench/file.txt": ""})
    result = cli("lint")
    summaries = {line["task_class"]: line["ok"] for line in result.lines if line["kind"] == "lint"}
    assert (result.code, summaries) == (7, {"gutted": False, "toy": True})
    assert cli("lint", "--task-class", "toy").code == 0
    assert cli("lint", "--task-class", "gutted").code == 7


def test_nothing_to_lint_is_an_error(toy, cli):
    assert cli("lint", "--task-class", "tyo").code == 3
    assert cli("lint", "--bench-root", "absent").code == 4
    assert cli("lint", "--bench-root", toy.case().folder).code == 4
