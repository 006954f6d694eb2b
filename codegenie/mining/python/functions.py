"""From the ids of pytest's tests to the functions that they run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Function:
    """A test function, with the file and the classes that hold it."""

    path: str
    classes: tuple[str, ...]
    name: str

    @property
    def node(self) -> str:
        """What pytest's command line calls it."""
        return "::".join([self.path, *self.classes, self.name])


def by_function(tests: Iterable[str], paths: Iterable[str]) -> dict[Function, list[str]]:
    """Group the ids of tests by their function. A test that is in none of these files is left out."""
    files = {path.removesuffix(".py").replace("/", "."): path for path in paths if path.endswith(".py")}
    grouped = defaultdict(list)
    for test in tests:
        group, _, name = test.partition("::")
        modules = [module for module in files if f"{group}.".startswith(f"{module}.")]
        if not modules:
            continue
        module = max(modules, key=len)
        classes = group.removeprefix(module).split(".")[1:]
        grouped[Function(files[module], tuple(classes), name.partition("[")[0])].append(test)
    return dict(grouped)
