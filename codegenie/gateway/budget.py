"""Hold a run's spending to its cap, counting the calls that are still under way."""

import threading
from collections.abc import Callable
from decimal import Decimal

from codegenie.core.log import warn

WARN_AT = Decimal("0.8")
_POLL_S = 0.1


class Budget:
    """A run's spending. It warns once at 80% of the cap, and calls `passed` when strictly above the cap."""

    def __init__(self, cap_usd: float, passed: Callable[[str], None]) -> None:
        self._cap = Decimal(str(cap_usd))
        self._passed = passed
        self._spent = Decimal(0)
        self._reserved = Decimal(0)
        self._warned = False
        self._changed = threading.Condition()

    def reserve(self, likely_usd: Callable[[], Decimal], give_up: Callable[[], bool]) -> Decimal | None:
        """Wait until the calls under way are unlikely to pass the cap, then set aside the cost of one more.

        Returns what was set aside, or None if `give_up` ended the wait. The new call's own cost is not
        weighed, so the cap can be passed by one call, and a dear call does not wait behind cheap ones.
        """
        with self._changed:
            while not give_up():
                if self._spent + self._reserved <= self._cap:
                    usd = likely_usd()
                    self._reserved += usd
                    return usd
                self._changed.wait(_POLL_S)
        return None

    def release(self, usd: Decimal) -> None:
        """Give back what was set aside for a call, once its real cost has been added."""
        with self._changed:
            self._reserved -= usd
            self._changed.notify_all()

    def add(self, usd: Decimal) -> None:
        """Count the cost of one call."""
        with self._changed:
            self._spent += usd
            near_the_cap = self._spent >= self._cap * WARN_AT
            if usd and near_the_cap and not self._warned:
                self._warned = True
                message = f"Model calls have cost ${self._spent:.4f}: 80% or more of the ${self._cap:f} cap."
                warn("cost.warning", message, spent_usd=float(self._spent), cap_usd=float(self._cap))
            if self._spent > self._cap:
                self._passed(f"the cost cap of ${self._cap:f} was passed")
