"""What a catalog says about a pair."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from codegenie.core.case import WHEEL_PIN, RelativePath
from codegenie.core.model import AnyCase, Model
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.vocabulary import MECHANISMS, VERSION

SIDES: tuple[SideName, ...] = ("vulnerable", "fixed")
NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,55}$"

Profile = Literal["human", "agent", "mixed", "synthetic"]
Split = Literal["train", "holdout"]
Tier = Literal["seeded", "reviewed", "advisory", "title"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]


def _mechanism(name: str) -> str:
    if name not in MECHANISMS:
        raise ValueError(f"{name!r} is not in vocabulary {VERSION}: choose from {', '.join(MECHANISMS)}")
    return name


def _cwe(value: object) -> str:
    if not (number := re.fullmatch(r"(?:CWE-)?0*([1-9]\d{0,5})", str(value).strip(), re.IGNORECASE)):
        raise ValueError("write a CWE as 'CWE-89'")
    return f"CWE-{number[1]}"


def _in_order(span: tuple[int, int]) -> tuple[int, int]:
    if not 1 <= span[0] <= span[1]:
        raise ValueError("write lines as [first, last], counted from 1")
    return span


Lines = Annotated[tuple[int, int], AfterValidator(_in_order)]


class Row(Model):
    """One flaw that a detector should report."""

    mechanism: Annotated[str, AnyCase, AfterValidator(_mechanism)]
    cwe: Annotated[str, BeforeValidator(_cwe)]
    function: Text | None = None
    sink: Text | None = None
    rule_id: Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = ()

    @property
    def known_sink(self) -> str | None:
        """The sink, unless it is the placeholder `unknown`."""
        return None if self.sink and self.sink.lower() == "unknown" else self.sink

    @property
    def weak(self) -> bool:
        """Whether the row gives a CWE alone, so that nothing can match it."""
        return not (self.function or self.sink or self.rule_id)

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.sink and not (self.known_sink or self.function or self.rule_id):
            raise ValueError("an unknown sink needs a function or a rule_id")
        return self


class Recipe(Model):
    """Where a pair comes from: one file at two commits of `repo`, or in two pinned wheels."""

    repo: Text | None = None
    vulnerable: Text
    fixed: Text
    path: Annotated[RelativePath, Field(pattern=r"^[^\x00-\x1f]+$")]
    fixed_path: Annotated[RelativePath, Field(pattern=r"^[^\x00-\x1f]+$")] | None = None
    function: Text | None = None
    lines: Lines | None = None
    fixed_lines: Lines | None = None

    @model_validator(mode="after")
    def _is_one_recipe(self) -> Self:
        if self.function and self.lines:
            raise ValueError("give function or lines, not both")
        if self.fixed_lines and not self.lines:
            raise ValueError("fixed_lines needs lines")
        if self.repo is None and not all(map(WHEEL_PIN.fullmatch, (self.vulnerable, self.fixed))):
            raise ValueError("give a repo, or two releases as 'name==version --hash=sha256:<64 hex>'")
        address = urlsplit(self.repo or "")
        if address.password or (address.username and address.scheme.startswith("http")):
            raise ValueError("the repo's address holds credentials: leave them to git's credential helper")
        return self


class Pair(Model):
    """One `[[pair]]` of a catalog."""

    id: str = Field(pattern=NAME)
    provenance: Annotated[Profile, AnyCase]
    split: Annotated[Split, AnyCase]
    license: Text
    review_tier: Annotated[Tier, AnyCase]
    reviewer: Text | None = None
    known_limit: Text | None = None
    vendored: bool = True
    recipe: Recipe | None = None
    expected: tuple[Row, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.review_tier == "reviewed" and not self.reviewer:
            raise ValueError("review_tier 'reviewed' needs the reviewer's name in `reviewer`")
        if not self.vendored and not self.recipe:
            raise ValueError("a pointer pair (vendored = false) needs a [pair.recipe]")
        return self
