"""A run as GitHub-flavoured Markdown, short enough for a job summary or a comment."""

import re
from collections.abc import Iterator, Sequence

from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence.groups import by_code, by_label
from codegenie.report import descriptions
from codegenie.report import verdict as verdict_words
from codegenie.report.text import counted, visible

MAX_ROWS = 50
_MAX_CHARS_PER_TEXT = 2_000
# Each match is one character that can begin markup, a table cell, a formula, a mention or a link.
_ACTIVE_CHARACTER = re.compile(
    r"""
      [\\`*\[\]<>&|~\#]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, unless it is inside a word, as in snake_case
    | \$(?!\d)                    # a dollar sign, unless it begins a price, as in $1
    | @(?!\d+[ ])                 # an at sign, unless a number follows, as in pass@1
    | :(?=\S)                     # the colon of a URL or of an emoji
    | (?<=www)\.                  # the dot that makes a link of a host's name
    """,
    re.IGNORECASE | re.VERBOSE,
)


def render_markdown(record: BenchRunReport, verdict: PromotionVerdict | str | None = None) -> str:
    """Return the summary. In place of a verdict, `verdict` may be a sentence that says why there is none."""
    blocks = [
        f"## {_escape(record.sut.label)} on {_escape(record.task_class)}",
        *_verdict_blocks(verdict),
        _summary_list(record, beside_a_verdict=isinstance(verdict, PromotionVerdict)),
        *_case_blocks(record),
        *_failure_blocks(record),
        *_concern_blocks(record),
        *_group_blocks(record),
        f"Run {record.sequence}, chain head `{record.chain_head}`",
    ]
    return "\n\n".join(blocks) + "\n"


def _verdict_blocks(verdict: PromotionVerdict | str | None) -> Iterator[str]:
    if verdict is None:
        return
    if isinstance(verdict, str):
        yield f"**No verdict.** {_escape_with_commands(verdict)}"
        return
    yield f"**{_escape(verdict_words.headline(verdict))}**"
    yield " ".join(map(_escape, [*verdict_words.result(verdict), *verdict_words.details(verdict)]))
    if verdict.reasons:
        yield "\n".join(f"1. {_escape_with_commands(reason)}" for reason in verdict.reasons)
    if verdict.notes:
        yield "\n".join(f"- Note: {_escape_with_commands(note)}" for note in verdict.notes)
    yield "**This run alone**"


def _summary_list(record: BenchRunReport, *, beside_a_verdict: bool) -> str:
    sentences = descriptions.summary(record, beside_a_verdict=beside_a_verdict)
    return "\n".join(f"- {_escape(sentence)}" for sentence in sentences)


def _case_blocks(record: BenchRunReport) -> Iterator[str]:
    """Yield a table of the worst cases, and a sentence about the cases that did not fit."""
    headings = ["case", "result", "score"]
    if record.merge_judged_count:
        headings.append("mergeable")
    if record.gateway_mode:
        headings += ["tokens", "cost"]
    headings.append("why")

    cases = descriptions.worst_first(record)
    rows = [_case_row(record, case) for case in cases[:MAX_ROWS]]
    yield _table(headings, rows)

    left_out = cases[MAX_ROWS:]
    if left_out:
        passed_count = sum(case.passed for case in left_out)
        yield f"And {counted(len(left_out), 'more case')}, of which {passed_count:,} passed."


def _case_row(record: BenchRunReport, case: CaseResult) -> list[str]:
    result = descriptions.case_result(case)
    if not case.passed:
        result = f"**{result}**"
    row = [_code(case.case_id), result, f"{case.score:.2f}"]
    if record.merge_judged_count:
        row.append(_mergeable_cell(case))
    if record.gateway_mode:
        row += descriptions.spending_cells(case)
    row.append(_code(descriptions.case_reason(case)))
    return row


def _mergeable_cell(case: CaseResult) -> str:
    word = descriptions.mergeable_word(case)
    if case.mergeable is False:
        return f"**{word}**"
    return word


def _concern_blocks(record: BenchRunReport) -> Iterator[str]:
    """Yield a table of the concerns. Those of the cases that passed come first."""
    rows = []
    for case in sorted(record.per_case, key=lambda case: not case.passed):
        for concern in case.concerns:
            rows.append([_code(case.case_id), _code(concern.code), _code(concern.detail)])
    yield from _capped_table(["case", "concern", "detail"], rows, "more concern")


def _failure_blocks(record: BenchRunReport) -> Iterator[str]:
    rows = []
    for failure in by_code(record.per_case)[:MAX_ROWS]:
        rows.append([_code(failure.code), failure.severity, f"{len(failure.case_ids):,}"])
    if rows:
        yield _table(["failure code", "severity", "cases"], rows)


def _group_blocks(record: BenchRunReport) -> Iterator[str]:
    """Yield a table of the groups, if the cases have any, and a table of the other labels."""
    figures = descriptions.group_headings(record)
    labels = by_label(record.per_case)
    rows = []
    for name, group in labels.pop("group", {}).items():
        rows.append([_code(name), *descriptions.group_cells(record, group)])
    yield from _capped_table(["group", *figures], rows, "more group")

    rows = []
    for label, groups_by_value in labels.items():
        heading = label.replace("_", " ")
        for value, group in groups_by_value.items():
            rows.append([heading, value, *descriptions.group_cells(record, group)])
    yield _table(["by", "value", *figures], rows)


def _capped_table(headings: Sequence[str], rows: Sequence[Sequence[str]], noun: str) -> Iterator[str]:
    """Yield a table of the first rows, if there are any, and a sentence that counts the rest."""
    if rows:
        yield _table(headings, rows[:MAX_ROWS])
    if len(rows) > MAX_ROWS:
        yield f"And {counted(len(rows) - MAX_ROWS, noun)}."


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---"] * len(headings)
    lines = []
    for cells in [headings, rule, *rows]:
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


def _escape(untrusted: str) -> str:
    """Turn any text into one short line that Markdown shows as it is."""
    line = " ".join(visible(untrusted).split())
    if len(line) > _MAX_CHARS_PER_TEXT:
        line = line[:_MAX_CHARS_PER_TEXT] + "…"
    # A character reference means the same everywhere, but a backslash means something else in a table.
    return _ACTIVE_CHARACTER.sub(lambda match: f"&#{ord(match[0])};", line)


def _code(untrusted: str) -> str:
    """Escape text and set it as code.

    GitHub looks for mentions, addresses and emoji even in the finished HTML, but not inside this tag.
    """
    if not untrusted:
        return ""
    return f"<code>{_escape(untrusted)}</code>"


def _escape_with_commands(sentence: str) -> str:
    """Escape a sentence, and set as code the parts of it that stand between backticks."""
    parts = []
    for index, part in enumerate(sentence.split("`")):
        is_between_backticks = index % 2 == 1
        if is_between_backticks:
            parts.append(_code(part))
        else:
            parts.append(_escape(part))
    return " ".join(parts).strip()
