"""The options of the model gateway."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from codegenie.cli.options import finite
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.gateway.settings import Gateway


@dataclass
class LiveCalls:
    """Where the calls of a SUT or a rubric with [gateway] go, and what they may cost."""

    upstream: Annotated[
        str | None,
        Option(metavar="URL", help="The model server. Its key is in OPENAI_API_KEY or ANTHROPIC_API_KEY."),
    ] = None
    max_cost_usd: Annotated[
        float,
        Option(min=0, callback=finite, metavar="X", help="Stop with exit 2 once model calls cost more."),
    ] = 5
    price: Annotated[
        list[str] | None,
        Option(
            metavar="MODEL=IN,OUT",
            help="US dollars per million tokens. Prices of cache reads and writes may follow. Repeatable.",
        ),
    ] = None
    allow_parameter: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Pass on a request parameter that the gateway would refuse. Repeatable."),
    ] = None

    def gateway_settings(self) -> "Gateway":
        """These options as the settings that the runner takes."""
        from codegenie.gateway.settings import Gateway

        prices = dict(_parse_price(text) for text in self.price or ())
        return Gateway(
            upstream=self.upstream,
            max_cost_usd=self.max_cost_usd,
            prices=prices,
            allowed_parameters=self.allow_parameter or (),
        )


@dataclass
class GatewayOptions(LiveCalls):
    """The options of live calls, and those of the cassettes that may stand in for the upstream."""

    gateway: Annotated[
        Literal["live", "record", "replay"],
        Option(
            case_sensitive=False, help="record: keep the replies in cassettes. replay: answer from those."
        ),
    ] = "live"
    cassette_root: Annotated[
        Path | None, Option(metavar="DIR", help="The folder of cassettes. [default: cassettes/ in the bench]")
    ] = None

    def gateway_settings(self) -> "Gateway":
        """These options as the settings that the runner takes."""
        live = super().gateway_settings()
        return replace(live, mode=self.gateway, cassette_root=self.cassette_root)


def _parse_price(text: str) -> tuple[str, tuple[float, ...]]:
    """Split one --price into its model and that model's prices."""
    malformed = CodegenieError(
        f"--price {text!r} is not MODEL=IN,OUT, or MODEL=IN,OUT,CACHE_READ,CACHE_WRITE.",
        "Give US dollars per million tokens, as in --price my-model=0.15,0.60.",
    )
    before_equals, _, after_equals = text.rpartition("=")
    model = before_equals.strip()
    amounts = after_equals.split(",")
    if not model or not 2 <= len(amounts) <= 4:
        raise malformed
    try:
        return model, tuple(float(amount) for amount in amounts)
    except ValueError:
        raise malformed from None
