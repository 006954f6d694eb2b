"""Users who want a SUT promoted, and a simulated SUT whose runs become real records for the real gate."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from codegenie.core.case import Limits
from codegenie.core.record import EngineFacts, ErroredAttempt, GradedAttempt, Stop, SutRef
from codegenie.core.score import BenchScore, reserved
from codegenie.evidence import gate
from codegenie.evidence.aggregate import report_of
from codegenie.evidence.events import AttemptEnded, CaseFacts, RunFacts, RunStarted
from codegenie.evidence.sources import CaseSources, RunSources, TodaysSources
from codegenie.evidence.tiers import Tiers

TRIES = 8
AMPLE_S = 100_000
PATIENCE_S = 100  # most passes end sooner than this, and most failures later
FACTS = RunFacts(
    run_id="0" * 32,
    task_class="toy",
    harness_version="0",
    sut=SutRef(name="agent", kind="command", given_as="--sut", reference="agent"),
    **dict.fromkeys(("sut_digest", "rubric_digest", "cassette_corpus_digest"), "same"),
    **dict.fromkeys(("gateway_mode", "upstream", "regraded_from")),
    sources={},
    bench_case_count=0,
    repeats=1,
    isolation_class="container",
    engine=EngineFacts(version="0", architecture="any", cpus=1, memory_mb=1, runtime="runc"),
    rubric_timeout_s=60,
    judged_by_model=False,
)


@dataclass(frozen=True)
class Draw:
    id: str
    passed: bool
    seconds: float


class World:
    """A new bench, and a SUT with that true mean. Each case has a pass rate of its own."""

    def __init__(self, seed, case_count, true_mean):
        self.random = random.Random(seed)
        self.ids = [f"c{number}" for number in range(case_count)]
        self.rates = {id: self.random.betavariate(4 * true_mean, 4 * (1 - true_mean)) for id in self.ids}
        self.sources = {id: {"input": id, "solver": "same"} for id in self.ids}
        self.records, self.cache, self.drawn = [], {}, 0

    def draw(self, case_id):
        self.drawn += 1
        passed = self.random.random() < self.rates[case_id]
        return Draw(str(self.drawn), passed, (60 if passed else 180) * self.random.lognormvariate(0, 0.5))

    def run(self, cases=None, repeats=1, cache=True, stop_slow_by=None, give_up_after=None):
        """Chain a run, and return the ids of the cases that it did not pass."""
        cases, ended, failures = cases or self.ids, [], 0
        for case_id in cases:
            if failures == give_up_after:
                break
            for repeat in range(1, repeats + 1):
                kept = cache and self.cache.get((case_id, repeat))
                drawn = kept or self.draw(case_id)
                stopped_by = stop_slow_by if not kept and drawn.seconds > PATIENCE_S else None
                if cache and not stopped_by:
                    self.cache[case_id, repeat] = drawn
                failures += not drawn.passed
                attempt = attempt_of(drawn, repeat, stopped_by)
                ended.append(AttemptEnded(case_id=case_id, attempt=attempt, artifacts={}))
        limits = Limits(timeout_s=PATIENCE_S if stop_slow_by == "timeout" else AMPLE_S)
        started = RunStarted(
            at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=len(self.records)),
            run=FACTS.model_copy(update={"bench_case_count": len(self.ids), "repeats": repeats}),
            cases=[self.facts_of(case_id, limits) for case_id in cases],
        )
        record = report_of([started, *ended]).model_copy(update={"sequence": len(self.records) + 1})
        self.records.append(record)
        return [case.case_id for case in record.per_case if not case.passed]

    def facts_of(self, case_id, limits):
        labels = {"disposition": "positive", "difficulty": "easy", "curation_class": "held-out"}
        keys = {"solve_key": "", "plan_key": ""}
        return CaseFacts(case_id=case_id, limits=limits, sources=self.sources[case_id], **labels, **keys)

    def judge(self):
        cases = {id: CaseSources.from_record(sources) for id, sources in self.sources.items()}
        today = TodaysSources(RunSources.from_record({}), cases, frozenset(cases))
        return gate.judge(self.records[-1], self.records, today, {"bronze": 1}, Tiers(), "bronze")

    def is_promoted(self):
        return self.records[-1].complete and self.judge().sufficient


def attempt_of(drawn, repeat, stopped_by):
    """The SUT takes one token a second."""
    common = {"repeat": repeat, "folder": "", "execution_id": drawn.id}
    stop = Stop(after_ms=PATIENCE_S * 1000, after_tokens=PATIENCE_S)
    if stopped_by == "kill":
        return ErroredAttempt(**common, reason="interrupted", stop=stop)
    if stopped_by == "cap":
        return GradedAttempt(**common, score=reserved("sut.cancelled", "the cap"), stop=stop)
    if stopped_by == "timeout":
        return GradedAttempt(**common, score=reserved("sut.timeout", ""), sut_wall_clock_ms=stop.after_ms)
    ms = int(drawn.seconds * 1000)
    score = BenchScore(passed=drawn.passed, score=drawn.passed, wall_clock_ms=ms)
    return GradedAttempt(**common, score=score, sut_wall_clock_ms=ms, input_tokens=int(drawn.seconds))


def runs_once(world):
    world.run()
    return world.is_promoted()


def reruns_only_failures(world):
    failed = world.run()
    if world.is_promoted():
        return True
    world.run(failed, repeats=TRIES - 1)
    world.run()
    return world.is_promoted()


def reruns_everything(world):
    for number in range(1, TRIES + 1):
        world.run(cache=False)
        looks_good = world.records[-1].safe_lower_bound_95 >= 0.7
        if (looks_good or number == TRIES) and world.is_promoted():
            return True
    return False


def restarts_a_bad_run(world):
    for _ in range(TRIES - 1):
        world.run(cache=False, give_up_after=len(world.ids) // 8)
        if world.records[-1].complete:
            return world.is_promoted()
    world.run(cache=False)
    return world.is_promoted()


def drops_slow_cases(world, by):
    """Stop what is slow, three times over. Then run it all, and retry as the verdict advises."""
    for _ in range(3):
        world.run(stop_slow_by=by)
    world.run()
    for _ in range(3):
        judgement = world.judge()
        stopped = [note.remedy.case_ids for note in judgement.notes if hasattr(note.remedy, "case_ids")]
        if judgement.sufficient or not stopped:
            return judgement.sufficient
        world.run(stopped[0], repeats=TRIES, cache=False)
        world.run()
    return world.is_promoted()


USERS = {
    "runs once": runs_once,
    "reruns only failures": reruns_only_failures,
    "reruns everything": reruns_everything,
    "restarts a run that goes badly": restarts_a_bad_run,
    "kills slow cases": lambda world: drops_slow_cases(world, "kill"),
    "drops cases by a timeout": lambda world: drops_slow_cases(world, "timeout"),
    "drops cases by the cost cap": lambda world: drops_slow_cases(world, "cap"),
}
