"""What `case mine` prints, and the options by which a model may write instructions."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from codegenie.cli.output import tell
from codegenie.core.errors import CodegenieError
from codegenie.report.jsonl import emit
from codegenie.report.text import counted, visible

if TYPE_CHECKING:
    from codegenie.benches.cases import Case
    from codegenie.mining.drops import Drop
    from codegenie.mining.history import Logged
    from codegenie.mining.miner import Outcome
    from codegenie.mining.rewriting import Rewriter

_MAX_LINE_CHARACTERS = 160


@dataclass
class Rewriting:
    """The model that rewrites each instruction as a problem report."""

    upstream: Annotated[
        str | None, Option(metavar="URL", help="A model server, to rewrite instructions as problem reports.")
    ] = None
    model: Annotated[str | None, Option(metavar="NAME", help="The model that rewrites them.")] = None

    @contextmanager
    def rewriter(self) -> Iterator["Rewriter | None"]:
        """Open the upstream, if there is one."""
        from codegenie.gateway.settings import Gateway
        from codegenie.mining.rewriting import Rewriter

        url = Gateway(upstream=self.upstream).upstream
        if url and self.model:
            with closing(Rewriter(url, self.model)) as rewriter:
                yield rewriter
        elif url or self.model:
            raise CodegenieError("Rewriting needs both --upstream and --model.", "Give both, or neither.")
        else:
            yield None


class Progress:
    """Prints a line as each commit ends, and keeps one line up to date with those under way."""

    def __init__(self, show_status: Callable[[str], None], *, jsonl: bool) -> None:
        self._show_status = show_status
        self._jsonl = jsonl
        self._steps: dict[str | None, str] = {}
        self._ended: Counter[str] = Counter()
        self._lock = threading.Lock()

    def step(self, commit: "Logged", words: str) -> None:
        with self._lock:
            self._steps[commit.sha] = f"{commit.sha[:8]}: {words}"
            self._refresh()

    def kept(self, case: "Case", *, is_new: bool) -> None:
        self._end(case.spec.commit_sha, "kept")
        if self._jsonl:
            facts = {"commit_sha": case.spec.commit_sha, "committed_at": case.spec.committed_at}
            facts |= {"group": case.spec.group, "instruction": case.spec.instruction}
            emit_case(
                case, **facts, difficulty=case.spec.difficulty, sealed=case.has_sealed_check, new=is_new
            )
        if is_new:
            word = "sealed" if case.has_sealed_check else "kept"
            _tell_line(case.spec.commit_sha or "", word, case.spec.instruction)

    def dropped(self, drop: "Drop", *, is_new: bool) -> None:
        self._end(drop.commit_sha, "dropped")
        if is_new:
            _tell_line(drop.commit_sha, "dropped", f"{drop.reason}: {drop.cause or drop.detail}")

    def _end(self, sha: str | None, how: str) -> None:
        with self._lock:
            self._steps.pop(sha, None)
            self._ended[how] += 1
            self._refresh()

    def _refresh(self) -> None:
        counts = f"{self._ended['kept']} kept, {self._ended['dropped']} dropped"
        self._show_status("\n  ".join([counts, *self._steps.values()]))


def _tell_line(sha: str, word: str, text: str) -> None:
    first_line = text.partition("\n")[0]
    tell(f"{sha[:8]}  {word:7}  {first_line}"[:_MAX_LINE_CHARACTERS])


def emit_case(case: "Case", **facts: object) -> None:
    """Print the line of a case that has been written."""
    emit("case", {"case_id": case.id, "folder": case.folder, "case_digest": case.digest, **facts})


def show_outcome(outcome: "Outcome", *, jsonl: bool) -> None:
    """Print the `mine` line, or the same for a person."""
    from codegenie.benches.fairness.screen import doubts_about
    from codegenie.benches.signing import bench_options
    from codegenie.mining.miner import MAX_DROPS_IN_A_ROW

    dropped = dict(Counter(drop.reason for drop in outcome.drops).most_common())
    sealed = sum(case.has_sealed_check for case in outcome.kept)
    doubtful = sum(bool(doubts_about(case)) for case in outcome.kept)
    if outcome.gave_up:
        tell(f"Stopped, since the last {MAX_DROPS_IN_A_ROW} commits were all dropped. Run it again to go on.")
    if jsonl:
        facts = {"task_class": outcome.bench.name, "folder": outcome.bench, "settings": outcome.settings_file}
        counts = {"kept": len(outcome.kept), "sealed": sealed, "doubtful": doubtful, "dropped": dropped}
        emit("mine", {**facts, **counts, "advice": outcome.advice, "drops": list(map(asdict, outcome.drops))})
        return
    candidates = counted(len(outcome.kept) + len(outcome.drops), "candidate commit")
    lines = ["", f"{counted(len(outcome.kept), 'case')} in {outcome.bench}, from {candidates}."]
    if outcome.kept:
        lines.append(f"{sealed} sealed, and {doubtful} with a doubtful instruction.")
    if dropped:
        lines.append("Dropped: " + ", ".join(f"{count} {reason}" for reason, count in dropped.items()) + ".")
    lines.append(outcome.advice or f"What was inferred is in {outcome.settings_file}.")
    if outcome.kept:
        options = bench_options(outcome.bench)
        lines += [
            "",
            "Next:",
            f"  codegenie case review {options}",
            f"  codegenie run {options} --sut oracle",
        ]
    print(visible("\n".join(lines)))
