"""Show a piece of the test runner the trusted tree in place of the SUT's.

No file is moved, so other processes, and this one afterwards, see the real workspace.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from codegenie_guard import trust


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute for the length of a `with` block."""
    before = getattr(owner, name)
    inherited = name not in vars(owner)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if inherited:
            delattr(owner, name)
        else:
            setattr(owner, name, before)


@contextmanager
def trusted_tree() -> Iterator[None]:
    """Inside the block, files that the SUT added do not exist, and the others have their first content."""
    real_open = builtins.open
    busy: list[str] = []

    def source(path: Any) -> str | None:
        name = str(os.fspath(path))
        if busy:  # `trust.original` opens files too, and must see the real ones
            return name
        busy.append(name)
        try:
            return trust.original(name)
        finally:
            busy.clear()

    def is_file(path: Path, **_: object) -> bool:
        found = source(path)
        return found is not None and os.path.isfile(found)

    def open_original(path: Any, *args: Any, **kwargs: Any) -> Any:
        found = source(path)
        if found is None:
            raise FileNotFoundError(f"{path} is not one of the bench's files")
        return real_open(found, *args, **kwargs)

    with ExitStack() as patches:
        patches.enter_context(replaced(Path, "is_file", is_file))
        patches.enter_context(replaced(Path, "open", open_original))
        patches.enter_context(replaced(builtins, "open", open_original))
        yield
