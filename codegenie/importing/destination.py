"""The bench that an import writes to. It is made when the first case is admitted."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codegenie.benches.bench import read_bench, require
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.signing import read_index
from codegenie.benches.writer import add_cases, write_bench
from codegenie.core.errors import BenchInvalid, CodegenieError
from codegenie.core.files import read_text, replacing
from codegenie.core.score import shorten
from codegenie.core.tree import Entry
from codegenie.importing.source import Source
from codegenie.mining.benches import FIRST_MINIMUMS, register_silver_if_grown

_SOURCES_HEADING = "\n## Sources\n\n"


class Destination:
    """A bench that may not exist yet. Until it does, a stand-in shows how it would hold a case."""

    def __init__(self, root: Path, source: Source) -> None:
        self.folder = root / source.bench.name
        self._source = source
        readme = source.bench.readme + _SOURCES_HEADING
        self._draft = replace(source.bench, readme=readme, min_cases_for_promotion=FIRST_MINIMUMS)
        self._scratch = tempfile.TemporaryDirectory(prefix="codegenie-")
        if self.folder.exists():
            self._require_same_grading()
            self.reading = read_bench(self.folder)
        else:
            self.reading = read_bench(write_bench(Path(self._scratch.name), self._draft, None))
        require(self.reading.task_class)
        require(self.reading.rubric)
        require(self.reading.image)
        self.digests = read_index(self.folder)  # of the cases that it had before this import
        self.folders = {path.name: path for path in self.folder.glob("cases/*")}  # likewise

    def add(self, drafts: Sequence[CaseDraft]) -> None:
        """Write cases to the bench."""
        if not drafts:
            return
        if not self.folder.exists():
            write_bench(self.folder.parent, self._draft, None)
        self._note_source()
        add_cases(self.folder, drafts)
        register_silver_if_grown(self.folder)

    def close(self) -> None:
        """Remove the stand-in."""
        self._scratch.cleanup()

    def _require_same_grading(self) -> None:
        """An imported case is made for one way of grading, and any other would grade it wrongly."""
        ours = self._draft.generated_files().get("rubric.py")
        theirs = None
        if (self.folder / "rubric.py").is_file():
            theirs = Entry.at(self.folder / "rubric.py")
        if theirs != ours:
            raise CodegenieError(
                f"{self.folder} exists, and is not graded by the rubric that this import writes.",
                "Name a new bench with --task-class.",
            )

    def _note_source(self) -> None:
        readme = self.folder / "README.md"
        text = _SOURCES_HEADING
        if readme.exists():
            text = read_text(readme, BenchInvalid)
        origin = _as_code(self._source.origin)
        line = f"- {origin}. Licence: {_as_code(self._source.licence)}\n"
        if line not in text:
            with replacing(readme, 0o666) as file:
                file.write(f"{text}{line}".encode())


def _as_code(untrusted: str) -> str:
    """Return a text as Markdown that shows it, and does nothing else."""
    return "`" + shorten(untrusted).replace("`", "'") + "`"
