"""The old home of these names, which are now in outcomes.py."""

from codegenie.grading.outcomes import OUTCOMES, full_name, worst

__all__ = ["OUTCOMES", "full_name", "worst"]
