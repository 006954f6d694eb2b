"""From what a bench asks for to an image that is ready on the engine."""

import os
import posixpath
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import docker

from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError, EngineError
from codegenie.core.log import warn
from codegenie.core.record import EngineFacts
from codegenie.sandbox import builds, foreign, hostbase, recipes
from codegenie.sandbox.base import DEFAULT_IMAGE, ENTRY, ImageSpec
from codegenie.sandbox.engine import engine_call
from codegenie.sandbox.recipes import Given, Recipe
from codegenie.sandbox.wheels import Target, Wheels

BASE_VARIABLE = "CODEGENIE_BASE_IMAGE"
DEFAULT_BASE = (
    "python:3.11.14-slim-bookworm@sha256:65a93d69fa75478d554f4ad27c85c1e69fa184956261b4301ebaf6dbb0a3543d"
)

_CARRIED = "/.codegenie/python"
_CARRIED_LOADER = (f"{_CARRIED}/lib/ld.so", "--library-path", f"{_CARRIED}/lib")
_CARRIED_PYTHON = (*_CARRIED_LOADER, f"{_CARRIED}/bin/python", "-Xutf8")  # whatever the image's locale
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_DESCRIBE = "import platform as p; print('%s.%s' % p.python_version_tuple()[:2], p.machine(), *p.libc_ver())"


@dataclass(frozen=True)
class Image:
    """A built image, as far as starting a container needs it."""

    id: str
    entrypoint: tuple[str, ...]
    env: Mapping[str, str]
    volumes: tuple[str, ...]


class Images:
    """Resolves and builds each image once per process."""

    def __init__(
        self,
        api: docker.APIClient,
        engine: EngineFacts,
        wheels: Wheels,
        ask_python: Callable[[ImageSpec, str], str | None],
    ) -> None:
        self.ids: dict[str, str] = {}
        self._api, self._engine, self._wheels, self._ask_python = api, engine, wheels, ask_python
        self._recipes: dict[ImageSpec, Recipe] = {}
        self._ready: dict[ImageSpec, Image] = {}
        self._targets: dict[ImageSpec, Target] = {}
        self._lock = threading.RLock()

    def recipe(self, spec: ImageSpec) -> Recipe:
        """What would be built for `spec`. May pull an image that it names."""
        with self._lock:
            if spec not in self._recipes:
                self._recipes[spec] = self._resolve(spec)
            return self._recipes[spec]

    def ready(self, spec: ImageSpec) -> Image:
        """Build the image for `spec`, and those below it, unless the engine has them."""
        with self._lock:
            if spec not in self._ready:
                recipe = self.recipe(spec)
                details = self._ensure(recipe)
                config = details["Config"]
                env = dict(item.partition("=")[::2] for item in config.get("Env") or [])
                python = _CARRIED_PYTHON if recipe.carried else ("python3",)
                self.ids[recipe.tag] = details["Id"]
                self._ready[spec] = Image(
                    details["Id"],
                    (*python, *ENTRY, "/.codegenie"),
                    {"PATH": _DEFAULT_PATH, **env},
                    tuple(posixpath.normpath(path) for path in config.get("Volumes") or ()),
                )
            return self._ready[spec]

    def target(self, spec: ImageSpec) -> Target:
        """Ask an image's Python which wheels it takes. One with no Python gets the default image's."""
        with self._lock:
            if spec not in self._targets:
                said = re.match(
                    r"(\d\.\d+) (\w+) (?:glibc 2\.(\d\d))?", self._ask_python(spec, _DESCRIBE) or ""
                )
                if not said and spec == DEFAULT_IMAGE:
                    raise EngineError("Python does not run in the default image.", f"Check {BASE_VARIABLE}.")
                self._targets[spec] = (
                    Target(said[1], said[2], int(said[3]) if said[3] else None)
                    if said
                    else self.target(DEFAULT_IMAGE)
                )
            return self._targets[spec]

    @cached_property
    def base(self) -> Given:
        """What our images are built on."""
        name = os.environ.get(BASE_VARIABLE)
        if name:
            return hostbase.describe(self._engine) if name == "local" else self._given(name)
        local = hostbase.describe(self._engine) if hostbase.suits(self._engine) else None
        if local and not self.inspect(DEFAULT_BASE) and self.inspect(local.tag):
            # The pull has failed on this engine before, so no run should have to wait for it again.
            advice = f"For the official one, run `docker pull {DEFAULT_BASE}`."
            warn("image.fallback", f"Using the base image made from this machine's Python. {advice}")
            return local
        try:
            return self._given(DEFAULT_BASE)
        except CodegenieError as error:
            if not local:
                raise
            warn("image.fallback", f"{error.problem} Using a base image made from this machine's Python.")
            return local

    def inspect(self, tag: str) -> dict[str, Any] | None:
        """The engine's description of an image, if it has it."""
        with engine_call(f"looking for the image {tag}"):
            try:
                return dict(self._api.inspect_image(tag))
            except docker.errors.NotFound:
                return None

    def _resolve(self, spec: ImageSpec) -> Recipe:
        if spec == DEFAULT_IMAGE:
            return recipes.shipped("sandbox", {"BASE": self.base})
        on_default = {"BASE": self.recipe(DEFAULT_IMAGE)}
        role = spec.name.removeprefix(recipes.PREFIX)
        if spec.context is None and role != spec.name and role in recipes.shipped_roles():
            return recipes.shipped(role, on_default)
        theirs: Recipe | Given
        if spec.context is None:
            theirs = self._given(spec.name)
        else:
            bases = tuple(self._held(name)["Id"] for name in foreign.bases(spec.context[spec.name].read()))
            context = foreign.without_ignored(spec.context, spec.name)
            theirs = Recipe("custom", spec.name, context, on_default, bases=bases, network=True)
        return recipes.shipped("foreign", {"BASE": theirs, "CARRIER": recipes.shipped("carrier", on_default)})

    def _given(self, name: str) -> Given:
        details = self._held(name)
        foreign.check_settings(name, details["Config"] or {})
        # Engines with different image stores give one image different ids, but agree on a pinned digest.
        pin = name.partition("@")[2]
        digest = value_digest([pin, details["Architecture"]]) if pin else details["Id"]
        return Given(details["Id"], digest)  # built on by id: the name could move while we build

    def _held(self, name: str) -> dict[str, Any]:
        foreign.check_name(name)
        if details := self.inspect(name):
            return details
        if name.startswith(recipes.PREFIX) and "/" not in name:  # no registry has ours
            ours = ", ".join(recipes.PREFIX + role for role in recipes.shipped_roles())
            raise CodegenieError(f"There is no image {name}.", f"The built-in ones are {ours}.")
        builds.pull(self._api, name)
        return self._ensure(Given(name, name))

    def _ensure(self, recipe: Recipe | Given) -> dict[str, Any]:
        if details := self.inspect(recipe.tag):
            return details
        if isinstance(recipe, Recipe):
            for parent in recipe.parents.values():
                below = self._ensure(parent)
                if isinstance(parent, Recipe) and parent.role == "custom":
                    foreign.check_settings(f"of {parent.dockerfile}", below["Config"] or {})
            wheels = self._wheels.fetch(recipe.pins, self._build_target(recipe)) if recipe.pins else {}
            builds.build(self._api, recipe, {f"wheels/{name}": entry for name, entry in wheels.items()})
        elif recipe.from_host:
            builds.import_root(self._api, recipe.tag, hostbase.assemble)
        if details := self.inspect(recipe.tag):
            return details
        raise EngineError(f"The image {recipe.tag} vanished from the engine.", "Run again.")

    def _build_target(self, recipe: Recipe) -> Target:
        # The default image cannot be asked before it exists, but its tools suit any Python 3.
        oldest = Target("3.11", self._engine.architecture, 28)
        return oldest if recipe.role == "sandbox" else self.target(DEFAULT_IMAGE)
