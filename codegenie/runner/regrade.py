"""Planning a regrade: a record's answers, today's checks and rubric."""

from collections.abc import Mapping
from pathlib import Path

from codegenie.benches.bench import Bench
from codegenie.benches.suts import Sut
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import tree_digest
from codegenie.grading.answer import ANSWER_FILES, MANIFEST
from codegenie.grading.job import GradeJob
from codegenie.runner.plan import Caps, Plan, Stored, plan_case
from codegenie.runner.sources import ANSWER_SOURCES, answer_part, case_sources, rubric_sources
from codegenie.sandbox.base import Sandbox


def plan_regrade(sandbox: Sandbox, bench: Bench, stored: Stored, caps: Caps) -> Plan:
    """Cases that are gone are left out. What decided each answer is carried over, stale or not."""
    record, today = stored.record, {case.id: case for case in bench.cases}
    if record.isolation_class != sandbox.isolation:
        raise CodegenieError(
            f"Run {record.sequence} used {record.isolation_class} isolation, and a record has only one kind.",
            f"Give --isolation {record.isolation_class}, or run the SUT again.",
        )
    results = [result for result in record.per_case if result.case_id in today]
    if not results:
        raise CodegenieError(
            f"No case of run {record.sequence} is still in {bench.folder}.", "Run the SUT again."
        )
    if moved := [r.case_id for r in results if r.sources["input"] != tree_digest(today[r.case_id].input)]:
        raise CodegenieError(
            f"The answers of run {record.sequence} no longer fit: the input of {', '.join(moved)} changed.",
            "Run the SUT again. With the cache, only the changed cases run.",
        )
    sut, of_rubric = Sut(record.sut), rubric_sources(bench.rubric, sandbox.identify)
    planned = []
    for result in results:
        case = today[result.case_id]
        sources = _mixed(result.sources, case_sources(case, sut, sandbox.identify))
        job = GradeJob(case, bench.rubric, result.limits, caps.for_rubric(result.limits))
        planned.append(plan_case(job, sources, result.solve_key, value_digest(of_rubric)))
    of_sut = {name: digest for name, digest in record.sources.items() if name.startswith("sut/")}
    return Plan(bench, sut, tuple(planned), record.repeats, caps, of_sut, of_rubric, stored)


def _mixed(then: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """What decided the answer then, and what decides the grade now."""
    sources = {name: digest for name, digest in now.items() if name not in ANSWER_SOURCES} | answer_part(then)
    # The grading sees these two as well. A grade made with other ones must never pass for the original.
    for name in ("instruction", "wheels"):
        if then[name] != now[name]:
            sources[f"regraded_{name}"] = now[name]
    return sources


def restore_answer(stored: Stored, attempt: str, folder: Path) -> None:
    """Copy an attempt's answer out of the chain."""
    if f"{attempt}/{MANIFEST}" not in stored.record.artifacts:
        raise CodegenieError(f"Run {stored.record.sequence} has no answer for this case.")
    for name in ANSWER_FILES:
        if artifact := stored.chain.artifact(stored.record, f"{attempt}/{name}"):
            with open(folder / name, "wb") as copy:
                copy.writelines(artifact.chunks())
