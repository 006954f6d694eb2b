"""What the operator decides about model calls. No file of a bench or a SUT can change these settings."""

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
    """The upstream failed to serve a call. An outage is an error of the run, never a failure of the SUT."""


@dataclass(frozen=True)
class Gateway:
    """The gateway's settings for a run.

    `prices` maps a model to its US dollars per million input and output tokens, and overrides the price
    table. With no `cassette_root`, cassettes lie in `cassettes/` in the bench's folder.
    """

    mode: Mode = "live"
    upstream: str | None = None
    cassette_root: str | os.PathLike[str] | None = None
    max_cost_usd: float = 5.0
    prices: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise CodegenieError(f"The gateway has no mode {self.mode!r}.", "Choose live, record or replay.")
        _check_amount(self.max_cost_usd)
        for input_and_output in self.prices.values():
            for price in input_and_output:
                _check_amount(price)
        if self.upstream is not None:
            object.__setattr__(self, "upstream", _base_url(self.upstream))

    def after(self, spent_usd: float) -> "Gateway":
        """Return the settings for a command's next run, with what is left of the cap. This is internal."""
        remaining_usd = max(self.max_cost_usd - spent_usd, 0)
        return replace(self, max_cost_usd=remaining_usd)


def _check_amount(usd: float) -> None:
    if not 0 <= usd < math.inf:
        raise CodegenieError(f"A price or a cost cap cannot be {usd}.", "Give 0 or more US dollars.")


def _base_url(text: str) -> str:
    """Return the one spelling of an upstream's URL. Errors never quote the text: it may hold a password."""
    if not text.isascii() or not _is_http_url(text.strip()):
        raise CodegenieError(
            "--upstream is not an http or https URL.",
            "Write it like https://api.openai.com/v1 or http://127.0.0.1:8080/v1.",
        )
    url = urlsplit(text.strip())
    if "@" in url.netloc or url.query or url.fragment:
        raise CodegenieError(
            "--upstream cannot hold a password or a query, since records keep the URL.",
            "Put the key in OPENAI_API_KEY or ANTHROPIC_API_KEY.",
        )
    path = url.path.rstrip("/")
    for api_path in ("/chat/completions", "/responses", "/messages"):
        path = path.removesuffix(api_path)
    if not path:
        path = "/v1"
    return f"{url.scheme}://{url.netloc.lower()}{path}"


def _is_http_url(text: str) -> bool:
    if " " in text or not text.isprintable():
        return False
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
