"""Calls that really go to the upstream: forwarded, metered, watched for an outage, and perhaps recorded."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from codegenie.core.log import event, warn
from codegenie.core.score import shorten
from codegenie.gateway.access import Access
from codegenie.gateway.cassettes import Cassette, Take, fingerprints
from codegenie.gateway.endpoint import Endpoint, Parts, parts_of
from codegenie.gateway.meter import Budget, Prices, Spent
from codegenie.gateway.outage import Fault, fault_in, probes
from codegenie.gateway.policy import Refused
from codegenie.gateway.settings import UpstreamOutage
from codegenie.gateway.turns import received_turns
from codegenie.gateway.upstream import Exchange, Upstream
from codegenie.gateway.wire import Call, Json, assemble, error_reply, ran_to_its_end
from codegenie.sandbox.channel import Cancelled

GRACE_S = 3.0  # for calls under way to report their cost, once their container's time is up
PROBE_S = 60.0


class Service:
    """What all containers of a run share. Creating it checks the key and the prices."""

    def __init__(self, access: Access, stop: threading.Event, cap_passed: Callable[[str], None]) -> None:
        settings = access.settings
        self.stop = stop
        self._prices = Prices(settings, [model for models in access.models.values() for model in models])
        self._budget = Budget(settings.max_cost_usd, cap_passed)
        self._warned: set[str] = set()
        if settings.mode == "record":
            access.root.mkdir(parents=True, exist_ok=True)  # if it cannot be, say so before spending
        self.upstream = Upstream(str(settings.upstream))

    def charge(self, exchange: Exchange, result: Json) -> Spent:
        """Count a call against the cap. Providers do not bill a request that they reject."""
        call, reply = exchange.call, exchange.reply
        if not (reply.ok or (exchange.abandoned and not reply.status)):
            return Spent()
        said = "".join(turn.text for turn in received_turns(call.api, result))
        ended = ran_to_its_end(call.api, reply, result)
        spent = self._prices.charge(call, result, said=said, ended=ended)
        if spent.estimated:
            self.warn_once("cost.estimated", "A reply had no final usage figures, so its cost is estimated.")
        self._budget.add(spent.usd)
        return spent

    def warn_once(self, name: str, message: str) -> None:
        """Warn, unless this run already has."""
        if name not in self._warned:
            self._warned.add(name)
            warn(name, message)

    def close(self) -> None:
        """Let go of the upstream."""
        self.upstream.close()


class Live(Endpoint):
    """Reads every reply to its end, whether or not the container still listens."""

    def __init__(
        self, models: Sequence[str], service: Service, timeout_s: float, cassette: Cassette | None
    ) -> None:
        super().__init__(models)
        self._service, self._timeout_s, self._cassette = service, timeout_s, cassette
        self._deadline = math.inf
        self._takes: list[Take] = []
        self._fault: Fault | None = None
        self._fault_at = 0.0
        self._cut_short = False

    def conclude(self, *, timed_out: bool) -> None:
        if self._cut_short:
            raise Cancelled
        if (fault := self._fault) and (fault.certain or not self._serves_the_host(fault)):
            raise UpstreamOutage(f"The upstream {self._service.upstream.url} failed: {fault.what}")
        if self._cassette:
            self._cassette.save(self._takes, timed_out=timed_out)

    def _answer(self, call: Call) -> Parts:
        if self._service.stop.is_set():
            self._cut_short = True
            raise Refused(403, "the run is being stopped")
        exchange, began = Exchange(call), time.monotonic()
        self._deadline = min(self._deadline, began + self._timeout_s + GRACE_S)
        try:
            yield from self._service.upstream.send(exchange, self._out_of_time)
        finally:
            answered = bool(exchange.reply.status)
            self._settle(exchange, began)
        if not answered:
            yield from parts_of(exchange.reply)
        elif not exchange.reply.whole:
            raise ConnectionError

    def _out_of_time(self) -> bool:
        if self._service.stop.is_set():
            self._deadline = min(self._deadline, time.monotonic() + GRACE_S)
        return time.monotonic() > self._deadline

    def _settle(self, exchange: Exchange, began: float) -> None:
        if not (exchange.reply.whole or exchange.trouble):  # whoever relays the parts stopped taking them
            exchange.abandoned, exchange.trouble = True, "the reply was not read"
        call, result = exchange.call, assemble(exchange.call.api, exchange.reply)
        spent, fault = self._service.charge(exchange, result), fault_in(exchange, result)
        if exchange.abandoned and self._service.stop.is_set():
            self._cut_short = True
        elif fault:
            self._service.warn_once("gateway.fault", f"A call to the upstream failed: {shorten(fault.what)}")
        if not exchange.reply.status:
            exchange.reply = error_reply(502, "api_error", f"no reply from the upstream: {exchange.trouble}")
            result = assemble(call.api, exchange.reply)
        reply = exchange.reply
        event("gateway.call", model=call.model, status=reply.status, cost_usd=float(spent.usd))
        self._log(call, reply, result, spent)
        with self._lock:
            if fault:
                self._fault = self._fault if self._fault and self._fault.certain else fault
                self._fault_at = time.monotonic()
            elif reply.ok and began > self._fault_at:  # the client tried again, and was served
                self._fault = None
            if self._cassette:
                self._takes.append(_take(exchange, spent))

    def _serves_the_host(self, fault: Fault) -> bool:
        """Whether the upstream answers a plain request of ours."""
        stop = self._service.stop
        stop.wait(self._fault_at + fault.retry_after_s - time.monotonic())
        deadline = time.monotonic() + PROBE_S
        for call in probes(fault.call, self._models):
            if stop.is_set():
                break
            exchange = Exchange(call)
            for _ in self._service.upstream.send(
                exchange, lambda: stop.is_set() or time.monotonic() > deadline
            ):
                pass
            result = assemble(call.api, exchange.reply)
            self.spent += self._service.charge(exchange, result)
            if fault_in(exchange, result) is None:
                return True
            if exchange.trouble:
                break
        if stop.is_set():
            raise Cancelled
        return False


def _take(exchange: Exchange, spent: Spent) -> Take:
    reply = exchange.reply
    return Take(
        **fingerprints(exchange.call),
        status=reply.status,
        headers=reply.headers,
        body=reply.body.decode(errors="replace"),
        whole=reply.whole,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
    )
