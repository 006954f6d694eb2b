"""The commits that gave no case: remembering them, and saying what would recover the most."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from codegenie.authoring.unfit import Reason

_REMEDIES: dict[Reason, str] = {
    "dependencies": "correct `add` and `leave_out` in {settings}, or choose an `image` with an older Python",
    "setup": "choose an `image` in {settings} that has what the build needs, such as a compiler",
    "tests-fail": "give the tests what they lack with `add`, `setup`, `env` or `test_command` in {settings}",
    "too-slow": "raise `suite_timeout_s`, or narrow `test_command`, in {settings}",
    "unsteady": "narrow `test_command` in {settings} to tests that always end the same way",
    "bulk": "raise `max_files` and `max_lines` in {settings}",
    "no-instruction": "let a model write the instructions, with --upstream and --model",
}


@dataclass(frozen=True)
class Drop:
    """Why one commit gave no case."""

    commit_sha: str
    subject: str
    reason: Reason
    detail: str
    cause: str = ""


class DropLog:
    """A line for each commit that was tried in vain. It holds while the settings are the same."""

    def __init__(self, path: Path, settings_digest: str) -> None:
        self._path = path
        self._settings_digest = settings_digest

    def read(self) -> dict[str, Drop]:
        """Return the drops by their commits. A damaged line only means that its commit is tried again."""
        drops = {}
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError, LookupError, AttributeError):
                    fields = json.loads(line)
                    if fields.pop("settings") == self._settings_digest:
                        drops[fields["commit_sha"]] = Drop(**fields)
        return drops

    def add(self, drop: Drop) -> None:
        """Remember a drop, unless a registry that was out of reach may be to blame."""
        if drop.reason != "dependencies":
            with open(self._path, "a", encoding="utf-8") as file:
                file.write(json.dumps({**asdict(drop), "settings": self._settings_digest}) + "\n")


def advice_on(drops: Sequence[Drop], settings: Path) -> str | None:
    """Say which one change would have the most dropped commits tried again with some hope."""
    counts = Counter((drop.reason, drop.cause) for drop in drops if drop.reason in _REMEDIES)
    if not counts:
        return None
    (reason, cause), count = counts.most_common(1)[0]
    label = f"{reason}: {cause}".removesuffix(": ")
    return f"To recover up to {count} more ({label}), {_REMEDIES[reason].format(settings=settings)}."
