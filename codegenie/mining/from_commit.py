"""`case from-commit`: the case of one commit that a person chose, with whatever they say about it."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from codegenie.authoring.command import PYTHON_RUNNERS, Suite
from codegenie.authoring.message import slug_from
from codegenie.authoring.python_setup import python_setup, without_the_project
from codegenie.authoring.repository import read_commit, repository_name
from codegenie.authoring.scaffold import free_case_id
from codegenie.authoring.trial import SortedTests
from codegenie.authoring.unfit import Unfit
from codegenie.benches.bench import read_bench, require
from codegenie.benches.cases import Case, load_case
from codegenie.benches.config import BenchConfig
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.requirements import read_pins
from codegenie.benches.validation import validate
from codegenie.benches.writer import add_cases
from codegenie.core.case import Runner as TestRunner
from codegenie.core.errors import CodegenieError
from codegenie.core.files import MAX_TEXT_BYTES
from codegenie.core.log import warn
from codegenie.mining.cases import CaseMaker, OnStep, Order
from codegenie.mining.history import read_log
from codegenie.mining.projects import RecipeFor, image_of, infer_settings, recipes_for
from codegenie.mining.recipes import Recipe, Revision
from codegenie.mining.rewriting import Rewriter
from codegenie.mining.settings import Settings, read_settings, settings_file
from codegenie.runner import Runner


@dataclass(frozen=True)
class Request:
    """The arguments of `case from-commit`."""

    repo: Path
    commit: str
    test_cmd: str | None = None
    case_id: str | None = None
    instruction: str | None = None
    test_paths: Sequence[str] = ()
    image: str | None = None
    wheels: Path | None = None
    timeout_s: float | None = None
    repeats: int = 3
    runner: TestRunner | None = None
    setup: str | None = None  # None leaves it to the bench, or else to what the project is written in
    env: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    workdir: str | None = None


def case_from_commit(
    runner: Runner, bench: Path, request: Request, on_step: OnStep, rewriter: Rewriter | None = None
) -> tuple[Case, SortedTests]:
    """Add the signed case to `bench`. Nothing is written unless its tests tell the commit from its parent."""
    reading = read_bench(bench)
    config = require(reading.config)
    require(reading.rubric)
    with tempfile.NamedTemporaryFile(prefix="codegenie-") as blobs:
        commit = read_commit(request.repo, request.commit, blobs)
        group = request.group or repository_name(request.repo)
        if settings_file(bench, group).exists():
            settings = read_settings(settings_file(bench, group))
        else:
            settings = infer_settings(commit.after, config, request.test_cmd)
    settings = _as_requested(settings, request, is_inferred=not settings_file(bench, group).exists())
    (logged,) = read_log(request.repo, "--max-count=1", commit.sha)
    order = Order(
        commit=logged,
        case_id=free_case_id(bench, request.case_id, slug_from(commit.message)),
        chosen=True,
        instruction=request.instruction,
        timeout_s=request.timeout_s,
        repeats=request.repeats,
        workdir=request.workdir,
    )
    recipe_for: RecipeFor = partial(_given_recipe, request, settings, config)
    if not _brings_its_environment(request, config):
        inferred = recipes_for(runner, settings, image_of(settings, reading))
        recipe_for = partial(_inferred_or_given, inferred, recipe_for, may_do_without=bool(request.test_cmd))
    runner.environments.announces_failures = False
    with runner.trials([settings.limits]) as trials:
        maker = CaseMaker(runner, trials, reading, request.repo, group, settings, recipe_for, rewriter)
        with maker.making(order, on_step) as made:
            for note in made.notes:
                warn("authoring.note", note)
            _require_small_case_toml(bench, made.draft)
            (folder,) = add_cases(bench, [made.draft])
    return load_case(folder), made.tests


def _as_requested(settings: Settings, request: Request, *, is_inferred: bool) -> Settings:
    """Let the flags override the settings. A command that a person gave runs in the bench's image."""
    given = {
        "test_command": request.test_cmd,
        "runner": request.runner,
        "test_paths": tuple(request.test_paths),
        "image": request.image,
        "env": {**settings.env, **request.env},
    }
    fields = dict(settings)
    if request.test_cmd and is_inferred:
        fields["image"] = ""
    fields |= {key: value for key, value in given.items() if value}
    return validate(Settings, fields, "The options", CodegenieError)


def _brings_its_environment(request: Request, config: BenchConfig) -> bool:
    if request.wheels or request.setup is not None or config.has_env_dir or config.wheels:
        return True
    if request.test_cmd is None:
        return False
    return bool(request.image or config.image or config.dockerfile) or "WHEELHOUSE" in request.test_cmd


def _given_recipe(request: Request, settings: Settings, config: BenchConfig, revision: Revision) -> Recipe:
    """Use the person's pins and setup. A Python project with no setup gets one that installs those pins."""
    suite = Suite.of(settings.test_command, settings.runner)
    wheels = []
    if request.wheels:
        wheels = without_the_project(read_pins(request.wheels), revision.before)
    is_python = bool(wheels) or suite.runner in PYTHON_RUNNERS
    installs_by_itself = "WHEELHOUSE" in suite.command
    setup = request.setup
    if setup is None and config.setup is None and is_python and not installs_by_itself:
        own_image = bool(settings.image or config.image or config.dockerfile)
        offered = [*config.wheels, *wheels]
        setup = python_setup(revision.before, suite.command, offered, revision.version, own_image=own_image)
    return Recipe(test_command=settings.test_command, wheels=wheels, setup=setup, env=settings.env)


def _inferred_or_given(
    inferred: RecipeFor, given: RecipeFor, revision: Revision, *, may_do_without: bool
) -> Recipe:
    """The command that a person gave may need nothing that the project declares."""
    try:
        return inferred(revision)
    except Unfit as unfit:
        if not may_do_without:
            raise
        warn("authoring.note", f"{unfit.problem}\nThe tests are tried without those dependencies.")
        return given(revision)


def _require_small_case_toml(bench: Path, draft: CaseDraft) -> None:
    if len(draft.case_toml(bench.name)) > MAX_TEXT_BYTES:
        raise CodegenieError(
            f"The tests' names take more than the {MAX_TEXT_BYTES // 2**20} MiB that case.toml may hold.",
            "Narrow --test-cmd to the part of the suite that the commit is about.",
        )
