"""What the operator decides about model calls. No file of a bench or a SUT has a say in any of it."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args
from urllib.parse import urlsplit

from codegenie.core.errors import CodegenieError

Mode = Literal["live", "record", "replay"]
Role = Literal["sut", "rubric"]


class UpstreamOutage(CodegenieError):
    """The upstream did not serve. Never the fault of a SUT."""


@dataclass(frozen=True)
class Gateway:
    """`prices` gives a model's US dollars per million input and output tokens, in place of the table's."""

    mode: Mode = "live"
    upstream: str | None = None
    cassette_root: str | os.PathLike[str] | None = None  # None: cassettes/ in the bench's folder
    max_cost_usd: float = 5.0
    prices: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise CodegenieError(f"The gateway has no mode {self.mode!r}.", "Choose live, record or replay.")
        amounts = [self.max_cost_usd, *(amount for pair in self.prices.values() for amount in pair)]
        if wrong := [amount for amount in amounts if not 0 <= amount < math.inf]:
            raise CodegenieError(f"A price or a cost cap cannot be {wrong[0]}.", "Give 0 or more US dollars.")
        if self.upstream is not None:
            object.__setattr__(self, "upstream", _base_url(self.upstream))

    def after(self, spent_usd: float) -> "Gateway":
        """With what is left of the cap, for a command that makes several runs. Internal."""
        return replace(self, max_cost_usd=max(self.max_cost_usd - spent_usd, 0))


def _base_url(text: str) -> str:
    """One spelling for each upstream. Errors never quote the text, which may hold a password."""
    example = "Write it like https://api.openai.com/v1 or http://127.0.0.1:8080/v1."
    try:
        url = urlsplit(text.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not text.isascii() or not text.strip().isprintable() or " " in text.strip():
        raise CodegenieError("--upstream is not an http or https URL.", example)
    if "@" in url.netloc or url.query or url.fragment:
        raise CodegenieError(
            "--upstream cannot hold a password or a query, since records keep it.",
            "Put the key in OPENAI_API_KEY or ANTHROPIC_API_KEY.",
        )
    path = url.path.rstrip("/")
    for endpoint in ("/chat/completions", "/responses", "/messages"):
        path = path.removesuffix(endpoint)
    return f"{url.scheme}://{url.netloc.lower()}{path or '/v1'}"
