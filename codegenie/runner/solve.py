"""The first stage, `solve`: the SUT works on a case's input, and what it leaves is its answer."""

from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig
from codegenie.benches.suts import Prepared, Sut
from codegenie.core.answer import Answer, Execution
from codegenie.core.case import Limits
from codegenie.core.errors import EngineError
from codegenie.core.store import Store
from codegenie.core.tree import Entry, Tree
from codegenie.grading.environment import environment_of
from codegenie.grading.workspace import DROPPED, as_written_now
from codegenie.runner import agents
from codegenie.runner.visible_tests import usual_test_command
from codegenie.sandbox.base import ImageSpec, Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost
from codegenie.sandbox.environment import Environment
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
    environment: Environment


def solve_job(sut: Sut, config: SutConfig, case: Case, limits: Limits) -> SolveJob:
    """Pick what a SUT gets of a case that has been set up."""
    # An agent that picks releases from $WHEELHOUSE must know which of them the checks will lack.
    own_releases = _releases(config.wheels) - _releases(case.spec.wheels)
    if own_releases:
        env = config.env | {"SUT_WHEELS": " ".join(sorted(own_releases))}
        config = config.model_copy(update={"env": env})
    return SolveJob(
        config=config,
        files=sut.files,
        image=sut.image_for(case),
        input=case.input,
        instruction=case.spec.instruction,
        wheels=case.spec.wheels + config.wheels,
        limits=limits,
        environment=environment_of(case),
    )


def solve(sandbox: Sandbox, store: Store, job: SolveJob, models: Handler | None = None) -> Execution:
    """Run the SUT. Whatever it does, the result is an answer, whose files go to the store.

    The exception is a ready agent that does not start, which is an error.
    """
    if job.image.agent is None or models is None:
        return _execute(sandbox, store, job, models)
    watch = agents.StartWatch(models)
    execution = _execute(sandbox, store, job, watch.handle)
    watch.require_start(job.image.agent, job.image, execution.answer)
    return execution


def _execute(sandbox: Sandbox, store: Store, job: SolveJob, models: Handler | None) -> Execution:
    wheels = sandbox.wheelhouse(job.wheels, job.image)
    answer = Answer(exit_code=None)
    wall_clock_ms = 0
    room = room_for(job.input, job.files, wheels)
    with job.environment.box(sandbox, job.image, job.limits, room, _test_command(job)) as box:
        env = _lay(box, job, wheels)
        try:
            with box.serving(models) as endpoint_env:
                if job.image.agent:
                    endpoint_env = agents.set_apart(endpoint_env)
                ran = box.run(job.config.command, env | endpoint_env, job.limits.timeout_s or 0)
            wall_clock_ms = ran.elapsed_ms
            answer = Answer(ran.exit_code, stdout=ran.stdout, stderr=ran.stderr)
            if ran.timed_out:
                answer = answer.failed("sut.timeout", f"still running after {job.limits.timeout_s:g} s")
            answer = _held_to_limits(answer, job.limits, ran.limit)
            if ran.exit_code:
                answer = answer.failed("sut.exception", ran.ending)
            if not ran.limit:
                answer = _with_files(answer, box, store, job)
        except TooLarge as cause:
            answer = answer.failed("sut.resource_limit", f"it left {cause}")
        except BoxLost as lost:
            answer = _held_to_limits(answer, job.limits, lost.limit)
            answer = answer.failed("sut.exception", str(lost))
    return Execution(answer, wall_clock_ms)


def prepared_execution(prepared: Prepared, store: Store) -> Execution:
    """Return an answer that was known in advance, as if the SUT had written all its files at once."""
    answer = Answer(exit_code=0, workspace=as_written_now(prepared.delta)).kept_in(store)
    if prepared.problem:
        answer = answer.failed("sut.exception", prepared.problem)
    return Execution(answer)


def _releases(pins: tuple[str, ...]) -> set[str]:
    """Return each pin's `name==version`, as the file of a wheel spells it."""
    releases = set()
    for pin in pins:
        name, version = pin.split()[0].lower().split("==")
        releases.add(f"{canonicalize_name(name).replace('-', '_')}=={version}")
    return releases


def _test_command(job: SolveJob) -> dict[str, str]:
    command = usual_test_command(job.input, job.environment.keys)
    if command is None:
        return {}
    return {"TEST_COMMAND": command}


def _lay(box: Box, job: SolveJob, wheels: Tree) -> dict[str, str]:
    """Lay the SUT's files and its task, and return its environment."""
    places = box.places
    try:
        job.environment.lay_workspace(box, job.input)
        job.environment.refresh_index(box)
        job.environment.lay_env_dir(box)
        box.put(places.sut, job.files)
        box.put(places.task, {"instruction.md": Entry.of(job.instruction.encode())})
        wheelhouse = box.put_wheels(wheels)
        box.sync()
    except BoxLost as lost:  # the SUT has not run yet, so this cannot be its fault
        raise EngineError(
            f"Could not lay the case's files: {lost}.", "Check the case's limits and its workdir."
        ) from lost
    ours = {"SUT_DIR": places.sut, "TASK_FILE": f"{places.task}/instruction.md", "WHEELHOUSE": wheelhouse}
    return job.config.env | job.config.model_env() | ours


def _held_to_limits(answer: Answer, limits: Limits, limit_hit: str | None) -> Answer:
    if limit_hit:
        amounts = {
            "memory": f"{limits.memory_mb} MB",
            "disk": f"{limits.disk_mb} MB",
            "processes": limits.pids,
        }
        return answer.failed(
            "sut.resource_limit", f"it ran into the {limit_hit} limit ({amounts.get(limit_hit)})"
        )
    return answer


def _with_files(answer: Answer, box: Box, store: Store, job: SolveJob) -> Answer:
    disk_bytes = job.limits.disk_mb * 2**20
    dropped = [*DROPPED, *(f"/{folder}" for folder in job.environment.tool_folders)]
    room = disk_bytes + room_for(job.input)
    workspace = box.collect(box.places.repo, store.keep, room, dropped, job.environment.keys.keep)
    if job.image.agent:
        workspace = agents.without_notes(job.image.agent, workspace, job.input, job.environment.keys.keep)
    out = box.collect(box.places.out, store.keep, disk_bytes, DROPPED)
    return replace(answer, workspace=workspace, out=out)
