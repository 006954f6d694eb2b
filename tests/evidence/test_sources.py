"""The typed sources, and the dictionaries that records hold in their place."""

from dataclasses import replace

from codegenie.benches.bench import load_bench
from codegenie.benches.suts import find_sut
from codegenie.evidence.sources import CaseSources, RunSources, task_digest
from codegenie.runner.sources import rubric_sources, sut_sources, task_sources
from tests.support import write


def test_a_run_s_sources_survive_the_round_trip():
    keys = ["sut/sut.toml", "sut/rubric/a", "rubric/sut/b", "grader", "taxonomy", "rubric_image", "weights"]
    recorded = {key: f"digest of {key}" for key in keys}
    sources = RunSources.from_record(recorded)
    assert list(sources.sut.files) == ["sut.toml", "rubric/a"]
    assert list(sources.rubric.files) == ["sut/b"]
    assert list(sources.unknown) == ["weights"]
    assert sources.as_record() == recorded


def test_a_case_s_sources_keep_their_keys():
    of_task = ["input", "instruction", "wheels", "limits", "solver", "sut_image", "prepared_answer"]
    of_grading = ["checks", "expected", "labels", "checks_image", "regraded_instruction", "regraded_wheels"]
    recorded = {key: f"digest of {key}" for key in [*of_task, *of_grading, "weights"]}
    sources = CaseSources.from_record(recorded)
    assert list(sources.task.as_record()) == of_task
    assert list(sources.grading.as_record()) == of_grading
    assert sources.as_record() == recorded


def test_the_digests_in_old_chains_and_cassettes_still_hold(toy, tmp_path):
    """Both values were computed by the release that wrote format 1."""
    bench = load_bench(toy.case().sign().folder)
    write(tmp_path, {"agent/sut.toml": 'command = "sh $SUT_DIR/fix.sh"', "agent/fix.sh": "true"})
    sut = sut_sources(find_sut(bench, str(tmp_path / "agent")))
    assert sut.digest == "blake3:6ef0cd90633a37ab56b12a090a2e1c24f336d8b2d97170c3056df24044284b9f"
    task = task_digest(sut, task_sources(bench.cases[0], lambda image: "an image"))
    assert task == "blake3:8b620882c2af3694ec5a444440b69badde705c9aa3552d3ef6e1b806d92ac73f"


def test_the_built_in_rule_depends_on_no_image_taxonomy_or_gateway(toy):
    rubric = load_bench(toy.case().sign().folder).rubric
    own = rubric_sources(rubric, lambda image: "an image")
    built_in = rubric_sources(replace(rubric, files={}), lambda image: "an image")
    assert list(own.settings.as_record()) == ["grader", "taxonomy", "rubric_gateway", "rubric_image"]
    assert list(built_in.as_record()) == ["grader"]
