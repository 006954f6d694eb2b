"""Calls that go to the upstream: each is forwarded, retried if need be, metered, and perhaps recorded."""

import math
import time
from collections import deque
from decimal import Decimal

from codegenie.core.errors import CodegenieError
from codegenie.core.log import event
from codegenie.core.score import shorten
from codegenie.gateway.access import Access
from codegenie.gateway.blame import Inquiry
from codegenie.gateway.cassettes import Cassette, Recorder
from codegenie.gateway.endpoint import Endpoint, Parts, parts_of
from codegenie.gateway.meter import Spent
from codegenie.gateway.outage import MAX_RETRY_AFTER_S, Fault, fault_in
from codegenie.gateway.service import Service
from codegenie.gateway.settings import Role, UpstreamOutage
from codegenie.gateway.streams import assemble
from codegenie.gateway.upstream import Exchange
from codegenie.gateway.wire import Call, Refused, error_reply
from codegenie.sandbox.channel import Cancelled

GRACE_S = 3.0  # how long a call under way may take to report its cost, once its container's time is up
RETRY_AFTER_S = (0.5, 2.0, 6.0)  # the pause before each retry, unless the upstream asks for a longer one
NOTICEABLE_WAIT_S = 1.0
NOTICEABLE_SHARE = 0.05  # of a container's time
FLOOD_CALLS = 20  # a container that makes this many calls within FLOOD_S has earned a rate limit
FLOOD_S = 10.0
_RATE_LIMITED = 429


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
        self._delayed_s = 0.0  # by faults that passed
        self._deadline = math.inf
        self._latest_calls: deque[float] = deque(maxlen=FLOOD_CALLS)
        self._flooded = False
        self._fault: Fault | None = None  # one that reached the container, and no later call made up for
        self._fault_at = 0.0
        self._cancelled = False

    def conclude(self, *, timed_out: bool) -> None:
        """Raise if the run's stop or the upstream cut the container off. Else save the cassette, if any."""
        if self._cancelled:
            raise Cancelled
        failed = f"The upstream {self._service.upstream.url} failed"
        if self._fault is not None and not self._was_provoked(self._fault):
            raise UpstreamOutage(f"{failed}: {self._fault.description}")
        if timed_out and self._is_noticeable(self._delayed_s) and not self._flooded:
            raise UpstreamOutage(f"{failed} for {self._delayed_s:.0f} s, and then the time ran out.")
        if timed_out and self._waited_s > NOTICEABLE_WAIT_S:
            raise CodegenieError(
                "The time ran out after model calls had waited for room under the cost cap."
                " Raise --max-cost-usd, or lower --concurrency."
            )
        if self._cassette is not None:
            self._cassette.save(self._recorder.takes, timed_out=timed_out)

    def _answer(self, call: Call) -> Parts:
        self._note_arrival()
        reserved_usd = self._reserve(call)
        try:
            yield from self._forward(call)
        finally:
            self._service.budget.release(reserved_usd)

    def _note_arrival(self) -> None:
        now = time.monotonic()
        with self._lock:
            self._deadline = min(self._deadline, now + self._timeout_s + GRACE_S)
            self._latest_calls.append(now)
            if len(self._latest_calls) == FLOOD_CALLS and now - self._latest_calls[0] < FLOOD_S:
                self._flooded = True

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
        """Send a call until it is served, or is not worth another try. The container gets the last reply."""
        first_began = time.monotonic()
        pauses_s = list(RETRY_AFTER_S)
        while True:
            exchange = Exchange(call)
            began = time.monotonic()
            is_relayed = False  # An accepted stream is passed on as it comes, so it cannot be tried again.
            try:
                for part in self._service.upstream.send(exchange, self._out_of_time):
                    is_relayed = exchange.reply.ok and exchange.reply.streamed
                    if is_relayed:
                        yield part
            finally:
                fault, spent = self._settle(exchange)
            if is_relayed or not self._pause_for_retry(fault, pauses_s, first_began):
                break
        self._note_outcome(exchange, fault, began, delay_s=began - first_began)
        if self._cassette is not None:
            self._recorder.add(call, exchange.reply, spent)
        if not is_relayed:
            yield from parts_of(exchange.reply)
        elif not exchange.reply.whole:
            raise ConnectionError

    def _pause_for_retry(self, fault: Fault | None, pauses_s: list[float], first_began: float) -> bool:
        """Use up the next pause, and return True, if a fault may pass and there is time to wait for that."""
        if fault is None or not fault.may_pass or not pauses_s:
            return False
        pause_s = max(pauses_s.pop(0), fault.retry_after_s)
        container_ends = self._deadline + self._time_lost_s - GRACE_S
        if time.monotonic() + pause_s > min(container_ends, first_began + 2 * MAX_RETRY_AFTER_S):
            return False
        event("gateway.retry", model=fault.call.model, cause=shorten(fault.description), pause_s=pause_s)
        if self._service.stop.wait(pause_s):
            self._cancelled = True
            return False
        return True

    def _out_of_time(self) -> bool:
        now = time.monotonic()
        if self._service.stop.is_set():
            self._deadline = min(self._deadline, now + GRACE_S - self._time_lost_s)
        return now > self._deadline + self._time_lost_s

    def _settle(self, exchange: Exchange) -> tuple[Fault | None, Spent]:
        """Charge and log one try of a call, however it ended."""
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
        event("gateway.call", model=call.model, status=exchange.reply.status, cost_usd=float(spent.usd))
        self._log(call, exchange.reply, result, spent)
        return fault, spent

    def _note_outcome(self, exchange: Exchange, fault: Fault | None, began: float, delay_s: float) -> None:
        """Keep the latest fault, unless an earlier one proves an outage. A call that is served clears it."""
        with self._lock:
            if fault is not None:
                if self._fault is None or not self._fault.certain:
                    self._fault = fault
                self._fault_at = time.monotonic()
                return
            self._delayed_s += delay_s
            if exchange.reply.ok and not exchange.call.counts_only and began > self._fault_at:
                self._fault = None

    def _is_noticeable(self, delay_s: float) -> bool:
        return delay_s > max(NOTICEABLE_WAIT_S, NOTICEABLE_SHARE * self._timeout_s)

    def _was_provoked(self, fault: Fault) -> bool:
        """Whether the container brought a fault on itself. This honours any Retry-After first."""
        if fault.certain:
            return False
        self._service.stop.wait(self._fault_at + fault.retry_after_s - time.monotonic())
        inquiry = Inquiry(self._service, self._models)
        try:
            if not inquiry.upstream_is_up(fault):
                return False
            if fault.status == _RATE_LIMITED and self._flooded:
                return True
            if fault.silent_s is None:
                return inquiry.fails_again(fault, self._timeout_s)
            # The time ran out during a call. That was a stall only if the call is much quicker this time.
            if not self._is_noticeable(fault.silent_s - GRACE_S):
                return True
            return inquiry.fails_again(fault, fault.silent_s / 2)
        finally:
            self.spent += inquiry.spent
