"""Descriptions of a bench and of a case that are not on disk yet, and the text of their files.

`codegenie.benches.writer` puts them on disk.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

import yaml

from codegenie.benches.config import BenchConfig
from codegenie.benches.packs import PACKED_KEYS, Packed
from codegenie.benches.toml_text import as_toml
from codegenie.core.case import Check, CurationClass, Difficulty, Disposition, Limits
from codegenie.core.errors import BenchCaseLoadError
from codegenie.core.score import Severity
from codegenie.core.tree import Entry, Tree

_CASE_HEADER = b"# After any edit in this folder, run `codegenie sign`.\n"
_CASE_COMMENTS = {
    "disposition": "positive | negative (the right change is none) | ambiguous",
    "difficulty": "easy | medium | hard",
    "source": "curated | outcome-ledger-derived | regression-converted",
    "curation_class": "rag-corpus-derived (SUT authors may study it) | held-out",
    "packed": "Its files, wheels and checks. `codegenie case unpack` writes them out.",
    "checks": "A check runs on the SUT's workspace, with expected/hidden/ laid over it.",
}
_BENCH_HEADER = b"# What all cases share, such as default_sut, image, wheels, [limits] and [[checks]].\n"
_GITATTRIBUTES = """\
# Digests cover these bytes, so no checkout may convert their line ends.
* -text
"""
_REGISTRATION = '''\
"""Registers the task class. The arguments must be literals: the host reads this file and never runs it."""

from codegenie.eval import register_task_class


# Raise the minimum as the bench grows, for example to {{"bronze": 10, "silver": 25}}.
@register_task_class("{name}", min_cases_for_promotion={{{minimums}}})
class Registration:
    """Stands for the task class."""
'''
_BREAKDOWN_KEYS = '''\
"""The only keys that a score's breakdown may carry."""

from enum import StrEnum


class BreakdownKey(StrEnum):
{members}
'''
_TAXONOMY_HEADER = (
    "# The codes that the rubric may give. A severity is block, warn or info; block also stops a promotion.\n"
)


def tree_of(contents: Mapping[str, str | bytes]) -> dict[str, Entry]:
    """Make a tree, held in memory, from the content of each path."""
    tree = {}
    for path, content in contents.items():
        if isinstance(content, str):
            tree[path] = Entry.of(content.encode())
        else:
            tree[path] = Entry.of(content)
    return tree


@dataclass(frozen=True, kw_only=True)
class CaseDraft:
    """A case to write. The fields but `files` are those of case.toml, where an empty one is left out."""

    case_id: str
    instruction: str
    files: Tree  # by their paths in the case's folder, such as input/app.py
    disposition: Disposition = "positive"
    difficulty: Difficulty = "medium"
    source: Literal["curated", "outcome-ledger-derived", "regression-converted"] = "curated"
    curation_class: CurationClass = "held-out"
    added_at: date = field(default_factory=date.today)
    commit_sha: str | None = None
    committed_at: date | None = None
    image: str | None = None
    dockerfile: str | None = None
    executables: Sequence[str] | None = None
    checks_dockerfile: str | None = None
    group: str | None = None
    workdir: str | None = None
    input_from_image: bool | None = None  # None leaves the key to the bench, and False overrides the bench
    input_from: str | None = None
    git: bool | None = None
    install: str | Sequence[str] | None = None
    setup: str | Sequence[str] | None = None
    keep: Sequence[str] = ()
    path: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    wheels: Sequence[str] = ()
    solution_removes: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    checks: Sequence[Check] = ()
    is_packed: bool = False  # whether its files and its longest keys go to the bench's packs

    def fields(self, task_class: str) -> dict[str, Any]:
        """Return the keys and values of this case's case.toml, but for its digest."""
        required = {
            "case_id": self.case_id,
            "task_class": task_class,
            "instruction": self.instruction,
            "disposition": self.disposition,
            "difficulty": self.difficulty,
            "source": self.source,
            "curation_class": self.curation_class,
            "added_at": self.added_at,
            "last_validated_at": self.added_at,
        }
        optional = {
            "commit_sha": self.commit_sha,
            "committed_at": self.committed_at,
            "image": self.image,
            "dockerfile": self.dockerfile,
            "checks_dockerfile": self.checks_dockerfile,
            "group": self.group,
            "workdir": self.workdir,
            "input_from_image": self.input_from_image,
            "input_from": self.input_from,
            "git": self.git,
            "install": self.install,
            "setup": self.setup,
            "keep": self.keep,
            "path": self.path,
            "env": self.env,
            "wheels": self.wheels,
            "solution_removes": self.solution_removes,
            "limits": self.limits.model_dump(exclude_unset=True, exclude_none=True),
            "metadata": self.metadata,
            "checks": [check.model_dump(exclude_unset=True, exclude_none=True) for check in self.checks],
        }
        given = {key: value for key, value in optional.items() if value or value is False}
        if self.executables is not None:  # An empty list says that no file is executable.
            given["executables"] = self.executables
        return required | given

    def packed(self, task_class: str) -> Packed:
        """Return what the packs hold of this case, if it is packed."""
        fields = self.fields(task_class)
        return Packed(self.files, {key: fields[key] for key in PACKED_KEYS if key in fields})

    def case_toml(self, task_class: str, digest: str = "blake3:" + "0" * 64) -> bytes:
        """Return this case's case.toml. Until its digest is known, zeros take the same room."""
        fields = self.fields(task_class)
        if self.is_packed:
            fields = {key: value for key, value in fields.items() if key not in PACKED_KEYS}
            fields["packed"] = self.packed(task_class).manifest().digest
        try:
            return _CASE_HEADER + as_toml(fields | {"case_digest": digest}, _CASE_COMMENTS)
        except (ValueError, RecursionError) as cause:
            raise BenchCaseLoadError(
                f"The case.toml of {self.case_id} cannot be written: {cause}.",
                "Use only valid text, numbers, booleans, dates, lists and tables.",
            ) from cause


@dataclass(frozen=True)
class FailureModeDraft:
    """One code of failure_modes.yaml."""

    code: str
    severity: Severity
    description: str


@dataclass(frozen=True)
class RubricDraft:
    """A rubric to write. `source` is the text of rubric.py."""

    source: str
    breakdown_keys: Sequence[str] = ()
    failure_modes: Sequence[FailureModeDraft] = ()

    def texts(self) -> dict[str, str]:
        """Return the text of each of the rubric's three files."""
        taxonomy = {
            mode.code: {"severity": mode.severity, "description": mode.description}
            for mode in self.failure_modes
        }
        return {
            "rubric.py": self.source,
            "breakdown_keys.py": _BREAKDOWN_KEYS.format(members=self._enum_members()),
            "failure_modes.yaml": _TAXONOMY_HEADER + yaml.safe_dump(taxonomy, sort_keys=False, width=1000),
        }

    def _enum_members(self) -> str:
        lines: dict[str, str] = {}
        for number, key in enumerate(self.breakdown_keys, start=1):
            name = re.sub(r"[^A-Z0-9]", "_", key.upper())
            while not name[:1].isalpha() or name in lines:
                name = f"KEY_{number}_{name}"
            lines[name] = f"    {name} = {_python_string(key)}"
        return "\n".join(lines.values()) or "    pass"


@dataclass(frozen=True, kw_only=True)
class BenchDraft:
    """A bench to write, without its cases. With no `rubric`, the built-in rule grades it."""

    name: str
    readme: str
    min_cases_for_promotion: Mapping[str, int] = field(default_factory=dict)
    config: BenchConfig | None = None
    rubric: RubricDraft | None = None
    files: Tree = field(default_factory=dict)  # any others, such as suts/, hidden/ and the rubric's modules

    def generated_files(self) -> dict[str, Entry]:
        """Return the files that follow from this description. They come on top of `files`."""
        tiers = self.min_cases_for_promotion
        minimums = ", ".join(f"{_python_string(tier)}: {count}" for tier, count in tiers.items())
        contents: dict[str, str | bytes] = {
            ".gitattributes": _GITATTRIBUTES,
            "README.md": self.readme,
            "registration.py": _REGISTRATION.format(name=self.name, minimums=minimums),
        }
        if self.config is not None:
            settings = self.config.model_dump(exclude_unset=True, exclude_none=True)
            contents["bench.toml"] = _BENCH_HEADER + as_toml(settings)
        if self.rubric is not None:
            contents.update(self.rubric.texts())
        return tree_of(contents)


def _python_string(text: str) -> str:
    """Return a Python literal for `text`, in double quotes where that needs no escape."""
    literal = repr(text)
    if literal == f"'{text}'" and '"' not in text:
        return f'"{text}"'
    return literal
