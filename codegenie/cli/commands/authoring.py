"""The commands that write benches and cases: `init`, and those under `case`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from codegenie.cli.mining import Progress, Rewriting, emit_case, show_outcome
from codegenie.cli.options import (
    CACHE,
    BenchSelection,
    CacheDir,
    CaseGlobs,
    IsolationClass,
    Output,
    TaskClassName,
    command,
    finite,
)
from codegenie.core.errors import BenchNotFound, CodegenieError
from codegenie.report.text import counted, visible

if TYPE_CHECKING:
    from codegenie.authoring.trial import SortedTests
    from codegenie.benches.cases import Case

app = typer.Typer()
case_app = typer.Typer(
    help="Add cases to a bench, and look at them.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(case_app, name="case")

ROOT = Path("bench")
OwnRoot = Annotated[Path, Option(metavar="DIR", help="The folder of benches.")]
Repo = Annotated[Path, Argument(metavar="REPO", help="The folder of a git repository.")]
TestCommand = Annotated[
    str | None,
    Option(
        metavar="COMMAND",
        help="Runs the tests, with a known runner or writing JUnit XML to $OUT_DIR. [default: inferred]",
    ),
]
Group = Annotated[str | None, Option(metavar="NAME", help="The group. [default: the repository's name]")]
Repeats = Annotated[
    int, Option(min=1, max=100, metavar="K", help="Run each side K times, to find flaky tests.")
]
AllowBuild = Annotated[
    bool, Option("--allow-build", help="Build the bench's Dockerfile, as root and with a network.")
]


@command(app)
def init(
    name: Annotated[str, Argument(metavar="NAME", help="The task class, and the name of its folder.")],
    output: Output,
    bench_root: OwnRoot = ROOT,
) -> None:
    """Write a new bench that runs as it stands."""
    from codegenie.authoring.scaffold import init_bench
    from codegenie.report.jsonl import emit

    bench = init_bench(bench_root, name)
    if output.jsonl:
        emit("bench", {"task_class": name, "folder": bench})
        return
    print(visible(f"Wrote {bench}, with one case and a SUT that solves it. Next:"))
    for words in ("run", "case new", "case mine REPO"):
        print(visible(f"  {_command_for(bench, words)}"))


@command(case_app)
def new(
    output: Output,
    case_id: Annotated[
        str | None, Argument(metavar="[ID]", help="The case's id. [default: the next number]")
    ] = None,
    task_class: TaskClassName = None,
    bench_root: OwnRoot = ROOT,
) -> None:
    """Add a small, signed case to edit."""
    from codegenie.authoring.scaffold import new_case

    bench = _own_bench(task_class, bench_root)
    case = new_case(bench, case_id)
    if output.jsonl:
        emit_case(case)
        return
    print(visible(f"Wrote {case.folder}. Edit its case.toml, input/ and expected/, then:"))
    print(visible(f"  {_command_for(bench, 'sign')}\n  {_command_for(bench, 'audit')} --cases {case.id}"))


@command(case_app)
def from_commit(
    repo: Repo,
    commit: Annotated[str, Argument(metavar="COMMIT", help="A commit that fixed something and tests it.")],
    output: Output,
    rewriting: Rewriting,
    test_cmd: TestCommand = None,
    case_id: Annotated[
        str | None, Option(metavar="ID", help="[default: the next number, and words of the subject]")
    ] = None,
    instruction: Annotated[
        str | None, Option(metavar="TEXT", help="What the SUT is asked. [default: the commit's message]")
    ] = None,
    test_path: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Which files are tests. Repeat it. [default: the usual names]"),
    ] = None,
    image: Annotated[
        str | None, Option(metavar="NAME", help="The case's image. [default: the bench's]")
    ] = None,
    wheels: Annotated[
        Path | None, Option(metavar="FILE", help="Requirements with hashes, to install once for the case.")
    ] = None,
    runner: Annotated[
        Literal["pytest", "unittest", "cargo", "go", "tap", "junit"] | None,
        Option(case_sensitive=False, help="What reports the tests. [default: the one that --test-cmd names]"),
    ] = None,
    setup: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="Runs once on the input; '' for none. [default: for Python, installs the project]",
        ),
    ] = None,
    env: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A variable for the setup, the SUT and the tests. Repeat it."),
    ] = None,
    workdir: Annotated[
        str | None, Option(metavar="DIR", help="The workspace's folder in the image. [default: the bench's]")
    ] = None,
    group: Group = None,
    timeout: Annotated[
        float | None,
        Option(
            min=0.001,
            max=86_400,
            callback=finite,
            metavar="S",
            help="The most seconds for the tests. [default: ten times what they take]",
        ),
    ] = None,
    repeats: Repeats = 3,
    isolation: IsolationClass = "container",
    allow_build: AllowBuild = False,
    task_class: TaskClassName = None,
    bench_root: OwnRoot = ROOT,
) -> None:
    """Make a case of a fix. The parent is the input, and the commit's tests are hidden."""
    from rich.console import Console

    from codegenie.mining.from_commit import Request, case_from_commit
    from codegenie.runner import Runner

    bench = _own_bench(task_class, bench_root)
    request = Request(
        repo=repo,
        commit=commit,
        test_cmd=test_cmd,
        case_id=case_id,
        instruction=instruction,
        test_paths=test_path or (),
        image=image,
        wheels=wheels,
        timeout_s=timeout,
        repeats=repeats,
        runner=runner,
        setup=setup,
        env=_variables(env or []),
        group=group,
        workdir=workdir,
    )
    with (
        rewriting.rewriter() as rewriter,
        Runner(isolation=isolation, allow_build=allow_build) as harness,
        Console(stderr=True).status("Reading the commit") as status,
    ):
        case, tests = case_from_commit(harness, bench, request, status.update, rewriter)
    if output.jsonl:
        emit_case(case, commit_sha=case.spec.commit_sha, instruction=case.spec.instruction, **asdict(tests))
    else:
        print(visible(_summary(bench, case, tests)))


@command(case_app)
def mine(
    repo: Repo,
    output: Output,
    rewriting: Rewriting,
    limit: Annotated[
        int, Option(min=1, metavar="N", help="Stop once the repository has given N cases.")
    ] = 100,
    since: Annotated[
        datetime | None, Option(metavar="DATE", formats=["%Y-%m-%d"], help="Only commits from this day on.")
    ] = None,
    test_cmd: TestCommand = None,
    image: Annotated[str | None, Option(metavar="NAME", help="The cases' image. [default: inferred]")] = None,
    group: Group = None,
    repeats: Repeats = 1,
    concurrency: Annotated[
        int | None,
        Option(min=1, max=1024, metavar="N", help="Commits at once. [default: by the engine's CPUs]"),
    ] = None,
    isolation: IsolationClass = "container",
    allow_build: AllowBuild = False,
    cache_dir: CacheDir = CACHE,
    task_class: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The bench, made if need be. [default: your only one, or the repository's name]",
        ),
    ] = None,
    bench_root: OwnRoot = ROOT,
) -> None:
    """Make validated cases of a repository's history. Run it again to go on."""
    from rich.console import Console

    from codegenie.mining import miner
    from codegenie.runner import Runner

    request = miner.MineRequest(
        repo=repo,
        bench_root=bench_root,
        task_class=task_class,
        group=group,
        limit=limit,
        since=since.date() if since else None,
        test_cmd=test_cmd,
        image=image,
        repeats=repeats,
        concurrency=concurrency,
    )
    with (
        rewriting.rewriter() as rewriter,
        Runner(isolation=isolation, allow_build=allow_build, cache_dir=cache_dir) as harness,
        Console(stderr=True).status("Reading the history") as status,
    ):
        outcome = miner.mine(harness, request, Progress(status.update, jsonl=output.jsonl), rewriter)
    show_outcome(outcome, jsonl=output.jsonl)
    if not outcome.kept:
        remedy = (
            outcome.advice or "A commit must change both code and tests, and its tests must fail without it."
        )
        raise CodegenieError(f"{repo} gave no case.", remedy)


@command(case_app)
def review(
    selection: BenchSelection,
    cases: CaseGlobs = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page.")] = Path("review.html"),
) -> None:
    """Write a page with each instruction, its tests and its fix."""
    from codegenie.benches.bench import load_bench
    from codegenie.core.files import replacing
    from codegenie.report.review import render_review

    bench = load_bench(selection.folder(), signed=False)
    page = render_review(bench.task_class.name, bench.select(cases or ()))
    with replacing(output) as file:
        file.write(page.encode())
    print(visible(f"Wrote {output}."))


@command(case_app)
def unpack(
    cases: Annotated[list[str], Argument(metavar="GLOB...", help="The ids of the cases.")],
    task_class: TaskClassName = None,
    bench_root: OwnRoot = ROOT,
) -> None:
    """Write mined cases into their own folders, to edit them."""
    from codegenie.benches import unpacking
    from codegenie.benches.bench import load_bench

    bench = load_bench(_own_bench(task_class, bench_root))
    for case in bench.select(cases):
        unpacking.unpack(bench.folder, case)
        print(visible(f"{case.folder} holds all of its case."))


def _variables(assignments: list[str]) -> dict[str, str]:
    variables = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise typer.BadParameter(f"write {assignment!r} as NAME=VALUE", param_hint="--env")
        variables[name] = value
    return variables


def _own_bench(task_class: str | None, root: Path) -> Path:
    """Find one of the user's own benches. The bundled ones belong to the installation, and take no cases."""
    from codegenie.benches.catalog import find_bench

    if not root.is_dir():
        raise BenchNotFound(f"The folder {root} does not exist.", "Start a bench with `codegenie init NAME`.")
    return find_bench(task_class, root)


def _command_for(bench: Path, words: str) -> str:
    """Return a codegenie command, with the options that select this bench."""
    from codegenie.benches.signing import bench_options

    return f"codegenie {words} {bench_options(bench)}"


def _summary(bench: Path, case: "Case", tests: "SortedTests") -> str:
    lines = [f"Wrote and signed {case.folder}."]
    lines += _test_lines(tests.fail_to_pass, "from failing to passing")
    if tests.pass_to_pass:
        lines.append(f"  {counted(len(tests.pass_to_pass), 'test')} to keep passing")
    lines += _test_lines(tests.skipped, "left out as skipped")
    lines += _test_lines(tests.flaky, "left out as flaky")
    lines += _test_lines(tests.failing, "left out as failing on the commit")
    lines += _test_lines(tests.in_source, "left out as living in source files")
    lines += ["", "The SUT is told this. Check that it states the task, and does not give the fix away:"]
    lines += [f"  | {line}" for line in case.spec.instruction.splitlines()]
    lines += ["", f"Next: {_command_for(bench, 'audit')} --cases {case.id}"]
    return "\n".join(lines)


def _test_lines(test_ids: tuple[str, ...], words: str) -> list[str]:
    """Return a line that counts some tests and names the first few, or no line if there are none."""
    from codegenie.authoring.split import listed

    if not test_ids:
        return []
    names = [test_id.partition("::")[2] or test_id for test_id in test_ids]
    return [f"  {counted(len(names), 'test')} {words}: {listed(names)}"]
