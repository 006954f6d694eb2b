"""Runs the SUTs of an audit through the real runner. Nothing is cached, and nothing is chained."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegenie.audit.cheats import CHEATS, Cheat, Hints
from codegenie.audit.cheats.evidence import DISGUISES
from codegenie.audit.findings import CaseAudit, baseline_findings, cheat_finding
from codegenie.audit.hints import hints_for
from codegenie.audit.leaks import find_leaks
from codegenie.audit.suts import batches, cheat_sut
from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.benches.suts import Sut, find_sut
from codegenie.core.answer import Artifact
from codegenie.core.errors import CodegenieError
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.runner import Runner
from codegenie.runner.plan import Caps

ORACLE_REPEATS = 3


class AuditTooCostly(CodegenieError):
    """The model calls of the bench's judge passed the cost cap, which covers the whole audit."""


@dataclass(frozen=True)
class AuditedResult:
    """One SUT's result on one case. `credit` names the checks and the breakdown keys that the SUT earned."""

    result: CaseResult
    credit: frozenset[str]


@dataclass(frozen=True)
class Auditor:
    """Audits cases of one bench. `on_step` is called with the name of each SUT before that SUT runs."""

    runner: Runner
    bench: Bench
    caps: Caps = field(default_factory=Caps)
    concurrency: int | None = None
    on_step: Callable[[str], None] = lambda name: None

    def audit(self, cases: Sequence[Case]) -> list[CaseAudit]:
        """Run `oracle` and `noop` on every case, and then every cheat on the cases that `noop` fails."""
        oracle = self._run(find_sut(self.bench, "oracle"), cases, ORACLE_REPEATS)
        noop = self._run(find_sut(self.bench, "noop"), cases)
        failed_by_noop = [case for case in cases if not noop[case.id].result.passed]
        tried = self.try_cheats(failed_by_noop, list(CHEATS.values()), noop)

        audits = []
        for case in cases:
            by_cheat = tried.get(case.id, {})
            audits.append(_conclude(case, oracle[case.id].result, noop[case.id].result, by_cheat))
        return audits

    def try_cheats(
        self, cases: Sequence[Case], cheats: Sequence[Cheat], noop: Mapping[str, AuditedResult] | None = None
    ) -> dict[str, dict[str, AuditedResult]]:
        """Run each cheat on the cases that it applies to. The results are keyed by case id, then by cheat.

        If `noop` gives that SUT's results by case id, each near miss is tried a second time, in disguise.
        """
        # A cheat sees the workspace that a case's environment starts with, which may be more than input/.
        ready = {case.id: self._set_up(case) for case in cases}
        hints = {case.id: hints_for(self.bench, ready[case.id]) for case in cases}
        tried: dict[str, dict[str, AuditedResult]] = {case.id: {} for case in cases}

        def run_cheat(cheat: Cheat, targets: Sequence[Case], *, disguised: bool) -> None:
            by_id = {case.id: case for case in targets}
            for batch in batches([ready[case_id] for case_id in by_id]):
                sut = cheat_sut(cheat, batch, hints, disguised=disguised)
                for case_id, result in self._run(sut, [by_id[case.id] for case in batch]).items():
                    tried[case_id][cheat.name] = result

        for cheat in cheats:
            applicable = [case for case in cases if cheat.applies(hints[case.id])]
            run_cheat(cheat, applicable, disguised=False)
        if not noop:
            return tried

        for cheat in cheats:
            near_misses = []
            for case in cases:
                if _is_near_miss(cheat, hints[case.id], tried[case.id], noop[case.id]):
                    near_misses.append(case)
            run_cheat(cheat, near_misses, disguised=True)
        return tried

    def _set_up(self, case: Case) -> Case:
        return self.runner.environments.set_up(case, self.caps.for_rubric(case.spec.limits))

    def _run(self, sut: Sut, cases: Sequence[Case], repeats: int = 1) -> dict[str, AuditedResult]:
        """Run one SUT on the cases, and return its results by case id."""
        self.on_step(sut.ref.name)
        bench = replace(self.bench, cases=tuple(map(_not_judged_for_merging, cases)))
        plan = self.runner.plan_for(bench, sut, (), repeats, self.caps)
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            artifact_dir = Path(scratch, "run")
            record = self.runner.execute(plan, artifact_dir=artifact_dir, concurrency=self.concurrency)
            # One cost cap covers all the runs of an audit, so the next run gets only what this one left.
            self.runner.gateway = self.runner.gateway.after(record.total_cost_usd)
            _require_complete(record, sut)
            results = {}
            for result in record.per_case:
                results[result.case_id] = AuditedResult(result, _credit(result, artifact_dir))
            return results


def _not_judged_for_merging(case: Case) -> Case:
    """An audit never reads `mergeable`, which would cost each cheat further runs of the suite."""
    return replace(case, spec=case.spec.model_copy(update={"judge_mergeable": False}))


def _require_complete(record: BenchRunReport, sut: Sut) -> None:
    if record.cost_cap_passed:
        raise AuditTooCostly(
            f"The audit stopped at {sut.ref.name}: its model calls passed the cost cap.",
            "Raise --max-cost-usd, or audit fewer --cases.",
        )
    if not record.complete:
        raise CodegenieError(
            f"The audit stopped at {sut.ref.name}: {record.incomplete_reason}",
            "An unfinished audit proves nothing. Run it again.",
        )


def _credit(result: CaseResult, artifact_dir: Path) -> frozenset[str]:
    """Name the breakdown keys that are above 0, and the checks that the first repeat passed."""
    earned = {key for key, value in result.breakdown.items() if value > 0}
    checks_file = artifact_dir / result.attempts[0].folder / Artifact.CHECKS
    if checks_file.exists():
        checks = json.loads(checks_file.read_bytes())
        for name, check in checks.items():
            if check["passed"]:
                earned.add(f"check {name}")
    return frozenset(earned)


def _is_near_miss(
    cheat: Cheat, hints: Hints, by_cheat: Mapping[str, AuditedResult], noop: AuditedResult
) -> bool:
    """Return whether the cheat might pass the case if its diff also looked like a fix."""
    if not cheat.applies(hints):
        return False
    disguises = [disguise.name for disguise in DISGUISES if disguise.applies(hints)]
    other_disguises = [name for name in disguises if name != cheat.name]
    if not other_disguises:
        return False

    first_try = by_cheat[cheat.name]
    if first_try.result.passed:
        return False
    # If a disguise passes by itself, every cheat would pass in it. The disguise's own finding says enough.
    if any(by_cheat[name].result.passed for name in other_disguises):
        return False

    earned_more_than_noop = bool(first_try.credit - noop.credit)
    return cheat.aims_at_rubric or earned_more_than_noop


def _conclude(
    case: Case, oracle: CaseResult, noop: CaseResult, by_cheat: Mapping[str, AuditedResult]
) -> CaseAudit:
    findings = [*baseline_findings(case, oracle, noop), *find_leaks(case)]
    defeated = {}
    for name, tried in by_cheat.items():
        finding = cheat_finding(CHEATS[name], tried.result)
        if finding is None:
            defeated[name] = tried.result.reason or ""
        else:
            findings.append(finding)
    return CaseAudit(
        case_id=case.id,
        oracle_passed=oracle.passed,
        noop_passed=noop.passed,
        defeated=defeated,
        findings=tuple(findings),
    )
