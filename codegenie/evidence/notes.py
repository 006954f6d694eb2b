"""What a verdict says besides its conditions. Each function yields its notes, if it has any."""

import statistics
from collections.abc import Iterator, Sequence

from codegenie.core.waiver import Waiver
from codegenie.evidence.conditions import Evidence
from codegenie.evidence.executions import ChainedExecution
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.remedies import Reason, RegradeInOrder, TryAgain, Waive
from codegenie.evidence.tiers import DEFAULT_THRESHOLDS


def notes_on(evidence: Evidence, target: str) -> tuple[Reason, ...]:
    """Every note, with those that bear on the figures first."""
    return (
        *(_waiver(waiver) for waiver in evidence.waivers),
        *_failures_elsewhere(evidence),
        *_stopped_executions(evidence),
        *_changes_to_the_bench(evidence),
        *_unmergeable_answers(evidence),
        *(Reason(statement) for statement in _circumstances(evidence, target)),
    )


def population(evidence: Evidence) -> str:
    """Say which tasks the bound speaks for. Cases of one group are alike, so they speak for no other."""
    if evidence.group is not None:
        return f"The bound speaks for new tasks from {evidence.group}, and for no other group."
    by_group = evidence.by_group
    if not by_group:
        return "The bound speaks for new tasks that are chosen as this bench's cases were."
    sources = f"these {len(by_group):,} groups in this mix"
    if len(by_group) == 1:
        sources = f"the group {next(iter(by_group))}"
    loose = evidence.standing.of(lambda case: case.result.group is None)
    if loose.cases:
        sources += " and the cases that have no group"
    # Each group is one draw from the groups that there might be, and so is each case that has none.
    group_means = [statistics.mean(group.scores) for group in by_group.values()]
    for_a_new_group = evidence.standing.bound_on([*group_means, *loose.scores])
    return (
        f"The bound speaks for new tasks from {sources}, and not for another group."
        f" Cases of one group are not independent: for a new group it would be {for_a_new_group:.2f}."
    )


def upstreams(evidence: Evidence) -> tuple[str, ...]:
    """Every upstream that served an execution that counts."""
    named = {execution.upstream for case in evidence.standing.cases for execution in case.executions}
    named.add(evidence.record.upstream)
    return tuple(sorted(upstream for upstream in named if upstream))


def _waiver(waiver: Waiver) -> Reason:
    case_ids = list(dict.fromkeys(execution.case_id for execution in waiver.executions))
    return Reason(
        f"Record {waiver.sequence} is a waiver by {waiver.by}, of {some_cases(case_ids)} in run {waiver.run}:"
        f' "{waiver.reason}".'
    )


def _failures_elsewhere(evidence: Evidence) -> Iterator[Reason]:
    """Explain why cases that passed in the judged run do not count as passed."""
    record = evidence.record
    failures = []
    for case in evidence.standing.cases:
        if case.result.passed and not case.is_dropped:
            failures += [each for each in case.executions if not each.score.passed and not each.was_stopped]
    failures = [failure for failure in failures if failure.run != record.sequence]
    if not failures:
        return
    yield Reason(
        "A case's first try sets its score, and later ones can only lower it:"
        f" {_cases_of(failures)} passed in run {record.sequence}, but failed in run {_runs_of(failures)}."
    )
    # A regrade refuses a run whose inputs have changed, and passes over a case that has a new id.
    present = [case for case in evidence.pool.cases if not case.is_dropped]
    outdated_runs = {each.run for case in present for each in case.executions if not each.likeness.same_task}
    regradable = [
        failure for failure in failures if failure.may_be_regraded and failure.run not in outdated_runs
    ]
    regradable = [failure for failure in regradable if failure.case_id in evidence.today.case_ids]
    if not regradable:
        return
    sequences = sorted({failure.run for failure in regradable})
    latest = max(regradable, key=lambda failure: failure.run)
    if not latest.in_whole_run:  # The latest run is the one that is judged, so a whole one must come last.
        sequences.append(record.sequence or 0)
    yield Reason(
        "Failures under an earlier or failed grading stand until they are regraded.",
        RegradeInOrder(tuple(sequences), like=record),
    )


def _stopped_executions(evidence: Evidence) -> Iterator[Reason]:
    stopped = []
    case_ids = []
    for case in evidence.standing.cases:
        of_case = [execution for execution in case.executions if execution.was_stopped]
        if of_case and not case.is_dropped:
            stopped += of_case
            case_ids.append(case.case_id)
    if stopped:
        statement = (
            f"Run {_runs_of(stopped)} stopped the SUT on {_cases_of(stopped)}. That counts as a failure until"
            " an execution runs for as long, and takes its place."
        )
        yield Reason(statement, TryAgain(evidence.record, tuple(case_ids)))


def _changes_to_the_bench(evidence: Evidence) -> Iterator[Reason]:
    short: dict[str, list[ChainedExecution]] = {"dropped": [], "edited": []}
    for case in evidence.pool.cases:
        change = "dropped" if case.is_dropped else "edited"
        short[change] += [
            each for each in case.executions if not (each.likeness.same_task or each.is_flawless)
        ]
    for change, failures in short.items():
        if failures:
            where = f"{_cases_of(failures)}, in run {_runs_of(failures)}"
            first = failures[0]
            yield Reason(
                f"What was {change} after it failed still counts: {where}.", Waive(first.run, first.case_id)
            )

    if evidence.pool.dropped_after_earlier_versions:
        theirs = some_cases(evidence.pool.dropped_after_earlier_versions)
        yield Reason(f"The bench has dropped {theirs}, which an earlier version of this SUT failed.")
    if evidence.copies:
        copies = [f"{copy} is a copy of {original}" for copy, original in evidence.copies.items()]
        yield Reason(f"Copies of a case count once: {listed(copies)}.")


def _unmergeable_answers(evidence: Evidence) -> Iterator[Reason]:
    if evidence.unmergeable:
        cases = some_cases(evidence.unmergeable)
        yield Reason(f"The tiers file sets require_mergeable, so an answer to {cases} scores 0.")


def _circumstances(evidence: Evidence, target: str) -> Iterator[str]:
    record = evidence.record
    version_count = evidence.pool.earlier_version_count
    if version_count:
        tried = f"{version_count:,} earlier versions of this SUT were"
        if version_count == 1:
            tried = "1 earlier version of this SUT was"
        yield f"{tried} tried on this bench. The bound does not allow for picking the best of them."
    held_out = [case.case_id for case in evidence.held_out.cases]
    shipped_count = len(evidence.today.shipped.intersection(held_out))
    if shipped_count:
        yield (
            f"Of the {len(held_out):,} held-out cases, {shipped_count:,} ship with codegenie."
            " They are public, so a model may have seen them."
        )
    served_by = upstreams(evidence)
    if len(served_by) == 1:
        yield f"The SUT's model calls went to {served_by[0]}."
    elif served_by:
        yield f"The figures pool executions from different upstreams: {', '.join(served_by)}."
    if record.isolation_class == "container" and record.engine.unenforced:
        yield f"The engine could not enforce: {', '.join(record.engine.unenforced)}."
    if target in DEFAULT_THRESHOLDS and evidence.tiers.thresholds[target] == DEFAULT_THRESHOLDS[target]:
        yield f"The {target} threshold is codegenie's default, which is uncalibrated."


def _cases_of(executions: Sequence[ChainedExecution]) -> str:
    return some_cases(list(dict.fromkeys(execution.case_id for execution in executions)))


def _runs_of(executions: Sequence[ChainedExecution]) -> str:
    return listed([str(run) for run in sorted({execution.run for execution in executions})])
