"""Wording the gate's remedies, with commands that can be pasted into a shell."""

import shlex
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import assert_never

from codegenie.benches import signing
from codegenie.benches.bench import BenchReading, Fault, try_reading
from codegenie.benches.catalog import BUNDLED
from codegenie.benches.suts import folder_of_sut
from codegenie.cli.options import RUNS, Containers
from codegenie.core.errors import BenchInvalid
from codegenie.core.files import read_toml
from codegenie.core.record import BenchRunReport, Isolation
from codegenie.evidence import remedies
from codegenie.evidence.lists import listed
from codegenie.evidence.remedies import Purpose, Reason, Remedy
from codegenie.runner.plan import DEFAULT_TIMEOUT_S

_USUAL_RUNTIMES = ("runc", "crun", "default", "none")
_USUAL_BENCH_ROOTS = (Path("bench"), BUNDLED)
_RERUN_ADVICE = {
    Purpose.REFRESH: "Rerun the SUT; answers that still hold come from the cache",
    Purpose.FINISH: "Finish the run; cases that are done come from the cache",
    Purpose.COVER_EVERY_CASE: "Run every case",
    Purpose.EXECUTE_LIVE: "Run the SUT live",
    Purpose.ISOLATE: "Run it with that isolation",
}


@dataclass(frozen=True)
class Commands:
    """The commands that mend the evidence of one bench in one chain. A flag at its default is left out."""

    bench: BenchReading
    out: Path
    pruned_before: int = 0  # the runs before this one have no answers left to regrade

    def first_run(self, sut: str | None = None, model: str | None = None) -> str:
        """The command that runs a SUT of which there is no record, by default the bench's default SUT."""
        words = ["run", "--task-class", self.bench.folder.name]
        if sut:
            words += ["--sut", sut]
        if model:
            words += ["--model", model]
        words += self._build_flags("container", sut or self.bench.default_sut)
        return self._after_signing(self._line(words))

    def rerun(self, record: BenchRunReport, *, isolation: Isolation | None = None, cache: bool = True) -> str:
        """The command that runs a record's SUT again as it ran then, but on every case."""
        words = ["run", "--task-class", record.task_class, record.sut.given_as, record.sut.reference]
        if record.sut.model:
            words += ["--model", record.sut.model]
        if not cache:
            words.append("--no-cache")
        sut_with_a_folder = None
        if record.sut.given_as == "--sut" and record.sut.kind == "command":
            sut_with_a_folder = record.sut.reference
        words += self._build_flags(isolation or record.isolation_class, sut_with_a_folder)
        words += _grading_flags(record, isolation)
        words += _solving_flags(record)
        return self._after_signing(self._line(words))

    def regrade(self, record: BenchRunReport) -> str:
        """The command that grades a record's answers again."""
        return self._after_signing(self.regrade_other(record.sequence or 0, like=record))

    def regrade_other(self, sequence: int, like: BenchRunReport) -> str:
        """The command that regrades any run with the options of `like`. It takes the bench to be signed."""
        words = ["regrade", str(sequence)]
        words += self._build_flags(like.isolation_class, None)
        words += _grading_flags(like, None)
        return self._line(words)

    def _line(self, words: list[str]) -> str:
        places = []
        bench_root = self.bench.folder.parent
        if bench_root not in _USUAL_BENCH_ROOTS:
            places += ["--bench-root", str(bench_root)]
        if self.out != RUNS:
            places += ["--out", str(self.out)]
        return shlex.join(["codegenie", *words, *places])

    def _after_signing(self, line: str) -> str:
        """A bench whose cases were edited does not run until it is signed again."""
        if self._bench_is_signed:
            return line
        return f"{signing.sign_command(self.bench.folder)} && {line}"

    @cached_property
    def _bench_is_signed(self) -> bool:
        mismatches = try_reading(partial(signing.mismatches, self.bench.folder, list(self.bench.cases)))
        return not isinstance(mismatches, Fault) and not mismatches

    def _build_flags(self, isolation: Isolation, sut: str | None) -> list[str]:
        """--allow-build, if a Dockerfile would be built. The command itself will say what is unreadable."""
        config = self.bench.config
        if isolation != "container" or isinstance(config, Fault):
            return []
        if config.dockerfile or (sut and self._has_dockerfile(sut)):
            return ["--allow-build"]
        return []

    def _has_dockerfile(self, sut: str) -> bool:
        folder = folder_of_sut(self.bench.folder, sut)
        if folder is None:
            return False
        settings = try_reading(partial(read_toml, folder / "sut.toml", BenchInvalid))
        return not isinstance(settings, Fault) and "dockerfile" in settings


def word_reason(reason: Reason, commands: Commands) -> str:
    """A reason as one text: its statement, its remedy, and the reasons behind it."""
    sentences = [reason.statement]
    if reason.remedy is not None:
        sentences.append(word_remedy(reason.remedy, commands))
    sentences += [word_reason(cause, commands) for cause in reason.because]
    return " ".join(sentences)


def word_remedy(remedy: Remedy, commands: Commands) -> str:
    """A remedy as a sentence that tells the user what to do."""
    match remedy:
        case remedies.FirstRun(sut, None):
            return f"Make one in {commands.out}: `{commands.first_run(sut)}`"
        case remedies.FirstRun(sut, model):
            return f"Make one in {commands.out}, adding your --upstream: `{commands.first_run(sut, model)}`"
        case remedies.Rerun(record, purpose, isolation):
            line = commands.rerun(record, isolation=isolation, cache=purpose is not Purpose.EXECUTE_LIVE)
            return f"{_RERUN_ADVICE[purpose]}: `{line}`"
        case remedies.Regrade(record) if (record.sequence or 0) < commands.pruned_before:
            return f"Its answers were pruned, so rerun the SUT: `{commands.rerun(record)}`"
        case remedies.Regrade(record):
            return f"Regrade the stored answers, which does not run the SUT: `{commands.regrade(record)}`"
        case remedies.RegradeInOrder(sequences, _) if min(sequences) < commands.pruned_before:
            return f"The answers of run {min(sequences)} were pruned, so its failures stand."
        case remedies.RegradeInOrder(sequences, like):
            lines = [f"`{commands.regrade_other(sequence, like)}`" for sequence in sequences]
            return f"Run {listed(lines, ', then ')}"
        case remedies.RemoveJudge(record):
            line = commands.regrade(record)
            return f"Remove [gateway] from bench.toml and the judge from the rubric, then run `{line}`"
        case remedies.ChooseRealSut():
            return "Run the SUT itself, or name it with --sut."
        case remedies.RegisterTier():
            return "Add it to min_cases_for_promotion in registration.py."
        case remedies.SetThreshold():
            return "Add one under thresholds in trust-tiers.yaml."
        case remedies.AddHeldOutCases(count):
            return f'Add {count} more with curation_class = "held-out".'
        case remedies.MakeReadable(cause):
            return str(cause)
        case _:
            assert_never(remedy)


def _grading_flags(record: BenchRunReport, other_isolation: Isolation | None) -> list[str]:
    """The flags that a rerun and a regrade share. A runtime belongs to its isolation class."""
    flags = []
    isolation = other_isolation or record.isolation_class
    if isolation != Containers.isolation:
        flags += ["--isolation", isolation]
    if other_isolation is None and record.engine.runtime not in _USUAL_RUNTIMES:
        flags += ["--runtime", record.engine.runtime]
    if record.rubric_timeout_s != Containers.rubric_timeout:
        flags += ["--rubric-timeout", f"{record.rubric_timeout_s:g}"]
    return flags


def _solving_flags(record: BenchRunReport) -> list[str]:
    flags = []
    if record.repeats != 1:
        flags += ["--repeats", str(record.repeats)]
    longest_timeout = max(case.limits.timeout_s or 0 for case in record.per_case)
    if longest_timeout > DEFAULT_TIMEOUT_S:
        flags += ["--timeout", f"{longest_timeout:g}"]
    if record.gateway_mode == "record":  # A replay is no evidence, so its rerun is live.
        flags += ["--gateway", "record"]
    if record.upstream:
        flags += ["--upstream", record.upstream]
    for name in record.allowed_parameters:
        flags += ["--allow-parameter", name]
    return flags
