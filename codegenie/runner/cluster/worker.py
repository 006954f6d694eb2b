"""What runs on each node: the usual stages of a case, on that node's engine. It knows nothing of Ray.

A worker never calls the coordinator. It leaves what it wants as news, which the coordinator polls for.
"""

import os
import queue
import secrets
import shutil
import tempfile
from collections.abc import Collection, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

from codegenie.core.answer import Answer
from codegenie.core.errors import BenchCaseDigestMismatch, EngineError
from codegenie.core.record import EngineFacts
from codegenie.core.store import Store
from codegenie.core.tree import Entry, Tree, scan, tree_digest
from codegenie.grading.values import GradeJob, Results
from codegenie.runner.cluster.transfer import Packed, Piece, pack, read_pieces, receive, unpack
from codegenie.runner.executor import LocalExecutor
from codegenie.runner.solve import SolveJob
from codegenie.sandbox.assets import PACKAGE, SHIPPED
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.channel import Cancelled
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.images import Image
from codegenie.sandbox.relay import Head, Request

POLL_S = 0.5
MOST_STEPS_AT_ONCE = 1024


@dataclass(frozen=True)
class CheckJob:
    """The arguments of the stage `check`."""

    job: GradeJob
    answer: Answer


@dataclass(frozen=True)
class ScoreJob:
    """The arguments of the stage `score`."""

    job: GradeJob
    answer: Answer
    results: Results


@dataclass(frozen=True)
class StageOrder:
    """One stage of a case, with the image and the wheels that the coordinator has resolved for it."""

    stage: SolveJob | CheckJob | ScoreJob
    images: Mapping[ImageSpec, Image]
    wheels: Mapping[tuple[frozenset[str], ImageSpec], Tree]
    with_models: bool


@dataclass(frozen=True)
class ImageOrder:
    """An image, as `docker save` writes it, for the node's engine to load."""

    archive: Entry


@dataclass(frozen=True)
class WantsFiles:
    """News: the step needs these pieces of its order's files."""

    question: str
    pieces: list[Piece]


@dataclass(frozen=True)
class WantsModel:
    """News: the step's container has made a model request."""

    question: str
    request: Request


@dataclass(frozen=True)
class Done:
    """News: the step has ended, with a value or an error."""

    result: Packed | BaseException


News = WantsFiles | WantsModel | Done


@dataclass
class _Step:
    news: queue.SimpleQueue[News] = field(default_factory=queue.SimpleQueue)
    replies: dict[str, queue.SimpleQueue[Any]] = field(default_factory=dict)
    result_files: dict[str, Entry] = field(default_factory=dict)

    def new_question(self) -> str:
        question = secrets.token_hex(8)
        self.replies[question] = queue.SimpleQueue()
        return question


def code_digest() -> str:
    """Return a digest of the code that a worker runs, which must be the coordinator's."""
    folders = [PACKAGE / name for name in ("core", "sandbox", "grading", "runner")] + [SHIPPED / "images"]
    return " ".join(tree_digest(scan(folder)) for folder in folders)


class _SuppliedSandbox(ContainerSandbox):
    """A sandbox that builds and downloads nothing: its images and wheels come with the orders."""

    def __init__(self, runtime: str | None) -> None:
        super().__init__(runtime)
        self.given_images: dict[ImageSpec, Image] = {}
        self.given_wheels: dict[tuple[frozenset[str], ImageSpec], Tree] = {}

    def image(self, spec: ImageSpec) -> Image:
        return self.given_images[spec]

    def wheelhouse(self, pins: Collection[str], image: ImageSpec) -> Tree:
        return self.given_wheels[frozenset(pins), image]


class Worker:
    """Carries out orders, each as a step on a thread of its own. Its methods all return soon."""

    def open(self, runtime: str | None) -> tuple[EngineFacts, str]:
        """Reach this node's engine. Returns its facts, and the digest of this node's codegenie."""
        self._sandbox = _SuppliedSandbox(runtime)
        self._sandbox.reap()
        self._store = Store(Path(tempfile.mkdtemp(prefix="codegenie-worker-")))
        self._executor = LocalExecutor(self._sandbox, self._store)
        self._pool = ThreadPoolExecutor(MOST_STEPS_AT_ONCE, "step")
        self._steps: dict[str, _Step] = {}
        return self._sandbox.facts, code_digest()

    def ping(self) -> None:
        """Raise unless the engine answers."""
        self._sandbox.reap()

    def has_image(self, image_id: str) -> bool:
        """Whether the engine holds exactly this image."""
        return self._sandbox.images.inspect(image_id) is not None

    def begin(self, order: Packed) -> str:
        """Start on an order, and return the step's name."""
        name = secrets.token_hex(8)
        self._steps[name] = _Step()
        self._pool.submit(self._run_step, self._steps[name], order)
        return name

    def poll(self, name: str) -> News | None:
        """Return a step's next news, or None if there is none yet."""
        try:
            return self._steps[name].news.get(timeout=POLL_S)
        except queue.Empty:
            return None

    def reply(self, name: str, question: str, part: object) -> None:
        """Take the pieces that a step wanted, or a part of a model's reply, which a bool ends."""
        self._steps[name].replies[question].put(part)

    def read(self, name: str, pieces: list[Piece]) -> list[bytes]:
        """Return pieces of the files in a finished step's result."""
        return read_pieces(self._steps[name].result_files, pieces)

    def forget(self, name: str) -> None:
        """Drop a finished step. Its files stay in the store, where the next stage may need them."""
        del self._steps[name]

    def close(self) -> None:
        """Stop whatever still runs, and leave nothing behind."""
        self._sandbox.stop.set()
        self._pool.shutdown()
        self._sandbox.close()
        shutil.rmtree(self._store.folder, ignore_errors=True)

    def _run_step(self, step: _Step, packed_order: Packed) -> None:
        try:
            self._fetch_files(step, packed_order)
            order = cast(StageOrder | ImageOrder, unpack(packed_order, self._store))
            result, step.result_files = pack(self._carry_out(step, order))
            step.news.put(Done(result))
        except OSError as error:  # this node's disk failed, so another node may do better
            step.news.put(Done(EngineError(f"A worker failed: {error}.", "Check its disk.")))
        except Exception as error:
            step.news.put(Done(error))

    def _fetch_files(self, step: _Step, order: Packed) -> None:
        missing = {
            digest: size
            for digest, size in order.sizes.items()
            if not os.path.exists(self._store.path(digest))
        }

        def fetch(pieces: list[Piece]) -> list[bytes]:
            question = step.new_question()
            step.news.put(WantsFiles(question, pieces))
            return cast(list[bytes], self._next_reply(step, question))

        if receive(self._store, missing, fetch):
            raise BenchCaseDigestMismatch(
                "A file of this case changed after it was hashed.", "Leave it alone while a run is under way."
            )

    def _carry_out(self, step: _Step, order: StageOrder | ImageOrder) -> object:
        if isinstance(order, ImageOrder):
            self._sandbox.load_image(order.archive)
            return None
        self._sandbox.given_images |= order.images
        self._sandbox.given_wheels |= order.wheels
        models = partial(self._ask_model, step) if order.with_models else None
        stage = order.stage
        if isinstance(stage, SolveJob):
            return self._executor.solve(stage, models)
        if isinstance(stage, CheckJob):
            return self._executor.check(stage.job, stage.answer)
        return self._executor.score(stage.job, stage.answer, stage.results, models)

    def _ask_model(self, step: _Step, request: Request) -> Generator[Head | bytes, None, None]:
        question = step.new_question()
        step.news.put(WantsModel(question, request))
        while True:
            try:
                part = self._next_reply(step, question)
            except Cancelled:
                raise ConnectionError from None
            if part is True:  # the reply was whole
                return
            if part is False:
                raise ConnectionError
            yield part

    def _next_reply(self, step: _Step, question: str) -> Any:
        while not self._sandbox.stop.is_set():
            try:
                return step.replies[question].get(timeout=POLL_S)
            except queue.Empty:
                continue
        raise Cancelled
