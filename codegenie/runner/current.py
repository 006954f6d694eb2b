"""Today's digests of the sources that a record names.

Each part is read by itself, so that one that cannot be read hides no change in another.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from codegenie.benches import signing
from codegenie.benches.bench import BenchReading, BenchRubric, read_bench, require
from codegenie.benches.cases import Case
from codegenie.benches.suts import Sut, command_sut, find_sut
from codegenie.core.errors import CodegenieError, EngineError, SutNotFound
from codegenie.core.record import BenchRunReport, Isolation, SutRef
from codegenie.evidence.staleness import Current, Unreachable, Unreadable
from codegenie.runner.sources import ANSWER_SOURCES, Identify, case_sources, rubric_sources, sut_sources
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.choice import open_sandbox

T = TypeVar("T")


def read_current(record: BenchRunReport, bench: Path, sut_ref: SutRef | None = None) -> Current:
    """Hash what `record` depended on, as it is now in `bench` and in the SUT's folder."""
    reading = read_bench(bench)
    cases = _cases(reading, record)
    loaded = reading.cases
    sut = _read(lambda: _sut(sut_ref or record.sut, reading))
    recorded = {case.case_id: case.sources for case in record.per_case}
    with ExitStack() as stack:
        identify = _identifier(record.isolation_class, stack)
        of_sut = _hidden(record.sources, "sut/", sut) if isinstance(sut, Unreadable) else sut_sources(sut)
        sources = of_sut | _of_rubric(record, reading, identify)
        of_cases = {
            name: _of_case(recorded[name], case, sut, identify) if name in recorded else {}
            for name, case in cases.items()
        }
    faults = _read(lambda: signing.mismatches(bench, list(loaded)))
    return Current(sources, of_cases, ANSWER_SOURCES, signed=not faults)


def _cases(reading: BenchReading, record: BenchRunReport) -> dict[str, Case | Unreadable]:
    cases = _read(lambda: require(reading.completed_cases))
    if isinstance(cases, Unreadable):
        return {case.case_id: cases for case in record.per_case}
    return {name: _read(partial(require, case)) for name, case in cases.items()}


def _sut(ref: SutRef, bench: BenchReading) -> Sut:
    if ref.given_as == "--sut-patches":
        from codegenie.benches.patches import patches_sut

        return patches_sut(bench, Path(ref.reference))
    if ref.given_as == "--sut-cmd":
        return command_sut(ref.reference)
    try:
        return find_sut(bench, ref.reference)
    except SutNotFound as cause:
        raise SutNotFound(
            f"The SUT is no longer at {ref.reference!r}.", "Restore it, or run it from where it is now."
        ) from cause


def _of_rubric(record: BenchRunReport, reading: BenchReading, identify: Identify) -> dict[str, str]:
    config = _read(lambda: require(reading.config))
    files = _read(lambda: require(reading.rubric_files))
    taxonomy = _read(lambda: require(reading.taxonomy))
    rubric = BenchRubric(
        {} if isinstance(files, Unreadable) else files,
        frozenset(),
        {} if isinstance(taxonomy, Unreadable) else taxonomy,
        None if isinstance(config, Unreadable) else config.gateway,
    )
    sources = rubric_sources(rubric, identify)
    for prefix, part in {"rubric/": files, "taxonomy": taxonomy, "rubric_gateway": config}.items():
        sources |= _hidden(record.sources, prefix, part) if isinstance(part, Unreadable) else {}
    return sources


def _of_case(
    recorded: Mapping[str, str], case: Case | Unreadable, sut: Sut | Unreadable, identify: Identify
) -> dict[str, str]:
    if isinstance(case, Unreadable):
        return _hidden(recorded, "", case)
    if isinstance(sut, Sut):
        return case_sources(case, sut, identify)
    sources = case_sources(case, command_sut("true"), identify)
    return {name: sources.get(name, sut) if name != "sut_image" else sut for name in recorded}


def _identifier(isolation: Isolation, stack: ExitStack) -> Identify:
    """Naming an image builds nothing, so a Dockerfile needs no --allow-build here."""
    sandbox = _read(lambda: stack.enter_context(open_sandbox(isolation, allow_build=True)))

    @cache
    def identify(image: ImageSpec) -> str:
        return sandbox if isinstance(sandbox, Unreadable) else _read(lambda: sandbox.identify(image))

    return identify


def _hidden(recorded: Mapping[str, str], prefix: str, why: Unreadable) -> dict[str, str]:
    return {name: why for name in recorded if name.startswith(prefix)}


def _read(load: Callable[[], T]) -> T | Unreadable:
    try:
        return load()
    except CodegenieError as error:
        kind = Unreachable if isinstance(error, EngineError) else Unreadable
        return kind(f"{error.problem} {error.remedy}".strip())
    except OSError as error:
        return Unreadable(f"Cannot read {error.filename}: {error.strerror}. Make it readable.")
