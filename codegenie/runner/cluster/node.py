"""The coordinator's handle on one worker. Whatever goes wrong with the worker becomes an EngineError."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from codegenie.core.errors import CodegenieError, EngineError
from codegenie.core.record import EngineFacts
from codegenie.core.tree import Entry
from codegenie.grading.job import Grade
from codegenie.runner.cluster import parcel
from codegenie.runner.cluster.worker import Done, Order, Worker
from codegenie.sandbox.channel import Cancelled
from codegenie.sandbox.relay import MAX_PARALLEL, Handler, Request

CALL_TIMEOUT_S = 600


class Node:
    """One worker, pinned to one node of the cluster."""

    facts: EngineFacts

    def __init__(self, node: dict[str, Any], runtime: str | None) -> None:
        self.name = f"{node['NodeManagerHostname']}/{node['NodeID'][:8]}"
        self.cpus: float = node["Resources"]["CPU"]
        self.busy = 0
        here = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        # It claims no CPU, since the work happens in containers that Ray does not see.
        options = {"num_cpus": 0, "max_concurrency": 1024, "scheduling_strategy": here}
        self._actor = cast(Any, ray.remote(Worker)).options(**options).remote()
        self._opening = self._actor.open.remote(runtime)

    def open(self) -> str:
        """Wait for the worker to start. Returns the digest of its codegenie."""
        self.facts, digest = self._get(self._opening)
        return str(digest)

    def is_lost(self) -> bool:
        """Whether the worker, or its engine, no longer answers."""
        try:
            self._call("ping")
        except EngineError:
            return True
        return False

    def has_image(self, image_id: str) -> bool:
        """Whether its engine holds exactly this image."""
        return bool(self._call("has_image", image_id))

    def load_image(self, archive: Entry) -> None:
        """Send it a saved image."""
        self._call("load_image", self._ship(archive))

    def perform(
        self, order: Order, folder: Path, models: Handler | None, stop: threading.Event
    ) -> Grade | None:
        """Have it do one step, answer its model requests, and fetch the files that it made."""
        step = self._call("begin", self._ship(order))
        with ThreadPoolExecutor(MAX_PARALLEL, "relay") as relay:
            answers = []
            while not isinstance(news := self._call("poll", step), Done):
                if stop.is_set():
                    raise Cancelled
                if news and models:
                    answers.append(relay.submit(self._answer, step, news[0], news[1], models))
        for answer in answers:
            answer.result()
        for name, size in news.added.items():
            with open(folder / Path(name).name, "wb") as file:
                file.writelines(
                    self._call("read", step, name, at) for at in range(0, size, parcel.BATCH_BYTES)
                )
        self._actor.forget.remote(step)
        if isinstance(news.result, BaseException):
            raise news.result
        return news.result

    def close(self) -> None:
        """Have it remove its containers, and end it."""
        with suppress(EngineError):
            self._call("close")
        ray.kill(self._actor)

    def _answer(self, step: str, name: str, request: Request, models: Handler) -> None:
        def send(part: object) -> None:
            with suppress(EngineError):  # the reply is read to its end regardless, so that it is paid for
                self._call("reply", step, name, part)

        whole = False
        try:
            with suppress(ConnectionError), closing(models(request)) as parts:
                for part in parts:
                    send(part)
                whole = True
        finally:
            send(whole)

    def _ship(self, value: object) -> bytes:
        packed, files = parcel.pack(value)
        sender = secrets.token_hex(8)
        for batch in parcel.batches(files[digest] for digest in self._call("missing", list(files))):
            self._call("store", sender, batch)
        return packed

    def _call(self, method: str, *arguments: object) -> Any:
        return self._get(getattr(self._actor, method).remote(*arguments))

    def _get(self, reference: Any) -> Any:
        try:
            return ray.get(reference, timeout=CALL_TIMEOUT_S)
        except ray.exceptions.RayTaskError as error:
            problem = error.cause.problem if isinstance(error.cause, CodegenieError) else repr(error.cause)
            raise EngineError(f"On worker {self.name}: {problem}", "Run `codegenie doctor` there.") from error
        except ray.exceptions.RayError as error:
            raise EngineError(
                f"Lost worker {self.name} ({type(error).__name__}).",
                "Check that the node is up, and has this version of codegenie[ray].",
            ) from error
