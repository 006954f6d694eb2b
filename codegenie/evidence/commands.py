"""Remedies, as commands to paste."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from codegenie.benches.bench import BenchReading, try_reading
from codegenie.benches.catalog import BUNDLED
from codegenie.benches.config import read_bench_config
from codegenie.benches.signing import mismatches, sign_command
from codegenie.core.errors import BenchInvalid, CodegenieError
from codegenie.core.files import read_toml
from codegenie.core.record import BenchRunReport, Isolation

_DEFAULTS = {
    "--bench-root": ("bench", str(BUNDLED)),
    "--out": (".codegenie/eval/runs",),
    "--isolation": ("container",),
    "--runtime": ("runc", "crun", "default", "none"),
    "--repeats": ("1",),
    "--timeout": ("600",),
    "--rubric-timeout": ("60",),
    "--upstream": ("None",),
    "--gateway": ("None", "live", "replay"),  # a replay is no evidence
}


@dataclass(frozen=True)
class Commands:
    """For one bench and one chain. Where the bench is not `signed`, each begins by signing it."""

    bench: Path
    out: Path
    signed: bool = True

    def first_run(self, sut: str | None = None) -> str:
        """Run a SUT of which there is no record."""
        words = ["run", "--task-class", self.bench.name, *(["--sut", sut] if sut else [])]
        return self._line([*words, *self._allow_build("container", sut, or_default=True)], {})

    def rerun(self, record: BenchRunReport, *flags: str, isolation: Isolation | None = None) -> str:
        """Run a record's SUT again as it ran then, but on every case."""
        options = _placement(record) | ({"--isolation": isolation, "--runtime": "none"} if isolation else {})
        timeout = max(600, *(case.limits.timeout_s or 0 for case in record.per_case))
        options |= {
            "--repeats": record.repeats,
            "--timeout": f"{timeout:g}",
            "--gateway": record.gateway_mode,
        }
        options["--upstream"] = record.upstream
        sut = [record.sut.given_as, record.sut.reference]
        named = (
            record.sut.reference if (record.sut.given_as, record.sut.kind) == ("--sut", "command") else None
        )
        build = self._allow_build(isolation or record.isolation_class, named)
        return self._line(["run", "--task-class", record.task_class, *sut, *flags, *build], options)

    def regrade(self, like: BenchRunReport, sequence: int | None = None) -> str:
        """Grade that record again; or another, with its options."""
        words = ["regrade", str(sequence or like.sequence), *self._allow_build(like.isolation_class)]
        return self._line(words, _placement(like))

    def refresh(self, record: BenchRunReport, needs_rerun: bool) -> str:
        """The cheapest way to current evidence."""
        if record.complete and not needs_rerun:
            return f"Regrade the stored answers, which does not run the SUT: `{self.regrade(record)}`"
        return f"Rerun the SUT; answers that still hold come from the cache: `{self.rerun(record)}`"

    def _allow_build(
        self, isolation: Isolation, sut: str | None = None, *, or_default: bool = False
    ) -> list[str]:
        """The flag, if the bench or that SUT names a Dockerfile today."""
        with suppress(CodegenieError, OSError):  # the command itself will say what is unreadable
            config = read_bench_config(self.bench)
            sut = sut or (config.default_sut if or_default else None)
            if isolation == "container" and (config.dockerfile or (sut and self._has_dockerfile(sut))):
                return ["--allow-build"]
        return []

    def _has_dockerfile(self, sut: str) -> bool:
        bundled = self.bench / "suts" / sut / "sut.toml"
        path = bundled if bundled.is_file() else Path(sut.removesuffix("sut.toml"), "sut.toml")
        return "dockerfile" in read_toml(path, BenchInvalid)

    def _line(self, words: list[str], options: dict[str, object]) -> str:
        for flag, value in {**options, "--bench-root": self.bench.parent, "--out": self.out}.items():
            words += [flag, str(value)] if str(value) not in _DEFAULTS[flag] else []
        line = shlex.join(["codegenie", *words])
        return line if self.signed else f"{sign_command(self.bench)} && {line}"


def is_signed(bench: BenchReading) -> bool:
    """Whether the bench's cases are the signed ones."""
    return not try_reading(lambda: mismatches(bench.folder, list(bench.cases)))


def _placement(record: BenchRunReport) -> dict[str, object]:
    return {
        "--isolation": record.isolation_class,
        "--runtime": record.engine.runtime,
        "--rubric-timeout": f"{record.rubric_timeout_s:g}",
    }
