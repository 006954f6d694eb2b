"""The commands of `import`, which make a bench of a public benchmark or of advisories."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from codegenie.cli.mining import Rewriting
from codegenie.cli.options import CACHE, CacheDir, Containers, Output, RemoveImages, command
from codegenie.cli.output import tell
from codegenie.core.errors import CodegenieError
from codegenie.report.jsonl import emit
from codegenie.report.text import visible

if TYPE_CHECKING:
    from codegenie.importing.importer import Imported, Skipped, Validation
    from codegenie.importing.source import Source

_MAX_PROGRESS_CHARACTERS = 160

app = typer.Typer()
import_app = typer.Typer(no_args_is_help=True, help="Make a bench of a public benchmark, or of advisories.")
app.add_typer(import_app, name="import")


@dataclass
class Selection:
    """The options that say what is imported, and where to."""

    task_class: Annotated[
        str | None,
        Option(metavar="NAME", help="The bench, made if need be. [default: the name of the file or folder]"),
    ] = None
    bench_root: Annotated[Path, Option(metavar="DIR", help="The folder of benches.")] = Path("bench")
    cases: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Only tasks whose ids match. Repeat it, or use commas.")
    ] = None
    licence: Annotated[
        str | None, Option(metavar="TEXT", help="The tasks' licence, to record. [default: what can be found]")
    ] = None

    def bench_name(self, default: str) -> str:
        """Return the name that was given, or else a usable form of `default`."""
        from codegenie.mining.benches import as_name

        return self.task_class or as_name(default)


@dataclass
class Validating(Containers):
    """The options that say whether and how each case is tried before it is admitted."""

    validate: Annotated[
        bool, Option("--validate", help="Admit a case only if its reference passes and doing nothing fails.")
    ] = False
    remove_images: RemoveImages = False
    cache_dir: CacheDir = CACHE

    def open(self, stack: ExitStack) -> "Validation | None":
        """Open a runner, if cases are to be validated."""
        from codegenie.importing.importer import Validation

        if not self.validate:
            return None
        runner = stack.enter_context(self.runner(self.cache_dir))
        runner.removes_images = self.remove_images
        return Validation(runner, self.caps(), self.concurrency)


@command(import_app)
def swebench(
    file: Annotated[Path, Argument(help="The rows, as JSON, JSON Lines or Parquet.")],
    selection: Selection,
    validating: Validating,
    output: Output,
    image: Annotated[
        str | None,
        Option(metavar="TEMPLATE", help="An image's name with {instance_id}, in place of the official one."),
    ] = None,
) -> None:
    """Make a case of each row of a SWE-bench dataset."""
    from codegenie.importing.swebench.source import read_source

    name = selection.bench_name(file.stem)
    source = read_source(file, name, selection.cases or (), image, selection.licence)
    _import(source, selection.bench_root, validating, output, run_flags="--remove-images")


@command(import_app)
def harbor(
    folder: Annotated[Path, Argument(metavar="DIR", help="A task, or a folder of tasks.")],
    selection: Selection,
    validating: Validating,
    output: Output,
) -> None:
    """Make a case of each task of Harbor or Terminal-Bench that fits."""
    from codegenie.importing.harbor.source import read_source

    name = selection.bench_name(folder.resolve().name)
    source = read_source(folder, name, selection.cases or (), selection.licence)
    _import(source, selection.bench_root, validating, output, run_flags="--allow-build")


@command(import_app)
def osv(
    path: Annotated[Path, Argument(help="An advisory in the OSV format, or a folder of them.")],
    selection: Selection,
    containers: Containers,
    rewriting: Rewriting,
    output: Output,
    recipes: Annotated[
        Path | None, Option(metavar="DIR", help="Make only the cases of these recipes, with their own tests.")
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Also write recipes for `pairs harvest` to this new file.")
    ] = None,
    cache_dir: CacheDir = CACHE,
) -> None:
    """Make validated cases in which a library is to be repaired."""
    from codegenie.importing.osv.source import read_source

    if pairs and pairs.exists():
        raise CodegenieError(f"{pairs} already exists.", "Give --pairs the name of a new file.")
    name = selection.bench_name(path.stem if path.is_file() else path.resolve().name)
    validating = Validating(**asdict(containers), validate=True, cache_dir=cache_dir)
    with rewriting.rewriter() as rewriter:
        source = read_source(path, name, selection.cases or (), selection.licence, recipes, rewriter)
        imported = _import(source, selection.bench_root, validating, output, run_flags="")
    if pairs:
        from codegenie.importing.osv.pairs import write_pair_recipes

        count = write_pair_recipes(pairs, [case.folder for case in imported])
        tell(f"{count:,} of the {len(imported):,} gave a pair, which needs a CWE and a fix in one function.")


def _import(
    source: "Source", root: Path, validating: Validating, output: Output, run_flags: str
) -> list["Imported"]:
    from codegenie.importing.importer import Skipped, import_cases

    imported: list[Imported] = []
    skipped: dict[str, str] = {}

    def announce(outcome: "Imported | Skipped") -> None:
        if isinstance(outcome, Skipped):
            skipped[outcome.name] = outcome.reason
            word = f"skipped   {outcome.name}: {outcome.reason}"[:_MAX_PROGRESS_CHARACTERS]
        else:
            imported.append(outcome)
            word = f"imported  {outcome.case_id}"
            if output.jsonl:
                emit("case", asdict(outcome))
        if validating.validate:
            tell(f"[{len(imported) + len(skipped)}/{len(source.candidates)}] {word}")

    with ExitStack() as stack:
        import_cases(root, source, validating.open(stack), announce)
    bench = root / source.bench.name
    lines = [f"skipped {name}: {reason}".replace("\n", " ") for name, reason in skipped.items()]
    if imported:
        lines += _next_steps(bench, run_flags, validated=validating.validate)
    lines.append(f"{len(imported):,} of {len(source.candidates):,} imported.")
    if output.jsonl:
        facts = {
            "task_class": bench.name,
            "folder": bench,
            "source": source.origin,
            "licence": source.licence,
        }
        counts = {
            "validated": validating.validate,
            "total": len(source.candidates),
            "imported": len(imported),
        }
        emit("import", {**facts, **counts, "skipped": skipped})
        tell("\n".join(lines))
    else:
        print(visible("\n".join(lines)))
    if not imported:
        raise CodegenieError("No task gave a case.", "The reasons stand above.")
    return imported


def _next_steps(bench: Path, run_flags: str, *, validated: bool) -> list[str]:
    from codegenie.benches.signing import bench_options

    options = f"{bench_options(bench)} {run_flags}".strip()
    lines = ["", f"The cases are in {bench}. Next: codegenie run {options} --sut NAME"]
    if not validated:
        lines.append(
            "None has been run. With --validate, an import admits only those that work on your engine."
        )
    return lines
