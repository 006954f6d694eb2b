"""A stage's version is in the cache keys, so it must change whenever the stage's behaviour does."""

import json
import shutil

import pytest

from tests.support import REPO
from tests.versions.stages import RECORDED, STAGES, behaviour_fault, code_fault

BY_NAME = {stage.name: stage for stage in STAGES}
recorded = json.loads(RECORDED.read_text())
each_stage = pytest.mark.parametrize("stage", STAGES, ids=BY_NAME)


@each_stage
def test_a_stage_behaves_as_its_version_always_has(stage):
    assert behaviour_fault(stage, recorded) is None


@each_stage
def test_nobody_changed_a_stage_without_deciding_on_its_version(stage):
    assert all(list(REPO.glob(pattern)) for pattern in stage.files)
    assert code_fault(stage, recorded) is None


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("SOLVING", "codegenie.sandbox.hardening.SHM_BYTES", 1),
        ("SOLVING", "codegenie.sandbox.environment.THREAD_COUNTS", ()),
        ("GRADING", "codegenie.grading.diff.MAX_FILE_BYTES", 1),
        ("STATISTICS", "codegenie.evidence.bounds.DIRICHLET_DRAWS", 100),
    ],
)
def test_a_planted_change_of_behaviour_is_caught(monkeypatch, name, setting, value):
    monkeypatch.setattr(setting, value)
    assert f"Raise {name}" in behaviour_fault(BY_NAME[name], recorded)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("SOLVING", "codegenie/runner/solve.py"),
        ("SOLVING", "codegenie/sandbox/hardening.py"),
        ("GRADING", "codegenie/grading/readers/junit.py"),
        ("STATISTICS", "codegenie/evidence/bounds.py"),
    ],
)
def test_a_planted_statement_is_caught_and_a_comment_is_not(tmp_path, name, file):
    for folder in ("codegenie", "images"):
        shutil.copytree(REPO / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    source = (REPO / file).read_text()
    (tmp_path / file).write_text(source.replace('"""', '"""Reworded. ', 1) + "\n# A comment.\n")
    assert code_fault(BY_NAME[name], recorded, tmp_path) is None
    (tmp_path / file).write_text(source + "\nLIMIT = 1\n")
    assert f"raise {name}" in code_fault(BY_NAME[name], recorded, tmp_path)
