"""Opening the sandbox of an isolation class. A run never falls back from one class to the other."""

from codegenie.core.errors import CodegenieError
from codegenie.core.record import Isolation
from codegenie.sandbox.base import Sandbox


def open_sandbox(isolation: Isolation, runtime: str | None = None, *, allow_build: bool = False) -> Sandbox:
    """Open the sandbox of an isolation class. Only that one is imported: docker is slow to load."""
    if isolation == "container":
        from codegenie.sandbox.containers import ContainerSandbox

        sandbox = ContainerSandbox(runtime, allow_build=allow_build)
        sandbox.reap()
        return sandbox
    if isolation != "subprocess" or runtime:
        asked_for = repr(isolation)
        if runtime:
            asked_for += f" with the runtime {runtime!r}"
        raise CodegenieError(
            f"There is no isolation {asked_for}.",
            "Choose container, with a runtime if you like, or subprocess.",
        )
    from codegenie.sandbox.subprocesses import SubprocessSandbox

    return SubprocessSandbox()
