"""Guess who wrote a repository from its history and its files. The guess labels pairs, and never gates."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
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
_PRODUCT_WORDS = r"code|agent|ai|opus|sonnet|haiku|cli|pro|flash"
# An agent's trailer gives the agent's name, a bot's account or a maker's address. The blanks are never
# given back, and the bot's name is bounded, so that a long line cannot take quadratic time.
_TRAILER = re.compile(
    rf"""^(?:co-authored-by|assisted-by|generated-by):[ \t]*+(?:
        (?:(?:github|openai|google)[ ])?(?!(?:devin|jules)[ ]*<)(?:{_AGENTS})
            (?:[ ]*(?:<|:|$)|[ -]*(?:(?:{_PRODUCT_WORDS})\b|[\d(]))
        | .*(?:{_AGENTS})[\w-]{{0,100}}\[bot\]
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


Authorship = Literal["human", "agent", "mixed"]


class Fingerprint(Model):
    """Who wrote a repository, and the signals for it. It is the same for every copy of the repository."""

    kind: Literal["provenance"] = "provenance"
    provenance: Authorship
    commits: int
    agent_commits: int
    signals: tuple[str, ...]
    digest: str


@dataclass(frozen=True)
class _History:
    messages: list[str]
    shallow: bool = False


def fingerprint(repo: Path) -> Fingerprint:
    """Classify a working tree by the last 200 commits that touch it, and by its files."""
    if not repo.is_dir():
        raise CodegenieError(f"{repo} is not a folder.", "Give the folder of a checked-out repository.")
    history = _read_history(repo)
    commits = len(history.messages)
    agent_commits = _count_matching(_TRAILER, history.messages)
    marked_commits = _count_matching(_MESSAGE_MARKER, history.messages)

    signals = []
    if agent_commits:
        signals.append(f"agent_trailer:{agent_commits}/{commits}")
    if marked_commits:
        signals.append(f"generation_marker_in_commits:{marked_commits}/{commits}")
    signals.extend(f"agent_config:{path}" for path in CONFIG_PATHS if _exists_exactly(repo / path))
    signals.extend(f"generation_marker:{path}" for path in sorted(_marked_files(repo)))

    provenance: Authorship = "human"
    if commits and agent_commits * 100 >= AGENT_PERCENT * commits:
        provenance = "agent"
    elif signals:
        provenance = "mixed"

    # These two signals say how little was seen, not who wrote it.
    if not commits:
        signals.append("no_git_history")
    if history.shallow:
        signals.append("shallow_git_history")
    return Fingerprint(
        provenance=provenance,
        commits=commits,
        agent_commits=agent_commits,
        signals=tuple(signals),
        digest=value_digest([provenance, commits, signals]),
    )


def _count_matching(pattern: re.Pattern[str], messages: list[str]) -> int:
    return sum(1 for message in messages if pattern.search(message))


def _read_history(repo: Path) -> _History:
    try:
        answers = git(repo, "rev-parse", "--is-shallow-repository", "--show-prefix")
        shallow, _, prefix = answers.partition(b"\n")
        arguments = ["log", "-z", f"-{COMMITS}", "--format=%B", "--ignore-missing", "HEAD", "--"]
        if prefix.strip():  # a folder inside a repository must not inherit that repository's whole history
            arguments.append(".")
        log = git(repo, *arguments)
    except GitFailed as error:
        if "not a git repository" in error.problem:
            return _History(messages=[])
        raise GitFailed(
            f"Cannot read the history of {repo}: {error.problem}", "Check that `git log` works there."
        ) from error
    messages = log.decode(errors="replace").split("\0")[:-1]  # a NUL ends each message
    return _History(messages, shallow=shallow == b"true")


def _exists_exactly(path: Path) -> bool:
    # The folder is listed, so that a file system that folds case answers like one that does not.
    return path.parent.is_dir() and path.name in os.listdir(path.parent)


def _marked_files(repo: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(repo):
        subfolders[:] = set(subfolders) - _NOT_SOURCE
        for name in names:
            path = Path(folder, name)
            if _has_marker(path):
                yield printable(path.relative_to(repo).as_posix())


def _has_marker(path: Path) -> bool:
    if not path.is_file() or path.is_symlink() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return bool(_FILE_MARKER.search(head))
