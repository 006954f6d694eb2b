"""A plan: everything that a run will do, checked and hashed before any container starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.benches.config import GatewayConfig
from codegenie.benches.suts import Sut
from codegenie.core.case import Limits
from codegenie.core.digests import value_digest
from codegenie.core.record import BenchRunReport
from codegenie.evidence.chain import Chain
from codegenie.gateway.settings import Gateway, Role
from codegenie.grading.job import GradeJob
from codegenie.runner.sources import answer_part, case_sources, rubric_sources, sut_sources, task_digest
from codegenie.sandbox.base import Sandbox

if TYPE_CHECKING:
    from codegenie.gateway.access import Access


@dataclass(frozen=True)
class Caps:
    """The most that the operator allows, whatever a bench asks for."""

    timeout_s: float = 600.0
    rubric_timeout_s: float = 60.0
    memory_mb: int = 8192
    cpus: float = 4.0
    pids: int = 4096
    disk_mb: int = 8192

    def applied_to(self, asked: Limits) -> Limits:
        """The limits of a case's SUT and checks."""
        caps = {name: getattr(self, name) for name in Limits.model_fields}
        return Limits(**{name: min(getattr(asked, name) or cap, cap) for name, cap in caps.items()})

    def for_rubric(self, limits: Limits) -> Limits:
        """A tight limit is meant for the SUT, so the rubric keeps at least the defaults."""
        roomier = {name: max(value, getattr(limits, name)) for name, value in Limits() if value}
        return self.applied_to(Limits(**roomier)).model_copy(update={"timeout_s": self.rubric_timeout_s})


@dataclass(frozen=True)
class PlannedCase:
    """One case of a plan. `solve_key` covers all that decides its answer; `plan_key` adds the grading."""

    job: GradeJob
    sources: Mapping[str, str]
    solve_key: str
    plan_key: str


@dataclass(frozen=True)
class Stored:
    """The record whose answers a regrade uses."""

    chain: Chain
    record: BenchRunReport


@dataclass(frozen=True)
class Plan:
    """What `Runner.execute` takes."""

    bench: Bench
    sut: Sut
    cases: tuple[PlannedCase, ...]
    repeats: int
    caps: Caps
    sut_sources: Mapping[str, str]
    rubric_sources: Mapping[str, str]
    stored: Stored | None = None
    access: "Access | None" = None  # None: nothing calls a model

    @property
    def run_id(self) -> str:
        """From the plan's content, not the clock, so that rerunning cannot fish for a better bound."""
        content = [self.bench.task_class.name, self.repeats, [case.plan_key for case in self.cases]]
        return value_digest(content).removeprefix("blake3:")[:32]


def make_plan(
    sandbox: Sandbox, bench: Bench, sut: Sut, cases: Sequence[Case], repeats: int, caps: Caps
) -> Plan:
    """Plan a run of a loaded SUT on some cases of a loaded bench."""
    of_sut, of_rubric = sut_sources(sut), rubric_sources(bench.rubric, sandbox.identify)
    who, grader = (
        [value_digest(of_sut), sandbox.isolation, sandbox.facts.runtime, sandbox.facts.unenforced],
        value_digest(of_rubric),
    )
    planned = []
    for case in cases:
        sources, limits = case_sources(case, sut, sandbox.identify), caps.applied_to(case.spec.limits)
        solve_key = value_digest([who, case.id, answer_part(sources), limits.model_dump()])
        job = GradeJob(case, bench.rubric, limits, caps.for_rubric(limits))
        planned.append(plan_case(job, sources, solve_key, grader))
    return Plan(bench, sut, tuple(planned), repeats, caps, of_sut, of_rubric)


def with_gateway(plan: Plan, settings: Gateway) -> Plan:
    """Add where the replies of models come from, if the SUT or the rubric asks for any."""
    asked: dict[Role, GatewayConfig | None] = {
        "sut": plan.sut.config.gateway if plan.sut.config else None,
        "rubric": plan.bench.rubric.gateway,
    }
    if not (models := {role: config.models for role, config in asked.items() if config}):
        return plan
    from codegenie.gateway.access import plan_access

    tasks = [(case.job.case, task_digest(plan.sut_sources, case.sources)) for case in plan.cases]
    access = plan_access(settings, models, plan.bench, plan.sut.ref.name, tasks, plan.repeats)

    def mixed(digest: str, role: Role, case: PlannedCase) -> str:
        source = access.key(role, case.job.case.id, plan.repeats)
        return value_digest([digest, source]) if source else digest

    grader = value_digest(dict(plan.rubric_sources))
    cases = tuple(
        plan_case(case.job, case.sources, mixed(case.solve_key, "sut", case), mixed(grader, "rubric", case))
        for case in plan.cases
    )
    return replace(plan, cases=cases, access=access)


def plan_case(job: GradeJob, sources: Mapping[str, str], solve_key: str, rubric_digest: str) -> PlannedCase:
    """Add the grading to what decides the answer."""
    plan_key = value_digest([solve_key, dict(sources), rubric_digest, job.rubric_limits.model_dump()])
    return PlannedCase(job, sources, solve_key, plan_key)
