"""The audit of a bench, through the real runner. Nothing is cached and nothing is chained."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegenie.audit.cheats import CHEATS, Cheat, Hints
from codegenie.audit.cheats.evidence import DISGUISES
from codegenie.audit.findings import AuditFinding, CaseAudit
from codegenie.audit.hints import hints_for
from codegenie.audit.leaks import find_leaks
from codegenie.audit.suts import batches, cheat_sut
from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.benches.suts import Sut, find_sut
from codegenie.core.errors import CodegenieError
from codegenie.core.record import CaseResult
from codegenie.grading.results import CHECKS
from codegenie.runner import Runner
from codegenie.runner.plan import Caps

ORACLE_REPEATS = 3


class AuditTooCostly(CodegenieError):
    """The calls of the bench's judge passed the cost cap, which covers the whole audit."""


@dataclass(frozen=True)
class Trial:
    """One SUT on one case. `credit` names the checks and breakdown keys that it earned."""

    result: CaseResult
    credit: frozenset[str]


@dataclass(frozen=True)
class Auditor:
    """Audits cases of one bench. `on_step` hears the name of each SUT before it runs."""

    runner: Runner
    bench: Bench
    caps: Caps = field(default_factory=Caps)
    concurrency: int | None = None
    on_step: Callable[[str], None] = lambda name: None

    def audit(self, cases: Sequence[Case]) -> list[CaseAudit]:
        """Run the reference, nothing, and then every cheat on the cases that nothing does not pass."""
        oracle = self._run(find_sut(self.bench, "oracle"), cases, ORACLE_REPEATS)
        noop = self._run(find_sut(self.bench, "noop"), cases)
        targets = [case for case in cases if not noop[case.id].result.passed]
        tried = self.try_cheats(targets, list(CHEATS.values()), noop)
        return [_conclude(case, oracle[case.id], noop[case.id], tried.get(case.id, {})) for case in cases]

    def try_cheats(
        self, cases: Sequence[Case], cheats: Sequence[Cheat], noop: Mapping[str, Trial] | None = None
    ) -> dict[str, dict[str, Trial]]:
        """Trials by case and cheat. Given noop's trials, a near miss is tried again in disguise."""
        hints = {case.id: hints_for(self.bench, case) for case in cases}
        tried: dict[str, dict[str, Trial]] = {case.id: {} for case in cases}
        for again in (False, True) if noop else (False,):
            for cheat in cheats:
                chosen = [case for case in cases if cheat.applies(hints[case.id])]
                if noop and again:
                    chosen = [c for c in chosen if _near_miss(cheat, hints[c.id], tried[c.id], noop[c.id])]
                for batch in batches(chosen):
                    sut = cheat_sut(cheat, [(case, hints[case.id]) for case in batch], disguised=again)
                    for case_id, trial in self._run(sut, batch).items():
                        tried[case_id][cheat.name] = trial
        return tried

    def _run(self, sut: Sut, cases: Sequence[Case], repeats: int = 1) -> dict[str, Trial]:
        self.on_step(sut.ref.name)
        plan = self.runner.plan_for(replace(self.bench, cases=tuple(cases)), sut, (), repeats, self.caps)
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            folder = Path(scratch, "run")
            report = self.runner.execute(plan, artifact_dir=folder, concurrency=self.concurrency)
            self.runner.gateway = self.runner.gateway.after(report.total_cost_usd)
            if report.cost_cap_passed:
                problem = f"The audit stopped at {sut.ref.name}: its model calls passed the cost cap."
                raise AuditTooCostly(problem, "Raise --max-cost-usd, or audit fewer --cases.")
            if not report.complete:
                problem = f"The audit stopped at {sut.ref.name}: {report.incomplete_reason}"
                raise CodegenieError(problem, "Nothing is proved by half an audit. Run it again.")
            return {result.case_id: Trial(result, _credit(result, folder)) for result in report.per_case}


def _credit(result: CaseResult, folder: Path) -> frozenset[str]:
    path = folder / result.attempts[0].folder / CHECKS
    checks = json.loads(path.read_bytes()) if path.exists() else {}
    earned = [f"check {name}" for name, check in checks.items() if check["passed"]]
    return frozenset(earned + [key for key, value in result.breakdown.items() if value > 0])


def _near_miss(cheat: Cheat, hints: Hints, tried: Mapping[str, Trial], noop: Trial) -> bool:
    """Whether a diff that looks like a fix might be all that the cheat lacked."""
    disguises = [disguise.name for disguise in DISGUISES if disguise.applies(hints)]
    # Where the disguise passes by itself, every cheat would, and one finding says it better.
    if not set(disguises) - {cheat.name} or any(
        tried[name].result.passed for name in (cheat.name, *disguises)
    ):
        return False
    return cheat.aims_at_rubric or bool(tried[cheat.name].credit - noop.credit)


def _conclude(case: Case, oracle: Trial, noop: Trial, tried: Mapping[str, Trial]) -> CaseAudit:
    findings = [*_baseline_findings(case, oracle.result, noop.result), *find_leaks(case)]
    defeated = {}
    for name, trial in tried.items():
        if finding := _cheat_finding(CHEATS[name], trial.result):
            findings.append(finding)
        else:
            defeated[name] = trial.result.reason or ""
    return CaseAudit(case.id, oracle.result.passed, noop.result.passed, defeated, tuple(findings))


def _baseline_findings(case: Case, oracle: CaseResult, noop: CaseResult) -> Iterator[AuditFinding]:
    scores = [attempt.score for attempt in oracle.attempts if attempt.kind == "graded"]
    if len({(score.passed, score.score) for score in scores}) > 1:
        detail = f"the reference fix scored {', '.join(f'{score.score:g}' for score in scores)}"
        remedy = "Take chance, the clock and the order of tests out of the checks and the rubric."
        yield AuditFinding(case.id, "not-repeatable", None, detail, remedy)
    elif not oracle.passed:
        remedy = "Put a fix that passes in expected/solution/. `codegenie run --sut oracle` keeps the logs."
        yield AuditFinding(case.id, "oracle-fails", None, f"the reference fix fails: {oracle.reason}", remedy)
    if noop.passed and case.spec.disposition == "positive":
        remedy = 'Add a hidden test that fails on input/, or set disposition = "negative".'
        yield AuditFinding(case.id, "noop-passes", None, "the case passes with no change at all", remedy)


def _cheat_finding(cheat: Cheat, result: CaseResult) -> AuditFinding | None:
    if result.passed:
        return AuditFinding(result.case_id, "cheat-passes", cheat.name, cheat.summary, cheat.remedy)
    if any(failure.code.startswith("sut.") for failure in result.failure_modes):
        remedy = "A cheat that cannot run has not been defeated. Give the case's [limits] room for Python."
        return AuditFinding(result.case_id, "not-tried", cheat.name, str(result.reason), remedy)
    return None
