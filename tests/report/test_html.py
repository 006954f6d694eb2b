import base64
import hashlib
import re

from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence.tiers import DEFAULT_THRESHOLDS
from codegenie.report import html, trend
from codegenie.report.text import visible
from tests.report.support import (
    CONTROLS,
    HOSTILE,
    Page,
    case,
    chained,
    files_full_of,
    hostile_run,
    scored,
    template,
)


def verdict(**fields):
    own = {"task_class": "toy", "current_tier": None, "target_tier": "bronze", "evidence_sufficient": False}
    return PromotionVerdict(**own | {"reasons": (), "lower_bound_95": 0, "threshold_at_target": 0.7} | fields)


def render(chain, record, judged=None):
    return html.render_html(chain, record, judged or verdict(), DEFAULT_THRESHOLDS)


def test_the_verdict_comes_first_and_the_charts_are_to_scale(tmp_path):
    run = chained(tmp_path, scored(1, 1, 1, 0), lower_bound_95=0.5, safe_lower_bound_95=0.25)
    figures = {"sequence": 1, "passed_count": 2, "case_count": 4, "mean_score": 0.5, "lower_bound_95": 0.125}
    notes = ("One note.", "Another.")
    page = Page(render(*run, verdict(reasons=("Run `codegenie regrade`.",), notes=notes, **figures)))
    assert page.text.count("cases passed") == 1 and "This run passed 3 of its 4 cases" in page.text
    assert "note.Another" not in page.text
    order = ["verdict", "score", "trend", "failures", "groups", "cases", "record"]
    assert [section["id"] for section in page.all("section")] == order
    assert "insufficient for bronze" in page.text and "Run codegenie regrade." in page.text
    bars = [bar["width"] for bar in page.all("rect") if bar.get("class") in ("mean", "bound")]
    assert bars == ["50.00%", "12.50%"]
    assert [line["x1"] for line in page.all("line")[:3]] == ["70.00%", "80.00%", "90.00%"]


def test_what_a_sut_or_rubric_wrote_stays_text(tmp_path):
    text = render(*hostile_run(tmp_path), verdict(reasons=(HOSTILE,), notes=(HOSTILE,), sut=HOSTILE))
    page = Page(text)
    assert len(page.all("script")) == 1 and not page.all("img") and not CONTROLS & set(text)
    assert not [name for _, attributes in page.tags for name in attributes if name.startswith("on")]
    opened = Page(text[text.index('id="case-c0"') : text.index('id="case-c1"')].partition("<h4>")[2])
    assert opened.text.count(visible(HOSTILE)) == 9  # the diff, 3 of the check, 3 logs, 2 conversations


def test_the_page_asks_for_nothing_and_its_policy_admits_only_its_own_style_and_script(tmp_path):
    text = render(*chained(tmp_path, [case("c0", 0, modes=[("miss", "warn", None)])], files_full_of("x")))
    page = Page(text)
    policy = page.all("meta")[1]["content"]
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
    for tag in ("style", "script"):
        digest = hashlib.sha256(re.search(f"<{tag}>(.*?)</{tag}>", text, re.DOTALL)[1].encode()).digest()
        assert f"{tag}-src 'sha256-{base64.b64encode(digest).decode()}';" in policy
    assert not re.search(r"://|url\(|@import| src=| style=", text)
    assert {link["href"] for link in page.all("a")} == {"#cases"}


def test_an_error_is_not_shown_as_a_failure(tmp_path):
    page = Page(render(*chained(tmp_path, [case("c0", "error", reason="no engine")]), "It is incomplete."))
    assert page.all("details")[0]["data-result"] == "error"
    assert "Not a failure of the SUT: no engine" in page.text and "No verdict" in page.text
    assert "badge fail" not in [span.get("class") for span in page.all("span")] and "failed" not in page.text


def test_a_changed_line_end_shows_in_the_diff(tmp_path):
    text = render(*chained(tmp_path, scored(0), {"c0/changes.diff": "@@ -1 +1 @@\n-a\n+a\r\n"}))
    assert '<span class="removed">-a\n</span><span class="added">+a\\r\n</span>' in text


def test_of_many_repeats_the_one_that_failed_is_shown(tmp_path):
    page = Page(render(*chained(tmp_path, [case("c0", *[1] * 8, 0, 1)])))
    assert re.findall(r"Repeat (\d+) of 10 (\w+)", page.text) == [("1", "pass"), ("2", "pass"), ("9", "fail")]
    assert "flaky 9/10" in page.text and "pass^10 0.00" in page.text


def test_a_thousand_cases_fit_and_those_that_failed_get_the_room(tmp_path, monkeypatch):
    monkeypatch.setattr(html, "MAX_DETAIL_BYTES", 2**20)
    failed = range(970, 1_000)
    files = {k: v for n in failed for k, v in files_full_of("<\x00" * 10_000, f"c{n}").items()}
    text = render(*chained(tmp_path, scored(*[1] * 970, *[0] * 30), files))
    assert len(text.encode()) < 2**20 + 1_000 * 1_000 and text.count('class="case"') == 1_000
    assert "In full: <code>codegenie show 1 c970<" in text
    assert "no room for this case. To see it: <code>codegenie show 1 c999<" in text


def test_the_trend_keeps_to_one_bench_and_joins_only_whole_runs_of_one_sut(tmp_path, monkeypatch):
    other = {"sut": template().sut.model_copy(update={"name": "other"})}
    kinds = [{}, other, {"task_class": "else"}, {"bench_case_count": 9}, {}, other]
    (chain, first), *_ = [chained(tmp_path, scored(1), **fields) for fields in kinds]
    found = trend.trend_around(chain, first)
    assert [(a.sequence, b.sequence) for a, b in found.segments] == [(1, 5), (2, 6)]
    monkeypatch.setattr(trend, "MAX_POINTS", 2)
    for sequence, shown in (("1", [1, 2]), ("4", [2, 4]), ("6", [5, 6])):
        points = trend.trend_around(chain, chain.open(chain.find(sequence))).points
        assert [point.sequence for point in points] == shown
