"""Is a bench well-formed? Where loading stops at the first fault, this finds them all."""

import ast
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from codegenie.benches import declarations, signing
from codegenie.benches.bench import BenchRubric, bare_rubric, bench_image, with_shared
from codegenie.benches.cases import Case, case_folders, id_faults, load_case
from codegenie.benches.catalog import BUNDLED, find_bench
from codegenie.benches.config import BenchConfig, read_bench_config
from codegenie.benches.suts import load_sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import BenchInvalid, BenchNotFound, CodegenieError
from codegenie.sandbox.base import DEFAULT_IMAGE

HELD_OUT_FLOOR = 5
VALID_FOR_DAYS = 90

_REQUIRED = {
    "registration.py": "Write it, with one @register_task_class(NAME, min_cases_for_promotion={...}).",
    "rubric.py": "Write it: def score(case, harness_output).",
    "breakdown_keys.py": "Write it: class BreakdownKey(StrEnum), with the keys that a score may carry.",
    "failure_modes.yaml": "Write it: each code with its severity and description, or {} for none.",
    "README.md": "Write it: what the bench measures, and where its cases come from.",
}


@dataclass(frozen=True)
class LintFinding:
    """One fault. Only an error fails `codegenie lint`."""

    rule: str
    file: Path
    problem: str
    remedy: str
    severity: Literal["error", "warning"] = "error"


def needs_held_out(tier: str) -> bool:
    """Whether a tier is silver or above. Bronze is the lowest that there is."""
    return tier != "bronze"


def benches_to_lint(task_class: str | None, root: Path | None) -> list[Path]:
    """The named bench, or all under the root. One that has lost the files that mark a bench is included."""
    marks = [*_REQUIRED.keys() - {"README.md"}, "cases"]
    for place in [root] if root else [Path("bench"), BUNDLED]:
        named = (path for path in sorted(place.glob("*")) if task_class in (None, path.name))
        if found := [path for path in named if any(os.path.exists(path / mark) for mark in marks)]:
            return found
    if task_class is None and root and root.is_dir():
        raise BenchNotFound(
            f"{root} holds no bench.", "Give --bench-root the folder that holds your benches."
        )
    return [find_bench(task_class, root)]


def lint_bench(folder: Path, today: date) -> list[LintFinding]:
    """Every fault of the bench in `folder`. None of its code is run."""
    found = list(missing_files(folder))
    minimums: Mapping[str, int] | None = None
    config = BenchConfig()
    with _noting(found, "registration", folder / "registration.py"):
        minimums = declarations.read_registration(folder).min_cases_for_promotion
    with _noting(found, "bench-config", folder / "bench.toml"):
        config = read_bench_config(folder)
    for rule, path, load in _loaders(folder, config):
        with _noting(found, rule, path):
            load()
    folders, cases = _cases(folder, config, found)
    found += [*wrong_ids(cases), *unvalidated(cases, today), *unknown_default_sut(folder, config)]
    with _noting(found, "digests", folder / "cases" / "digests.yaml"):
        found += wrong_digests(folder, cases) if folders else ()
    if minimums is not None:
        found += too_few_cases(folder, minimums, len(folders))
        found += too_few_held_out(folder, minimums, cases, len(folders) - len(cases))
    return found


def missing_files(folder: Path) -> Iterator[LintFinding]:
    """The files that every bench has."""
    for name, remedy in _REQUIRED.items():
        if not (path := folder / name).is_file():
            yield LintFinding("required-file", path, f"{path} is missing.", remedy)


def too_few_cases(folder: Path, minimums: Mapping[str, int], count: int) -> Iterator[LintFinding]:
    """A bench must be able to carry its lowest tier."""
    path = folder / "registration.py"
    if not minimums:
        problem = f"{path} registers no tier, so no SUT can be promoted on this bench."
        yield LintFinding(
            "case-count", path, problem, 'Add min_cases_for_promotion={"bronze": 10}.', "warning"
        )
        return
    tier = "bronze" if "bronze" in minimums else min(minimums, key=minimums.__getitem__)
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
    """From silver up, some cases must be kept from SUT authors. An unread case may be one of them."""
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
    """Ids are unique, and equal to their folders' names."""
    for fault in id_faults(list(cases)):
        named = (c for c in reversed(cases) if f"{c.folder} " in fault.problem or _toml(c) in fault.problem)
        yield LintFinding("case-id", Path(_toml(next(named))), fault.problem, fault.remedy)


def wrong_digests(folder: Path, cases: Sequence[Case]) -> Iterator[LintFinding]:
    """case.toml, digests.yaml and the files agree."""
    index, sign = folder / "cases" / "digests.yaml", f"`{signing.sign_command(folder)}`"
    if not index.exists():
        yield LintFinding("required-file", index, f"{index} is missing.", f"Write it with {sign}.")
        cases = [case for case in cases if case.spec.case_digest not in (None, case.digest)]
    at_fault = {case.id: case.folder / "case.toml" for case in cases if case.spec.case_digest != case.digest}
    for case_id, fault in signing.mismatches(folder, list(cases)).items():
        remedy = f"If you did not mean the change, restore the files. If you did, run {sign}."
        yield LintFinding("digests", at_fault.get(case_id, index), f"Case {case_id}: {fault}.", remedy)


def unvalidated(cases: Sequence[Case], today: date) -> Iterator[LintFinding]:
    """A case that nobody has looked at for long may no longer say what it meant."""
    for case in cases:
        if (days := (today - case.spec.last_validated_at).days) > VALID_FOR_DAYS:
            yield LintFinding(
                "last-validated",
                case.folder / "case.toml",
                f"Case {case.id} was last validated {days} days ago, more than {VALID_FOR_DAYS}.",
                f"Check that it still holds, then write last_validated_at = {today}. No digest changes.",
                "warning",
            )


def unknown_default_sut(folder: Path, config: BenchConfig) -> Iterator[LintFinding]:
    """`default_sut` is something that `--sut` would take."""
    name, known = config.default_sut, [*(path.parent.name for path in _suts(folder)), "noop", "oracle"]
    if (
        name is not None
        and name not in known
        and not Path(name.removesuffix("sut.toml"), "sut.toml").exists()
    ):
        problem = f"The default_sut {name!r} does not exist{did_you_mean(name, known)}."
        yield LintFinding(
            "bench-config", folder / "bench.toml", problem, f"Choose one of {', '.join(known)}."
        )


def _loaders(folder: Path, config: BenchConfig) -> Iterator[tuple[str, Path, Callable[[], object]]]:
    yield "breakdown-keys", folder / "breakdown_keys.py", partial(declarations.read_breakdown_keys, folder)
    yield "taxonomy", folder / "failure_modes.yaml", partial(declarations.read_taxonomy, folder)
    yield "rubric", folder / "rubric.py", partial(_require_score, folder / "rubric.py")
    yield "bench-files", folder, lambda: bench_image(folder, config, bare_rubric(folder))
    for path in _suts(folder):
        yield "sut", path, partial(load_sut, path.parent, path.parent.name)


def _cases(folder: Path, config: BenchConfig, found: list[LintFinding]) -> tuple[list[Path], list[Case]]:
    folders, cases = [], []
    with _noting(found, "case", folder / "cases"):
        folders = case_folders(folder)
    for path in folders:
        with _noting(found, "case", path / "case.toml"):
            cases.append(load_case(path))
            with_shared(cases[-1], config, BenchRubric({}, frozenset(), {}, None), DEFAULT_IMAGE)
    return folders, cases


def _require_score(path: Path) -> None:
    nodes = list(ast.walk(declarations.parse_python(path)))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    if not bound & {"score", "*"}:
        raise BenchInvalid(f"{path} does not define score.", "Write def score(case, harness_output).")


def _suts(folder: Path) -> list[Path]:
    return sorted(folder.glob("suts/*/sut.toml"))


def _toml(case: Case) -> str:
    return str(case.folder / "case.toml")


@contextmanager
def _noting(found: list[LintFinding], rule: str, file: Path) -> Iterator[None]:
    """Turn a loader's error into a finding, unless the file is already known to be missing."""
    try:
        yield
    except CodegenieError as error:
        if not any(known.rule == "required-file" and known.file == file for known in found):
            found.append(LintFinding(rule, file, error.problem, error.remedy))
    except OSError as error:
        found.append(
            LintFinding(rule, file, f"Cannot read {error.filename}: {error.strerror}.", "Make it readable.")
        )
