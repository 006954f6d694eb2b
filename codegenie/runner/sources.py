"""The digest of everything that a result depends on. Cache keys and staleness are both built on these."""

from collections.abc import Callable, Mapping
from functools import cache

from codegenie.benches.bench import BenchRubric
from codegenie.benches.cases import Case
from codegenie.benches.suts import Prepared, Sut
from codegenie.core.digests import value_digest
from codegenie.core.tree import Tree, printable, scan, tree_digest
from codegenie.sandbox.assets import PACKAGE, SHIPPED
from codegenie.sandbox.base import RUBRIC_IMAGE, ImageSpec

Identify = Callable[[ImageSpec], str]

# The sources of a case that decide the SUT's answer. A change to any other needs only a regrade.
ANSWER_SOURCES = ("input", "instruction", "wheels", "limits", "sut_image", "prepared_answer")
_NOT_LABELS = {
    "instruction",
    "wheels",
    "limits",
    "checks",
    "image",
    "case_digest",
    "input_path",
    "expected_path",
}
_NOT_LABELS |= {"added_at", "last_validated_at"}


def case_sources(case: Case, sut: Sut, identify: Identify) -> dict[str, str]:
    """What one case contributes."""
    spec = case.spec
    sources = {
        "input": tree_digest(case.input),
        "instruction": value_digest(spec.instruction),
        "wheels": value_digest(sorted(spec.wheels)),
        "limits": value_digest(spec.limits.model_dump()),
        "checks": value_digest([check.model_dump() for check in spec.checks]),
        "expected": tree_digest(case.expected),
        "labels": value_digest(spec.model_dump(exclude=_NOT_LABELS)),
        "checks_image": identify(case.image),
    }
    if sut.config:
        return sources | {"sut_image": identify(sut.image or case.sut_image)}
    prepared = sut.prepared.get(case.id, Prepared())
    delta = [
        [printable(path), e and [e.kind, e.digest, e.executable]]
        for path, e in sorted(prepared.delta.items())
    ]
    return sources | {"prepared_answer": value_digest([delta, prepared.problem])}


def sut_sources(sut: Sut) -> dict[str, str]:
    """The SUT's files. Its sut.toml counts as what it says, so a comment there changes nothing."""
    settings = sut.config.model_dump() if sut.config else sut.ref.kind
    return _by_file("sut", sut.files) | {"sut/sut.toml": value_digest(settings)}


def rubric_sources(rubric: BenchRubric, identify: Identify) -> dict[str, str]:
    """What grades every case: the rubric's files, its taxonomy and image, and our own grading code."""
    return _by_file("rubric", rubric.files) | {
        "taxonomy": value_digest(dict(rubric.taxonomy)),
        "rubric_gateway": value_digest(rubric.gateway and rubric.gateway.model_dump()),
        "rubric_image": identify(RUBRIC_IMAGE),
        "grader": _grader(),
    }


def answer_part(sources: Mapping[str, str]) -> dict[str, str]:
    """Those of a case's sources that decide the answer."""
    return {name: digest for name, digest in sources.items() if name in ANSWER_SOURCES}


def task_digest(of_sut: Mapping[str, str], of_case: Mapping[str, str]) -> str:
    """A SUT and what it is given. Without the image, which differs between machines that share cassettes."""
    return value_digest([dict(of_sut), [of_case[name] for name in ("input", "instruction", "wheels")]])


def _by_file(prefix: str, files: Tree) -> dict[str, str]:
    return {f"{prefix}/{printable(path)}": entry.digest for path, entry in files.items()}


@cache
def _grader() -> str:
    return value_digest(
        [tree_digest(scan(folder)) for folder in (PACKAGE / "grading", SHIPPED / "images/guard")]
    )
