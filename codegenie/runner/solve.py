"""Step 1 of a case: the SUT works on the input, and its answer is stored."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3

from codegenie.benches.config import SutConfig
from codegenie.benches.suts import Prepared
from codegenie.core.case import Limits
from codegenie.core.errors import EngineError
from codegenie.core.score import ReservedCode
from codegenie.core.tree import PLAIN_MODE, Entry, Tree
from codegenie.grading.answer import PACK, STDERR, STDOUT, Answer, write_log
from codegenie.grading.workspace import DROPPED
from codegenie.sandbox.base import ImageSpec, Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost, CommandResult
from codegenie.sandbox.relay import Handler
from codegenie.sandbox.returned import TooLarge


@dataclass(frozen=True)
class SolveJob:
    """All that a SUT gets. It has no field for the case's id, its labels or anything expected."""

    config: SutConfig
    files: Tree
    image: ImageSpec
    input: Tree
    instruction: str
    wheels: tuple[str, ...]
    limits: Limits


def solve(sandbox: Sandbox, job: SolveJob, folder: Path, models: Handler | None = None) -> None:
    """Run the SUT and store its answer in `folder`. Whatever the SUT does, the result is an answer."""
    wheels = sandbox.wheelhouse(job.wheels, job.image)
    answer = Answer(secrets.token_hex(16), exit_code=None)
    with sandbox.box(job.image, job.limits, room_for(job.input, job.files, wheels)) as box:
        env = _lay(box, job, wheels)
        try:
            with box.serving(models) as endpoint:
                outcome = box.run(job.config.command, env | endpoint, job.limits.timeout_s or 0)
            write_log(folder, STDOUT, outcome.stdout)
            write_log(folder, STDERR, outcome.stderr)
            answer = replace(answer, exit_code=outcome.exit_code, wall_clock_ms=outcome.elapsed_ms)
            answer = _judged(answer, outcome, job.limits)
            if not outcome.limit:
                with open(folder / PACK, "wb") as pack:
                    answer = _collected(answer, box, job, pack)
        except TooLarge as cause:
            answer = _failed(answer, "sut.resource_limit", f"it left {cause}")
        except BoxLost as lost:
            last_seen = CommandResult(None, timed_out=lost.timed_out, limit=lost.limit)
            answer = _failed(_judged(answer, last_seen, job.limits), "sut.exception", str(lost))
    _save(answer, folder)


def store_prepared(prepared: Prepared, folder: Path) -> None:
    """Store an answer that was known in advance."""
    workspace: dict[str, Entry | None] = {}
    with open(folder / PACK, "wb") as pack:
        for path, entry in prepared.delta.items():
            workspace[path] = entry and replace(entry, offset=pack.tell())
            pack.writelines(entry.chunks() if entry else ())
    answer = Answer(secrets.token_hex(16), exit_code=0, workspace=workspace)
    _save(_failed(answer, "sut.exception", prepared.problem) if prepared.problem else answer, folder)


def naming_own_wheels(config: SutConfig, of_case: tuple[str, ...]) -> SutConfig:
    """Set $SUT_WHEELS. An agent that picks releases from $WHEELHOUSE must know which the checks will lack."""

    def releases(pins: tuple[str, ...]) -> set[str]:  # as the file of a wheel spells them
        pairs = (pin.split()[0].lower().split("==") for pin in pins)
        return {f"{re.sub(r'[-_.]+', '_', name)}=={version}" for name, version in pairs}

    own = " ".join(sorted(releases(config.wheels) - releases(of_case)))
    return config.model_copy(update={"env": config.env | {"SUT_WHEELS": own}}) if own else config


def _lay(box: Box, job: SolveJob, wheels: Tree) -> dict[str, str]:
    places = box.places
    try:
        box.put(places.repo, job.input)
        box.put(places.sut, job.files)
        box.put(places.task, {"instruction.md": Entry.of(job.instruction.encode())})
        env = {"SUT_DIR": places.sut, "TASK_FILE": f"{places.task}/instruction.md"}
        env["WHEELHOUSE"] = box.put_wheels(wheels)
        box.sync()
    except BoxLost as lost:  # the SUT has not run yet, so this cannot be its fault
        raise EngineError(f"Could not lay the case's files: {lost}.", "Check the case's limits.") from lost
    return job.config.env | env


def _judged(answer: Answer, outcome: CommandResult, limits: Limits) -> Answer:
    if outcome.timed_out:
        return _failed(answer, "sut.timeout", f"still running after {limits.timeout_s:g} s")
    if outcome.limit:
        amounts = {
            "memory": f"{limits.memory_mb} MB",
            "disk": f"{limits.disk_mb} MB",
            "processes": limits.pids,
        }
        return _failed(
            answer,
            "sut.resource_limit",
            f"it ran into the {outcome.limit} limit ({amounts.get(outcome.limit)})",
        )
    return _failed(answer, "sut.exception", outcome.ending) if outcome.exit_code else answer


def _collected(answer: Answer, box: Box, job: SolveJob, pack: BinaryIO) -> Answer:
    disk = job.limits.disk_mb * 2**20
    keep = partial(_append, pack)
    workspace = box.collect(box.places.repo, keep, disk + room_for(job.input), DROPPED)
    return replace(answer, workspace=workspace, out=box.collect(box.places.out, keep, disk, DROPPED))


def _append(pack: BinaryIO, chunks: Iterable[bytes]) -> Entry:
    offset = pack.tell()
    hasher = blake3()
    for chunk in chunks:
        hasher.update(chunk)
        pack.write(chunk)
    return Entry("file", f"blake3:{hasher.hexdigest()}", pack.tell() - offset, PLAIN_MODE, pack.name, offset)


def _failed(answer: Answer, code: ReservedCode, detail: str) -> Answer:
    """The first failure stands."""
    return answer if answer.failure_code else replace(answer, failure_code=code, failure_detail=detail)


def _save(answer: Answer, folder: Path) -> None:
    if not any(entry and entry.size for tree in (answer.workspace, answer.out) for entry in tree.values()):
        (folder / PACK).unlink(missing_ok=True)
    answer.save(folder)
