"""What an ecosystem works out for one commit: how its environment is made, and how its tests are run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from codegenie.core.tree import Tree


@dataclass(frozen=True)
class Revision:
    """A project before a commit and after it. Its tests need the dependencies that it has afterwards."""

    before: Tree
    after: Tree
    committed: datetime
    version: str  # that of its last release


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The keys of a case's environment. `build` runs before the tests, on whatever code is then there."""

    test_command: str
    wheels: Sequence[str] = ()
    install: str | None = None
    setup: str | None = None
    build: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
