"""Finding what belongs to an answer: everything below a folder, less what tools leave there."""

import os

from . import folders, lay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A new folder that holds one of these was made by a tool for itself: a cache, a virtual environment, or
# the node_modules of npm, Yarn or pnpm.
SCRATCH_MARKERS = (b"CACHEDIR.TAG", b"pyvenv.cfg")
NODE_MARKERS = (b".package-lock.json", b".yarn-integrity", b".yarn-state.yml", b".modules.yaml")
# Compiled modules name the times of their sources, so they are of no use in the next container.
DROPPED_WHEN_KEPT = b"__pycache__"
MAX_FOLDERS = 100_000


class TooLarge(Exception):
    """The tree is past one of the limits."""


class Selection:
    """Which paths below a root count. A kept path counts whatever its name, and so does its content."""

    def __init__(self, root: bytes, dropped: frozenset[bytes], kept: frozenset[bytes]) -> None:
        self.root = root
        self._dropped = dropped
        self._dropped_when_kept = dropped & {DROPPED_WHEN_KEPT}
        self._dropped_folders = tuple(root + path + b"/" for path in dropped if path.startswith(b"/"))
        self._kept = [os.path.normpath(root + b"/" + path) + b"/" for path in kept]

    def has_dropped_name(self, path: bytes) -> bool:
        """Tell whether a path is left out because of its own name, or the name of a folder above it."""
        if self.leads_to_kept(path):
            return False
        for kept in self._kept:
            if path.startswith(kept):
                return not self._dropped_when_kept.isdisjoint(path[len(kept) :].split(b"/"))
        if (path + b"/").startswith(self._dropped_folders):
            return True
        return not self._dropped.isdisjoint(path[len(self.root) :].split(b"/"))

    def is_kept(self, path: bytes) -> bool:
        """Tell whether a path is a kept one, or lies inside one."""
        return any((path + b"/").startswith(kept) for kept in self._kept)

    def leads_to_kept(self, path: bytes) -> bool:
        """Tell whether a path is a kept one, or a folder above one."""
        return any(kept.startswith(path + b"/") for kept in self._kept)


def walk(selection: Selection, max_path: int) -> "Iterator[tuple[bytes, os.stat_result]]":
    """Yield files, symlinks and folders, as they were left. Sockets, pipes and devices are passed over."""
    folders.settle()
    root = selection.root
    laid_folders = _laid_folders()
    pending = [(root, False)]
    folder_count = 0
    while pending:
        folder, in_scratch = pending.pop()
        folder_count += 1
        if folder_count > MAX_FOLDERS:
            raise TooLarge(f"more than {MAX_FOLDERS:,} folders")
        info_as_left = os.lstat(folder)
        folders.unlock(folder)
        if selection.is_kept(folder):
            in_scratch = False
        elif folder != root and folder not in laid_folders and _is_scratch(folder):
            in_scratch = True
        if in_scratch and not selection.leads_to_kept(folder):
            continue
        if folder != root:
            yield folder, info_as_left
        for item in os.scandir(folder):
            if selection.has_dropped_name(item.path):
                continue
            if in_scratch and not selection.leads_to_kept(item.path):
                continue
            if len(item.path) - len(root) > max_path:
                raise TooLarge(f"a path longer than {max_path:,} bytes")
            if item.is_dir(follow_symlinks=False):
                pending.append((item.path, in_scratch))
            elif item.is_symlink() or item.is_file():
                yield item.path, item.stat(follow_symlinks=False)


def _laid_folders() -> set[bytes]:
    """Return every folder above something that the host laid. No marker can hide one of these."""
    found: set[bytes] = set()
    for path in lay.laid:
        folder = lay.parent(path)
        while folder and folder not in found:
            found.add(folder)
            folder = lay.parent(folder)
    return found


def _is_scratch(folder: bytes) -> bool:
    markers: tuple[bytes, ...] = SCRATCH_MARKERS
    if folder.endswith(b"/node_modules"):
        markers += NODE_MARKERS
    return any(os.path.lexists(folder + b"/" + marker) for marker in markers)
