"""Hashing a loaded SUT, rubric and case into the values of `evidence/sources.py`."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

from codegenie.benches.bench import BenchRubric
from codegenie.benches.cases import Case
from codegenie.benches.config import GatewayConfig
from codegenie.benches.suts import Prepared, Sut
from codegenie.core import versions
from codegenie.core.case import EnvironmentKeys
from codegenie.core.digests import value_digest
from codegenie.core.model import Model
from codegenie.core.score import Severity
from codegenie.core.tree import Tree, digest_of, printable, tree_digest
from codegenie.evidence.sources import (
    CaseSources,
    GradingSources,
    RubricSettings,
    RubricSources,
    SutSources,
    TaskSources,
    version_digest,
)
from codegenie.runner.oracle import sut_for
from codegenie.sandbox.base import RUBRIC_IMAGE, ImageSpec

# Gives the digest of an image's recipe, without building the image.
IdentifyImage = Callable[[ImageSpec], str]

# Every other field of a case is a label, so a new field cannot be forgotten.
_NOT_LABELS = {
    # These are sources of their own.
    "instruction",
    "wheels",
    "limits",
    "checks",
    *("image", "dockerfile", "executables", "checks_dockerfile"),
    *EnvironmentKeys.model_fields,
    # These change no result.
    "case_digest",
    "packed",
    "input_path",
    "expected_path",
    "added_at",
    "last_validated_at",
}

# The first release hashed these keys of a case and of a check even at their defaults. No key may join them:
# any other counts only where it is not at its default, so that a new key changes no digest of an old bench.
_ALWAYS_HASHED = {
    *("case_id", "task_class", "disposition", "difficulty", "source", "curation_class", "commit_sha"),
    *("cassette_path", "cassette_canary_pin", "solution_removes", "metadata"),
    *("name", "kind", "required", "command", "timeout_s", "protect", "harden", "expect", "ignore"),
    *("contains", "excludes", "unchanged_paths"),
}


def sut_sources(sut: Sut) -> SutSources:
    """Hash the SUT's files. Its sut.toml counts as what it says, so a comment there changes nothing.

    The model that `--model` chose is among those settings.
    """
    files = file_digests(sut.files)
    if sut.config:
        files["sut.toml"] = value_digest(sut.config.model_dump())
    else:
        files["sut.toml"] = value_digest(sut.ref.kind)
    if sut.ref.version is None:
        return SutSources(files)
    return SutSources(files, agent_version=value_digest(sut.ref.version))


def rubric_sources(rubric: BenchRubric, identify: IdentifyImage) -> RubricSources:
    """Hash what grades every case. The built-in rule starts no container, so it has no image."""
    files = file_digests(rubric.files)
    if rubric.built_in:
        return RubricSources(files, RubricSettings(grader_digest()))
    settings = RubricSettings(
        grader=grader_digest(),
        taxonomy=taxonomy_digest(rubric.taxonomy),
        rubric_gateway=gateway_digest(rubric.gateway),
        rubric_image=identify(RUBRIC_IMAGE),
    )
    return RubricSources(files, settings)


def case_sources(case: Case, sut: Sut, identify: IdentifyImage) -> CaseSources:
    """Hash all that one case contributes to a result of this SUT."""
    task = task_sources(case, identify)
    on_this_case = sut_for(sut, case)
    if sut.config:
        task = replace(task, sut_image=identify(sut.image_for(case)))
    elif on_this_case.config:
        script = tree_digest(on_this_case.files)
        task = replace(task, sut_image=identify(case.sut_image), prepared_answer=script)
    else:
        answer = sut.prepared.get(case.id, Prepared())
        task = replace(task, prepared_answer=_prepared_digest(answer))
    return CaseSources(task, grading_sources(case, identify))


def task_sources(case: Case, identify: IdentifyImage) -> TaskSources:
    """Hash the part of a case's task that is the same for every SUT."""
    environment = None
    settings = case.spec.model_dump(include=set(EnvironmentKeys.model_fields), exclude_defaults=True)
    if settings:
        environment = value_digest(settings)
    environment_image = None
    if case.spec.starts_from_image:
        environment_image = identify(case.environment_image)
    return TaskSources(
        input=tree_digest(case.input),
        instruction=value_digest(case.spec.instruction),
        wheels=value_digest(sorted(case.spec.wheels)),
        limits=value_digest(case.spec.limits.model_dump()),
        solver=version_digest(versions.SOLVING),
        environment=environment,
        environment_image=environment_image,
    )


def grading_sources(case: Case, identify: IdentifyImage) -> GradingSources:
    """Hash what a case adds to the rubric in deciding a grade."""
    checks = [_hashed_keys(check) for check in case.spec.checks]
    labels = {key: value for key, value in _hashed_keys(case.spec).items() if key not in _NOT_LABELS}
    return GradingSources(
        checks=value_digest(checks),
        expected=tree_digest(case.expected),
        labels=value_digest(labels),
        checks_image=identify(case.image),
    )


def file_digests(files: Tree) -> dict[str, str]:
    """The digest of each file, by its path as a record can hold it."""
    return {printable(path): entry.digest for path, entry in files.items()}


def grader_digest() -> str:
    """The source that stands for codegenie's own grading."""
    return version_digest(versions.GRADING)


def taxonomy_digest(taxonomy: Mapping[str, Severity]) -> str:
    """The digest of a bench's failure codes and their severities. Their descriptions do not count."""
    return value_digest(dict(taxonomy))


def gateway_digest(gateway: GatewayConfig | None) -> str:
    """The digest of the models that a rubric may call, or of its having none."""
    if gateway is None:
        return value_digest(None)
    return value_digest(gateway.model_dump())


def _hashed_keys(model: Model) -> dict[str, object]:
    """Return the keys of a case or of a check that enter a digest, with their values."""
    return model.model_dump(exclude_defaults=True) | model.model_dump(include=_ALWAYS_HASHED)


def _prepared_digest(answer: Prepared) -> str:
    if answer.pointers is not None:
        return answer.pointers
    if answer.patch is not None:
        return digest_of(json.dumps(answer.patch).encode())
    changes: list[object] = []
    for path, entry in sorted(answer.delta.items()):
        if entry is None:
            changes.append([printable(path), None])
        else:
            changes.append([printable(path), [entry.kind, entry.digest, entry.executable]])
    return value_digest([changes, answer.problem])
