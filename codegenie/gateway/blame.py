"""Finding out whether a container provoked a fault, with calls of the host's own."""

import time
from collections.abc import Iterator, Sequence

from codegenie.gateway.meter import Spent
from codegenie.gateway.outage import Fault, fault_in
from codegenie.gateway.service import Service
from codegenie.gateway.streams import assemble
from codegenie.gateway.upstream import Exchange
from codegenie.gateway.wire import PATHS, Call
from codegenie.sandbox.channel import Cancelled

PROBE_S = 60.0  # how long the small calls may take, together
MAX_MODELS_PROBED = 4


class Inquiry:
    """A fault was provoked only if the upstream serves others, and fails the same request again.

    `spent` is what asking has cost.
    """

    def __init__(self, service: Service, models: Sequence[str]) -> None:
        self.spent = Spent()
        self._service = service
        self._models = models

    def upstream_is_up(self, fault: Fault) -> bool:
        """Whether the upstream serves any of the smallest calls that the container could have made."""
        deadline = time.monotonic() + PROBE_S
        for call in _probes(fault.call, self._models):
            exchange, is_served = self._ask(call, deadline)
            if is_served:
                return True
            if exchange.trouble:  # another model or API cannot mend a failure below HTTP
                break
        return False

    def fails_again(self, fault: Fault, patience_s: float) -> bool:
        """Whether the very request that met the fault is not served this time either."""
        _, is_served = self._ask(fault.call, time.monotonic() + patience_s)
        return not is_served

    def _ask(self, call: Call, deadline: float) -> tuple[Exchange, bool]:
        stop = self._service.stop
        if stop.is_set():
            raise Cancelled
        exchange = Exchange(call)
        for _ in self._service.upstream.send(exchange, lambda: stop.is_set() or time.monotonic() > deadline):
            pass  # the exchange collects the reply
        result = assemble(call.api, exchange.reply)
        self.spent += self._service.charge(exchange, result)
        if exchange.abandoned and stop.is_set():
            raise Cancelled
        return exchange, fault_in(exchange, result) is None


def _probes(failed: Call, models: Sequence[str]) -> Iterator[Call]:
    """Yield the smallest calls that the container could have made. The failed model and API come first."""
    hello = [{"role": "user", "content": "Say OK."}]
    bodies = {
        "chat": {"messages": hello, "max_completion_tokens": 16},
        "responses": {"input": hello, "max_output_tokens": 16},
        "messages": {"messages": hello, "max_tokens": 16},
    }
    distinct_models = list(dict.fromkeys([failed.model, *models]))
    distinct_apis = list(dict.fromkeys([failed.api, *PATHS]))
    for model in distinct_models[:MAX_MODELS_PROBED]:
        for api in distinct_apis:
            yield Call(api, {"model": model, **bodies[api]})
