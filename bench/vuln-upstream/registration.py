"""Registers the task class."""

from codegenie.eval import register_task_class


# Every case is published with its tests, so none is held out, and no tier above bronze can rest on them.
@register_task_class("vuln-upstream", min_cases_for_promotion={"bronze": 25})
class VulnUpstream:
    """Repair a real library from a report of a vulnerability, and keep its suite passing."""
