"""The options that set what a finished run must reach, and so decide the exit code."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import Output, TiersFile, finite
from codegenie.cli.output import tell
from codegenie.cli.recording import require_complete
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.benches.bench import Bench
    from codegenie.core.record import BenchRunReport
    from codegenie.core.verdict import PromotionVerdict
    from codegenie.evidence.chain import Chain
    from codegenie.evidence.tiers import Tiers


_ROUNDING = 1e-12  # A mean that misses --fail-under by rounding alone still passes.


def _tier_name(value: str | None) -> str | None:
    if value is None:
        return None
    return value.strip().lower()


@dataclass
class Gate:
    """The options that say which tier to judge for, and by which policy."""

    target_tier: Annotated[
        str | None,
        Option(metavar="TIER", callback=_tier_name, help="The tier to judge for. [default: the next one up]"),
    ] = None
    tiers: TiersFile = None

    def __post_init__(self) -> None:
        if self.target_tier == "":  # An unset shell variable must not pick a lower tier.
            raise CodegenieError("--target-tier is empty.", "Name a tier, such as bronze, or leave it out.")

    @cached_property
    def policy(self) -> "Tiers":
        """The tiers, read from their file on first use."""
        from codegenie.evidence.tiers import load_tiers

        return load_tiers(self.tiers)


@dataclass
class Thresholds(Gate):
    """The options that act once a run is chained."""

    with_verdict: Annotated[
        bool, Option("--with-verdict", help="End with the promotion verdict; exit 7 if it is insufficient.")
    ] = False
    fail_under: Annotated[
        float | None,
        Option(min=0, max=1, callback=finite, metavar="X", help="Exit 7 if the mean score is below X."),
    ] = None

    def __post_init__(self) -> None:
        """Refuse a bad tier or tiers file at once, and not after a costly run."""
        super().__post_init__()
        if self.target_tier is not None:
            self.with_verdict = True
        if not self.with_verdict and self.tiers is None:
            return
        known = list(self.policy.thresholds)
        if self.target_tier and self.target_tier not in known:
            from codegenie.benches.validation import did_you_mean

            raise CodegenieError(
                f"There is no tier {self.target_tier!r}{did_you_mean(self.target_tier, known)}.",
                f"Choose one of {', '.join(known)}, or give it a threshold in trust-tiers.yaml.",
            )

    def judge(self, record: "BenchRunReport", chain: "Chain", bench: "Bench") -> "PromotionVerdict | None":
        """The verdict, if one was asked for and the run can have one."""
        if not (self.with_verdict and record.complete):
            return None
        from codegenie.cli.verdicts import verdict_for

        return verdict_for(chain, record, bench.folder, self.policy, self.target_tier)

    def conclude(self, record: "BenchRunReport", verdict: "PromotionVerdict | None") -> None:
        """End the command with the code that the run has earned."""
        require_complete(record)
        if self.fail_under is not None and record.mean_score < self.fail_under - _ROUNDING:
            raise Exit(
                Code.BAR_NOT_MET, f"The mean score {record.mean_score:.4g} is below {self.fail_under:g}."
            )
        if verdict and not verdict.evidence_sufficient:
            raise Exit(Code.BAR_NOT_MET)


def announce(verdict: "PromotionVerdict", out: Path, output: Output) -> None:
    """Write a verdict beside the chain in `out` if that can be done, and print it."""
    from codegenie.cli.verdicts import save_verdict
    from codegenie.report.jsonl import emit
    from codegenie.report.verdict import headline, print_verdict

    try:
        whereabouts = f"Written to {save_verdict(verdict, out)}"
    except OSError as cause:  # Evidence is often handed over read-only, and the verdict is no part of it.
        whereabouts = f"The verdict was not saved beside {out}: {cause.strerror}."
    if not output.jsonl:
        print_verdict(verdict, whereabouts)
        return
    emit("verdict", verdict.model_dump(mode="json"))
    reasons = [f"- {reason}" for reason in verdict.reasons]
    notes = [f"Note: {note}" for note in verdict.notes]
    tell("\n".join([headline(verdict), *reasons, *notes, whereabouts]))
