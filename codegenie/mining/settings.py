"""The small file that says what was inferred about a repository, for its user to correct."""

from pathlib import Path
from typing import Annotated, Literal

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import AfterValidator, Field

from codegenie.benches.toml_text import as_toml
from codegenie.benches.validation import validate
from codegenie.core.case import Limits, Runner
from codegenie.core.environment import Variables
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_toml, replacing
from codegenie.core.model import AnyCase, Model
from codegenie.mining.benches import as_name

Ecosystem = Annotated[Literal["python", "rust", "node", "other"], AnyCase]

_HEADER = b"""\
# What `codegenie case mine` inferred. Correct it and mine again: the dropped commits are then tried anew.
# Cases that have been made stay as they are.
"""
_COMMENTS = {
    "ecosystem": "python | rust | node | other",
    "image": "empty for the default image",
    "setup": "more steps for each commit, after its dependencies are installed",
    "suite_timeout_s": "a slower suite is cut down to the files that each commit touched",
    "max_files": "a commit that changes more code is left out",
    "seal": "whether to add a sealed check where one works",
}


def _not_blank(command: str) -> str:
    if not command.strip():
        raise ValueError("a command cannot be empty")
    return command


def _released(text: str) -> str:
    try:
        is_url = Requirement(text).url is not None
    except InvalidRequirement:
        raise ValueError('write a requirement, such as "freezegun>=1.2"') from None
    if is_url:
        raise ValueError("name a release, and not a URL")
    return text


class Settings(Model):
    """How one repository's commits become cases."""

    ecosystem: Ecosystem = "other"
    test_command: Annotated[str, AfterValidator(_not_blank)]
    runner: Runner | None = None
    image: str = ""
    setup: str = ""
    suite_timeout_s: float = Field(default=45, gt=0, le=86_400)
    max_files: int = Field(default=20, ge=1)
    max_lines: int = Field(default=600, ge=1)
    seal: bool = True
    test_paths: tuple[str, ...] = ()
    test_dependencies: tuple[str, ...] = ()  # the project's lists, such as extra:test
    add: tuple[Annotated[str, AfterValidator(_released)], ...] = ()
    leave_out: tuple[str, ...] = ()
    env: Variables = Field(default_factory=dict)
    limits: Limits = Field(default_factory=Limits)


def settings_file(bench: Path, group: str) -> Path:
    """Return where a repository's settings are. Under cases/, an edit to them makes no evidence stale."""
    return bench / "cases" / f"{as_name(group)}.mine.toml"


def read_settings(path: Path) -> Settings:
    """Read the file as its user left it."""
    return validate(Settings, read_toml(path, CodegenieError), path, CodegenieError)


def write_settings(path: Path, settings: Settings) -> None:
    """Write the file, with a comment on each key that needs one."""
    fields = settings.model_dump(exclude_none=True)
    fields["limits"] = settings.limits.model_dump(exclude_unset=True)
    text = _HEADER + as_toml({key: value for key, value in fields.items() if value != ()}, _COMMENTS)
    if settings.ecosystem == "python":
        text = text.replace(
            b"\nimage = ",
            b'\n# add = ["freezegun"] and leave_out = ["uvloop"] correct the packages.\nimage = ',
        )
    with replacing(path, 0o666) as file:
        file.write(text)
