"""A run as one page. Its templates are in page/.

Three things keep untrusted text inert: every value passes through `visible`, jinja escapes it, and the
page's policy lets nothing load and only our own style and script apply.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from codegenie.core.record import BenchRunReport, CaseResult, ErroredAttempt, GradedAttempt
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence import groups, repeats
from codegenie.evidence.chain import Chain
from codegenie.report import verdict as verdict_words
from codegenie.report import words
from codegenie.report.details import LineKind, clipped, diff_lines, read_details
from codegenie.report.text import counted, visible
from codegenie.report.trend import trend_around

MOST_DETAIL_BYTES = 8 * 2**20
_MOST_PER_FILE, _LEAST_PER_FILE = 64_000, 2_000
_MOST_REPEATS = 3
_PAGE = Path(__file__).parent / "page"


def render_html(
    chain: Chain, record: BenchRunReport, verdict: PromotionVerdict | str, thresholds: Mapping[str, float]
) -> str:
    """`verdict` may be a sentence that says why there is none."""
    templates = _templates()
    style, script = ((_PAGE / name).read_text(encoding="utf-8") for name in ("page.css", "filter.js"))
    return templates.get_template("page.html").render(
        record=record,
        verdict=verdict,
        thresholds=thresholds,
        trend=trend_around(chain, record),
        failures=groups.by_code(record.per_case),
        uncoded=sum(
            repeats.result_of(c) in ("fail", "flaky") and not c.failure_modes for c in record.per_case
        ),
        groups=groups.by_label(record.per_case),
        results=Counter(map(repeats.result_of, record.per_case)),
        details=_details(templates, chain, record),
        style=Markup(style),
        script=Markup(script),
        policy=Markup(
            f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}';"
            " base-uri 'none'; form-action 'none'"
        ),
    )


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    templates.globals |= {"words": words, "verdict_words": verdict_words, "repeats": repeats}
    templates.filters |= {
        "counted": counted,
        "clipped": clipped,
        "diff_blocks": _diff_blocks,
        "score": "{:.2f}".format,
        "percent": "{:.2%}".format,
    }
    return templates


def _details(templates: Environment, chain: Chain, record: BenchRunReport) -> dict[str, Markup]:
    """What each case opens to. The worst are served first; once the page is full, the rest get nothing."""
    files = 2 * len(record.per_case) * min(record.repeats, _MOST_REPEATS)
    limit = max(_LEAST_PER_FILE, min(_MOST_PER_FILE, MOST_DETAIL_BYTES // files))
    rendered, room, template = {}, MOST_DETAIL_BYTES, templates.get_template("attempts.html")
    for case in words.worst_first(record):
        attempts = [(attempt, read_details(chain, record, attempt, limit)) for attempt in _telling(case)]
        text = template.render(case=case, attempts=attempts)
        if (size := len(text.encode())) <= room:
            rendered[case.case_id], room = Markup(text), room - size
        elif size <= MOST_DETAIL_BYTES // 8:  # one outsized case must not cost the others their place
            break
    return rendered


def _telling(case: CaseResult) -> list[GradedAttempt | ErroredAttempt]:
    """A few repeats, among them the first of each outcome."""
    firsts = {repeats.outcome(attempt): attempt.repeat for attempt in reversed(case.attempts)}.values()
    chosen = sorted(case.attempts, key=lambda attempt: attempt.repeat not in firsts)[:_MOST_REPEATS]
    return sorted(chosen, key=lambda attempt: attempt.repeat)


def _diff_blocks(text: str) -> Iterator[tuple[LineKind, str]]:
    # Line by line, so that a carriage return shows: it may be all that changed.
    for kind, lines in groupby(diff_lines(text), key=lambda line: line[0]):
        yield kind, "".join(f"{visible(line)}\n" for _, line in lines)


def _hash(inline: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}"
