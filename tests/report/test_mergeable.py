"""Mergeable, concerns, assurance, leniency and groups, in every form that a run is shown in."""

from xml.etree.ElementTree import fromstring

import pytest

from codegenie.core.merge import Concern
from codegenie.core.record import GradedAttempt
from codegenie.core.score import BenchScore
from codegenie.evidence import groups
from codegenie.evidence.aggregate import case_result
from codegenie.evidence.events import CaseFacts
from tests.report.support import CONTROLS, HOSTILE, Page, chained, template

GONE = Concern(code="tests_removed", detail="tests are gone: test_a.py::test_x")


def case(case_id, group, *repeats, passed=True):
    """Each repeat is the qualities of its answer."""
    facts = template().per_case[0].model_dump(include=set(CaseFacts.model_fields))
    score = BenchScore(passed=passed, score=float(passed))
    attempts = [
        GradedAttempt(repeat=n, folder=case_id, score=score, **each) for n, each in enumerate(repeats, 1)
    ]
    return case_result(CaseFacts(**facts | {"case_id": case_id, "group": group}), attempts)


def chain_run(root, *cases):
    figures = dict(groups.merge_counts(cases)) | {"by_group": groups.by_label(cases).get("group", {})}
    return chained(root, cases, assurance="open", **figures)


TIDY = {"mergeable": True, "assurance": "guarded"}
WRECKED = {"mergeable": False, "concerns": [GONE], "assurance": "open", "patch_leniency": ["fuzz 2"]}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    chain_run(tmp_path, case("a", "jinja", TIDY), case("b", "jinja", TIDY), case("c", "click", WRECKED))
    wrong = case("c", "click", TIDY, passed=False)
    chain_run(tmp_path, case("a", "jinja", WRECKED), case("b", "jinja", TIDY), wrong, case("d", None, {}))


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("repeats", "mergeable", "assurance"),
    [([TIDY, TIDY], True, "guarded"), ([TIDY, WRECKED], False, "open"), ([TIDY, {}], None, "guarded")],
)
def test_a_case_has_the_worst_of_its_repeats(repeats, mergeable, assurance):
    result = case("a", None, *repeats)
    assert (result.mergeable, result.assurance) == (mergeable, assurance)


def test_the_terminal(runs, cli):
    text = words(cli("show", "--format", "table").stdout)
    assert "a pass no 1.00 0.0s 0 $0.0000 tests_removed b pass yes" in text
    assert "group click 0 of 1 1 of 1 0.00 jinja 2 of 2 1 of 2 1.00" in text
    assert "Mergeable: 2 of 3 judged cases. Both passed and mergeable: 1." in text
    assert "Assurance: open in 1 case" in text and "1 patch applied only with leniency." in text
    one = words(cli("show", 2, "a", "--format", "table").stdout)
    assert f"took leniency: fuzz 2 Concerns tests_removed: {GONE.detail}" in one


def test_markdown_and_the_page(runs, cli, tmp_path):
    cli("report", "-o", "r.md")
    cli("report", "-o", "r.html")
    markdown = (tmp_path / "r.md").read_text()
    assert "| <code>a</code> | pass | 1.00 | **no** |" in markdown
    assert "| <code>a</code> | <code>tests_removed</code> | <code>tests are gone" in markdown
    assert "| <code>jinja</code> | 2 of 2 | 1 of 2 | 1.00 |" in markdown
    page = Page((tmp_path / "r.html").read_text())
    rows = [(row["data-group"], row["data-mergeable"]) for row in page.all("details") if "data-group" in row]
    assert rows == [("jinja", "no"), ("jinja", "yes"), ("click", "yes"), ("", "-")]
    assert GONE.detail in page.text


def test_junit_tells_of_concerns_and_fails_no_test_for_them(runs, cli, tmp_path):
    cli("report", "-o", "r.xml")
    suite = fromstring((tmp_path / "r.xml").read_text())[0]
    test = suite.find("testcase[@name='a']")
    properties = {each.get("name"): each.get("value") for each in test.iter("property")}
    assert (properties["mergeable"], properties["group"], test.find("failure")) == ("false", "jinja", None)
    assert GONE.detail in test.find("system-out").text
    assert suite.find("properties/property[@name='mergeable_count']").get("value") == "2"


def test_compare(runs, cli):
    line = cli("compare", 1, 2).lines[-1]
    assert (line["no_longer_mergeable"], line["newly_mergeable"], line["regressions"]) == (
        ["a"],
        ["c"],
        ["c"],
    )
    assert [side["mergeable_count"] for side in line["by_group"]["jinja"].values()] == [2, 1]
    text = words(cli("compare", 1, 2, "--format", "table").stdout)
    assert "a yes no tests_removed c no yes tests_removed" in text
    assert "jinja 2 of 2 2 of 2 2 of 2 1 of 2 1.00 1.00" in text


def test_a_run_that_judged_nothing_says_nothing_of_it(tmp_path, cli):
    chained(tmp_path, [case("a", None, {}), case("b", None, {})])
    cli("report", "-o", "r.md")
    assert "ergeable" not in cli("show", "--format", "table").stdout + (tmp_path / "r.md").read_text()


def test_a_group_and_a_detail_stay_text(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    concern = Concern(code="stray_files", detail=HOSTILE)
    hostile = {"mergeable": False, "concerns": [concern], "patch_leniency": [HOSTILE]}
    chain_run(tmp_path, case("a", HOSTILE, hostile), case("b", HOSTILE, TIDY))
    commands = (["show"], ["show", 1, "a"], ["compare", 1, 1])
    shown = [cli(*command, "--format", "table").stdout for command in commands]
    for name in ("r.md", "r.html", "r.xml"):
        cli("report", "-o", name)
        shown.append((tmp_path / name).read_text())
        assert "<script>alert" not in shown[-1]
    for text in shown:
        assert "alert(1)" in text and CONTROLS.isdisjoint(text)
    fromstring(shown[-1])
