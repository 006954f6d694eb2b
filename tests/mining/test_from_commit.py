import io
import tomllib
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.authoring.trial import SortedTests, sort_tests
from codegenie.benches.bench import load_bench
from codegenie.benches.requirements import read_pins
from codegenie.benches.toml_text import as_toml
from codegenie.core.tree import Entry, scan
from codegenie.eval.errors import CodegenieError
from codegenie.sandbox.base import Sandbox
from tests.authoring.repos import FIXED, NEW_TESTS, OLD_TESTS

# Not pytest. Each line of tests/suite is a name and a command, whose exit code 77 means skipped.
RUNNER = """
    exec > "$OUT_DIR/junit.xml"; code=0
    echo '<testsuite>'
    cat tests/suite* | { while read -r name command; do
        sh -c "$command" < /dev/null
        case $? in 0) mark= ;; 77) mark='<skipped/>' ;; *) mark='<failure/>'; code=1 ;; esac
        echo "<testcase name='$name'>$mark</testcase>"
    done; echo '</testsuite>'; exit $code; }
"""
SUITE = "fixed grep -q twice calc.py\nkept grep -q double calc.py\n"
FIX = "sed -i 's/+/*/'"
HOST = ("--isolation", "subprocess")


@pytest.fixture
def make(cli, repo):
    cli("init", "demo")
    return lambda command, *more: cli(
        "case", "from-commit", repo.folder, "HEAD", "--test-cmd", command, "--case-id", "real", *more
    )


def grade(cli, *sut):
    return cli("run", "--cases", "real", *sut).cases["real"]


@pytest.mark.docker
def test_a_pytest_project_in_containers(cli, repo, make, tmp_path):
    more = """
import pytest
@pytest.mark.skip
def test_skipped(): ...
@pytest.mark.xfail
def test_known_bug(): assert False
def test_broken(): assert False
"""
    before = {"legacy.py": "", "tests/test_legacy.py": "import legacy\ndef test_old(): ...\n"}
    before |= {"tests/test_extra.py": "import not_installed\n", "pytest.ini": "[pytest]\naddopts = -x\n"}
    after = {"legacy.py": None, "tests/test_legacy.py": None, "tests/test_calc.py": NEW_TESTS + more}
    repo.fix(
        before, after | {"helper.py": "", "tests/test_helper.py": "import helper\ndef test_new(): ...\n"}
    )
    made = make("python -m pytest", "--repeats", "1")
    assert made.code == 0, made.stderr
    found = made.lines[0]
    assert found["fail_to_pass"] == ["tests.test_calc::test_three", "tests.test_helper::test_new"]
    assert found["pass_to_pass"] == ["tests.test_calc::test_two"]
    assert found["skipped"] == ["tests.test_calc::test_known_bug", "tests.test_calc::test_skipped"]
    assert found["failing"] == ["tests.test_calc::test_broken", "tests.test_extra"]
    assert (tmp_path / found["folder"] / "input/tests/test_calc.py").read_text() == OLD_TESTS
    assert grade(cli, "--sut", "oracle")["passed"]
    assert not grade(cli, "--sut", "noop")["passed"]


@pytest.mark.docker
@pytest.mark.nightly
def test_wheels_are_installed_whatever_pythonpath_the_command_sets(cli, repo, make, tmp_path, monkeypatch):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("extra.py", "")
        archive.writestr("extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
        archive.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("extra-1.dist-info/RECORD", "")
    pin = f"extra==1 --hash=sha256:{'0' * 64}"
    offered = {(pin,): {"extra-1-py3-none-any.whl": Entry.of(wheel.getvalue())}}
    monkeypatch.setattr(Sandbox, "wheelhouse", lambda self, pins, image: offered.get(tuple(pins), {}))
    (tmp_path / "pins.txt").write_text(pin)
    repo.fix({"tests/conftest.py": "import extra\n"})
    made = make("PYTHONPATH=. pytest", "--wheels", "pins.txt", "--repeats", "1")
    assert made.code == 0, made.stderr
    assert made.lines[0]["fail_to_pass"] == ["tests.test_calc::test_three"]
    case = tomllib.loads((tmp_path / "bench/demo/cases/real/case.toml").read_text())
    assert case["env"] == {"TEST_COMMAND": "pytest", "PYTHONPATH": "."}
    assert case["checks"][0]["command"].startswith("pytest ")
    assert grade(cli, "--sut-cmd", f"$TEST_COMMAND && {FIX} calc.py")["passed"]


@pytest.mark.docker
def test_a_sut_works_as_a_developer_does_and_only_the_commits_tests_decide(cli, repo, make, tmp_path):
    settings = '[tool.pytest.ini_options]\naddopts = "--strict-markers --doctest-modules"\n'
    documented = 'def double(x):\n    """\n    >>> double(2)\n    4\n    """\n    return x * 2\n'
    marked = "import pytest\n" + NEW_TESTS.replace("def test_three", "@pytest.mark.new\ndef test_three")
    flawed = documented.replace("*", "+")
    repo.commit({"src/calc.py": flawed, "tests/test_calc.py": OLD_TESTS, "pyproject.toml": settings})
    settings += 'markers = ["new"]\n'
    repo.commit({"src/calc.py": documented, "tests/test_calc.py": marked, "pyproject.toml": settings})
    made = make("pytest", "--repeats", "1")
    assert made.code == 0, made.stderr
    found = made.lines[0]
    assert found["fail_to_pass"] == ["tests.test_calc::test_three"]
    assert found["in_source"] == ["src.calc::calc.double"]
    case = tomllib.loads((tmp_path / found["folder"] / "case.toml").read_text())
    assert (case["git"], case["group"], case["checks"][0]["runner"]) == (True, "repo", "pytest")

    fix = f"$TEST_COMMAND && (cd / && python -c 'import calc') && {FIX} src/calc.py && git commit -qam Fix"
    fixed = grade(cli, "--sut-cmd", fix)
    assert (fixed["passed"], fixed["mergeable"]) == (True, True)
    wrong_example = """printf 'def f():\\n    ">>> 1"\\n' >> src/calc.py"""
    assert grade(cli, "--sut-cmd", f"{fix} && {wrong_example}")["passed"]


def test_with_no_flag_it_works_out_the_environment(cli, repo, registry):
    registry.wheel("extra")
    repo.fix({"requirements.txt": "extra", "tests/conftest.py": "import extra\n"})
    cli("init", "demo")
    made = cli("case", "from-commit", repo.folder, "HEAD", *HOST, "--repeats", "1")
    assert made.lines[0]["fail_to_pass"] == ["tests.test_calc::test_three"], made.stderr


def test_a_given_command_is_tried_even_if_the_dependencies_cannot_be_had(repo, make, registry):
    repo.fix({"requirements.txt": "absent"})
    made = make("pytest", *HOST, "--repeats", "1")
    assert made.code == 0 and "tried without those dependencies" in made.stderr


def test_the_authors_own_setup_variables_and_group(cli, repo, make, tmp_path):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": SUITE + 'built test "$(cat built)" = "$WORD"\n'})
    options = (*HOST, "--repeats", "1", "--env", "WORD=a=b", "--group", "sums")
    failed = make("sh tests/run", *options, "--setup", "echo no compiler; false")
    assert failed.code == 1 and failed.stderr.count("| no compiler") == 1 and "--setup" in failed.stderr
    assert "NAME=VALUE" in make("sh tests/run", "--env", "WORD").stderr
    made = make("sh tests/run", *options, "--setup", "echo $WORD > built")
    assert made.lines[0]["pass_to_pass"] == ["built", "kept"]
    result = grade(cli, *HOST, "--sut-cmd", "grep -q a=b built && echo double twice > calc.py")
    assert (result["passed"], result["group"]) == (True, "sums")


def test_another_runner_with_skipped_flaky_and_failing_tests(cli, repo, make, tmp_path):
    # It fails on the third run of all: the second of the commit, since the sides take turns.
    flaky = f"flaky echo >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) -ne 3\n"
    suite = f"{SUITE}skipped exit 77\nbroken false\n{flaky}"
    repo.fix(
        {"tests/run": RUNNER, "tests/suite0": "stale true\n"}, {"tests/suite": suite, "tests/suite0": None}
    )
    found = make("sh tests/run", *HOST, "--repeats", "2", "--instruction", "Double it.").lines[0]
    kinds = {"fail_to_pass": ["fixed"], "pass_to_pass": ["kept"], "skipped": ["skipped"]}
    assert found.items() >= (kinds | {"flaky": ["flaky"], "failing": ["broken"]}).items()
    assert found["instruction"] == "Double it."
    assert found["commit_sha"] == repo.git("rev-parse", "HEAD").decode().strip()
    assert grade(cli, *HOST, "--sut-cmd", "echo double twice > calc.py")["passed"]
    assert "failed: kept" in grade(cli, *HOST, "--sut-cmd", "echo twice > calc.py")["reason"]
    assert "failed: fixed" in grade(cli, *HOST, "--sut-cmd", "echo exit > tests/run")["reason"]


def test_a_test_whose_id_may_hold_todays_date_is_never_required():
    today = f"t::test[{datetime.now(UTC):%d.%m.%Y}]"
    outcomes = {today: "passed", "t::test[01.01.2001]": "passed"}
    assert sort_tests([outcomes], [outcomes]) == SortedTests(
        pass_to_pass=("t::test[01.01.2001]",), flaky=(today,)
    )


def test_what_the_setup_built_is_older_than_the_reference_fix(repo, make):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": "fixed grep -q twice built\n"})
    command = "if [ calc.py -nt built ]; then cp calc.py built; fi; sh tests/run"
    made = make(command, *HOST, "--repeats", "1", "--setup", "cp calc.py built")
    assert made.code == 0, made.stderr
    assert made.lines[0]["fail_to_pass"] == ["fixed"]


def test_a_test_that_first_fails_in_the_last_run_is_left_out_too(repo, make, tmp_path):
    late = f"late echo >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) -ne 3\n"
    repo.fix({"tests/run": RUNNER}, {"tests/suite": SUITE + late})
    assert make("sh tests/run", *HOST, "--repeats", "1").lines[0]["flaky"] == ["late"]


@pytest.mark.parametrize(
    ("suite", "command", "message"),
    [
        (
            "kept true\nbroken false\n",
            "sh tests/run",
            "No test tells the commit from its parent: 1 pass on both",
        ),
        (SUITE, "echo all fine", "no report was written to $OUT_DIR/junit.xml\n  | all fine"),
        (
            SUITE,
            "sh tests/run; exit 3",
            "does not pass a check made of its own passing tests: exited with code 3",
        ),
        (SUITE, " ", "command cannot be empty"),
    ],
)
def test_a_refusal_writes_nothing(repo, make, tmp_path, suite, command, message):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": suite})
    before = scan(tmp_path / "bench")
    result = make(command, *HOST, "--repeats", "1")
    assert result.code == 1 and message in result.stderr
    assert scan(tmp_path / "bench") == before


def test_the_checks_of_the_bench_must_suit_the_commit(repo, make, tmp_path):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": SUITE})
    shared = '[[checks]]\nname = "small"\nkind = "diff"\nunchanged_paths = ["calc.py"]'
    (tmp_path / "bench/demo/bench.toml").write_text(shared)
    assert "fails the bench's check 'small'" in make("sh tests/run", *HOST).stderr


def test_a_bench_with_no_rubric_takes_the_case(cli, repo, make, tmp_path):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": SUITE})
    for name in ("rubric.py", "breakdown_keys.py", "failure_modes.yaml"):
        (tmp_path / "bench/demo" / name).unlink()
    assert make("sh tests/run", *HOST, "--repeats", "1").code == 0
    assert cli("case", "new").code == 0
    bench = load_bench(tmp_path / "bench/demo")
    assert bench.rubric.built_in
    assert [case.id for case in bench.cases] == ["001-example", "002-new-case", "real"]


def test_the_summary_shows_the_instruction_as_text(repo, make):
    repo.fix({"tests/run": RUNNER}, {"tests/suite": SUITE}, "Fix \x1b[2Jit")
    shown = make("sh tests/run", *HOST, "--repeats", "1", "--format", "table").stdout
    assert "1 test from failing to passing: fixed" in shown and "| Fix \\x1b[2Jit" in shown


def test_a_test_that_ever_passed_before_the_fix_tells_nothing_apart():
    before = [{"lucky": "failed"}, {"lucky": "passed"}]
    after = [{"lucky": "passed", "new": "passed", "id-1": "passed"}, {"lucky": "passed", "new": "passed"}]
    assert sort_tests(before, after) == SortedTests(("new",), ("lucky",), flaky=("id-1",))


def test_requirements_as_tools_write_them(tmp_path):
    one, two = (f"--hash=sha256:{digit * 64}" for digit in "12")
    path = tmp_path / "pins.txt"
    text = (
        f"\ufeff# made\na[x]==1.0 ; os_name == 'posix' \\\n    {one} \\\n    {two}\n    # via b\n\nb==2 {two}"
    )
    path.write_text(text, newline="\r\n")
    assert read_pins(path) == [f"a==1.0 ; os_name == 'posix' {one} {two}", f"b==2 {two}"]
    path.write_text("freezegun\n")
    with pytest.raises(CodegenieError, match="--generate-hashes"):
        read_pins(path)


def test_a_requirements_file_of_brackets_is_refused_in_one_pass(tmp_path):
    (tmp_path / "pins.txt").write_text("[" * 1_000_000)
    with pytest.raises(CodegenieError, match="is not of the form"):
        read_pins(tmp_path / "pins.txt")


@given(st.text(st.sampled_from("a\"\\n\n\r\t\x1b\x7f'é😀 ")))
def test_any_text_survives_case_toml(text):
    fields = {"instruction": text, "metadata": {"flaky": [text]}, "checks": [{"expect": [text, "b"]}]}
    assert tomllib.loads(as_toml(fields).decode()) == fields


def test_a_test_that_a_source_file_supplies_is_never_required(cli, repo, make):
    runner = RUNNER.replace(
        "cat tests/suite*", "{ cat tests/suite*; sed -n 's/^#> //p' calc.py; echo given true; }"
    )
    repo.fix({"tests/run": ""}, {"tests/suite": SUITE, "calc.py": FIXED + "#> example true\n"})
    found = make(runner, *HOST, "--repeats", "1").lines[0]
    assert (found["in_source"], found["pass_to_pass"]) == (["example"], ["given", "kept"])
    assert grade(cli, *HOST, "--sut-cmd", "echo double twice > calc.py")["passed"]
