"""Which sandbox. There is no falling back from one to the other."""

from codegenie.core.errors import CodegenieError
from codegenie.core.record import Isolation
from codegenie.sandbox.base import Sandbox


def open_sandbox(isolation: Isolation, runtime: str | None = None, *, allow_build: bool = False) -> Sandbox:
    """Open the sandbox of an isolation class."""
    if isolation == "container":
        from codegenie.sandbox.containers import ContainerSandbox

        sandbox = ContainerSandbox(runtime, allow_build=allow_build)
        sandbox.reap()
        return sandbox
    if isolation != "subprocess" or runtime:
        raise CodegenieError(
            f"There is no isolation {isolation!r}" + (f" with the runtime {runtime!r}." if runtime else "."),
            "Choose container, with a runtime if you like, or subprocess.",
        )
    from codegenie.sandbox.subprocesses import SubprocessSandbox

    return SubprocessSandbox()
