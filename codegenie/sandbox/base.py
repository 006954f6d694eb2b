"""What the rest of codegenie asks of a sandbox, whichever kind it is."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Self

from codegenie.core.case import Limits
from codegenie.core.record import EngineFacts, Isolation
from codegenie.core.tree import Tree
from codegenie.sandbox.box import Box
from codegenie.sandbox.wheels import Target, Wheels

# Starts the entry program from the folder given as its argument.
ENTRY = ("-I", "-S", "-c", "import sys; sys.path[:0] = sys.argv[1:]; from entry.main import main; main()")


@dataclass(frozen=True)
class ImageSpec:
    """An image as a bench or a SUT asks for it: by name, or as a Dockerfile with its context."""

    name: str  # an image's name, or the Dockerfile's path in `context`
    context: Tree | None = field(default=None, compare=False, repr=False)
    context_digest: str | None = None


DEFAULT_IMAGE = ImageSpec("codegenie-sandbox")
RUBRIC_IMAGE = ImageSpec("codegenie-rubric")


class Sandbox(ABC):
    """Hands out boxes. Closing it leaves none behind."""

    isolation: Isolation
    facts: EngineFacts

    def __init__(self) -> None:
        self.stop = threading.Event()  # once set, every box raises Cancelled
        self.image_ids: dict[str, str] = {}
        self._wheels = Wheels()

    @abstractmethod
    def identify(self, image: ImageSpec) -> str:
        """A digest of what goes into an image. Builds nothing and starts no container."""

    @abstractmethod
    def prepare(self, image: ImageSpec) -> None:
        """Make an image ready for use."""

    @abstractmethod
    def target(self, image: ImageSpec) -> Target | None:
        """Which wheels an image can install; None for those of this machine."""

    @abstractmethod
    def box(self, image: ImageSpec, limits: Limits, laid_bytes: int) -> AbstractContextManager[Box]:
        """A new box. `laid_bytes` is room for what the host lays in it, on top of the limits."""

    @abstractmethod
    def settle(self) -> None:
        """Wait until every box that was used is gone."""

    def close(self) -> None:
        """Settle, and let go of everything."""
        self.settle()

    def wheelhouse(self, pins: Collection[str], image: ImageSpec) -> Tree:
        """The pinned wheels that suit an image, downloaded if need be."""
        return self._wheels.fetch(pins, self.target(image)) if pins else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


def room_for(*trees: Tree) -> int:
    """What trees take up in a tmpfs: whole pages, and the kernel's own memory for each file."""
    return sum(entry.size + 6144 for tree in trees for entry in tree.values())
