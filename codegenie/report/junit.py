"""A run as JUnit XML: one test for each case. What the SUT got wrong is a failure, the rest an error."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.evidence.chain import Chain
from codegenie.evidence.repeats import outcome, passes, result_of
from codegenie.report import words
from codegenie.report.details import clipped, read_details
from codegenie.report.text import visible

_MOST_PER_CASE = 16_000
_MOST_IN_ALL = 2_000_000
_RUN_FIELDS = (
    *("sequence", "chain_head", "run_id", "complete", "isolation_class", "repeats"),
    *("mean_score", "lower_bound_95", "safe_lower_bound_95", "total_cost_usd"),
)


def render_junit(chain: Chain, record: BenchRunReport) -> str:
    """The whole document."""
    results = [result_of(case) for case in record.per_case]
    totals = {
        "tests": len(results),
        "failures": results.count("fail") + results.count("flaky"),
        "errors": results.count("error"),
        "time": f"{(record.ended_at - record.started_at).total_seconds():.3f}",
    }
    root = Element("testsuites", {name: str(value) for name, value in totals.items()}, name="codegenie")
    started = f"{record.started_at:%Y-%m-%dT%H:%M:%S}"
    suite = _add(root, "testsuite", name=record.task_class, **totals, skipped=0, timestamp=started)
    properties = _add(suite, "properties")
    for name, value in {"sut": record.sut.name, **{f: getattr(record, f) for f in _RUN_FIELDS}}.items():
        _add(properties, "property", name=name, value=str(value).lower() if type(value) is bool else value)
    room = max(200, min(_MOST_PER_CASE, _MOST_IN_ALL // max(1, len(results) - results.count("pass"))))
    for case in record.per_case:
        seconds = f"{case.wall_clock_ms / 1000:.3f}"
        test = _add(suite, "testcase", classname=record.task_class, name=case.case_id, time=seconds)
        if not case.passed:
            tag = "error" if result_of(case) == "error" else "failure"
            problem = _add(test, tag, message=words.why(case), type=_type(case))
            problem.text = clipped(visible("\n".join(_account(chain, record, case, room))), room)
    _add(suite, "system-out").text = visible("\n".join(words.summary(record)))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: visible(str(value)) for name, value in attributes.items()})


def _type(case: CaseResult) -> str:
    if result_of(case) != "fail":
        return result_of(case)
    modes = sorted(case.failure_modes, key=lambda mode: mode.severity != "block")
    return modes[0].code if modes else "fail"


def _account(chain: Chain, record: BenchRunReport, case: CaseResult, room: int) -> Iterator[str]:
    if errors := [attempt.reason for attempt in case.attempts if attempt.kind == "errored"]:
        yield from (f"An error, not a failure of the SUT: {reason}" for reason in dict.fromkeys(errors))
        return
    repeats = f"; {passes(case)} of {len(case.attempts)} repeats passed" if len(case.attempts) > 1 else ""
    yield f"Score {case.score:.2f}{repeats}."
    yield from (f"{mode.code} ({mode.severity}): {mode.detail or ''}" for mode in case.failure_modes)
    first = next(attempt for attempt in case.attempts if outcome(attempt) == "fail")
    details = read_details(chain, record, first, room // 2)
    for check in (check for check in details.checks if not check.passed):
        yield from filter(None, [f"\nCheck {check.name}: {check.reason}", check.stdout, check.stderr])
    yield from (f"\n{title}:\n{text}" for title, text in details.logs.items())
