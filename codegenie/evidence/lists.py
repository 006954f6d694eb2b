"""Long lists, cut short for a sentence."""

from collections.abc import Sequence


def listed(items: Sequence[str], separator: str = ", ", most: int = 5) -> str:
    """Join the first few items, and say how many more there are."""
    shown = separator.join(items[:most])
    if len(items) <= most:
        return shown
    return f"{shown} and {len(items) - most:,} more"


def some_cases(case_ids: Sequence[str]) -> str:
    """Name some cases in a sentence, as in `case a` and `2 cases (a, b)`."""
    if len(case_ids) == 1:
        return f"case {case_ids[0]}"
    return f"{len(case_ids):,} cases ({listed(case_ids)})"
