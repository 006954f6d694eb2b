"""The checks' container, in a case's environment."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from codegenie.benches.cases import Case
from codegenie.core.case import EnvironmentKeys, Limits, RunCheck
from codegenie.core.tree import Tree, overlay
from codegenie.grading.workspace import is_kept, matcher
from codegenie.sandbox.base import Sandbox
from codegenie.sandbox.box import Box
from codegenie.sandbox.environment import HASH_SEEDS, Environment


@dataclass(frozen=True, kw_only=True)
class ReadyCase(Case):
    """A case whose environment has been made. Its `input` is the workspace that the SUT starts from."""

    environment: Environment


def keys_of(case: Case) -> EnvironmentKeys:
    """Return the keys of a case's environment, and nothing else of the case."""
    values = {name: getattr(case.spec, name) for name in EnvironmentKeys.model_fields}
    return EnvironmentKeys.model_construct(**values)


def must_be_made(keys: EnvironmentKeys) -> bool:
    """Tell whether a case with these keys starts from more than its input."""
    return keys.starts_from_more_than_input or keys.git


def environment_of(case: Case) -> Environment:
    """Return a case's environment. If it must be made, the case must come from `Environments.set_up`."""
    if isinstance(case, ReadyCase):
        return case.environment
    keys = keys_of(case)
    assert not must_be_made(keys), f"the case {case.id} has not been set up"
    return Environment(keys)


@contextmanager
def checks_box(sandbox: Sandbox, case: Case, limits: Limits, laid_bytes: int) -> Iterator[Box]:
    """Start the container of a case's checks. The order of a set there is the same in every run."""
    with environment_of(case).box(sandbox, case.image, limits, laid_bytes, HASH_SEEDS) as box:
        yield box


def lay_answer(box: Box, case: Case, answer: Tree) -> None:
    """Lay the workspace as the SUT left it."""
    environment = environment_of(case)
    environment.lay_workspace(box, answer)
    has_the_suts_repository = any(is_kept(path, [".git"]) for path in case.spec.keep)
    if not has_the_suts_repository:  # its settings could make git run a program before any check does
        environment.refresh_index(box)


def restore_protected(box: Box, case: Case, check: RunCheck, answer: Tree, hidden: Tree) -> None:
    """Make the files that a check protects as they are in the input, and lay `hidden` over them."""
    repo = box.places.repo
    is_protected = matcher(check.protect)
    if check.protect:
        # A link that stands where a protected folder belongs is found by a made-up name inside it.
        links = [path for path, entry in answer.items() if entry.kind == "link"]
        posing_as_folders = {link for link in links if is_protected(f"{link}/\1")}
        box.remove(
            repo, [path for path in box.paths(repo) if is_protected(path) or path in posing_as_folders]
        )
    originals = {path: entry for path, entry in case.input.items() if is_protected(path)}
    box.put_as_new(repo, overlay(originals, hidden))
    box.remove(repo, case.hidden_removals)


def renew_hidden_dir(box: Box, case: Case) -> None:
    """Lay the hidden files of a case that has them outside its workspace."""
    if case.spec.hidden_dir:
        box.clear(case.spec.hidden_dir)
        box.put_as_new(case.spec.hidden_dir, case.hidden_elsewhere)


def renew_env_dir(box: Box, case: Case) -> None:
    """Lay $ENV_DIR before a check. The SUT's code has run in the checks before it, and could write there."""
    environment_of(case).lay_env_dir(box)
