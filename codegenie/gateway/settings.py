"""What the operator decides about model calls. No file of a bench or a SUT can change these settings."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args
from urllib.parse import urlsplit

from codegenie.core.errors import CodegenieError
from codegenie.gateway import parameters

Mode = Literal["live", "record", "replay"]
Role = Literal["sut", "rubric"]


class UpstreamOutage(CodegenieError):
    """The upstream failed to serve a call. An outage is an error of the run, never a failure of the SUT."""


@dataclass(frozen=True)
class Gateway:
    """The gateway's settings for a run.

    `prices` overrides the price table. It maps a model to its US dollars per million tokens: input, output,
    and optionally input that is read from the cache and input that is written to it. With no `cassette_root`,
    cassettes lie in `cassettes/` in the bench's folder. `allowed_parameters` adds to the gateway's own list.
    """

    mode: Mode = "live"
    upstream: str | None = None
    cassette_root: str | os.PathLike[str] | None = None
    max_cost_usd: float = 5.0
    prices: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    allowed_parameters: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise CodegenieError(f"The gateway has no mode {self.mode!r}.", "Choose live, record or replay.")
        _check_amount(self.max_cost_usd)
        for model, amounts in self.prices.items():
            _check_prices(model, amounts)
        object.__setattr__(self, "allowed_parameters", _added_parameters(self.allowed_parameters))
        if self.upstream is not None:
            object.__setattr__(self, "upstream", _base_url(self.upstream))

    def after(self, spent_usd: float) -> "Gateway":
        """Return the settings for a command's next run, with what is left of the cap. This is internal."""
        remaining_usd = max(self.max_cost_usd - spent_usd, 0)
        return replace(self, max_cost_usd=remaining_usd)


def _check_amount(usd: float) -> None:
    if not 0 <= usd < math.inf:
        raise CodegenieError(f"A price or a cost cap cannot be {usd}.", "Give 0 or more US dollars.")


def _check_prices(model: str, amounts: Sequence[float]) -> None:
    if not 2 <= len(amounts) <= 4:
        raise CodegenieError(
            f"The model {model!r} needs two to four prices, and has {len(amounts)}.",
            "Give those of input and output, and optionally those of reading and writing the cache.",
        )
    for usd in amounts:
        _check_amount(usd)


def _added_parameters(names: Sequence[str]) -> tuple[str, ...]:
    """Return the names that the gateway does not allow anyway, in one order, since they enter cache keys."""
    if isinstance(names, str):
        names = [names]
    for name in names:
        if not parameters.NAME.fullmatch(name):
            raise CodegenieError(
                f"{name!r} is not the name of a parameter.",
                "Give one top-level key of the request's body for each --allow-parameter.",
            )
    return tuple(sorted(set(names) - parameters.ALLOWED))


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
