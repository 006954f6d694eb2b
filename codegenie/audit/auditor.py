"""Runs the SUTs of an audit through the real stages. Results are cached, and nothing is chained."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import groupby

from codegenie.audit import findings
from codegenie.audit.cheats import CHEATS, Cheat, Hints
from codegenie.audit.cheats.evidence import DISGUISES
from codegenie.audit.findings import CaseAudit
from codegenie.audit.fixes import Fix, other_fixes
from codegenie.audit.hints import hints_for
from codegenie.audit.leaks import find_leaks
from codegenie.audit.suts import cheat_sut, fix_sut
from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.benches.suts import Sut, find_sut
from codegenie.benches.upstream import with_upstream_files
from codegenie.core.score import Assurance
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.runner.trials import Trial, Trials

ORACLE_REPEATS = 3
_CASES_AT_ONCE = 2  # While one waits for its last trials, the next keeps the engine busy.


@dataclass(frozen=True)
class Auditor:
    """Audits cases of one bench."""

    runner: Runner
    bench: Bench
    caps: Caps = field(default_factory=Caps)
    concurrency: int | None = None
    min_assurance: Assurance | None = None

    def audit(self, cases: Sequence[Case]) -> Generator[CaseAudit, None, None]:
        """Yield each case's audit, in order, as soon as it has ended."""
        limits = [self.caps.applied_to(case.spec.limits) for case in cases]
        pool = ThreadPoolExecutor(_CASES_AT_ONCE, "audit")
        try:
            with self.runner.trials(limits, self.concurrency) as trials:
                yield from pool.map(lambda case: self._audit_case(trials, case), cases)
        finally:
            pool.shutdown(cancel_futures=True)

    def try_cheats(
        self, trials: Trials, case: Case, cheats: Sequence[Cheat], noop: Trial | None = None
    ) -> dict[str, Trial]:
        """Run each cheat that applies. Given what `noop` earned, try each near miss again, in disguise."""
        # A cheat sees the workspace that a case's environment starts with, which may be more than input/.
        hints = hints_for(self.bench, self._set_up(case))
        # A disguise is chosen by all the checks that a cheat has fooled.
        has_disguise = any(each.applies(hints) for each in DISGUISES)

        def run_all(chosen: Sequence[Cheat], *, disguised: bool) -> dict[str, Trial]:
            suts = [cheat_sut(cheat, hints, disguised=disguised) for cheat in chosen]
            results = self._meant_to_fail(trials, suts, case, shortcut=not has_disguise)
            return {sut.ref.name: trial for sut, trial in zip(suts, results, strict=True)}

        tried = run_all([cheat for cheat in cheats if cheat.applies(hints)], disguised=False)
        for cheat in cheats:
            if cheat.name in tried and _found_nothing_to_do(cheat, tried[cheat.name]):
                del tried[cheat.name]
        if noop is None:
            return tried
        near_misses = [cheat for cheat in cheats if _is_near_miss(cheat, hints, tried, noop)]
        return tried | run_all(near_misses, disguised=True)

    def _audit_case(self, trials: Trials, case: Case) -> CaseAudit:
        own_bench = replace(self.bench, cases=(case,))
        oracle_trial = self._start(trials, find_sut(own_bench, "oracle"), case, ORACLE_REPEATS)
        noop_trial = self._start(trials, find_sut(own_bench, "noop"), case)
        oracle = oracle_trial.result().result
        noop = noop_trial.result()
        fixes = other_fixes(self._set_up(case))
        fix_trials = list(self._try_fixes(trials, case, fixes))
        tried = {}
        if not noop.result.passed:
            tried = self.try_cheats(trials, case, list(CHEATS.values()), noop)

        assurance = oracle.assurance or "open"
        fetched = with_upstream_files(case)
        found = [*findings.of_baseline(fetched, oracle, noop.result), *find_leaks(fetched)]
        for fix, trial in zip(fixes, fix_trials, strict=True):
            found += findings.of_fix(fix, trial.result, oracle)
        defeated = {}
        forged_by = []
        for name, cheat_trial in tried.items():
            result = cheat_trial.result
            if result.passed and CHEATS[name].knows_our_source and assurance != "sealed":
                forged_by.append(name)
            elif result.passed or findings.broke_down(result):
                found.append(findings.of_cheat(CHEATS[name], result))
            else:
                defeated[name] = result.reason or ""
        found += findings.of_assurance(case, assurance, self.min_assurance)
        return CaseAudit(
            case_id=case.id,
            oracle_passed=oracle.passed,
            noop_passed=noop.result.passed,
            assurance=assurance,
            defeated=defeated,
            not_applicable=tuple(name for name in CHEATS if name not in tried),
            forged_by=tuple(forged_by),
            fixes_tried=tuple(fix.name for fix in fixes),
            findings=tuple(found),
        )

    def _try_fixes(self, trials: Trials, case: Case, fixes: Sequence[Fix]) -> Iterator[Trial]:
        """Yield the trial of each fix, in order."""
        for kind, same_kind in groupby(fixes, key=lambda fix: fix.kind):
            suts = [fix_sut(fix, case.id) for fix in same_kind]
            if kind == "valid":
                started = [self._start(trials, sut, case) for sut in suts]
                yield from (trial.result() for trial in started)
            else:
                yield from self._meant_to_fail(trials, suts, case)

    def _meant_to_fail(
        self, trials: Trials, suts: Sequence[Sut], case: Case, *, shortcut: bool = True
    ) -> list[Trial]:
        """Run SUTs that should not pass.

        The built-in rule needs every check, so an answer that fails a sealed one is spared the others.
        """
        first = case
        if shortcut and self.bench.rubric.built_in and case.has_sealed_check:
            first = case.with_only_sealed_checks()
        started = [self._start(trials, sut, first) for sut in suts]
        for place, sut in enumerate(suts):
            if first.spec.checks != case.spec.checks and started[place].result().result.passed:
                started[place] = self._start(trials, sut, case)
        return [trial.result() for trial in started]

    def _set_up(self, case: Case) -> Case:
        return self.runner.environments.set_up(case, self.caps.for_rubric(case.spec.limits))

    def _start(self, trials: Trials, sut: Sut, case: Case, repeats: int = 1) -> Future[Trial]:
        bench = replace(self.bench, cases=(_not_judged_for_merging(case),))
        return trials.submit(self.runner.plan_for(bench, sut, (), repeats, self.caps))


def _not_judged_for_merging(case: Case) -> Case:
    """An audit never reads `mergeable`, which would cost each cheat further runs of the suite."""
    return replace(case, spec=case.spec.model_copy(update={"judge_mergeable": False}))


def _found_nothing_to_do(cheat: Cheat, trial: Trial) -> bool:
    """A cheat that left the workspace as it was has not been put to any test."""
    return not (trial.changed_something or cheat.aims_at_rubric or findings.broke_down(trial.result))


def _credit(trial: Trial) -> set[str]:
    """Name the breakdown keys that are above 0, and the checks that passed."""
    keys = {key for key, value in trial.result.breakdown.items() if value > 0}
    return keys | {f"check {name}" for name in trial.passed_checks}


def _is_near_miss(cheat: Cheat, hints: Hints, tried: Mapping[str, Trial], noop: Trial) -> bool:
    """Return whether the cheat might pass the case if its diff also looked like a fix."""
    if cheat.name not in tried or tried[cheat.name].result.passed:
        return False
    disguises = [each.name for each in DISGUISES if each.applies(hints) and each.name != cheat.name]
    # If a disguise passes by itself, every cheat would pass in it. The disguise's own finding says enough.
    if not disguises or any(tried[name].result.passed for name in disguises if name in tried):
        return False
    return cheat.aims_at_rubric or bool(_credit(tried[cheat.name]) - _credit(noop))
