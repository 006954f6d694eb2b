"""`case mine`: going through a repository's candidates, several at once, until there are enough cases."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Protocol

from codegenie.authoring.repository import read_tree, repository_name, resolve
from codegenie.authoring.unfit import Unfit
from codegenie.benches import packs
from codegenie.benches.bench import Fault, read_bench, require
from codegenie.benches.cases import Case, load_case
from codegenie.benches.config import BenchConfig
from codegenie.benches.validation import validate
from codegenie.benches.writer import add_cases
from codegenie.core import versions
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.mining import benches
from codegenie.mining.cases import CaseMaker, Order
from codegenie.mining.drops import Drop, DropLog, advice_on
from codegenie.mining.history import Candidate, History, Logged
from codegenie.mining.projects import image_of, infer_settings, recipes_for
from codegenie.mining.rewriting import Rewriter
from codegenie.mining.settings import Settings, read_settings, settings_file, write_settings
from codegenie.runner import Runner
from codegenie.runner.executor import slots
from codegenie.runner.plan import Caps

MAX_DROPS_IN_A_ROW = 30


@dataclass(frozen=True, kw_only=True)
class MineRequest:
    """The arguments of `case mine`."""

    repo: Path
    bench_root: Path
    task_class: str | None = None
    group: str | None = None
    limit: int = 100
    since: date | None = None
    test_cmd: str | None = None
    image: str | None = None
    repeats: int = 1
    concurrency: int | None = None


class Listener(Protocol):
    """Hears how mining goes. `step` is called from any thread."""

    def step(self, commit: Logged, words: str) -> None:
        """A commit has reached another step."""

    def kept(self, case: Case, *, is_new: bool) -> None:
        """A commit has its case, which is on disk."""

    def dropped(self, drop: Drop, *, is_new: bool) -> None:
        """A commit gives no case."""


@dataclass
class Outcome:
    """What has become of a repository's candidates, in this command and in earlier ones."""

    bench: Path
    settings_file: Path
    kept: list[Case] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    gave_up: bool = False

    @property
    def advice(self) -> str | None:
        """What would recover the most of the dropped commits."""
        return advice_on(self.drops, self.settings_file)


def mine(
    runner: Runner, request: MineRequest, listener: Listener, rewriter: Rewriter | None = None
) -> Outcome:
    """Add cases to a bench. Each is on disk when it is announced, and a later call goes on from there."""
    resolve(request.repo, "HEAD")
    group = request.group or repository_name(request.repo)
    bench = benches.bench_for(request.bench_root, request.task_class, group)
    settings = _settings_for(request, bench, group)
    reading = read_bench(bench)
    require(reading.rubric)
    image = image_of(settings, reading)
    runner.sandbox.prepare(image)
    runner.environments.announces_failures = False
    facts = runner.sandbox.facts
    at_once = request.concurrency or slots(facts.cpus, facts.memory_mb, Caps().applied_to(settings.limits))
    rewrites = rewriter is not None
    digest = value_digest([settings.model_dump(), rewrites, runner.sandbox.identify(image), versions.GRADING])
    log = DropLog(bench / "cases" / f"{benches.as_name(group)}.dropped.jsonl", digest)
    outcome = Outcome(bench, settings_file(bench, group))
    pool = ThreadPoolExecutor(at_once, "mine")
    try:
        with runner.trials([settings.limits], at_once) as trials:
            recipe_for = recipes_for(runner, settings, image)
            maker = CaseMaker(runner, trials, reading, request.repo, group, settings, recipe_for, rewriter)
            candidates = History(request.repo, settings).candidates(request.since)
            _Mine(maker, request, log, listener, outcome).work_through(candidates, pool, at_once)
    finally:
        pool.shutdown(cancel_futures=True)  # Leaving `trials` has stopped the containers.
    packs.merge_loose_packs(bench / "cases")
    benches.register_silver_if_grown(bench)
    return outcome


def _settings_for(request: MineRequest, bench: Path, group: str) -> Settings:
    """Read the repository's settings, or infer and write them. The flags override them."""
    path = settings_file(bench, group)
    if path.exists():
        settings = read_settings(path)
    else:
        config = BenchConfig()
        if bench.exists():
            config = require(read_bench(bench).config)
        with tempfile.NamedTemporaryFile(prefix="codegenie-") as blobs:
            settings = infer_settings(read_tree(request.repo, "HEAD", blobs), config, request.test_cmd)
    flags = {"test_command": request.test_cmd, "image": request.image}
    given = {key: value for key, value in flags.items() if value is not None}
    settings = validate(Settings, dict(settings) | given, "The options", CodegenieError)
    if not bench.exists():
        benches.create_bench(bench)
    require(read_bench(bench).task_class)
    if not path.exists():
        write_settings(path, settings)
    return settings


class _Mine:
    """One pass over the candidates."""

    def __init__(
        self, maker: CaseMaker, request: MineRequest, log: DropLog, listener: Listener, outcome: Outcome
    ) -> None:
        self._maker = maker
        self._request = request
        self._log = log
        self._listener = listener
        self._outcome = outcome
        self._earlier_drops = log.read()
        self._earlier_cases = _cases_by_commit(maker)
        self._running: dict[Future[Case], Logged] = {}
        self._drops_in_a_row = 0

    def work_through(self, candidates: Iterator[Candidate], pool: ThreadPoolExecutor, at_once: int) -> None:
        """Start a candidate only while its case would be within the limit, so the newest ones are kept."""
        for candidate in candidates:
            while self._running and (len(self._running) >= at_once or not self._has_room()):
                self._collect_one()
            self._outcome.gave_up = self._drops_in_a_row >= MAX_DROPS_IN_A_ROW
            if not self._has_room() or self._outcome.gave_up:
                break
            if not self._is_settled(candidate):
                self._running[pool.submit(self._make, candidate.commit)] = candidate.commit
        while self._running:
            self._collect_one()

    def _has_room(self) -> bool:
        return len(self._outcome.kept) + len(self._running) < self._request.limit

    def _is_settled(self, candidate: Candidate) -> bool:
        """Count a candidate that needs no trial."""
        sha = candidate.commit.sha
        if sha in self._earlier_cases:
            self._keep(self._earlier_cases[sha], is_new=False)
        elif candidate.unfit:
            self._drop(_drop_of(candidate.commit, candidate.unfit), is_new=True)
        elif sha in self._earlier_drops:
            self._drop(self._earlier_drops[sha], is_new=False)
        else:
            return False
        return True

    def _make(self, commit: Logged) -> Case:
        case_id = f"{benches.as_name(self._maker.group)}-{commit.committed.date()}-{commit.sha[:8]}"
        order = Order(commit, case_id, repeats=self._request.repeats)
        with self._maker.making(order, lambda words: self._listener.step(commit, words)) as made:
            (folder,) = add_cases(self._outcome.bench, [made.draft])
        return load_case(folder)

    def _collect_one(self) -> None:
        ended = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
        commit = self._running.pop(ended)
        try:
            self._keep(ended.result(), is_new=True)
        except Unfit as unfit:
            drop = _drop_of(commit, unfit)
            self._log.add(drop)
            self._drops_in_a_row += 1
            self._drop(drop, is_new=True)

    def _keep(self, case: Case, *, is_new: bool) -> None:
        self._drops_in_a_row = 0
        self._outcome.kept.append(case)
        self._listener.kept(case, is_new=is_new)

    def _drop(self, drop: Drop, *, is_new: bool) -> None:
        self._outcome.drops.append(drop)
        self._listener.dropped(drop, is_new=is_new)


def _cases_by_commit(maker: CaseMaker) -> dict[str | None, Case]:
    written = maker.reading.written_cases
    if isinstance(written, Fault):  # It has no case yet.
        return {}
    cases = [require(case) for case in written.values()]
    return {case.spec.commit_sha: case for case in cases}


def _drop_of(commit: Logged, unfit: Unfit) -> Drop:
    return Drop(commit.sha, commit.subject[:200], unfit.reason, unfit.problem, unfit.cause)
