"""Task classes, and the decorator that registers them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, runtime_checkable

from codegenie.core.errors import TaskClassAlreadyRegistered, TaskClassNotFound

if TYPE_CHECKING:
    from codegenie.core.case import BenchCase
    from codegenie.core.score import BenchScore

T = TypeVar("T")


@runtime_checkable
class Rubric(Protocol):
    """What grades a case. A bench's rubric.py, as a module, is one."""

    def score(self, case: "BenchCase", harness_output: Mapping[str, Any]) -> "BenchScore | Mapping[str, Any]":
        """Return a BenchScore, or a dict of its fields."""


@dataclass(frozen=True)
class TaskClass:
    """A kind of work, and how many passing cases each trust tier asks of it."""

    name: str
    min_cases_for_promotion: Mapping[str, int] = field(default_factory=dict)


class TaskClassRegistry:
    """Task classes by name."""

    def __init__(self) -> None:
        self._classes: dict[str, TaskClass] = {}

    def register(self, task_class: TaskClass) -> TaskClass:
        """Add a task class whose name is still free."""
        if task_class.name in self._classes:
            raise TaskClassAlreadyRegistered(
                f"Task class {task_class.name!r} is already registered.", "Give one of the two another name."
            )
        self._classes[task_class.name] = task_class
        return task_class

    def get(self, name: str) -> TaskClass:
        """Return the task class of that name."""
        if name not in self._classes:
            known = ", ".join(sorted(self._classes)) or "none"
            raise TaskClassNotFound(f"Unknown task class {name!r}.", f"Registered: {known}.")
        return self._classes[name]

    def __contains__(self, name: object) -> bool:
        return name in self._classes

    def __iter__(self) -> Iterator[TaskClass]:
        return (self._classes[name] for name in sorted(self._classes))


default_registry = TaskClassRegistry()


def register_task_class(
    name: str,
    *,
    min_cases_for_promotion: Mapping[str, int] | None = None,
    registry: TaskClassRegistry | None = None,
) -> Callable[[T], T]:
    """Register a task class, and return what is decorated unchanged.

    The harness reads this call from registration.py without running it, so its arguments must be
    literals there.
    """

    def decorate(target: T) -> T:
        minimums = MappingProxyType(dict(min_cases_for_promotion or {}))
        chosen_registry = registry or default_registry
        chosen_registry.register(TaskClass(name, minimums))
        return target

    return decorate
