"""The public contracts of codegenie.

Names load on first use, so that a rubric or a command that needs none of the models does not pay
for importing pydantic.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codegenie.core.case import BenchCase
    from codegenie.core.record import BenchRunReport
    from codegenie.core.registry import (
        Rubric,
        TaskClass,
        TaskClassRegistry,
        default_registry,
        register_task_class,
    )
    from codegenie.core.score import BenchScore
    from codegenie.core.verdict import PromotionVerdict

__all__ = [
    "BenchCase",
    "BenchRunReport",
    "BenchScore",
    "PromotionVerdict",
    "Rubric",
    "TaskClass",
    "TaskClassRegistry",
    "default_registry",
    "register_task_class",
]

# The module of codegenie.core that defines each name.
_HOMES = {
    "BenchCase": "case",
    "BenchRunReport": "record",
    "BenchScore": "score",
    "PromotionVerdict": "verdict",
    "Rubric": "registry",
    "TaskClass": "registry",
    "TaskClassRegistry": "registry",
    "default_registry": "registry",
    "register_task_class": "registry",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = import_module(f"codegenie.core.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return list(__all__)
