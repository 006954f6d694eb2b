"""Recipes for `pairs harvest`, from cases whose reference fix has shown which function had the flaw."""

import re
from collections.abc import Sequence
from pathlib import Path

from codegenie.benches.cases import Case, load_case
from codegenie.benches.toml_text import as_toml
from codegenie.benches.upstream import Taken, taken_by, with_upstream_files
from codegenie.core.files import replacing
from codegenie.core.tree import digest_of
from codegenie.pairs.harvest.locate import Sources, changed_functions

_HEADER = b'# For `codegenie pairs harvest`. Put the right mechanism in place of each "other" first.\n'
_LONGEST_ID = 56
_ONE_HELD_OUT_IN = 3


def write_pair_recipes(path: Path, folders: Sequence[Path]) -> int:
    """Write a recipe for each of these cases that gives one, and return their number. None gives no file."""
    recipes = [recipe for recipe in map(_recipe_of, map(load_case, folders)) if recipe]
    if recipes:
        with replacing(path, 0o666) as file:
            file.write(_HEADER + as_toml({"pair": recipes}))
    return len(recipes)


def _recipe_of(case: Case) -> dict[str, object] | None:
    """Where a fix changes several functions, nothing tells the flawed one from its neighbours."""
    metadata = case.spec.metadata
    changed = _changed_by_the_fix(case)
    if "cwe" not in metadata or len(changed) != 1:
        return None
    [(file, function)] = changed
    return {
        "id": re.sub(r"[^A-Za-z0-9_-]", "-", case.id)[:_LONGEST_ID],
        "provenance": "human",
        "split": _split_of(metadata["package"]),
        "license": metadata["licence"],
        "review_tier": "advisory",
        "advisory": metadata["advisory"],
        "vendored": False,
        "expected": [{"mechanism": "other", "cwe": metadata["cwe"]}],
        "recipe": {
            "vulnerable": case.spec.input_from,
            "fixed": file.release,
            "path": file.path,
            "function": function,
        },
    }


def _changed_by_the_fix(case: Case) -> list[tuple[Taken, str]]:
    fetched = with_upstream_files(case)
    changed = []
    for file in taken_by(case):
        if file.into == "solution" and file.path in fetched.input:
            sources: Sources = {
                "vulnerable": fetched.input[file.path].read(),
                "fixed": fetched.expected[f"solution/{file.path}"].read(),
            }
            changed += [(file, function) for function in changed_functions(file.path, sources)]
    return changed


def _split_of(package: str) -> str:
    """All pairs of one project go to the same side, in every import."""
    number = int(digest_of(package.encode())[-8:], 16)
    if number % _ONE_HELD_OUT_IN == 0:
        return "holdout"
    return "train"
