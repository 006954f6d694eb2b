"""Looking the engine over, for `doctor`, `images` and `prune`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import docker

from codegenie.core.case import Limits
from codegenie.core.errors import CodegenieError
from codegenie.sandbox import hostbase, owners, recipes, tools
from codegenie.sandbox.base import DEFAULT_IMAGE, RUBRIC_IMAGE, ImageSpec
from codegenie.sandbox.box import BoxLost
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.engine import address_of, engine_call
from codegenie.sandbox.images import BASE_VARIABLE

_NEEDED = (DEFAULT_IMAGE, RUBRIC_IMAGE)


@dataclass(frozen=True)
class Diagnosis:
    """One line of `doctor`."""

    subject: str
    status: Literal["ok", "note", "fault"]
    detail: str


@dataclass(frozen=True)
class ImageState:
    """One line of `images`. "other" is a bench's or SUT's own image, or one of another codegenie."""

    tag: str
    state: Literal["current", "not built", "other"]
    size_mb: int | None


def examine(sandbox: ContainerSandbox) -> Iterator[Diagnosis]:
    """Report what a run would meet on this engine. This builds nothing."""
    facts = sandbox.facts
    size = f"{facts.cpus} CPUs, {facts.memory_mb:,} MB"
    engine = f"{facts.version} on {facts.architecture} at {address_of(sandbox.api)}"
    yield Diagnosis("engine", "ok", f"{engine}, {size}, runtime {facts.runtime}")
    if facts.unenforced:
        advice = "Records say so. Rootless engines need cgroup v2 with delegated controllers."
        yield Diagnosis("limits", "note", f"not enforced: {', '.join(facts.unenforced)}. {advice}")
    else:
        yield Diagnosis("limits", "ok", "memory, swap, CPUs, processes and seccomp are enforced")
    try:
        yield from _examine_images(sandbox)
    except (CodegenieError, BoxLost) as error:
        yield Diagnosis("images", "fault", str(error))
    dead = owners.leftovers(sandbox.api)
    if dead:
        yield Diagnosis(
            "leftovers", "note", f"containers of killed runs: {len(dead)}. Run `codegenie prune`."
        )


def list_images(sandbox: ContainerSandbox) -> list[ImageState]:
    """List the images that runs need, then the rest of ours on this engine."""
    sizes = _sizes_of_our_images(sandbox)
    current = _current_tags(sandbox)
    states = [ImageState(tag, "not built", None) for tag in _needed_tags(sandbox) if tag not in sizes]
    states += [ImageState(tag, "current", sizes[tag]) for tag in sorted(sizes.keys() & current)]
    states += [ImageState(tag, "other", sizes[tag]) for tag in sorted(sizes.keys() - current)]
    return states


def remove_other_images(sandbox: ContainerSandbox) -> int:
    """Remove our images that are not current, unless a container uses them, and count them."""
    removed = 0
    for image in list_images(sandbox):
        if image.state == "other":
            with engine_call(f"removing {image.tag}"):
                try:
                    sandbox.api.remove_image(image.tag)
                    removed += 1
                except docker.errors.APIError as error:
                    if error.status_code not in (404, 409):
                        raise
    return removed


def _sizes_of_our_images(sandbox: ContainerSandbox) -> dict[str, int]:
    """Return the size in MB of each of our images on the engine, by its tag."""
    with engine_call("listing images"):
        held = sandbox.api.images(name=f"{recipes.PREFIX}*")
    sizes = {}
    for image in held:
        for full_name in image["RepoTags"] or ():
            tag = full_name.rpartition("/")[2]  # some engines put a registry before a local name
            if recipes.is_our_tag(tag):
                sizes[tag] = image["Size"] // 10**6
    return sizes


def _needed_tags(sandbox: ContainerSandbox) -> list[str]:
    return [sandbox.images.recipe(spec).tag for spec in _NEEDED]


def _examine_images(sandbox: ContainerSandbox) -> Iterator[Diagnosis]:
    tags = _needed_tags(sandbox)
    if not all(map(sandbox.images.inspect, tags)):
        yield Diagnosis(
            "images", "note", "not built yet: the first run builds them, or `codegenie images --build`"
        )
        if sandbox.images.base.from_host:
            yield _diagnose_tools(sandbox, hostbase.missing())
        return
    yield Diagnosis("images", "ok", ", ".join(tags))
    with sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        outcome = box.run("python3 -c \"import socket; socket.gethostbyname('localhost')\"", {}, 60)
        missing = tools.missing_from(box)
    if outcome.exit_code == 0:
        yield Diagnosis(
            "container", "ok", "a hardened container runs. `codegenie selftest` tries to break out of it."
        )
    else:
        yield Diagnosis("container", "fault", f"a trial command {outcome.ending}")
    yield _diagnose_tools(sandbox, missing)


def _diagnose_tools(sandbox: ContainerSandbox, missing: list[str]) -> Diagnosis:
    if not missing:
        return Diagnosis("tools", "ok", ", ".join([*tools.PROGRAMS, *tools.DATA]))
    advice = f"Name a base that has everything in {BASE_VARIABLE}."
    if sandbox.images.base.from_host:
        advice = "It is made from this machine, so install what is missing here."
    return Diagnosis("tools", "note", f"the default image lacks {', '.join(missing)}. {advice}")


def _current_tags(sandbox: ContainerSandbox) -> set[str]:
    carrier = recipes.shipped("carrier", {"BASE": sandbox.images.recipe(DEFAULT_IMAGE)})
    tags = {sandbox.images.base.tag, carrier.tag}
    for role in recipes.shipped_roles():
        tags.add(sandbox.images.recipe(ImageSpec(recipes.PREFIX + role)).tag)
    return tags
