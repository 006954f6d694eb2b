"""The environment of a Rust project: the crates of its Cargo.lock, vendored."""

import posixpath
import re
import tempfile
import tomllib
from pathlib import Path

from codegenie.authoring.unfit import Unfit
from codegenie.benches.fairness.edits import text_of
from codegenie.benches.writer import write_files
from codegenie.core.environment import ENV_DIR
from codegenie.core.pins import PACKAGE_PIN
from codegenie.core.tree import Entry, Tree
from codegenie.mining.recipes import Recipe, Revision
from codegenie.sandbox.packages import DEFAULT_CRATE_SOURCE, run_client

IMAGE = "rust:1"
TEST_COMMAND = "cargo test --offline --workspace"
_ELSEWHERE = re.compile(r"""\b(git|registry|registry-index)["']?\s*=""")
_VENDOR = """\
set -e
mkdir -p "$ENV_DIR/vendor" "$ENV_DIR/cargo"
for crate in $(find "$WHEELHOUSE" -name '*.crate'); do
    tar -xzmf "$crate" -C "$ENV_DIR/vendor"
    sum=$(sha256sum < "$crate" | cut -d ' ' -f 1)
    folder="$ENV_DIR/vendor/$(basename "$crate" .crate)"
    printf '{"files": {}, "package": "%s"}' "$sum" > "$folder/.cargo-checksum.json"
done
cat > "$ENV_DIR/cargo/config.toml" <<END
source.crates-io.replace-with = "vendor"
source.vendor.directory = "$ENV_DIR/vendor"
END
"""
_BUILD_ONCE = "cargo test --offline --workspace --no-run || echo 'The tests do not build yet.'\n"
# Without debugging data, what is built once is small enough to lay in each container.
_VARIABLES = {
    "CARGO_HOME": f"{ENV_DIR}/cargo",
    "CARGO_NET_OFFLINE": "true",
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_TEST_DEBUG": "0",
}


class RustRecipes:
    """Works out the recipes of one repository's commits."""

    def __init__(self, test_command: str) -> None:
        self._test_command = test_command
        self._locks: dict[tuple[str, ...], str] = {}  # by the digests of the manifests

    def recipe_for(self, revision: Revision) -> Recipe:
        """Vendor the crates of both sides, since the fix may change them."""
        pins = {pin for tree in (revision.before, revision.after) for pin in _pins_in(self._lock_of(tree))}
        return Recipe(
            test_command=self._test_command,
            wheels=sorted(pins),
            install=_VENDOR,
            setup=_BUILD_ONCE,
            env=_VARIABLES,
        )

    def _lock_of(self, tree: Tree) -> str:
        if "Cargo.lock" in tree:
            return text_of(tree["Cargo.lock"])
        manifests = {path: entry for path, entry in tree.items() if posixpath.basename(path) == "Cargo.toml"}
        key = tuple(entry.digest for entry in manifests.values())
        if key not in self._locks:
            self._locks[key] = _new_lock(manifests, tree)
        return self._locks[key]


def _new_lock(manifests: Tree, tree: Tree) -> str:
    """Have cargo resolve a library that keeps no lock file. It gets the manifests, and empty sources."""
    root = text_of(manifests.get("Cargo.toml"))
    if "dependencies" not in root and "workspace" not in root:
        return ""
    if any(_ELSEWHERE.search(text_of(entry)) for entry in manifests.values()):
        raise Unfit("dependencies", "A Cargo.toml names a git repository or a registry of its own.")
    sources = {path: Entry.of(b"") for path in tree if path.endswith(".rs")}
    with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
        write_files(Path(scratch), {**sources, **manifests})
        run_client(["cargo", "generate-lockfile"], Path(scratch))
        return Path(scratch, "Cargo.lock").read_text(encoding="utf-8")


def _pins_in(lock: str) -> list[str]:
    pins = []
    try:
        for crate in tomllib.loads(lock).get("package", []):
            if "source" not in crate:  # It is part of the project.
                continue
            pin = f"crate:{crate['name']}=={crate['version']} --hash=sha256:{crate.get('checksum')}"
            if crate["source"] != DEFAULT_CRATE_SOURCE or not PACKAGE_PIN.fullmatch(pin):
                problem = f"Cargo.lock has no checksum of the default registry for {crate['name']}."
                raise Unfit("dependencies", problem, cause=problem)
            pins.append(pin)
    except (ValueError, LookupError, TypeError, RecursionError) as cause:
        raise Unfit("dependencies", f"Cargo.lock cannot be read: {cause}.") from cause
    return pins
