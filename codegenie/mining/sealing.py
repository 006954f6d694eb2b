"""Giving a case from a commit a sealed check, where one of its deciding tests works that way."""

from collections.abc import Sequence
from dataclasses import dataclass

from codegenie.audit.auditor import Auditor
from codegenie.audit.cheats import CHEATS
from codegenie.audit.findings import broke_down
from codegenie.authoring.command import Suite
from codegenie.authoring.trial import CHECK, Trial
from codegenie.benches.bench import Bench, BenchRubric
from codegenie.benches.cases import Case
from codegenie.benches.fairness.edits import text_of
from codegenie.core.case import TestsCheck
from codegenie.core.registry import TaskClass
from codegenie.core.tree import folders
from codegenie.grading.reference import fixed
from codegenie.mining.python.functions import by_function
from codegenie.runner.trials import Trials

SEALED_CHECK = "sealed-tests"
_MAX_FUNCTIONS = 5
_TRIES = 2
# The other cheats aim at the runner or at its report, and a subject has neither.
_CHEATS_THAT_ANSWER = ("always-equal", "read-expected")


@dataclass(frozen=True)
class Sealer:
    """Tries sealed checks on one case, which is in its environment and has its guarded check."""

    trial: Trial
    trials: Trials
    case: Case
    suite: Suite

    def sealed_check(self, fail_to_pass: Sequence[str]) -> TestsCheck | None:
        """Return a check that the reference passes, and that neither doing nothing nor a cheat does."""
        functions = self._functions_of(fail_to_pass)
        for _ in range(_TRIES):
            check = self._check_of(functions)
            if check is None:
                return None
            case = self._with_only(check)
            result = self.trial.run_checks(case, fixed(case))[SEALED_CHECK]
            if result.passed:
                return check if self._decides(case) else None
            # One test that needs what cannot cross fails the whole check, so the others go on without it.
            passed = {test for test, outcome in result.tests.items() if outcome == "passed"}
            working = {node: tests for node, tests in functions.items() if passed.issuperset(tests)}
            if working == functions:
                return None
            functions = working
        return None

    def _functions_of(self, tests: Sequence[str]) -> dict[str, list[str]]:
        """Return the ids of a few test functions, by what pytest calls each. New ones are preferred."""
        new: dict[str, list[str]] = {}
        old: dict[str, list[str]] = {}
        old_texts = {path: text_of(self.case.input.get(path)) for path in self.case.hidden}
        for function, ids in by_function(tests, self.case.hidden).items():
            if f"def {function.name}(" in old_texts[function.path]:
                old[function.node] = ids
            else:
                new[function.node] = ids
        return dict(list((new or old).items())[:_MAX_FUNCTIONS])

    def _check_of(self, functions: dict[str, list[str]]) -> TestsCheck | None:
        paths = {*self.case.input, *self.case.hidden}
        suite = self.suite.narrowed(list(functions), paths | folders(paths))
        if suite is None:
            return None
        (guarded,) = [check for check in self.case.spec.checks if check.name == CHECK]
        assert isinstance(guarded, TestsCheck)
        return TestsCheck(
            name=SEALED_CHECK,
            kind="tests",
            runner="pytest",
            sealed=True,
            required=True,
            command=suite.check_command(),
            timeout_s=guarded.timeout_s,
            protect=guarded.protect,
            only_expected=True,
            expect=tuple(test for tests in functions.values() for test in tests),
        )

    def _with_only(self, check: TestsCheck) -> Case:
        return self.case.with_checks([*self.case.spec.checks, check]).with_only_sealed_checks()

    def _decides(self, case: Case) -> bool:
        if self.trial.run_checks(case, case.input)[SEALED_CHECK].passed:
            return False
        built_in_rule = BenchRubric({}, frozenset(), {}, None)
        bench = Bench(
            case.folder.parent.parent, TaskClass(case.spec.task_class), None, built_in_rule, (case,)
        )
        cheats = [CHEATS[name] for name in _CHEATS_THAT_ANSWER]
        tried = Auditor(self.trial.runner, bench).try_cheats(self.trials, case, cheats)
        return not any(each.result.passed or broke_down(each.result) for each in tried.values())
