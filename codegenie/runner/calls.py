"""The model calls of one attempt. They are metered and logged here, wherever its containers run."""

import threading
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

from codegenie.core.answer import Artifact, log_artifact
from codegenie.core.tree import Entry
from codegenie.gateway.meter import Spent
from codegenie.gateway.settings import Mode, Role
from codegenie.grading.values import GradeJob
from codegenie.sandbox.relay import Handler, Head, Request

if TYPE_CHECKING:
    from codegenie.gateway.access import Access
    from codegenie.gateway.endpoint import Endpoint
    from codegenie.gateway.service import Service

_LOGS: dict[Role, Artifact] = {"sut": Artifact.SUT_CONVERSATION, "rubric": Artifact.RUBRIC_CONVERSATION}


class ModelCalls:
    """Each try of a stage has its own endpoint. What all of them spent counts, and the last one's log stays.

    `on_spending` hears the attempt's new total after each call that raised it.
    """

    def __init__(
        self, access: "Access | None", job: GradeJob, repeat: int, on_spending: Callable[[Spent], None]
    ) -> None:
        self._access = access
        self._job = job
        self._repeat = repeat
        self._on_spending = on_spending
        self._endpoints: list[Endpoint] = []
        self._latest: dict[Role, Endpoint] = {}
        self._announced = Spent()
        self._announcing = threading.Lock()

    @property
    def spent(self) -> Spent:
        """What the SUT and the rubric have spent together."""
        return sum((endpoint.spent for endpoint in self._endpoints), Spent())

    @property
    def reported_tokens(self) -> int:
        """The tokens that the upstream has reported for the SUT's latest try."""
        if "sut" not in self._latest:
            return 0
        return self._latest["sut"].reported_tokens

    def mode_of(self, role: Role) -> Mode | None:
        """Return where a role's replies come from, or None if that role calls no model."""
        if self._access is None or role not in self._access.models:
            return None
        return self._access.settings.mode

    def open(self, role: Role, service: "Service | None") -> Handler | None:
        """Return what answers the requests of one container. A replay has no service."""
        if self._access is None or role not in self._access.models:
            return None
        endpoint = self._new_endpoint(self._access, role, service)
        self._endpoints.append(endpoint)
        self._latest[role] = endpoint

        def handle(request: Request) -> Generator[Head | bytes, None, None]:
            try:
                yield from endpoint.handle(request)
            finally:
                self._announce_spending()

        return handle

    def conclude(self, role: Role, *, timed_out: bool = False) -> None:
        """End a stage. Raises if the upstream was out, or if a cassette lacked a reply."""
        if role in self._latest:
            self._latest[role].conclude(timed_out=timed_out)
            self._announce_spending()

    def replayed_a_timeout(self) -> bool:
        """Whether the SUT's cassette is of a run that ran out of time."""
        return "sut" in self._latest and self._latest["sut"].timed_out

    def artifacts(self, role: Role) -> dict[str, Entry]:
        """Return the log of a role's conversation, if it had one."""
        if role not in self._latest:
            return {}
        return log_artifact(_LOGS[role], self._latest[role].conversation.content())

    def _new_endpoint(self, access: "Access", role: Role, service: "Service | None") -> "Endpoint":
        from codegenie.gateway.endpoint import Replay

        cassette_slot = (role, self._job.case.id, self._repeat)
        if service is None:
            return Replay(access, role, access.cassettes[cassette_slot])
        from codegenie.gateway.live import Live

        limits = {"sut": self._job.limits, "rubric": self._job.rubric_limits}[role]
        return Live(access, role, service, limits.timeout_s or 0, access.cassettes.get(cassette_slot))

    def _announce_spending(self) -> None:
        with self._announcing:
            total = self.spent
            if total != self._announced:
                self._announced = total
                self._on_spending(total)
