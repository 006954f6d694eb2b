"""Calls that go to the upstream: each is forwarded, metered, watched for an outage, and perhaps recorded."""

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
from codegenie.gateway.streams import assemble, ran_to_its_end
from codegenie.gateway.turns import received_turns
from codegenie.gateway.upstream import Exchange, Upstream
from codegenie.gateway.wire import Call, Json, error_reply
from codegenie.sandbox.channel import Cancelled

GRACE_S = 3.0  # how long a call under way may take to report its cost, once its container's time is up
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
        self._prices = Prices(settings, models)
        self._budget = Budget(settings.max_cost_usd, cap_passed)
        self._warned: set[str] = set()
        if settings.mode == "record":
            # If the folder cannot be made, the run should fail before it spends anything.
            access.root.mkdir(parents=True, exist_ok=True)
        self.upstream = Upstream(str(settings.upstream))

    def charge(self, exchange: Exchange, result: Json) -> Spent:
        """Work out what a call cost, and count it against the cap."""
        call, reply = exchange.call, exchange.reply
        # A provider does not bill a request that it rejects, but may bill one that we stopped waiting for.
        abandoned_unanswered = exchange.abandoned and not reply.status
        if not reply.ok and not abandoned_unanswered:
            return Spent()
        said = "".join(turn.text for turn in received_turns(call.api, result))
        ended = ran_to_its_end(call.api, reply, result)
        spent = self._prices.charge(call, result, said=said, ended=ended)
        if spent.estimated:
            self.warn_once("cost.estimated", "A reply had no final usage figures, so its cost is estimated.")
        self._budget.add(spent.usd)
        return spent

    def warn_once(self, name: str, message: str) -> None:
        """Log a warning, unless this run has already logged one of that name."""
        if name not in self._warned:
            self._warned.add(name)
            warn(name, message)

    def close(self) -> None:
        """Close the connections to the upstream."""
        self.upstream.close()


class Live(Endpoint):
    """Answers from the upstream, and records the replies if it is given a cassette.

    It reads each reply to its end, even when the container has hung up, since the cost comes last.
    """

    def __init__(
        self, models: Sequence[str], service: Service, timeout_s: float, cassette: Cassette | None
    ) -> None:
        super().__init__(models)
        self._service = service
        self._timeout_s = timeout_s
        self._cassette = cassette
        self._takes: list[Take] = []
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
        if self._cassette is not None:
            self._cassette.save(self._takes, timed_out=timed_out)

    def _answer(self, call: Call) -> Parts:
        if self._service.stop.is_set():
            self._cancelled = True
            raise Refused(403, "the run is being stopped")
        exchange = Exchange(call)
        began = time.monotonic()
        self._deadline = min(self._deadline, began + self._timeout_s + GRACE_S)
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
            self._service.warn_once("gateway.fault", message)
        if not exchange.reply.status:
            exchange.reply = error_reply(502, "api_error", f"no reply from the upstream: {exchange.trouble}")
            result = assemble(call.api, exchange.reply)
        reply = exchange.reply
        event("gateway.call", model=call.model, status=reply.status, cost_usd=float(spent.usd))
        self._log(call, reply, result, spent)
        with self._lock:
            if fault is not None:
                self._remember(fault)
            elif reply.ok and began > self._fault_at:  # the client tried again, and was served
                self._fault = None
            if self._cassette is not None:
                self._takes.append(_take_of(exchange, spent))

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


def _take_of(exchange: Exchange, spent: Spent) -> Take:
    reply = exchange.reply
    digests = fingerprints(exchange.call)
    return Take(
        request=digests.request,
        outline=digests.outline,
        status=reply.status,
        headers=reply.headers,
        body=reply.body.decode(errors="replace"),
        whole=reply.whole,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
    )
