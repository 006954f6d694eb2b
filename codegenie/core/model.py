"""What all models share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

# Evidence holds facts, not opinions: no model field and no breakdown key contains one of these.
BANNED_WORDS = ("confidence", "llm", "self_reported", "model_says")

Fraction = Annotated[float, Field(ge=0, le=1)]
Digest = Annotated[str, Field(pattern=r"^blake3:[0-9a-f]{64}$")]


def _in_lower_case(value: object) -> object:
    if isinstance(value, str):
        return value.strip().lower()
    return value


AnyCase = BeforeValidator(_in_lower_case)


class Model(BaseModel):
    """A model that is frozen, closed to unknown fields, and free of NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def banned_word_in(name: str) -> str | None:
    """Return the first banned word that `name` contains, in any letter case."""
    for word in BANNED_WORDS:
        if word in name.lower():
            return word
    return None
