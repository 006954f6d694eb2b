"""A run as GitHub-flavoured Markdown, short enough for a job summary or a comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from codegenie.core.record import BenchRunReport
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence.groups import by_code, by_label
from codegenie.report import verdict as verdict_words
from codegenie.report import words
from codegenie.report.text import counted, visible

MOST_ROWS = 50
_MOST_CHARS = 2_000
# What can begin markup, a table cell, a formula or a link. snake_case, $1 and pass@1 cannot.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>&|~#]|(?<![^\W_])_|_(?![^\W_])|\$(?!\d)|@(?!\d+ )|:(?=\S)|(?<=www)\.", re.IGNORECASE
)


def render_markdown(record: BenchRunReport, verdict: PromotionVerdict | str | None = None) -> str:
    """`verdict` may be a sentence that says why there is none."""
    blocks = [
        f"## {_text(record.sut.name)} on {_text(record.task_class)}",
        *_verdict(verdict),
        "\n".join(f"- {_text(sentence)}" for sentence in words.summary(record)),
        *_cases(record),
        *_failures(record),
        _groups(record),
        f"Run {record.sequence}, chain head `{record.chain_head}`",
    ]
    return "\n\n".join(blocks) + "\n"


def _text(untrusted: str) -> str:
    """Character references, since a backslash means one thing in a table and another outside it."""
    line = " ".join(visible(untrusted).split())
    line = line if len(line) <= _MOST_CHARS else f"{line[:_MOST_CHARS]}…"
    return _ACTIVE.sub(lambda match: f"&#{ord(match[0])};", line)


def _code(untrusted: str) -> str:
    """GitHub finds mentions, addresses and emoji in finished HTML, but not inside this tag."""
    return f"<code>{_text(untrusted)}</code>" if untrusted else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _verdict(verdict: PromotionVerdict | str | None) -> Iterator[str]:
    if isinstance(verdict, str):
        yield f"**No verdict.** {_with_commands(verdict)}"
    elif verdict:
        yield f"**{_text(verdict_words.headline(verdict))}**"
        if verdict.reasons:
            yield "\n".join(f"1. {_with_commands(reason)}" for reason in verdict.reasons)


def _with_commands(sentence: str) -> str:
    parts = sentence.split("`")
    return " ".join(_code(part) if index % 2 else _text(part) for index, part in enumerate(parts)).strip()


def _cases(record: BenchRunReport) -> Iterator[str]:
    cases = words.worst_first(record)
    spending = ["tokens", "cost"] if record.gateway_mode else []
    rows = []
    for case in cases[:MOST_ROWS]:
        spent = [f"{case.input_tokens + case.output_tokens:,}", f"${case.cost_usd:.4f}"]
        result = words.result(case) if case.passed else f"**{words.result(case)}**"
        why = _code(words.why(case))
        rows.append([_code(case.case_id), result, f"{case.score:.2f}", *spent[: len(spending)], why])
    yield _table(["case", "result", "score", *spending, "why"], rows)
    if rest := cases[MOST_ROWS:]:
        yield f"And {counted(len(rest), 'more case')}, of which {sum(c.passed for c in rest):,} passed."


def _failures(record: BenchRunReport) -> Iterator[str]:
    if failures := by_code(record.per_case)[:MOST_ROWS]:
        rows = ([_code(f.code), f.severity, f"{len(f.case_ids):,}"] for f in failures)
        yield _table(["failure code", "severity", "cases"], rows)


def _groups(record: BenchRunReport) -> str:
    rows = (
        [label.replace("_", " "), value, words.passed_of(group), f"{group.mean_score:.2f}"]
        for label, values in by_label(record.per_case).items()
        for value, group in values.items()
    )
    return _table(["by", "group", "passed", "mean"], rows)
