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
    """The options that ask for a report. GitHub Actions asks for its summary through the environment."""

    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the cases as JUnit XML.")] = None

    def __post_init__(self) -> None:
        """Refuse an unwritable path at once, and not after a costly run."""
        if self.junit:
            require_writable(self.junit, "--junit")
        self._summary: Path | None = None
        if os.environ.get(STEP_SUMMARY):
            self._summary = Path(os.environ[STEP_SUMMARY])
            require_writable(self._summary, STEP_SUMMARY)

    def write(self, record: "BenchRunReport", chain: "Chain", verdict: "PromotionVerdict | None") -> None:
        """Write the reports that were asked for."""
        if self.junit:
            from codegenie.report.junit import render_junit

            write_report(self.junit, render_junit(chain, record))
        if self._summary:
            from codegenie.report.markdown import render_markdown

            # Other commands of the same step write there too, so the summary is appended.
            with open(self._summary, "a", encoding="utf-8") as file:
                file.write(f"\n{render_markdown(record, verdict)}\n")


def require_writable(path: Path, named_by: str) -> None:
    """Make the folder of a report, and prove that the report can be written. An old one is left as it is."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or path.is_file():
            open(path, "ab").close()
        if not _is_stream(path):
            real_folder = os.path.dirname(os.path.realpath(path))
            tempfile.TemporaryFile(dir=real_folder).close()
    except OSError as cause:
        why = cause.strerror
        if isinstance(cause, FileExistsError):
            why = "a file stands where a folder belongs"
        raise CodegenieError(
            f"Cannot write {path}: {why}.", f"Give {named_by} the name of a file that you may write."
        ) from cause


def write_report(path: Path, text: str) -> None:
    """Write a report whole or not at all. Unlike a record it is for sharing, so the umask sets its mode."""
    from codegenie.core.files import replacing

    if _is_stream(path):  # A stream is written to, and never replaced.
        with open(path, "ab") as stream:
            stream.write(text.encode())
        return
    with replacing(path.resolve(), 0o666) as file:
        file.write(text.encode())


def _is_stream(path: Path) -> bool:
    """Whether the path is a device or a pipe."""
    return path.exists() and not path.is_file()
