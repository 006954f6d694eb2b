"""Finding a bench by its task class."""

from pathlib import Path

from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import BenchNotFound, CodegenieError, TaskClassNotFound
from codegenie.sandbox.assets import SHIPPED

BUNDLED = SHIPPED / "bench"


def find_bench(task_class: str | None, root: Path | None = None) -> Path:
    """Find a bench's folder under `root`. With no root, look in ./bench, then among the bundled ones."""
    if root is not None and not root.is_dir():
        raise BenchNotFound(
            f"The bench folder {root} does not exist.",
            "Give --bench-root the folder that holds your benches.",
        )
    own = benches_in(root or Path("bench"))
    known = own
    if root is None:
        known = benches_in(BUNDLED) | own
    if task_class is None and len(own) == 1:
        return next(iter(own.values()))
    if task_class in known:
        return known[task_class]
    listing = f"Task classes here: {', '.join(sorted(known)) or 'none'}."
    if root and _is_bench(root):
        listing += f" {root} is itself a bench: give its parent folder as --bench-root."
    if task_class is None:
        raise CodegenieError("Which bench? Name it with --task-class.", listing)
    raise TaskClassNotFound(
        f"Unknown task class {task_class!r}{did_you_mean(task_class, list(known))}.", listing
    )


def benches_in(root: Path) -> dict[str, Path]:
    """Return the folders of the benches directly under `root`, by name."""
    return {path.name: path for path in sorted(root.glob("*")) if _is_bench(path)}


def _is_bench(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("registration.py", "breakdown_keys.py"))
