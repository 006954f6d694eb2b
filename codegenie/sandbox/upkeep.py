"""Looking the engine over, for `doctor`, `images` and `prune`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import docker

from codegenie.core.case import Limits
from codegenie.core.errors import CodegenieError
from codegenie.sandbox import owners, recipes
from codegenie.sandbox.base import DEFAULT_IMAGE, RUBRIC_IMAGE, ImageSpec
from codegenie.sandbox.box import BoxLost
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.engine import address_of, engine_call
from codegenie.sandbox.recipes import Given, Recipe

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
    """What a run would meet on this engine. Builds nothing."""
    facts = sandbox.facts
    size = f"{facts.cpus} CPUs, {facts.memory_mb:,} MB"
    which = f"{facts.version} on {facts.architecture} at {address_of(sandbox.api)}"
    yield Diagnosis("engine", "ok", f"{which}, {size}, runtime {facts.runtime}")
    if facts.unenforced:
        advice = "Records say so. Rootless engines need cgroup v2 with delegated controllers."
        yield Diagnosis("limits", "note", f"not enforced: {', '.join(facts.unenforced)}. {advice}")
    else:
        yield Diagnosis("limits", "ok", "memory, swap, CPUs, processes and seccomp are enforced")
    try:
        yield from _examine_images(sandbox)
    except (CodegenieError, BoxLost) as error:
        yield Diagnosis("images", "fault", str(error))
    if dead := owners.leftovers(sandbox.api):
        yield Diagnosis(
            "leftovers", "note", f"containers of killed runs: {len(dead)}. Run `codegenie prune`."
        )


def list_images(sandbox: ContainerSandbox) -> list[ImageState]:
    """The images that runs need, then the rest of ours on this engine."""
    with engine_call("listing images"):
        held = sandbox.api.images(name=f"{recipes.PREFIX}*")
    sizes = {
        tag.rpartition("/")[2]: image["Size"] // 10**6 for image in held for tag in image["RepoTags"] or ()
    }
    missing = [tag for spec in _NEEDED if (tag := sandbox.images.recipe(spec).tag) not in sizes]
    current = _current_tags(sandbox)
    states = [ImageState(tag, "not built", None) for tag in missing]
    ours = sorted(
        (tag for tag in sizes if recipes.is_our_tag(tag)), key=lambda tag: (tag not in current, tag)
    )
    return states + [ImageState(tag, "current" if tag in current else "other", sizes[tag]) for tag in ours]


def remove_other_images(sandbox: ContainerSandbox) -> int:
    """Remove our images that are not current, unless a container uses them. Returns their count."""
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


def _examine_images(sandbox: ContainerSandbox) -> Iterator[Diagnosis]:
    tags = [sandbox.images.recipe(spec).tag for spec in _NEEDED]
    if not all(map(sandbox.images.inspect, tags)):
        yield Diagnosis(
            "images", "note", "not built yet: the first run builds them, or `codegenie images --build`"
        )
        return
    yield Diagnosis("images", "ok", ", ".join(tags))
    with sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        outcome = box.run("python3 -c \"import socket; socket.gethostbyname('localhost')\"", {}, 60)
    if outcome.exit_code == 0:
        yield Diagnosis(
            "container", "ok", "a hardened container runs. `codegenie selftest` tries to break out of it."
        )
    else:
        yield Diagnosis("container", "fault", f"a trial command {outcome.ending}")


def _current_tags(sandbox: ContainerSandbox) -> set[str]:
    roles = recipes.shipped_roles()
    pending: list[Recipe | Given] = [
        sandbox.images.recipe(ImageSpec(recipes.PREFIX + role)) for role in roles
    ]
    pending.append(recipes.shipped("carrier", {"BASE": sandbox.images.recipe(DEFAULT_IMAGE)}))
    return {image.tag for image in (*pending, sandbox.images.base)}
