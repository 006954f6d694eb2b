"""Finding every fault of a bench, where loading stops at the first. Each rule is one function."""

import ast
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from codegenie.benches import declarations, signing
from codegenie.benches.bench import BenchReading, Fault, read_bench, try_reading
from codegenie.benches.cases import Case, id_faults
from codegenie.benches.catalog import BUNDLED, find_bench
from codegenie.benches.copies import originals_of
from codegenie.benches.fairness.screen import doubts_about
from codegenie.benches.suts import bundled_suts, folder_of_sut, known_suts, load_sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.environment import SOLVE_SCRIPT
from codegenie.core.errors import BenchInvalid, BenchNotFound
from codegenie.core.files import read_text
from codegenie.core.tree import below

HELD_OUT_FLOOR = 5
VALID_FOR_DAYS = 90

_REQUIRED_FILES = {
    "registration.py": "Write it, with one @register_task_class(NAME, min_cases_for_promotion={...}).",
    "README.md": "Write it: what the bench measures, and where its cases come from.",
}
_NEVER_EMPTY = {
    "bench.toml": ("bench-config", "Restore what it held, or remove it."),
    "failure_modes.yaml": (
        "taxonomy",
        "Restore what it held, or write {} if the rubric has no failure codes.",
    ),
}
_MISNAMED_SCRIPTS = (SOLVE_SCRIPT, "solution.sh", f"{SOLVE_SCRIPT}.txt")  # in any letter case
_MARKS_OF_A_BENCH = ("registration.py", "cases", *declarations.RUBRIC_FILES)


@dataclass(frozen=True)
class LintFinding:
    """One fault of a bench. Only an error fails `codegenie lint`."""

    rule: str
    file: Path
    problem: str
    remedy: str
    severity: Literal["error", "warning"] = "error"


def needs_held_out(tier: str) -> bool:
    """Say whether a tier needs held-out cases. Every tier above bronze, the lowest, does."""
    return tier != "bronze"


def benches_to_lint(task_class: str | None, root: Path | None) -> list[Path]:
    """Return the named bench, or all benches under the root. A bench that has lost files is included."""
    roots = [Path("bench"), BUNDLED]
    if root:
        roots = [root]
    for place in roots:
        named = [path for path in sorted(place.glob("*")) if task_class in (None, path.name)]
        benches = [path for path in named if _looks_like_a_bench(path)]
        if benches:
            return benches
    if task_class is None and root and root.is_dir():
        raise BenchNotFound(
            f"{root} holds no bench.", "Give --bench-root the folder that holds your benches."
        )
    return [find_bench(task_class, root)]


def _looks_like_a_bench(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _MARKS_OF_A_BENCH)


def lint_bench(folder: Path, today: date) -> list[LintFinding]:
    """Return every fault of the bench in `folder`. None of its code is run."""
    reading = read_bench(folder)
    written: Mapping[str, Case | Fault] = {}
    if not isinstance(reading.written_cases, Fault):
        written = reading.written_cases
    cases = [case for case in written.values() if isinstance(case, Case)]

    findings = list(missing_files(folder))
    missing = {finding.file for finding in findings}
    findings += [finding for finding in unreadable_parts(reading) if finding.file not in missing]
    findings += empty_files(folder)
    findings += wrong_ids(cases)
    findings += copies(reading)
    findings += unvalidated(cases, today)
    findings += unknown_default_sut(reading)
    findings += unused_fixes(cases)
    findings += doubtful_instructions(cases)
    if written:
        findings += wrong_digests(folder, cases)
    if not isinstance(reading.task_class, Fault):
        minimums = reading.task_class.min_cases_for_promotion
        findings += too_few_cases(folder, minimums, len(written))
        findings += too_few_held_out(folder, minimums, cases, unread=len(written) - len(cases))
    return findings


def missing_files(folder: Path) -> Iterator[LintFinding]:
    """A bench has a registration, a README, and either all files of a rubric or none."""
    for name, remedy in _REQUIRED_FILES.items():
        path = folder / name
        if not path.is_file():
            yield LintFinding("required-file", path, f"{path} is missing.", remedy)
    errors = try_reading(partial(declarations.missing_rubric_files, folder))
    if isinstance(errors, Fault):  # The folder cannot be listed, which `unreadable_parts` reports.
        return
    for path, error in errors.items():
        yield LintFinding("required-file", path, error.problem, error.remedy)


def unreadable_parts(reading: BenchReading) -> Iterator[LintFinding]:
    """Every part of a bench can be read. A fault that spoils several parts is reported once."""
    reported: set[Fault] = set()
    for rule, file, part in _parts(reading):
        if isinstance(part, Fault) and part not in reported:
            reported.add(part)
            yield LintFinding(rule, file, part.problem, part.remedy)


def _parts(reading: BenchReading) -> Iterator[tuple[str, Path, object]]:
    """Yield each part of a bench, after the rule and the file that its fault is reported under."""
    folder = reading.folder
    yield "registration", folder / "registration.py", reading.task_class
    yield "bench-config", folder / "bench.toml", reading.config
    yield "bench-config", folder / "bench.toml", reading.gateway
    rubric = folder / "rubric.py"
    if any(os.path.lexists(folder / name) for name in declarations.RUBRIC_FILES):
        yield "breakdown-keys", folder / "breakdown_keys.py", reading.breakdown_keys
        yield "taxonomy", folder / "failure_modes.yaml", reading.taxonomy
        yield "rubric", rubric, try_reading(partial(_require_score, rubric))
    else:
        yield "rubric", rubric, reading.has_rubric
    yield "bench-files", folder, reading.rubric_files
    yield "bench-files", folder, reading.image
    for name, path in bundled_suts(folder).items():
        yield "sut", path / "sut.toml", try_reading(partial(load_sut, path, name))
    yield "case", folder / "cases", reading.completed_cases
    if not isinstance(reading.completed_cases, Fault):
        for name, case in reading.completed_cases.items():
            yield "case", folder / "cases" / name / "case.toml", case


def _require_score(rubric: Path) -> None:
    names = set()
    for node in ast.walk(declarations.parse_python(rubric)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    if "score" not in names and "*" not in names:
        raise BenchInvalid(f"{rubric} does not define score.", "Write def score(case, harness_output).")


def empty_files(folder: Path) -> Iterator[LintFinding]:
    """A file of settings holds some. One that was emptied by accident still loads, and changes grades."""
    for name, (rule, remedy) in _NEVER_EMPTY.items():
        path = folder / name
        text = try_reading(partial(read_text, path, BenchInvalid))
        if isinstance(text, Fault):  # Other rules report a file that is unreadable, or should be there.
            continue
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if not lines:
            yield LintFinding(rule, path, f"{path} is empty.", remedy)
        elif all(line.startswith("#") for line in lines):
            yield LintFinding(rule, path, f"{path} is empty but for comments.", remedy, "warning")


def copies(reading: BenchReading) -> Iterator[LintFinding]:
    """No two cases pose the same problem."""
    if isinstance(reading.completed_cases, Fault):
        return
    cases = {case.id: case for case in reading.completed_cases.values() if isinstance(case, Case)}
    for copy, original in originals_of(cases.values()).items():
        yield LintFinding(
            "copy",
            cases[copy].folder / "case.toml",
            f"Case {copy} is a copy of {original}, with the same input and instruction or checks.",
            "Remove it, or make it another problem. A verdict counts the two as one case.",
        )


def too_few_cases(folder: Path, minimums: Mapping[str, int], count: int) -> Iterator[LintFinding]:
    """A bench has enough cases for its lowest tier."""
    path = folder / "registration.py"
    if not minimums:
        problem = f"{path} registers no tier, so no SUT can be promoted on this bench."
        remedy = 'Add min_cases_for_promotion={"bronze": 10}.'
        yield LintFinding("case-count", path, problem, remedy, "warning")
        return
    tier = "bronze"
    if tier not in minimums:
        tier = min(minimums, key=lambda name: minimums[name])
    if count < minimums[tier]:
        yield LintFinding(
            "case-count",
            path,
            f"{path} asks for {minimums[tier]} cases at {tier}, its lowest tier, and the bench has {count}.",
            f"Add {minimums[tier] - count} more with `codegenie case new`, or lower that minimum.",
        )


def too_few_held_out(
    folder: Path, minimums: Mapping[str, int], cases: Sequence[Case], unread: int
) -> Iterator[LintFinding]:
    """From silver up, some cases are kept from SUT authors. An unreadable case may be one of them."""
    count = sum(case.spec.curation_class == "held-out" for case in cases)
    tier = next(filter(needs_held_out, minimums), None)
    if tier and count + unread < HELD_OUT_FLOOR:
        yield LintFinding(
            "held-out-floor",
            folder / "cases",
            f"The bench registers {tier}, which needs {HELD_OUT_FLOOR} held-out cases, and it has {count}.",
            f'Add {HELD_OUT_FLOOR - count} more with curation_class = "held-out", or register only bronze.',
        )


def wrong_ids(cases: Sequence[Case]) -> Iterator[LintFinding]:
    """The ids of cases are unique, and equal to their folders' names."""
    for case, error in id_faults(cases):
        yield LintFinding("case-id", case.folder / "case.toml", error.problem, error.remedy)


def wrong_digests(folder: Path, cases: Sequence[Case]) -> Iterator[LintFinding]:
    """The digests in case.toml and in digests.yaml are those of the files."""
    index = folder / "cases" / "digests.yaml"
    sign = f"`{signing.sign_command(folder)}`"
    if not os.path.exists(index):
        yield LintFinding("required-file", index, f"{index} is missing.", f"Write it with {sign}.")
        # That finding covers every case but those that were edited after they were signed.
        cases = [case for case in cases if case.spec.case_digest not in (None, case.digest)]
    mismatches = try_reading(partial(signing.mismatches, folder, cases))
    if isinstance(mismatches, Fault):
        yield LintFinding("digests", index, mismatches.problem, mismatches.remedy)
        return
    at_fault = {case.id: case.folder / "case.toml" for case in cases if case.spec.case_digest != case.digest}
    remedy = f"If you did not mean the change, restore the files. If you did, run {sign}."
    for case_id, mismatch in mismatches.items():
        yield LintFinding("digests", at_fault.get(case_id, index), f"Case {case_id}: {mismatch}.", remedy)


def unvalidated(cases: Sequence[Case], today: date) -> Iterator[LintFinding]:
    """Each case was validated lately. One that nobody has looked at for long may have gone wrong."""
    for case in cases:
        days = (today - case.spec.last_validated_at).days
        if days > VALID_FOR_DAYS:
            yield LintFinding(
                "last-validated",
                case.folder / "case.toml",
                f"Case {case.id} was last validated {days} days ago, more than {VALID_FOR_DAYS}.",
                f"Check that it still holds, then write last_validated_at = {today}. No digest changes.",
                "warning",
            )


def unused_fixes(cases: Sequence[Case]) -> Iterator[LintFinding]:
    """All of a case's reference fix reaches the oracle, which runs expected/solve.sh in place of the rest."""
    for case in cases:
        expected = case.folder / "expected"
        for path in case.expected:
            if path != SOLVE_SCRIPT and path.lower() in _MISNAMED_SCRIPTS:
                problem = f"{expected / path} is not run by the oracle."
                remedy = f"If it is the reference fix, move it to {expected / SOLVE_SCRIPT}."
                yield LintFinding("reference-fix", expected / path, problem, remedy, "warning")
        if SOLVE_SCRIPT not in case.expected:
            continue
        has_files_too = below(case.expected, "solution") or case.spec.solution_removes
        if has_files_too and b"solution" not in case.expected[SOLVE_SCRIPT].read():
            yield LintFinding(
                "reference-fix",
                expected / SOLVE_SCRIPT,
                f"Case {case.id} has two reference fixes, and the oracle only runs {SOLVE_SCRIPT}.",
                "Remove one of them, or let the script copy from $SUT_DIR/solution.",
                "warning",
            )


def doubtful_instructions(cases: Sequence[Case]) -> Iterator[LintFinding]:
    """The instruction of a case from a commit says enough, and not too much."""
    remedy = (
        "Read it in `codegenie case review`. Mend it, or write reviewed = true under [metadata]. Then sign."
    )
    for case in cases:
        for doubt in doubts_about(case):
            problem = f"The instruction of {case.id} is doubtful: {doubt.detail}."
            yield LintFinding("fairness", case.folder / "case.toml", problem, remedy, "warning")


def unknown_default_sut(reading: BenchReading) -> Iterator[LintFinding]:
    """The `default_sut` of bench.toml is something that `--sut` would take."""
    name = reading.default_sut
    known = known_suts(reading.folder)
    if name is None or name in known or folder_of_sut(reading.folder, name):
        return
    problem = f"The default_sut {name!r} does not exist{did_you_mean(name, known)}."
    remedy = f"Choose one of {', '.join(known)}."
    yield LintFinding("bench-config", reading.folder / "bench.toml", problem, remedy)
