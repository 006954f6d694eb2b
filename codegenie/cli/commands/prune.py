"""The `prune` command, which frees space in the chain's folder, the cache and the engine."""

from typing import Annotated

import typer
from typer import Option

from codegenie.cli.options import CACHE, RUNS, CacheDir, Out, Output, command
from codegenie.cli.output import tell
from codegenie.cli.recording import SignKey, open_chain, read_key
from codegenie.report.text import counted

app = typer.Typer()


@command(app)
def prune(
    output: Output,
    out: Out = RUNS,
    cache_dir: CacheDir = CACHE,
    images: Annotated[
        bool, Option("--images", help="Also remove codegenie's images, but for the current built-in ones.")
    ] = False,
    artifacts_before: Annotated[
        str | None,
        Option(metavar="RUN", help="Also remove the answers, diffs and logs of every run before this one."),
    ] = None,
    sign_key: SignKey = None,
) -> None:
    """Remove leftovers, old cache entries and old artifacts."""
    from codegenie.evidence.pruning import give_up_artifacts, sweep
    from codegenie.report.jsonl import emit
    from codegenie.runner.cache import Cache

    key = read_key(sign_key)
    chain = open_chain(out, key)
    pruned_runs = 0
    if artifacts_before is not None:
        pruned_runs = give_up_artifacts(chain, chain.find(artifacts_before), key)
    swept = sweep(chain)
    cache = Cache(cache_dir)
    from_cache = cache.remove_unused() + cache.remove_needing(swept.pruned_digests)
    freed_bytes = swept.freed.size + from_cache.size
    container_count, image_count = _prune_engine(images=images)

    if output.jsonl:
        counts = {
            "containers": container_count,
            "images": image_count,
            "cache_files": from_cache.files,
            "unchained_folders": swept.unchained_folders,
            "pruned_runs": pruned_runs,
            "artifact_files": swept.freed.files,
            "freed_bytes": freed_bytes,
        }
        emit("prune", counts)
        return
    if artifacts_before is not None:
        print(f"Pruned the artifacts of {counted(pruned_runs, 'run')}. Their scores stay in the chain.")
    print(f"Removed {counted(container_count, 'container')} and {counted(image_count, 'image')}.")
    files = f"{counted(swept.freed.files, 'artifact file')} and {counted(from_cache.files, 'cache file')}"
    print(f"Removed {files}, which freed {freed_bytes / 10**6:,.1f} MB.")


def _prune_engine(*, images: bool) -> tuple[int, int]:
    """Return how many containers and images were removed."""
    from codegenie.sandbox.containers import ContainerSandbox
    from codegenie.sandbox.engine import NoEngine
    from codegenie.sandbox.upkeep import remove_other_images

    try:
        sandbox = ContainerSandbox()
    except NoEngine as error:
        if images:
            raise
        tell(f"No container was removed. {error.problem}")
        return 0, 0
    with sandbox:
        container_count = sandbox.reap()
        image_count = remove_other_images(sandbox) if images else 0
    return container_count, image_count
