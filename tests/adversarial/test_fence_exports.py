"""codegenie.eval exports nine names."""

from types import ModuleType

import pytest

import codegenie.eval

NINE = {
    *("BenchCase", "BenchRunReport", "BenchScore", "PromotionVerdict", "Rubric"),
    *("TaskClass", "TaskClassRegistry", "default_registry", "register_task_class"),
}


def faults(module):
    exported = list(module.__all__)
    return {
        *(NINE ^ set(exported)),
        *(name for name in exported if exported.count(name) > 1 or not hasattr(module, name)),
        *(name for name in dir(module) if not name.startswith("_") and name not in NINE),
    }


def test_exactly_the_nine_names_are_exported():
    assert faults(codegenie.eval) == set()


@pytest.mark.parametrize(
    ("planted", "caught"),
    [
        ("Runner = object; __all__.append('Runner')", "Runner"),
        ("__all__.remove('Rubric')", "Rubric"),
        ("__all__.append('Rubric')", "Rubric"),
        ("_HOMES['BenchScore'] = 'log'", "BenchScore"),
    ],
)
def test_a_planted_change_is_caught(planted, caught):
    copy = ModuleType("codegenie.eval")
    with open(codegenie.eval.__file__) as source:
        exec(f"{source.read()}\n{planted}", vars(copy))
    assert faults(copy) == {caught}
