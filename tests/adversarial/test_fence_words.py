"""Facts, not opinions: no field of any model, however deeply nested, holds a banned word."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Annotated, ForwardRef, Generic, Literal, NamedTuple, Optional, TypeVar

import pytest
from pydantic import BaseModel, Field, computed_field, create_model
from typing_extensions import TypeAliasType, TypedDict

import codegenie
from codegenie.core.model import BANNED_WORDS, Model, banned_word_in
from codegenie.eval import models

T = TypeVar("T")


def names_in(schema):
    """Every key that a schema allows. Pydantic has resolved unions, containers and references into it."""
    if isinstance(schema, list):
        for part in schema:
            yield from names_in(part)
    elif isinstance(schema, dict):
        yield from schema.get("properties", {})
        yield from schema.get("propertyNames", {}).get("enum", ())
        if "prefixItems" in schema:  # a named tuple's fields
            yield from (item.get("title", "").replace(" ", "_") for item in schema["prefixItems"])
        for key, part in schema.items():
            yield from names_in(list(part.values()) if key in ("properties", "$defs") else part)


def fields_of(model):
    return {
        name
        for mode in ("validation", "serialization")
        for by_alias in (True, False)
        for name in names_in(model.model_json_schema(by_alias=by_alias, mode=mode))
    }


def banned_in(model):
    return {name.lower() for name in fields_of(model) if banned_word_in(name)}


def descendants(base):
    for child in base.__subclasses__():
        yield child
        yield from descendants(child)


def test_the_list_is_the_four_words():
    assert BANNED_WORDS == ("confidence", "llm", "self_reported", "model_says")


def test_no_model_of_the_package_has_a_banned_field():
    for module in pkgutil.walk_packages(codegenie.__path__, "codegenie."):
        if not module.name.endswith("__main__") and not module.name.startswith("codegenie.selftest.fixtures"):
            try:
                importlib.import_module(module.name)
            except ModuleNotFoundError as missing:  # an optional extra
                assert not missing.name.startswith("codegenie")
    ours = {model for model in descendants(Model) if model.__module__.startswith("codegenie.")}
    assert ours >= {getattr(models, name) for name in models.__all__}
    assert {model: banned for model in ours if (banned := banned_in(model))} == {}


def test_the_walk_reaches_the_leaves_of_a_record():
    assert fields_of(models.BenchRunReport) >= {"detail", "execution_id", "memory_mb", "unenforced"}


class Early(BaseModel):
    later: "list[Late] | None"


class Late(BaseModel):
    back: Optional["Early"]
    llm_note: str


class Boxed(BaseModel, Generic[T]):
    content: T


@dataclasses.dataclass
class AsDataclass:
    llm_note: str


class AsTypedDict(TypedDict):
    llm_note: str


class AsNamedTuple(NamedTuple):
    llm_note: str


class Inherited(Late):
    pass


class Aliased(BaseModel):
    note: str = Field(serialization_alias="llm_note")


class BehindAlias(BaseModel):
    llm_note: str = Field(alias="note")


class Computed(BaseModel):
    @computed_field
    def llm_note(self) -> str:
        return ""


HIDING_PLACES = [
    *(Late, Late | None, int | Late | str, Annotated[Late, "x"] | None),
    *(list[Late], tuple[int, Late], tuple[Late, ...], dict[str, list[Late | None]], Mapping[str, Late]),
    *(Early, ForwardRef("Late"), list["Late"], Boxed[Late], TypeAliasType("Notes", list[Late])),
    *(AsDataclass, AsTypedDict, AsNamedTuple, Inherited, Aliased, BehindAlias, Computed),
    dict[Literal["note", "llm_note"], int],
]


@pytest.mark.parametrize("annotation", HIDING_PLACES, ids=str)
def test_a_planted_field_is_found(annotation):
    planted = create_model("Planted", __base__=models.BenchScore, __module__=__name__, more=(annotation, ...))
    assert banned_in(planted) == {"llm_note"}


@pytest.mark.parametrize("word", BANNED_WORDS)
def test_each_word_is_found_inside_a_name_in_any_letter_case(word):
    assert banned_in(create_model("Planted", **{f"my_{word.upper()}_x": (int, 0)})) == {f"my_{word}_x"}
