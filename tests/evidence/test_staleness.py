import shutil
from pathlib import Path

import pytest
import tomlkit

from codegenie.core import versions
from codegenie.sandbox.subprocesses import SubprocessSandbox
from tests.evidence.lab import Lab, forget_solver, reasons
from tests.support import FIXED, write

CASE = "bench/toy/cases/c01"


@pytest.fixture
def lab(tmp_path, cli, monkeypatch):
    lab = Lab(tmp_path, cli, monkeypatch, count=2, tiers={"bronze": 1})
    lab.bench.write({"helper.py": "X = 1\n"})
    lab.run()
    return lab


def lint(lab, *flags):
    """The exit code, the state of the evidence, and the findings about it by rule."""
    result = lab.cli("lint", *flags)
    found = [line for line in result.lines if line["kind"] == "finding" and line["rule"] != "last-validated"]
    return result.code, result.lines[-1]["evidence"], {line["rule"]: line for line in found}


def edit_case(**fields):
    path = Path(CASE, "case.toml")
    path.write_text(tomlkit.dumps(tomlkit.parse(path.read_text()).unwrap() | fields))


@pytest.mark.parametrize(
    ("change", "named", "remedy"),
    [
        ({"agent/fix.sh": "false"}, "the SUT's file fix.sh changed", "run"),
        ({"agent/new.py": ""}, "the SUT's file new.py was added", "run"),
        ({"agent/sut.toml": 'command = "true"'}, "the SUT's file sut.toml changed", "run"),
        ({f"{CASE}/input/app.txt": "worse"}, "the input of case c01 changed", "run"),
        (lambda: edit_case(instruction="Else."), "the instruction of case c01 changed", "run"),
        ({"bench/toy/bench.toml": "limits.pids = 99"}, "the limits of 2 cases (c01, c02) changed", "run"),
        (lambda: edit_case(checks=[FIXED | {"required": True}]), "the checks of case c01 changed", "regrade"),
        (lambda: edit_case(curation_class="rag-corpus-derived"), "the labels of case c01 changed", "regrade"),
        ({f"{CASE}/expected/hidden/t.py": ""}, "the expected/ files of case c01 changed", "regrade"),
        ({"bench/toy/rubric.py": "def score(c, o): ..."}, "the rubric (rubric.py) changed", "regrade"),
        ({"bench/toy/helper.py": "X = 2"}, "the rubric's file helper.py changed", "regrade"),
        (lambda: Path("bench/toy/helper.py").unlink(), "the rubric's file helper.py was removed", "regrade"),
        ({"bench/toy/failure_modes.yaml": "{}"}, "the taxonomy (failure_modes.yaml) changed", "regrade"),
    ],
)
def test_the_change_is_named_and_the_pasted_remedy_cures_it(lab, change, named, remedy):
    change() if callable(change) else write(lab.root, change)
    code, state, found = lint(lab)
    assert (code, state) == (7, "stale")
    assert found["stale"]["problem"] == f"Run 1 (agent) is stale: {named}."
    assert f"codegenie {remedy} " in found["stale"]["remedy"]
    assert named in reasons(lab.verdict())
    assert {result.code for result in lab.paste(found["stale"]["remedy"])} == {0}
    assert (lab.solved > 2) == (remedy == "run")
    assert lint(lab) == (0, "fresh", {})


@pytest.mark.parametrize(("image", "remedy"), [("codegenie-rubric", "regrade"), ("codegenie-sandbox", "run")])
def test_a_changed_image(lab, monkeypatch, image, remedy):
    real = SubprocessSandbox.identify
    monkeypatch.setattr(SubprocessSandbox, "identify", lambda s, i: "new" if i.name == image else real(s, i))
    stale = lint(lab)[2]["stale"]
    assert "image" in stale["problem"]
    assert f"`codegenie {remedy} " in stale["remedy"]


@pytest.mark.parametrize(
    ("stage", "named", "remedy"),
    [
        ("SOLVING", "codegenie's solving version of 2 cases (c01, c02) changed", "run"),
        ("GRADING", "codegenie's grading version changed", "regrade"),
    ],
)
def test_a_raised_version_makes_a_record_stale(lab, monkeypatch, stage, named, remedy):
    monkeypatch.setattr(versions, stage, getattr(versions, stage) + 1)
    stale = lint(lab)[2]["stale"]
    assert stale["problem"] == f"Run 1 (agent) is stale: {named}."
    assert f"`codegenie {remedy} " in stale["remedy"]
    lab.paste(stale["remedy"])
    assert (lab.solved > 2) == (remedy == "run")
    assert lint(lab) == (0, "fresh", {})


@pytest.mark.parametrize(("stage", "solved"), [("SOLVING", 4), ("GRADING", 2)])
def test_a_raised_version_leaves_the_cache(lab, monkeypatch, stage, solved):
    assert all(case["cached"] for case in lab.run().cases.values())
    monkeypatch.setattr(versions, stage, getattr(versions, stage) + 1)
    assert not any(case["cached"] for case in lab.run().cases.values())
    assert lab.solved == solved


def test_a_record_without_a_solver_needs_a_rerun(lab):
    lab.chain_copy(1, forget_solver)
    stale = lint(lab)[2]["stale"]
    assert stale["problem"].endswith("codegenie's solving version of 2 cases (c01, c02) was not recorded.")
    assert "`codegenie run " in stale["remedy"]
    assert lab.cli("compare", "1", "2").code == 0


def test_a_regrade_under_another_instruction_never_passes_for_the_original(lab):
    original = Path(CASE, "case.toml").read_text()
    edit_case(instruction="Else.")
    lab.bench.sign()
    lab.regrade()
    assert lint(lab)[2]["stale"]["problem"].endswith("stale: the instruction of case c01 changed.")
    Path(CASE, "case.toml").write_text(original)
    lab.bench.sign()
    stale = lint(lab)[2]["stale"]
    assert stale["problem"].endswith("stale: the regrade's instruction of case c01 changed.")
    lab.paste(stale["remedy"])
    assert lint(lab) == (0, "fresh", {})


def test_a_bench_that_loses_or_gains_its_rubric_needs_a_regrade(lab):
    paths = [lab.bench.folder / name for name in ("rubric.py", "breakdown_keys.py", "failure_modes.yaml")]
    rubric = {path.name: path.read_text() for path in paths}
    for path in paths:
        path.unlink()
    _, state, found = lint(lab)
    assert (state, list(found)) == ("stale", ["stale"])
    assert "the rubric (rubric.py) was removed" in found["stale"]["problem"]
    lab.paste(found["stale"]["remedy"])
    assert lint(lab) == (0, "fresh", {})
    lab.bench.write(rubric)
    _, state, found = lint(lab)
    assert (state, list(found)) == ("stale", ["stale"])
    assert "the rubric (rubric.py) was added" in found["stale"]["problem"]
    lab.paste(found["stale"]["remedy"])
    assert (lint(lab), lab.solved) == ((0, "fresh", {}), 2)


def test_what_is_no_change(lab):
    edit_case(last_validated_at="2027-01-01")
    path = Path(CASE, "case.toml")
    path.write_bytes(
        ("# why\n" + path.read_text().replace(" = ", "=")).replace("\n", "\r\n").encode("utf-8-sig")
    )
    for file in ("agent/sut.toml", "bench/toy/failure_modes.yaml", "bench/toy/README.md"):
        lab.append(file)
    write(lab.root, {"agent/__pycache__/x.pyc": "", "bench/toy/suts/other/sut.toml": 'command = "true"'})
    assert lint(lab) == (0, "fresh", {})


def test_a_removed_case_is_not_stale_and_an_added_one_is_not_covered(lab):
    shutil.rmtree(CASE)
    lab.bench.sign()
    assert lint(lab) == (0, "fresh", {})
    lab.add("late").sign()
    code, state, found = lint(lab)
    assert (code, state, list(found)) == (0, "fresh", ["not-covered"])
    assert "case late not covered" in found["not-covered"]["problem"]


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda: shutil.rmtree("agent"), "the SUT's file fix.sh"),
        (lambda: Path("agent/link").symlink_to("fix.sh"), "the SUT's file fix.sh"),
        (lambda: Path(CASE, "case.toml").write_text("="), "the checks of case c01"),
        (lambda: Path("bench/toy/bench.toml").write_text("="), "the rubric's [gateway]"),
        (lambda: Path("bench/toy/failure_modes.yaml").unlink(), "the taxonomy"),
        (lambda: Path("bench/toy/link").symlink_to("rubric.py"), "the rubric (rubric.py)"),
        (lambda: shutil.rmtree("bench/toy/cases"), "the checks of 2 cases"),
    ],
)
def test_an_unreadable_source_is_never_fresh(lab, damage, named):
    damage()
    code, state, found = lint(lab)
    assert (code, state) == (7, "unreadable")
    assert named in found["unreadable"]["problem"]
    assert named in reasons(lab.verdict())


def test_an_unreadable_source_hides_no_change_in_another(lab):
    shutil.rmtree("agent")
    write(lab.root, {f"{CASE}/input/app.txt": "worse"})
    _, state, found = lint(lab)
    assert (state, "unreadable" in found) == ("stale", True)
    assert found["stale"]["problem"].endswith("stale: the input of case c01 changed.")


@pytest.mark.parametrize("holder", [lambda record: record, lambda record: record["per_case"][0]])
def test_a_source_of_an_unknown_kind_is_never_fresh(lab, holder):
    lab.chain_copy(1, lambda record: holder(record)["sources"].update(weights="blake3:0"))
    _, state, found = lint(lab)
    assert (state, "the weights" in found["unreadable"]["problem"]) == ("unreadable", True)


def test_with_no_engine_lint_warns_and_the_gate_refuses(lab, monkeypatch):
    lab.chain_copy(1, lambda record: record.update(isolation_class="container"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{lab.root}/absent.sock")
    code, state, found = lint(lab)
    assert (code, state, found["unreadable"]["severity"]) == (0, "unreadable", "warning")
    assert "Unreadable: the rubric's image" in reasons(lab.verdict())
    lab.append("agent/fix.sh")
    assert lint(lab)[:2] == (7, "stale")


def test_an_oracle_run_hides_no_stale_evidence(lab):
    lab.append("agent/fix.sh")
    lab.chain_copy(1, lambda record: record["sut"].update(kind="oracle", name="oracle", reference="oracle"))
    assert lint(lab)[2]["stale"]["problem"].startswith("Run 1 (agent)")


def test_a_remedy_keeps_the_places_and_quotes_the_command(lab):
    Path("bench").rename("my benches")
    places = ["--bench-root", "my benches", "--out", "it's/here"]
    first = lab.run("--sut-cmd", "echo '$HOME' > a", "--repeats", "2", "--timeout", "900", *places, sut=None)
    write(lab.root, {"my benches/toy/cases/c01/input/app.txt": "worse"})
    again = lab.paste(lint(lab, *places)[2]["stale"]["remedy"])[-1]
    assert again.cases["c02"]["plan_key"] == first.cases["c02"]["plan_key"]
    assert again.aggregate["repeats"] == 2
    assert lint(lab, *places) == (0, "fresh", {})


def test_an_incomplete_run_is_rerun_not_regraded(lab):
    lab.run("--no-cache", c01="error")
    lab.append("bench/toy/rubric.py")
    found = lint(lab)[2]
    assert "`codegenie run " in found["stale"]["remedy"]
    assert found["incomplete"]["severity"] == "warning"


def test_a_broken_chain_still_lets_the_bench_be_linted(lab):
    next(Path(".codegenie/eval/runs").glob("*.json")).write_text("{}")
    Path("bench/toy/README.md").unlink()
    code, state, found = lint(lab)
    assert (code, state, list(found)) == (5, "tampered", ["required-file"])
