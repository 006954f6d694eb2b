"""The fields that a catalog gives for a pair, and the vocabulary of its labels."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from codegenie.core.case import RelativePath
from codegenie.core.model import AnyCase, Model
from codegenie.core.pins import WHEEL_PIN, is_source_pin
from codegenie.pairs.rubric.labels import SideName

SIDES: tuple[SideName, ...] = ("vulnerable", "fixed")
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,55}$"  # for a slice and for a pair's id

# The vocabulary is closed: adding, removing or redefining a mechanism makes a new version.
VOCABULARY_VERSION = 1
MECHANISMS = {
    "source_reaches_sink": "Untrusted input reaches an interpreter, query, page or request unchanged.",
    "container_taint": "Untrusted input reaches a sink by way of a list, a map or an object's field.",
    "config_sink_weak_literal": "A literal selects a weak algorithm or turns a protection off.",
    "unchecked_length_copy": "A copy takes its length from input, unchecked against either buffer.",
    "unchecked_alloc_size": "An allocation's size comes from input, and can overflow or is unbounded.",
    "null_deref_unguarded": "A pointer that may be null is used with no test.",
    "signed_size_operand": "A signed size or index passes a bounds check while negative.",
    "fixed_buffer_capacity": "A write can run past a buffer of fixed size.",
    "identity_from_request_body": "The caller's identity or role is taken from what the caller sent.",
    "missing_auth_guard": "A privileged operation runs with no check of who is asking.",
    "secret_in_client": "A server's secret is shipped in code or data that clients receive.",
    "permissive_default": "Access is granted unless somebody remembers to restrict it.",
    "path_join_user_input": "Input is joined into a path and can leave the intended folder.",
    "prototype_pollution": "A key from input reaches a prototype, a class or a module's globals.",
    "redos": "A regular expression backtracks out of bounds on crafted input.",
    "uaf": "Memory is used after it was freed.",
    "type_confusion": "A value is used as a type that it was never checked to have.",
    "validation_strength": "A check exists, but accepts input that it was meant to refuse.",
    "cross_artifact": "The flaw shows only when two or more files are read together.",
    "other": "None of the above.",
}

Profile = Literal["human", "agent", "mixed", "synthetic"]
Split = Literal["train", "holdout"]
Tier = Literal["seeded", "reviewed", "advisory", "title"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]


def _known_mechanism(name: str) -> str:
    if name not in MECHANISMS:
        choices = ", ".join(MECHANISMS)
        raise ValueError(f"{name!r} is not in vocabulary {VOCABULARY_VERSION}: choose from {choices}")
    return name


def _canonical_cwe(value: object) -> str:
    match = re.fullmatch(r"(?:CWE-)?0*(?P<number>[1-9]\d{0,5})", str(value).strip(), re.IGNORECASE)
    if match is None:
        raise ValueError("write a CWE as 'CWE-89'")
    return f"CWE-{match['number']}"


def _in_order(span: tuple[int, int]) -> tuple[int, int]:
    first, last = span
    if not 1 <= first <= last:
        raise ValueError("write lines as [first, last], counted from 1")
    return span


def _is_release(pin: str) -> bool:
    return bool(WHEEL_PIN.fullmatch(pin)) or is_source_pin(pin)


def _one_or_many(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


Cwe = Annotated[str, BeforeValidator(_canonical_cwe)]
Lines = Annotated[tuple[int, int], AfterValidator(_in_order)]
SourcePath = Annotated[RelativePath, Field(pattern=r"^[^\x00-\x1f]+$")]


class Row(Model):
    """One `[[pair.expected]]` of a catalog: a flaw that a detector should report."""

    mechanism: Annotated[str, AnyCase, AfterValidator(_known_mechanism)]
    cwe: Cwe
    function: Text | None = None
    sink: Text | None = None
    rule_id: Annotated[tuple[Text, ...], BeforeValidator(_one_or_many)] = ()

    @property
    def known_sink(self) -> str | None:
        """The sink, unless it is the placeholder `unknown`."""
        if self.sink is None or self.sink.lower() == "unknown":
            return None
        return self.sink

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
    """Where a pair comes from: one file at two commits of `repo`, or in two pinned releases."""

    repo: Text | None = None
    vulnerable: Text
    fixed: Text
    path: SourcePath
    fixed_path: SourcePath | None = None
    function: Text | None = None
    lines: Lines | None = None
    fixed_lines: Lines | None = None

    @model_validator(mode="after")
    def _is_one_recipe(self) -> Self:
        if self.function and self.lines:
            raise ValueError("give function or lines, not both")
        if self.fixed_lines and not self.lines:
            raise ValueError("fixed_lines needs lines")
        if self.repo is None and not (_is_release(self.vulnerable) and _is_release(self.fixed)):
            raise ValueError("give a repo, or two releases as 'name==version --hash=sha256:<64 hex>'")
        address = urlsplit(self.repo or "")
        if address.password or (address.username and address.scheme.startswith("http")):
            raise ValueError("the repo's address holds credentials: leave them to git's credential helper")
        return self


class Pair(Model):
    """One `[[pair]]` of a catalog."""

    id: str = Field(pattern=NAME_PATTERN)
    provenance: Annotated[Profile, AnyCase]
    split: Annotated[Split, AnyCase]
    license: Text
    review_tier: Annotated[Tier, AnyCase]
    advisory: Text | None = None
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
