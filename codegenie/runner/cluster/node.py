"""The coordinator's handle on one worker. Whatever goes wrong with the worker becomes an EngineError."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from codegenie.core.errors import CodegenieError, EngineError
from codegenie.core.record import EngineFacts
from codegenie.core.store import Store
from codegenie.core.tree import Tree
from codegenie.runner.cluster.transfer import pack, read_pieces, receive, unpack
from codegenie.runner.cluster.worker import Done, ImageOrder, StageOrder, WantsFiles, WantsModel, Worker
from codegenie.sandbox.channel import Cancelled
from codegenie.sandbox.relay import MAX_PARALLEL, Handler

CALL_TIMEOUT_S = 600


class Node:
    """One worker, pinned to one node of the cluster."""

    facts: EngineFacts

    def __init__(self, node: dict[str, Any], runtime: str | None) -> None:
        self.name = f"{node['NodeManagerHostname']}/{node['NodeID'][:8]}"
        self.cpus: float = node["Resources"]["CPU"]
        self.busy = 0
        here = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        # The worker claims no CPU, since the work happens in containers that Ray does not see.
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
        """Whether the worker's engine holds exactly this image."""
        return bool(self._call("has_image", image_id))

    def perform(
        self, order: StageOrder | ImageOrder, store: Store, models: Handler | None, stop: threading.Event
    ) -> object:
        """Have the worker carry out an order, and return the result, whose files are then in `store`."""
        packed_order, files = pack(order)
        step = self._call("begin", packed_order)
        done = self._attend(step, files, models, stop)
        try:
            if isinstance(done.result, BaseException):
                raise done.result
            missing = {digest: size for digest, size in done.result.sizes.items() if not store.holds(digest)}
            if receive(store, missing, partial(self._call, "read", step)):
                raise EngineError(f"Worker {self.name} sent a damaged file.", "Check its disk.")
            return unpack(done.result, store)
        finally:
            self._actor.forget.remote(step)

    def close(self) -> None:
        """Have the worker remove its containers, and end it."""
        with suppress(EngineError):
            self._call("close")
        ray.kill(self._actor)

    def _attend(self, step: str, files: Tree, models: Handler | None, stop: threading.Event) -> Done:
        """Give a step the files and the replies of models that it asks for, until it ends."""
        model_calls = []
        with ThreadPoolExecutor(MAX_PARALLEL, "relay") as relay:
            news = self._call("poll", step)
            while not isinstance(news, Done):
                if stop.is_set():
                    raise Cancelled
                if isinstance(news, WantsFiles):
                    self._call("reply", step, news.question, read_pieces(files, news.pieces))
                elif isinstance(news, WantsModel) and models:
                    model_calls.append(relay.submit(self._relay_model_call, step, news, models))
                news = self._call("poll", step)
        for call in model_calls:
            call.result()  # this raises what the handler raised
        return news

    def _relay_model_call(self, step: str, wanted: WantsModel, models: Handler) -> None:
        def send(part: object) -> None:
            with suppress(EngineError):  # the reply is read to its end regardless, so that it is paid for
                self._call("reply", step, wanted.question, part)

        whole = False
        try:
            with suppress(ConnectionError), closing(models(wanted.request)) as parts:
                for part in parts:
                    send(part)
                whole = True
        finally:
            send(whole)

    def _call(self, method: str, *arguments: object) -> Any:
        return self._get(getattr(self._actor, method).remote(*arguments))

    def _get(self, reference: Any) -> Any:
        try:
            return ray.get(reference, timeout=CALL_TIMEOUT_S)
        except ray.exceptions.RayTaskError as error:
            problem = repr(error.cause)
            if isinstance(error.cause, CodegenieError):
                problem = error.cause.problem
            raise EngineError(f"On worker {self.name}: {problem}", "Run `codegenie doctor` there.") from error
        except ray.exceptions.RayError as error:
            raise EngineError(
                f"Lost worker {self.name} ({type(error).__name__}).",
                "Check that the node is up, and has this version of codegenie[ray].",
            ) from error
