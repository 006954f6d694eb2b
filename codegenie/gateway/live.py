"""Calls that go to the upstream: each is forwarded, metered, watched for an outage, and perhaps recorded."""

import math
import threading
import time
from collections.abc import Callable
from decimal import Decimal

from codegenie.core.errors import CodegenieError
from codegenie.core.log import event
from codegenie.core.score import shorten
from codegenie.gateway.access import Access
from codegenie.gateway.budget import Budget
from codegenie.gateway.cassettes import Cassette, Recorder
from codegenie.gateway.endpoint import Endpoint, Parts, parts_of
from codegenie.gateway.meter import Prices, Spent
from codegenie.gateway.outage import Fault, fault_in, probes
from codegenie.gateway.settings import Role, UpstreamOutage
from codegenie.gateway.streams import assemble, ran_to_its_end
from codegenie.gateway.turns import received_turns
from codegenie.gateway.upstream import Exchange, Upstream
from codegenie.gateway.wire import Call, Json, Refused, error_reply
from codegenie.sandbox.channel import Cancelled

GRACE_S = 3.0  # how long a call under way may take to report its cost, once its container's time is up
NOTICEABLE_WAIT_S = 1.0
PROBE_S = 60.0  # how long the host's own requests may take, together, when it checks for an outage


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


class Live(Endpoint):
    """Answers from the upstream, and records the replies if it is given a cassette.

    It reads each reply to its end, even when the container has hung up, since the cost comes last.
    """

    def __init__(
        self, access: Access, role: Role, service: Service, timeout_s: float, cassette: Cassette | None
    ) -> None:
        super().__init__(access, role)
        self._service = service
        self._timeout_s = timeout_s
        self._cassette = cassette
        self._recorder = Recorder()
        self._waited_s = 0.0  # for room under the cost cap
        self._deadline = math.inf
        self._fault: Fault | None = None  # a failure that no later call has made up for
        self._fault_at = 0.0
        self._cancelled = False

    def conclude(self, *, timed_out: bool) -> None:
        """Raise if the run's stop or an outage cut the container off. Otherwise save the cassette, if any."""
        if self._cancelled:
            raise Cancelled
        fault = self._fault
        if fault is not None and (fault.certain or not self._upstream_serves_the_host(fault)):
            raise UpstreamOutage(f"The upstream {self._service.upstream.url} failed: {fault.description}")
        if timed_out and self._waited_s > NOTICEABLE_WAIT_S:
            raise CodegenieError(
                "The time ran out after model calls had waited for room under the cost cap."
                " Raise --max-cost-usd, or lower --concurrency."
            )
        if self._cassette is not None:
            self._cassette.save(self._recorder.takes, timed_out=timed_out)

    def _answer(self, call: Call) -> Parts:
        self._deadline = min(self._deadline, time.monotonic() + self._timeout_s + GRACE_S)
        reserved_usd = self._reserve(call)
        try:
            yield from self._forward(call)
        finally:
            self._service.budget.release(reserved_usd)

    def _reserve(self, call: Call) -> Decimal:
        stop = self._service.stop
        likely_usd = self._service.forecast(call)
        began = time.monotonic()
        reserved_usd = self._service.budget.reserve(likely_usd, lambda: stop.is_set() or self._out_of_time())
        with self._lock:
            self._waited_s += time.monotonic() - began
        if reserved_usd is not None:
            return reserved_usd
        if stop.is_set():
            self._cancelled = True
            raise Refused(403, "the run is being stopped")
        raise Refused(403, "the time is up")

    def _forward(self, call: Call) -> Parts:
        exchange = Exchange(call)
        began = time.monotonic()
        try:
            yield from self._service.upstream.send(exchange, self._out_of_time)
        finally:
            head_was_relayed = bool(exchange.reply.status)
            self._settle(exchange, began)
        if not head_was_relayed:
            yield from parts_of(exchange.reply)  # the gateway's own 502, which `_settle` put there
        elif not exchange.reply.whole:
            raise ConnectionError

    def _out_of_time(self) -> bool:
        if self._service.stop.is_set():
            self._deadline = min(self._deadline, time.monotonic() + GRACE_S)
        return time.monotonic() > self._deadline

    def _settle(self, exchange: Exchange, began: float) -> None:
        """Charge, log and record a call, however it ended."""
        call = exchange.call
        if not exchange.finished:  # the relay stopped taking the reply's parts
            exchange.abandon("the reply was not read")
        result = assemble(call.api, exchange.reply)
        spent = self._service.charge(exchange, result)
        fault = fault_in(exchange, result)
        if exchange.abandoned and self._service.stop.is_set():
            self._cancelled = True
        elif fault is not None:
            message = f"A call to the upstream failed: {shorten(fault.description)}"
            self._notices.warn_once("gateway.fault", message)
        if not exchange.reply.status:
            exchange.reply = error_reply(502, "api_error", f"no reply from the upstream: {exchange.trouble}")
            result = assemble(call.api, exchange.reply)
        reply = exchange.reply
        event("gateway.call", model=call.model, status=reply.status, cost_usd=float(spent.usd))
        self._log(call, reply, result, spent)
        with self._lock:
            if fault is not None:
                self._remember(fault)
            elif reply.ok and not call.counts_only and began > self._fault_at:
                self._fault = None  # the client tried again, and was served
        if self._cassette is not None:
            self._recorder.add(call, reply, spent)

    def _remember(self, fault: Fault) -> None:
        """Keep the latest fault, unless an earlier one already proves an outage."""
        if self._fault is None or not self._fault.certain:
            self._fault = fault
        self._fault_at = time.monotonic()

    def _upstream_serves_the_host(self, fault: Fault) -> bool:
        """Whether the upstream answers a plain request from the host, after the wait that it asked for."""
        stop = self._service.stop
        retry_at = self._fault_at + fault.retry_after_s
        stop.wait(retry_at - time.monotonic())
        deadline = time.monotonic() + PROBE_S

        def give_up() -> bool:
            return stop.is_set() or time.monotonic() > deadline

        for call in probes(fault.call, self._models):
            if stop.is_set():
                break
            exchange = Exchange(call)
            for _ in self._service.upstream.send(exchange, give_up):
                pass  # the exchange collects the reply
            result = assemble(call.api, exchange.reply)
            self.spent += self._service.charge(exchange, result)
            if fault_in(exchange, result) is None:
                return True
            if exchange.trouble:  # another model or API cannot mend a failure below HTTP
                break
        if stop.is_set():
            raise Cancelled
        return False
