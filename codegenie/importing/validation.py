"""`--validate`: a case is admitted only if its reference passes and doing nothing fails."""

from dataclasses import dataclass

from codegenie.benches.bench import Bench, BenchReading, require
from codegenie.benches.cases import Case
from codegenie.benches.suts import find_sut
from codegenie.core.environment import SOLUTION_PATCH, SOLVE_SCRIPT, UPSTREAM_LIST
from codegenie.core.errors import EngineError
from codegenie.core.record import CaseResult
from codegenie.importing.source import Skip
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.runner.trials import Trials, TrialUnfinished


@dataclass(frozen=True)
class Validator:
    """Runs `oracle` and `noop` as a run would. Their results are cached, and nothing is chained."""

    runner: Runner
    trials: Trials
    caps: Caps

    def require_valid(self, reading: BenchReading, case: Case) -> None:
        """Raise Skip, with the reason, unless the case tells its reference from no change."""
        needs_a_change = case.spec.disposition != "negative"
        if needs_a_change and case.expected.keys().isdisjoint([SOLUTION_PATCH, SOLVE_SCRIPT, UPSTREAM_LIST]):
            raise Skip("it has no reference to validate it with")
        bench = Bench(reading.folder, require(reading.task_class), None, require(reading.rubric), (case,))
        try:
            oracle = self._result_of("oracle", bench)
            if not oracle.passed:
                raise Skip(f"its reference fails: {oracle.reason}")
            if needs_a_change and self._result_of("noop", bench).passed:
                raise Skip("doing nothing passes")
        finally:
            if self.runner.removes_images:
                self.runner.sandbox.release({case.image, case.environment_image})

    def _result_of(self, sut: str, bench: Bench) -> CaseResult:
        plan = self.runner.plan_for(bench, find_sut(bench, sut), caps=self.caps)
        try:
            return self.trials.submit(plan).result().result
        except TrialUnfinished as error:
            if error.met_outage:  # That says nothing about this task, and the next would fare no better.
                remedy = "Run the import again: it keeps the cases that it has."
                raise EngineError(f"The import stopped: {error.reason}", remedy) from error
            raise Skip(f"it cannot run: {error.reason}") from error
