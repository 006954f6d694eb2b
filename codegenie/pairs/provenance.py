"""Who wrote a repository, as far as its history and its files say so. A label for pairs, never a gate."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from codegenie.benches.git import GitFailed, git
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.core.model import Model
from codegenie.core.tree import printable

COMMITS = 200
AGENT_PERCENT = 85

CONFIG_PATHS = [
    ".aider.conf.yml",
    ".claude",
    ".clinerules",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".github/copilot-instructions.md",
    ".openhands",
    ".roo",
    ".windsurf",
    ".windsurfrules",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
]
_AGENTS = r"aider|chatgpt|claude|cline|codex|copilot|cursor|devin|gemini|jules|lovable|openhands|windsurf"
# Claude, Devin and Jules are also people's names: a surname after one means a person.
_MODEL = r"code|agent|ai|opus|sonnet|haiku|cli|pro|flash"
_TRAILER = re.compile(
    rf"""^(?:co-authored-by|assisted-by|generated-by):[ \t]*(?:
        (?:(?:github|openai|google)[ ])?(?!(?:devin|jules)[ ]*<)(?:{_AGENTS})
            (?:[ ]*(?:<|:|$)|[ -]*(?:(?:{_MODEL})\b|[\d(]))
        | .*(?:{_AGENTS})[\w-]*\[bot\]
        | .*<noreply@(?:anthropic\.com|openai\.com|aider\.chat)>
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_GENERATED = rf"generated (?:by|with|using) \[?(?:github |openai |google )?(?:{_AGENTS})\b"
_MESSAGE_MARKER = re.compile(_GENERATED, re.IGNORECASE)
# In a file, only a comment near the top is a marker: prose about agents is not.
_FILE_MARKER = re.compile(rf"^[ \t]*(?:#|//|/?\*|<!--|--|\"\"\").{{0,80}}?{_GENERATED}".encode(), re.I | re.M)
_HEAD_BYTES = 1024
_NOT_SOURCE = {".git", ".venv", "venv", "node_modules", "__pycache__"}


class Fingerprint(Model):
    """The same history and files always give the same fingerprint, wherever they are checked out."""

    kind: Literal["provenance"] = "provenance"
    provenance: Literal["human", "agent", "mixed"]
    commits: int
    agent_commits: int
    signals: tuple[str, ...]
    digest: str


def fingerprint(repo: Path) -> Fingerprint:
    """Classify a working tree by the last 200 commits that touch it, and by its files."""
    if not repo.is_dir():
        raise CodegenieError(f"{repo} is not a folder.", "Give the folder of a checked-out repository.")
    messages, shallow = _history(repo)
    agent_commits = sum(bool(_TRAILER.search(message)) for message in messages)
    signals = [f"agent_trailer:{agent_commits}/{len(messages)}"] if agent_commits else []
    if marked := sum(bool(_MESSAGE_MARKER.search(message)) for message in messages):
        signals.append(f"generation_marker_in_commits:{marked}/{len(messages)}")
    signals += [f"agent_config:{path}" for path in CONFIG_PATHS if _exists_exactly(repo, path)]
    signals += sorted(f"generation_marker:{path}" for path in _marked_files(repo))
    provenance: Literal["human", "agent", "mixed"] = "mixed" if signals else "human"
    if messages and agent_commits * 100 >= AGENT_PERCENT * len(messages):
        provenance = "agent"
    # These two say how little was seen, not who wrote it.
    signals += ["no_git_history"] * (not messages) + ["shallow_git_history"] * shallow
    return Fingerprint(
        provenance=provenance,
        commits=len(messages),
        agent_commits=agent_commits,
        signals=tuple(signals),
        digest=value_digest([provenance, len(messages), signals]),
    )


def _history(repo: Path) -> tuple[list[str], bool]:
    try:
        shallow, _, prefix = git(repo, "rev-parse", "--is-shallow-repository", "--show-prefix").partition(
            b"\n"
        )
        # A folder inside another repository must not inherit that repository's whole history.
        only_here = ["."] if prefix.strip() else []
        log = git(
            repo, "log", "-z", f"-{COMMITS}", "--format=%B", "--ignore-missing", "HEAD", "--", *only_here
        )
    except GitFailed as error:
        if "not a git repository" in error.problem:
            return [], False
        raise GitFailed(
            f"Cannot read the history of {repo}: {error.problem}", "Check `git log` there."
        ) from error
    return log.decode(errors="replace").split("\0")[:-1], shallow == b"true"


def _exists_exactly(repo: Path, path: str) -> bool:
    # By listing, so that a file system that folds case gives the same answer as one that does not.
    target = repo / path
    return target.parent.is_dir() and target.name in os.listdir(target.parent)


def _marked_files(repo: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(repo):
        subfolders[:] = set(subfolders) - _NOT_SOURCE
        for path in (Path(folder, name) for name in names):
            if path.is_file() and not path.is_symlink() and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    if _FILE_MARKER.search(file.read(_HEAD_BYTES)):
                        yield printable(path.relative_to(repo).as_posix())
