"""What runs on each node: the usual steps of a case, on that node's engine. It knows nothing of Ray."""

import queue
import secrets
import shutil
import tempfile
from collections.abc import Collection, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from codegenie.core.errors import EngineError
from codegenie.core.record import EngineFacts
from codegenie.core.tree import Entry, Tree, scan, tree_digest
from codegenie.grading.grade import grade
from codegenie.grading.job import Grade, GradeJob
from codegenie.runner.cluster.parcel import BATCH_BYTES, Blobs, Piece
from codegenie.runner.solve import SolveJob, solve
from codegenie.sandbox.assets import PACKAGE, SHIPPED
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.images import Image
from codegenie.sandbox.relay import Head, Request

POLL_S = 0.5


@dataclass(frozen=True)
class Order:
    """One step of a case, with all that the coordinator has resolved for it."""

    job: SolveJob | GradeJob
    files: Tree  # what the attempt's folder holds so far
    images: Mapping[ImageSpec, Image]
    wheels: Mapping[tuple[frozenset[str], ImageSpec], Tree]
    with_models: bool


@dataclass(frozen=True)
class Done:
    """How a step ended, and the size of each file that it added to the folder."""

    result: Grade | BaseException | None
    added: Mapping[str, int]


@dataclass
class _Step:
    folder: Path
    news: queue.SimpleQueue[Done | tuple[str, Request]] = field(default_factory=queue.SimpleQueue)
    replies: dict[str, queue.SimpleQueue[Head | bytes | bool]] = field(default_factory=dict)


def code_digest() -> str:
    """Workers must grade exactly as the coordinator would."""
    folders = [PACKAGE / name for name in ("core", "sandbox", "grading", "runner")] + [SHIPPED / "images"]
    return " ".join(tree_digest(scan(folder)) for folder in folders)


class _Supplied(ContainerSandbox):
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
    """Its methods are called from several threads, and all return soon."""

    def open(self, runtime: str | None) -> tuple[EngineFacts, str]:
        """Reach this node's engine. Returns its facts, and the digest of this node's codegenie."""
        self._sandbox = _Supplied(runtime)
        self._sandbox.reap()
        self._root = Path(tempfile.mkdtemp(prefix="codegenie-worker-"))
        self._blobs, self._pool = Blobs(self._root), ThreadPoolExecutor(1024, "step")
        self._steps: dict[str, _Step] = {}
        return self._sandbox.facts, code_digest()

    def ping(self) -> None:
        """Raise unless the engine answers."""
        self._sandbox.reap()

    def missing(self, digests: list[str]) -> list[str]:
        """Which files this node still needs."""
        return self._blobs.missing(digests)

    def store(self, sender: str, pieces: list[Piece]) -> None:
        """Take some of them."""
        self._blobs.store(sender, pieces)

    def has_image(self, image_id: str) -> bool:
        """Whether the engine holds exactly this image."""
        return self._sandbox.images.inspect(image_id) is not None

    def load_image(self, packed: bytes) -> None:
        """Give the engine a saved image, whose archive has been stored."""
        self._sandbox.load_image(cast(Entry, self._blobs.unpack(packed)))

    def begin(self, packed: bytes) -> str:
        """Start on an Order, and return the step's name."""
        order, name = cast(Order, self._blobs.unpack(packed)), secrets.token_hex(8)
        self._sandbox.given_images |= order.images
        self._sandbox.given_wheels |= order.wheels
        step = self._steps[name] = _Step(self._root / name)
        self._pool.submit(self._perform, order, step).add_done_callback(lambda future: _report(future, step))
        return name

    def poll(self, name: str) -> Done | tuple[str, Request] | None:
        """The step's end, or a model request for the coordinator to answer, or nothing yet."""
        try:
            return self._steps[name].news.get(timeout=POLL_S)
        except queue.Empty:
            return None

    def reply(self, name: str, request: str, part: Head | bytes | bool) -> None:
        """Part of a model's reply. A bool ends it, and says whether it was whole."""
        self._steps[name].replies[request].put(part)

    def read(self, name: str, file: str, offset: int) -> bytes:
        """Part of a file that the step added."""
        with open(self._steps[name].folder / file, "rb") as content:
            content.seek(offset)
            return content.read(BATCH_BYTES)

    def forget(self, name: str) -> None:
        """Remove a finished step's files."""
        shutil.rmtree(self._steps.pop(name).folder, ignore_errors=True)

    def close(self) -> None:
        """Stop whatever still runs, and leave nothing behind."""
        self._sandbox.stop.set()
        self._pool.shutdown()
        self._sandbox.close()
        shutil.rmtree(self._root, ignore_errors=True)

    def _perform(self, order: Order, step: _Step) -> Done:
        step.folder.mkdir()
        for name, entry in order.files.items():
            with open(step.folder / name, "wb") as file:
                file.writelines(entry.chunks())
        models = (lambda request: self._ask_coordinator(step, request)) if order.with_models else None
        result = None
        if isinstance(order.job, GradeJob):
            result = grade(self._sandbox, order.job, step.folder, models)
        else:
            solve(self._sandbox, order.job, step.folder, models)
        added = [path for path in step.folder.iterdir() if path.name not in order.files]
        return Done(result, {path.name: path.stat().st_size for path in added})

    def _ask_coordinator(self, step: _Step, request: Request) -> Generator[Head | bytes, None, None]:
        name = secrets.token_hex(8)
        parts = step.replies[name] = queue.SimpleQueue()
        step.news.put((name, request))
        while not self._sandbox.stop.is_set():
            try:
                part = parts.get(timeout=POLL_S)
            except queue.Empty:
                continue
            if part is True:
                return
            if part is False:
                break
            yield part
        raise ConnectionError


def _report(future: Future[Done], step: _Step) -> None:
    error = future.exception()
    if isinstance(error, OSError):  # this node's disk, so another node may do better
        error = EngineError(f"A worker failed: {error}.", "Check its disk.")
    step.news.put(Done(error, {}) if error else future.result())
