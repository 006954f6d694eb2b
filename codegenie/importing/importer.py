"""One import: each candidate is drafted, tried and then written, or else skipped with its reason."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegenie.authoring.unfit import Unfit
from codegenie.benches.bench import require
from codegenie.benches.cases import load_case
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.writer import on_trial
from codegenie.core.errors import CodegenieError, EngineError
from codegenie.importing.destination import Destination
from codegenie.importing.source import Candidate, Halt, Skip, Source, TriedCandidate, Workshop
from codegenie.importing.validation import Validator
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.sandbox.base import RUBRIC_IMAGE

_CASES_IN_ONE_WRITE = 100  # Each write reads the bench's whole index.
_MAX_REASON_CHARACTERS = 2000
_MADE_FROM = "made_from"  # a key of a case's metadata


@dataclass(frozen=True)
class Validation:
    """How `--validate` runs the cases."""

    runner: Runner
    caps: Caps = field(default_factory=Caps)
    concurrency: int | None = None


@dataclass(frozen=True)
class Imported:
    """A case that is in the bench. It is not `new` if an earlier import wrote it."""

    case_id: str
    folder: Path
    case_digest: str
    new: bool


@dataclass(frozen=True)
class Skipped:
    """A row or a task that gave no case."""

    name: str
    reason: str


@dataclass(frozen=True)
class _Admitted:
    draft: CaseDraft
    digest: str


_Outcome = _Admitted | Imported | Skipped


def import_cases(
    root: Path, source: Source, validation: Validation | None, announce: Callable[[Imported | Skipped], None]
) -> None:
    """Write the source's cases to its bench under `root`. A case is on disk when it is announced."""
    with ExitStack() as stack:
        destination = stack.enter_context(closing(Destination(root, source)))
        outcomes: Iterator[_Outcome]
        if validation is None:
            batch_size = _CASES_IN_ONE_WRITE
            outcomes = (_tried(candidate, destination, None) for candidate in source.candidates)
        else:
            batch_size = 1  # Each one took long, and must survive an interruption.
            outcomes = stack.enter_context(closing(_validated(source, destination, validation)))

        names = _Names(destination)
        batch: list[_Admitted] = []
        for outcome in outcomes:
            if isinstance(outcome, _Admitted):
                outcome = names.claimed_by(outcome)
            if not isinstance(outcome, _Admitted):
                announce(outcome)
                continue
            batch.append(outcome)
            if len(batch) >= batch_size:
                _write(batch, destination, announce)
                batch = []
        _write(batch, destination, announce)


class _Names:
    """The ids that are taken. A disk may ignore letter case, so two ids must differ in more."""

    def __init__(self, destination: Destination) -> None:
        self._holders = {name.casefold(): name for name in destination.folders}
        self._earlier = destination.digests

    def claimed_by(self, case: _Admitted) -> _Admitted | Skipped:
        """Return the case if it is new, or is the one that an earlier import wrote."""
        case_id = case.draft.case_id
        holder = self._holders.get(case_id.casefold())
        if holder is None:
            self._holders[case_id.casefold()] = case_id
            return case
        if self._earlier.get(case_id) == case.digest:
            return case
        return Skipped(case_id, f"the bench has another case {holder}, which stays. Use a new --task-class")


def _validated(
    source: Source, destination: Destination, validation: Validation
) -> Generator[_Outcome, None, None]:
    runner = validation.runner
    shared_image = RUBRIC_IMAGE
    if require(destination.reading.rubric).built_in:
        shared_image = require(destination.reading.image)
    runner.sandbox.prepare(shared_image)  # If this fails, no task is at fault.
    runner.environments.announces_failures = False
    limits = validation.caps.applied_to(require(destination.reading.config).limits)
    with ExitStack() as stack:
        pools = stack.enter_context(ExitStack())  # They end last, once their trials have been stopped.
        trials = stack.enter_context(runner.trials([limits], validation.concurrency))
        validator = Validator(runner, trials, validation.caps)
        pool = ThreadPoolExecutor(trials.concurrency, "import")
        pools.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(lambda candidate: _tried(candidate, destination, validator), source.candidates)


def _tried(
    candidate: Candidate | TriedCandidate, destination: Destination, validator: Validator | None
) -> _Outcome:
    try:
        if isinstance(candidate, Candidate):
            draft = candidate.draft()
        elif candidate.name in destination.folders:
            return _made_before(candidate, destination)
        else:
            assert validator is not None
            draft = candidate.draft(Workshop(validator.runner, validator.trials, destination.reading))
            draft = replace(draft, metadata={**draft.metadata, _MADE_FROM: candidate.made_from})
        with on_trial(destination.reading, draft) as case:
            if validator:
                validator.require_valid(destination.reading, case)
            return _Admitted(draft, case.digest)
    except (EngineError, Halt):
        raise
    except CodegenieError as error:
        return Skipped(candidate.name, _reason_of(error, candidate.name in destination.folders))


def _made_before(candidate: TriedCandidate, destination: Destination) -> Imported | Skipped:
    """Trials take long, and would not give the same digest, so a case that is there stays."""
    case = load_case(destination.folders[candidate.name])
    if case.spec.metadata.get(_MADE_FROM) == candidate.made_from:
        return Imported(case.id, case.folder, case.digest, new=False)
    reason = f"{case.folder} was made from something else, and stays. Remove that folder to make it anew"
    return Skipped(candidate.name, reason)


def _reason_of(error: CodegenieError, is_in_bench: bool) -> str:
    reason = error.problem
    if not isinstance(error, Skip | Unfit):  # The remedies of the latter are mining's flags.
        reason = str(error)
    reason = " ".join(reason.split())[:_MAX_REASON_CHARACTERS]
    if is_in_bench:
        reason += " (an earlier import wrote this case, and it stays)"
    return reason


def _write(batch: list[_Admitted], destination: Destination, announce: Callable[[Imported], None]) -> None:
    cases = destination.folder / "cases"
    new_ids = {case.draft.case_id for case in batch if not (cases / case.draft.case_id).exists()}
    destination.add([case.draft for case in batch if case.draft.case_id in new_ids])
    for case in batch:
        case_id = case.draft.case_id
        announce(Imported(case_id, cases / case_id, case.digest, new=case_id in new_ids))
