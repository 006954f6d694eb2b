"""Reports for other tools, written once a run is chained."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.core.record import BenchRunReport
    from codegenie.core.verdict import PromotionVerdict
    from codegenie.evidence.chain import Chain

STEP_SUMMARY = "GITHUB_STEP_SUMMARY"


@dataclass
class Exports:
    """Options that name such reports."""

    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the cases as JUnit XML.")] = None

    def __post_init__(self) -> None:
        """Refuse a path that cannot be written now, not after a costly run."""
        self._summary = Path(name) if (name := os.environ.get(STEP_SUMMARY)) else None
        if self.junit:
            require_writable(self.junit, "--junit")
        if self._summary:
            require_writable(self._summary, STEP_SUMMARY)

    def write(self, record: "BenchRunReport", chain: "Chain", verdict: "PromotionVerdict | None") -> None:
        """Write those that were asked for."""
        if self.junit:
            from codegenie.report.junit import render_junit

            write_report(self.junit, render_junit(chain, record))
        if self._summary:
            from codegenie.report.markdown import render_markdown

            with open(self._summary, "a", encoding="utf-8") as file:  # other commands of the step write too
                file.write(f"\n{render_markdown(record, verdict)}\n")


def require_writable(path: Path, named_by: str) -> None:
    """Make the folder of a report, and prove that the report can be written. An old one is left as it is."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or path.is_file():
            open(path, "ab").close()
        if not _is_stream(path):
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
    except OSError as cause:
        why = "a file stands where a folder belongs" if isinstance(cause, FileExistsError) else cause.strerror
        raise CodegenieError(
            f"Cannot write {path}: {why}.", f"Give {named_by} the name of a file that you may write."
        ) from cause


def write_report(path: Path, text: str) -> None:
    """Write a report whole or not at all. Unlike a record it is for sharing, so the umask sets its mode."""
    from codegenie.core.files import replacing

    with open(path, "ab") if _is_stream(path) else replacing(path.resolve(), 0o666) as file:
        file.write(text.encode())


def _is_stream(path: Path) -> bool:
    """A device or a pipe is written to, never replaced."""
    return path.exists() and not path.is_file()
