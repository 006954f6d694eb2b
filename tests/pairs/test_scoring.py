from math import comb

import pytest

from codegenie.core.score import reserved
from codegenie.pairs.aggregate import outcome
from codegenie.pairs.figures import figures, rate_interval, scores, youden_interval
from tests.pairs.support import FIXED, VULNERABLE, location, result, row, run, scored, sides

SILENT = run()


@pytest.mark.parametrize(
    ("finding", "detected"),
    [
        (result(5), True),
        (result(6, rule="other"), True),
        (result(4, rule="other", cwe=94), True),
        (result({"startLine": 5, "endLine": 6}, rule="other"), True),
        (result(5, rule="other", cwe=89), False),
        (result(10, cwe=94), False),
        (result(3, cwe=94), False),
        (result(7, cwe=94), False),
        (result({"startLine": 1, "endLine": 10}, cwe=94), False),
        (result(None, cwe=94), False),
        (result(locations=[location(6, "elsewhere.py")]), False),
        (result(locations=[location(1), location(6)]), True),
    ],
)
def test_a_finding_matches_inside_the_function_by_rule_sink_or_cwe(tmp_path, finding, detected):
    assert scored(sides(tmp_path), run(finding), SILENT).detected is detected


def test_a_cwe_alone_never_matches(tmp_path):
    found = scored(sides(tmp_path, row(function=None, sink=None, rule_id=None)), run(result(cwe=94)), SILENT)
    assert (found.detected, found.losses.weak_labels) == (False, 1)


def test_a_row_with_no_function_matches_by_rule_or_sink_anywhere(tmp_path):
    ready = sides(tmp_path, row(function=None))
    findings = result(None), result(10, rule="other"), result(5, rule="other", cwe=94)
    assert [scored(ready, run(f), SILENT).detected for f in findings] == [True, True, False]
    assert not scored(ready, SILENT, run(result(1))).leak_free


def test_min_recall(tmp_path):
    ready = sides(tmp_path, row(), row(function="other"))
    assert not scored(ready, run(result(6), result(6)), SILENT).detected
    assert scored(ready, run(result(6)), SILENT, min_recall=0.5).detected
    assert scored(ready, run(result(6), result(10)), SILENT).correct


@pytest.mark.parametrize(
    ("finding", "silent", "matched"),
    [
        (result(6), False, False),
        (result(6, rule="other"), False, True),  # literal_eval is not the sink eval
        (result(10), True, True),
    ],
)
def test_leak_policies(tmp_path, finding, silent, matched):
    ready = sides(tmp_path)
    assert scored(ready, SILENT, run(finding)).leak_free is silent
    assert scored(ready, SILENT, run(finding), policy="matched").leak_free is matched


def test_each_side_has_its_own_range(tmp_path):
    ready = sides(tmp_path, fixed="\n" * 20 + FIXED)
    assert scored(ready, SILENT, run(result(6))).leak_free
    assert not scored(ready, SILENT, run(result(26))).leak_free


def test_proposals_count_for_detection_and_for_leak_alike(tmp_path):
    found = scored(sides(tmp_path), run(result(kind="review")), run(result(kind="review")))
    assert (found.detected, found.leak_free, found.losses.unadjudicated_proposals) == (True, False, 2)


def noting(**note):
    return run(invocations=[{"executionSuccessful": True, "toolExecutionNotifications": [note]}])


@pytest.mark.parametrize(
    ("files", "found", "loss"),
    [
        ({}, run(invocations=[{"executionSuccessful": False}]), "failed_sides"),
        ({}, noting(level="error", locations=[location(None)]), "parse_failed_files"),
        ({}, noting(descriptor={"id": "language_unsupported"}), "language_unsupported"),
        ({"fixed": FIXED + "def broken(:\n"}, SILENT, "parse_failed_files"),
        ({"fixed": FIXED.replace("run", "renamed")}, SILENT, "unresolved_function_labels"),
        (
            {"fixed": "class A:\n def run(s): 1\nclass B:\n def run(s): 1\n"},
            SILENT,
            "unresolved_function_labels",
        ),
        ({"name": "app.go"}, SILENT, "language_unsupported"),
    ],
)
def test_no_evidence_is_not_silence(tmp_path, files, found, loss):
    judged = scored(sides(tmp_path, **files), SILENT, found)
    assert (judged.leak_free, getattr(judged.losses, loss)) == (False, 1)


def test_a_timeout_is_not_silence(tmp_path):
    judged = outcome(sides(tmp_path), *[reserved("sut.timeout", "too slow")] * 2)
    assert (judged.detected, judged.leak_free, judged.losses.failed_sides) == (False, False, 2)
    assert judged.reasons == ("vulnerable:sut.timeout", "fixed:sut.timeout")


def test_in_c_only_an_error_in_the_labelled_function_is_a_parse_failure(tmp_path):
    good = "int run(void) { return 1; }\nBEGIN_TABLE(a, 1 2) END\n"
    assert scored(sides(tmp_path, name="a.c", vulnerable=VULNERABLE, fixed=good), SILENT, SILENT).leak_free
    bad = good.replace("return 1", "return 1 +")
    assert not scored(sides(tmp_path, name="a.c", fixed=bad), SILENT, SILENT).leak_free


def test_figures_and_achievable(tmp_path):
    hit, plain, limited = run(result()), sides(tmp_path / "a"), sides(tmp_path / "b", known_limit="why")
    outcomes = [scored(plain, hit, SILENT)] * 3 + [scored(plain, hit, hit), scored(limited, SILENT, hit)]
    found = scores(outcomes)
    assert (found.detected.count, found.leak_free.count, found.pair_correct.count) == (4, 3, 3)
    assert found.youden.value == pytest.approx(4 / 5 + 3 / 5 - 1)
    assert (found.achievable.pairs, found.achievable.youden.value) == (4, 0.75)
    assert scores(outcomes[-1:]).achievable is None
    assert figures([scored(plain, hit, hit)] * 7).youden.value == 0


def test_wilson_agrees_with_published_values():
    assert rate_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert rate_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize("total", [5, 14, 48])
@pytest.mark.parametrize(("up", "down"), [(0.05, 0.05), (0.3, 0.1), (0.5, 0.0), (0.9, 0.02), (0.1, 0.7)])
def test_the_interval_for_j_covers_the_truth(total, up, down):
    coverage = 0
    for right in range(total + 1):
        for wrong in range(total - right + 1):
            low, high = youden_interval(right, wrong, total)
            chance = up**right * down**wrong * (1 - up - down) ** (total - right - wrong)
            coverage += comb(total, right) * comb(total - right, wrong) * chance * (low <= up - down <= high)
    assert coverage > 0.92
