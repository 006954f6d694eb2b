import pytest
from pydantic import ValidationError

from codegenie.core.score import shorten
from codegenie.eval.models import BenchScore, FailureMode


@pytest.mark.parametrize(
    "fields",
    [
        {"score": 1.01},
        {"score": -0.1},
        {"score": float("nan")},
        {"breakdown": {"a": float("inf")}},
        {"other": 1},
    ],
)
def test_a_score_refuses(fields):
    with pytest.raises(ValidationError):
        BenchScore(**{"passed": True, "score": 1} | fields)


def test_a_score_needs_two_fields_and_is_frozen():
    score = BenchScore(passed=True, score=1)
    assert (score.breakdown, score.failure_modes, score.cost_usd) == ({}, (), 0)
    with pytest.raises(ValidationError):
        score.score = 0


def test_a_detail_holds_200_characters_and_shorten_makes_anything_fit():
    with pytest.raises(ValidationError):
        FailureMode(code="a", severity="warn", detail="x" * 201)
    detail = FailureMode(code="a", severity="warn", detail=shorten("a\n\udcff " + "é" * 10_000)).detail
    assert len(detail) == 200
    assert detail.startswith("a \\udcff é")
