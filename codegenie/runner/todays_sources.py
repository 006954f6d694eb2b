"""Hashing the sources that a record names, as they are today.

Each part is read by itself, so that one that cannot be read hides no change in another.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from codegenie.benches.bench import BenchReading, Fault, try_reading
from codegenie.benches.cases import Case
from codegenie.benches.copies import originals_of, shipped_among
from codegenie.benches.suts import Sut, command_sut, find_sut
from codegenie.core.errors import EngineError, SutNotFound
from codegenie.core.record import BenchRunReport, Isolation, SutRef
from codegenie.evidence.sources import (
    CaseSources,
    RubricSettings,
    RubricSources,
    RunSources,
    SutSources,
    TodaysSources,
    Unreachable,
    Unreadable,
)
from codegenie.runner.sources import (
    IdentifyImage,
    case_sources,
    file_digests,
    gateway_digest,
    grader_digest,
    grading_sources,
    sut_sources,
    task_sources,
    taxonomy_digest,
)
from codegenie.sandbox.base import RUBRIC_IMAGE, ImageSpec
from codegenie.sandbox.choice import open_sandbox


def read_todays_sources(record: BenchRunReport, bench: BenchReading) -> TodaysSources:
    """Hash what `record` depended on, as it is now in the bench and in the SUT's folder."""
    recorded = RunSources.from_record(record.sources)
    sut = try_reading(partial(_find_sut_again, record.sut, bench))
    cases = bench.completed_cases
    if isinstance(cases, Fault):
        cases = {result.case_id: cases for result in record.per_case}

    with _identifying_images(record.isolation_class) as identify:
        run = RunSources(_sut_today(recorded.sut, sut), _rubric_today(recorded.rubric, bench, identify))
        of_cases = {}
        for result in record.per_case:
            if result.case_id in cases:
                of_case = CaseSources.from_record(result.sources)
                of_cases[result.case_id] = _case_today(of_case, cases[result.case_id], sut, identify)
    readable = [case for case in cases.values() if isinstance(case, Case)]
    # A case that cannot be read today is taken to be in the group that the record gives it.
    groups = {result.case_id: result.group for result in record.per_case}
    groups |= {case.id: case.spec.group for case in readable}
    return TodaysSources(
        run,
        of_cases,
        frozenset(cases),
        groups={case_id: group for case_id, group in groups.items() if group and case_id in cases},
        originals=originals_of(readable),
        shipped=shipped_among(readable),
    )


def _find_sut_again(ref: SutRef, bench: BenchReading) -> Sut:
    if ref.given_as == "--sut-patches":
        from codegenie.benches.patches import patches_sut

        return patches_sut(bench, Path(ref.reference))
    if ref.given_as == "--sut-cmd":
        return command_sut(ref.reference)
    try:
        return find_sut(bench, ref.reference, ref.model)
    except SutNotFound as cause:
        raise SutNotFound(
            f"The SUT is no longer at {ref.reference!r}.", "Restore it, or run it from where it is now."
        ) from cause


def _sut_today(recorded: SutSources, sut: Sut | Fault) -> SutSources:
    if isinstance(sut, Fault):
        return SutSources.from_record(dict.fromkeys(recorded.as_record(), _unreadable(sut)))
    return sut_sources(sut)


def _rubric_today(recorded: RubricSources, bench: BenchReading, identify: IdentifyImage) -> RubricSources:
    files: dict[str, str]
    if isinstance(bench.rubric_files, Fault):
        files = dict.fromkeys(recorded.files, _unreadable(bench.rubric_files))
    else:
        files = file_digests(bench.rubric_files)
    if bench.has_rubric is False:
        return RubricSources(files, RubricSettings(grader_digest()))

    taxonomy: str
    if isinstance(bench.taxonomy, Fault):
        taxonomy = _unreadable(bench.taxonomy)
    else:
        taxonomy = taxonomy_digest(bench.taxonomy)
    gateway: str
    if isinstance(bench.gateway, Fault):
        gateway = _unreadable(bench.gateway)
    else:
        gateway = gateway_digest(bench.gateway)
    settings = RubricSettings(grader_digest(), taxonomy, gateway, identify(RUBRIC_IMAGE))
    return RubricSources(files, settings)


def _case_today(
    recorded: CaseSources, case: Case | Fault, sut: Sut | Fault, identify: IdentifyImage
) -> CaseSources:
    if isinstance(case, Fault):
        return recorded.all_unreadable(_unreadable(case))
    if isinstance(sut, Sut):
        return case_sources(case, sut, identify)
    # Only what comes with the SUT is unknown. The rest of the case can still be compared.
    unknown = recorded.all_unreadable(_unreadable(sut)).task
    task = task_sources(case, identify)
    task = replace(task, sut_image=unknown.sut_image, prepared_answer=unknown.prepared_answer)
    return CaseSources(task, grading_sources(case, identify))


@contextmanager
def _identifying_images(isolation: Isolation) -> Iterator[IdentifyImage]:
    """Identifying an image builds nothing, so a Dockerfile needs no --allow-build here."""
    sandbox = try_reading(partial(open_sandbox, isolation, allow_build=True))
    if isinstance(sandbox, Fault):
        why = _unreadable(sandbox)
        yield lambda image: why
        return

    @cache
    def identify(image: ImageSpec) -> str:
        digest = try_reading(partial(sandbox.identify, image))
        if isinstance(digest, Fault):
            return _unreadable(digest)
        return digest

    with sandbox:
        yield identify


def _unreadable(fault: Fault) -> Unreadable:
    why = f"{fault.problem} {fault.remedy}".strip()
    if isinstance(fault.error, EngineError):
        return Unreachable(why)
    return Unreadable(why)
