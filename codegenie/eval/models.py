"""The models of codegenie's files and results. All are frozen and refuse unknown fields."""

from codegenie.core.case import BenchCase
from codegenie.core.record import BenchRunReport
from codegenie.core.score import BenchScore, FailureMode
from codegenie.core.verdict import PromotionVerdict

__all__ = ["BenchCase", "BenchRunReport", "BenchScore", "FailureMode", "PromotionVerdict"]
