"""A run as JUnit XML, with one test for each case.

What the SUT got wrong is a `failure`. What the harness, the engine or the provider got wrong is an `error`.
"""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from codegenie.core.merge import MergeCounts
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.evidence.chain import Chain
from codegenie.evidence.repeats import outcome, passes, result_of
from codegenie.report import descriptions
from codegenie.report.details import clipped, read_details
from codegenie.report.text import visible

# These limit the explanations of the cases that did not pass.
_MIN_CHARS_PER_CASE = 200
_MAX_CHARS_PER_CASE = 16_000
_MAX_CHARS_IN_ALL = 2_000_000

_RECORD_PROPERTIES = (
    "sequence",
    "chain_head",
    "run_id",
    "complete",
    "isolation_class",
    "repeats",
    "mean_score",
    "lower_bound_95",
    "safe_lower_bound_95",
    "total_cost_usd",
)


def render_junit(chain: Chain, record: BenchRunReport) -> str:
    """Return the whole XML document."""
    totals = _totals(record)
    root = Element("testsuites", totals, name="codegenie")
    started = f"{record.started_at:%Y-%m-%dT%H:%M:%S}"
    suite = _add_element(root, "testsuite", name=record.task_class, **totals, skipped=0, timestamp=started)
    _add_properties(suite, record)

    limit = _chars_per_case(record)
    for case in record.per_case:
        seconds = f"{case.wall_clock_ms / 1000:.3f}"
        test = _add_element(suite, "testcase", classname=record.task_class, name=case.case_id, time=seconds)
        _add_case_properties(test, case)
        if not case.passed:
            _add_problem(test, chain, record, case, limit)
        if case.concerns:  # Few viewers show a test's properties, but all show its output.
            lines = [f"{concern.code}: {concern.detail}" for concern in case.concerns]
            text = visible("\n".join(["Not mergeable.", *lines]))
            _add_element(test, "system-out").text = clipped(text, limit)

    summary = "\n".join(descriptions.summary(record))
    _add_element(suite, "system-out").text = visible(summary)
    indent(root)
    document = tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _add_element(parent: Element, tag: str, /, **attributes: object) -> Element:
    safe_attributes = {name: visible(str(value)) for name, value in attributes.items()}
    return SubElement(parent, tag, safe_attributes)


def _totals(record: BenchRunReport) -> dict[str, str]:
    results = Counter(result_of(case) for case in record.per_case)
    duration = record.ended_at - record.started_at
    return {
        "tests": str(results.total()),
        "failures": str(results["fail"] + results["flaky"]),
        "errors": str(results["error"]),
        "time": f"{duration.total_seconds():.3f}",
    }


def _add_properties(suite: Element, record: BenchRunReport) -> None:
    properties = _add_element(suite, "properties")
    _add_element(properties, "property", name="sut", value=record.sut.name)
    if record.sut.version:
        _add_element(properties, "property", name="sut_version", value=record.sut.version)
    if record.sut.model:
        _add_element(properties, "property", name="model", value=record.sut.model)
    for name in _RECORD_PROPERTIES:
        value = getattr(record, name)
        if isinstance(value, bool):
            value = str(value).lower()
        _add_element(properties, "property", name=name, value=value)
    if record.merge_judged_count:
        for name in MergeCounts.model_fields:
            _add_element(properties, "property", name=name, value=getattr(record, name))
    if record.assurance:
        _add_element(properties, "property", name="assurance", value=record.assurance)
    for name, group in record.by_group.items():
        cells = zip(descriptions.group_headings(record), descriptions.group_cells(record, group), strict=True)
        figures = ", ".join(f"{heading} {cell}" for heading, cell in cells)
        _add_element(properties, "property", name=f"group.{name}", value=figures)


def _add_case_properties(test: Element, case: CaseResult) -> None:
    """Add what is known of a case besides its result. None of it makes the test fail."""
    values = {
        "group": case.group,
        "mergeable": {True: "true", False: "false", None: None}[case.mergeable],
        "concerns": descriptions.concern_codes(case),
        "assurance": case.assurance,
        "patch_leniency": "; ".join(case.patch_leniency),
    }
    known = {name: value for name, value in values.items() if value}
    if not known:
        return
    properties = _add_element(test, "properties")
    for name, value in known.items():
        _add_element(properties, "property", name=name, value=value)


def _chars_per_case(record: BenchRunReport) -> int:
    """Share the document's room among the cases that did not pass, and those that have concerns."""
    not_passed_count = sum(result_of(case) != "pass" for case in record.per_case)
    concerned_count = sum(bool(case.concerns) for case in record.per_case)
    share = _MAX_CHARS_IN_ALL // max(1, not_passed_count + concerned_count)
    return max(_MIN_CHARS_PER_CASE, min(_MAX_CHARS_PER_CASE, share))


def _add_problem(test: Element, chain: Chain, record: BenchRunReport, case: CaseResult, limit: int) -> None:
    """Add the `error` or `failure` element of a case that did not pass."""
    if result_of(case) == "error":
        tag = "error"
        lines = _explain_error(case)
    else:
        tag = "failure"
        lines = _explain_failure(chain, record, case, limit)
    problem = _add_element(test, tag, message=descriptions.case_reason(case), type=_problem_type(case))
    explanation = visible("\n".join(lines))
    problem.text = clipped(explanation, limit)


def _problem_type(case: CaseResult) -> str:
    """Return a failed case's first failure code, preferring one that blocks. Otherwise return its result."""
    result = result_of(case)
    if result != "fail" or not case.failure_modes:
        return result
    for mode in case.failure_modes:
        if mode.severity == "block":
            return mode.code
    return case.failure_modes[0].code


def _explain_error(case: CaseResult) -> Iterator[str]:
    reasons = [attempt.reason for attempt in case.attempts if attempt.kind == "errored"]
    for reason in dict.fromkeys(reasons):
        yield f"An error, not a failure of the SUT: {reason}"


def _explain_failure(chain: Chain, record: BenchRunReport, case: CaseResult, limit: int) -> Iterator[str]:
    """Yield the score and the failure modes, then the failed checks and the logs of the first failure."""
    if len(case.attempts) > 1:
        yield f"Score {case.score:.2f}; {passes(case)} of {len(case.attempts)} repeats passed."
    else:
        yield f"Score {case.score:.2f}."
    for mode in case.failure_modes:
        yield f"{mode.code} ({mode.severity}): {mode.detail or ''}"

    first_failure = next(attempt for attempt in case.attempts if outcome(attempt) == "fail")
    details = read_details(chain, record, first_failure, limit // 2)
    for check in details.checks:
        if check.passed:
            continue
        yield f"\nCheck {check.name}: {check.reason}"
        if check.stdout:
            yield check.stdout
        if check.stderr:
            yield check.stderr
    for title, text in details.logs.items():
        yield f"\n{title}:\n{text}"
