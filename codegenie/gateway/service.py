"""What all containers of a run share when their calls go to the upstream."""

import threading
from collections.abc import Callable
from decimal import Decimal

from codegenie.gateway.access import Access
from codegenie.gateway.budget import Budget
from codegenie.gateway.meter import Prices, Spent
from codegenie.gateway.streams import ran_to_its_end
from codegenie.gateway.turns import received_turns
from codegenie.gateway.upstream import Exchange, Upstream
from codegenie.gateway.wire import Call, Json


class Service:
    """The upstream, the prices and the budget that all containers of a run share.

    Creating the service checks the key and the prices.
    """

    def __init__(self, access: Access, stop: threading.Event, cap_passed: Callable[[str], None]) -> None:
        settings = access.settings
        models: list[str] = []
        for allowed in access.models.values():
            models.extend(allowed)
        self.stop = stop
        self._notices = access.notices
        self._prices = Prices(settings, models, access.notices)
        self.budget = Budget(settings.max_cost_usd, cap_passed)
        self._dearest_usd: dict[str, Decimal] = {}  # by model
        if settings.mode == "record":
            # If the folder cannot be made, the run should fail before it spends anything.
            access.root.mkdir(parents=True, exist_ok=True)
        self.upstream = Upstream(str(settings.upstream))

    def forecast(self, call: Call) -> Callable[[], Decimal]:
        """Return what gives a call's likely cost. That can change while the call waits for its turn."""
        forecast = self._prices.forecast(call)
        return lambda: forecast.likely_usd(self._dearest_usd.get(call.model))

    def charge(self, exchange: Exchange, result: Json) -> Spent:
        """Work out what a call cost, and count it against the cap."""
        call, reply = exchange.call, exchange.reply
        # A provider does not bill a request that it rejects, but may bill one that we stopped waiting for.
        abandoned_unanswered = exchange.abandoned and not reply.status
        if call.counts_only or not (reply.ok or abandoned_unanswered):
            return Spent()
        said = "".join(turn.text for turn in received_turns(call.api, result))
        ended = ran_to_its_end(call.api, reply, result)
        spent = self._prices.charge(call, result, said=said, ended=ended)
        if spent.estimated:
            message = "A reply had no final usage figures, so its cost is estimated."
            self._notices.warn_once("cost.estimated", message)
        self._dearest_usd[call.model] = max(spent.usd, self._dearest_usd.get(call.model, Decimal(0)))
        self.budget.add(spent.usd)
        return spent

    def close(self) -> None:
        """Close the connections to the upstream."""
        self.upstream.close()
