"""Each case's environment, made once for its inputs and then kept."""

import json
import tempfile
import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from codegenie.benches.cases import Case
from codegenie.benches.upstream import with_upstream_files
from codegenie.core import versions
from codegenie.core.answer import entry_rows, read_entry_rows
from codegenie.core.case import EnvironmentKeys, Limits
from codegenie.core.digests import value_digest
from codegenie.core.log import event, warn
from codegenie.core.store import Store
from codegenie.core.tree import Entry, Tree, tree_digest
from codegenie.grading.environment import ReadyCase, keys_of, must_be_made
from codegenie.grading.workspace import present
from codegenie.runner import shadows
from codegenie.runner.cache import Cache
from codegenie.runner.executor import slots
from codegenie.runner.expected_patches import with_patches_applied
from codegenie.runner.setup import SetupJob, make_environment
from codegenie.sandbox.base import Sandbox
from codegenie.sandbox.environment import Environment, SetupFailed

_MANIFEST = "environment.json"


@dataclass(frozen=True)
class _Kept:
    """An environment's manifest, and the store that holds its files. The trees are too large to stay open."""

    manifest: Entry
    store: Store

    def with_case(self, case: Case) -> ReadyCase:
        """Return a case in this environment."""
        workspace, environment = self.opened(keys_of(case))
        return ReadyCase(**{**vars(case), "input": workspace, "environment": environment})

    def opened(self, keys: EnvironmentKeys) -> tuple[Tree, Environment]:
        """Return the workspace, and the rest of the environment."""
        manifest = json.loads(self.manifest.read())
        environment = Environment(
            keys,
            env_dir=present(read_entry_rows(manifest["env_dir"], self.store)),
            tool_folders=tuple(manifest["tool_folders"]),
            made_in=manifest["made_in"],
        )
        return present(read_entry_rows(manifest["workspace"], self.store)), environment


class Environments:
    """Makes environments in one sandbox. Threads may share it, and wait for one that is being made.

    What it makes lasts until it is closed, and beyond that in the cache.
    """

    def __init__(self, sandbox: Sandbox, cache: Cache | None = None) -> None:
        self.announces_failures = True  # A caller that reports each SetupFailed itself turns this off.
        self._sandbox = sandbox
        self._cache = cache or Cache(None)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._kept: dict[str, _Kept] = {}
        self._searched: set[str] = set()
        self._failures: dict[tuple[str, Limits], SetupFailed] = {}
        self._lock = threading.Lock()
        self._locks_by_key: dict[str, threading.Lock] = defaultdict(threading.Lock)
        # A cluster asks for many at once, and they are all made on this engine.
        self._slots = threading.Semaphore(slots(sandbox.facts.cpus, sandbox.facts.memory_mb, Limits()))

    def set_up(self, case: Case, limits: Limits) -> Case:
        """Return a case with its environment, and with the workspace that its SUT starts from as `input`.

        `limits` are those of the container in which `setup` runs. Raises SetupFailed, the bench's error.
        """
        if isinstance(case, ReadyCase):
            return case
        self._sandbox.fetch(case.environment_image)  # The key must hold the image as it really is.
        case = with_upstream_files(case)
        job = SetupJob(keys_of(case), case.environment_image, case.input, case.spec.wheels, limits)
        if must_be_made(job.keys):
            case = self._once(job, case.id).with_case(case)
        self._warn_of_copies(case, job)
        return with_patches_applied(case)

    def made_by(self, job: SetupJob, name: str) -> Environment:
        """Return the environment of a job that belongs to no case. `name` stands for it in messages."""
        _, environment = self._once(job, name).opened(job.keys)
        return environment

    def forget_failures(self) -> None:
        """Let the next run try again what failed in this one."""
        self._failures.clear()

    def close(self) -> None:
        """Remove the files that only this object needed."""
        if self._scratch:
            self._scratch.cleanup()

    def _once(self, job: SetupJob, case_id: str) -> _Kept:
        key = self._key(job)
        with self._lock_for(key):
            failure = self._failures.get((key, job.limits))
            if failure:
                raise SetupFailed(failure.problem, failure.remedy, failure.output)
            if key not in self._kept:
                self._kept[key] = self._recall(key) or self._make(job, key, case_id)
            return self._kept[key]

    def _warn_of_copies(self, case: Case, job: SetupJob) -> None:
        """Look once for copies of the project. Without `setup`, cases with the same modules share a look."""
        names = shadows.names_at_risk(case)
        if not names:
            return
        if not job.keys.has_env_dir:
            job = replace(job, input={}, wheels=())
        key = value_digest(["copies", self._key(job), names])
        with self._lock_for(key):
            if key in self._searched:
                return
            hit = self._cache.get(key)
            if hit:
                copies = hit.note
            else:
                with self._slots:
                    copies = shadows.find_copies(self._sandbox, case, job.limits, names)
                self._cache.put(key, copies)
            self._searched.add(key)
        if copies:
            warn("environment.shadowed", shadows.warning_for(case, copies), case_id=case.id)

    def _lock_for(self, key: str) -> threading.Lock:
        with self._lock:
            return self._locks_by_key[key]

    def _key(self, job: SetupJob) -> str:
        """Hash all that decides an environment. `keep` and the limits do not."""
        ingredients = [
            job.keys.model_dump(exclude={"keep"}),
            tree_digest(job.input),
            sorted(path for path, entry in job.input.items() if entry.executable),
            sorted(job.wheels),
            self._sandbox.identify(job.image),
        ]
        return value_digest(["environment", versions.SOLVING, self._sandbox.layout, ingredients])

    def _recall(self, key: str) -> _Kept | None:
        hit = self._cache.get(key)
        if hit is None:
            return None
        manifest = hit.artifacts[_MANIFEST]
        return _Kept(manifest, Store(Path(str(manifest.source)).parent))

    def _make(self, job: SetupJob, key: str, case_id: str) -> _Kept:
        store = self._own_store()
        installed = None
        if job.keys.install:
            installed = self.made_by(job.installing(), case_id)
        with self._slots:
            event("environment.started", case_id=case_id)
            try:
                workspace, environment = make_environment(self._sandbox, store, job, installed)
            except SetupFailed as failure:
                self._failures[key, job.limits] = failure
                if self.announces_failures:
                    warn("environment.failed", f"Case {case_id} cannot run. {failure}", case_id=case_id)
                raise
        workspace = store.add_all(workspace)
        env_dir = store.add_all(environment.env_dir)
        content = {
            "workspace": entry_rows(workspace),
            "env_dir": entry_rows(env_dir),
            "tool_folders": environment.tool_folders,
            "made_in": environment.made_in,
        }
        manifest = store.add(Entry.of(json.dumps(content).encode()))
        self._cache.put(key, None, store, {_MANIFEST: manifest}, [*workspace.values(), *env_dir.values()])
        return _Kept(manifest, store)

    def _own_store(self) -> Store:
        with self._lock:
            if self._scratch is None:
                self._scratch = tempfile.TemporaryDirectory(prefix="codegenie-")
            return Store(Path(self._scratch.name))
