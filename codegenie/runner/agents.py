"""What solving does differently for a ready agent, whose installation is ours and no part of its merit."""

from collections.abc import Collection, Generator, Mapping

from codegenie.benches.agents import READY_AGENTS
from codegenie.core.answer import Answer
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Tree
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.relay import Handler, Head, Request
from codegenie.sandbox.returned import Delta

_GATEWAY_PREFIX = "CODEGENIE_GATEWAY_"  # see images/agents/launcher/job.py


class StartWatch:
    """Passes an agent's requests on, and notes whether it got as far as calling its model."""

    def __init__(self, models: Handler) -> None:
        self._models = models
        self._called = False

    def handle(self, request: Request) -> Generator[Head | bytes, None, None]:
        """Answer one request."""
        if request.method == "POST":
            self._called = True
        return self._models(request)

    def require_start(self, name: str, image: ImageSpec, answer: Answer) -> None:
        """Raise an error unless the model was called. Until then, nothing that happens is its doing."""
        if self._called:
            return
        cause = answer.failure_detail or "it ended with no call to its model"
        # The advice is part of the problem, as the reason of an errored case holds nothing else.
        raise CodegenieError(
            f"{name} could not start in {image.name}: {cause.rstrip('.')}. Use an image with"
            f" {READY_AGENTS[name].needs}, and limits no lower than the defaults."
        )


def set_apart(endpoint_env: Mapping[str, str]) -> dict[str, str]:
    """Rename the gateway's variables, so that the launcher can keep them from the agent's commands."""
    return {_GATEWAY_PREFIX + name: value for name, value in endpoint_env.items()}


def without_notes(name: str, changes: Delta, laid: Tree, kept: Collection[str]) -> Delta:
    """Take an agent's notes out of its changes. A name that the case has or keeps is the project's own."""
    projects_own = {_top_name(path) for path in (*laid, *kept)}
    notes = READY_AGENTS[name].notes
    remaining = {}
    for path, entry in changes.items():
        if not path.startswith(notes) or _top_name(path) in projects_own:
            remaining[path] = entry
    return remaining


def _top_name(path: str) -> str:
    return path.partition("/")[0]
