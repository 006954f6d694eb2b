"""The floor: a case's hardened containers through the bare SDK, each starting Python and exiting."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.trivial import CONCURRENCY
from codegenie.core.case import Limits
from codegenie.sandbox.base import DEFAULT_IMAGE, RUBRIC_IMAGE
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.hardening import container_config


def seconds(cases: int, *, rubric: bool = True) -> float:
    """Time that many cases. The settings are the product's own, so that the two stay alike."""
    bare = {"Entrypoint": ["python3", "-c", "pass"], "OpenStdin": False, "AttachStdin": False}
    specs = [DEFAULT_IMAGE, DEFAULT_IMAGE]
    if rubric:
        specs.append(RUBRIC_IMAGE)
    with ContainerSandbox() as sandbox:
        api = sandbox.api
        images = [sandbox.image(spec) for spec in specs]

        def case(_: int) -> None:
            for image in images:
                container = api.create_container_from_config(
                    container_config(image, Limits(), 0, sandbox.facts) | bare
                )
                try:
                    api.start(container)
                    if api.wait(container)["StatusCode"]:
                        raise RuntimeError("Python failed in the floor's container")
                finally:
                    api.remove_container(container, force=True)

        started = time.perf_counter()
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            list(pool.map(case, range(cases)))
        return time.perf_counter() - started
