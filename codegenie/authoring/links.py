"""Replacing a repository's symlinks with copies of what they point to, since a case can hold no symlink."""

from collections import defaultdict

from codegenie.authoring.repository import require_room
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import MAX_FILES, Entry, Tree, parents
from codegenie.grading.workspace import resolve_link

_MAX_NESTED_LINKS = 8


class LinkFreeTree:
    """A tree in which each symlink has become a copy of its target."""

    def __init__(self, tree: Tree) -> None:
        self.files: dict[str, Entry] = {}
        self.lost_links: set[str] = set()  # They leave the tree, dangle or loop, and are left out.
        self._tree = tree
        self._size = 0
        self._links_followed = 0
        self._ends = {path: self._resolve(path) for path, entry in tree.items() if entry.kind != "file"}
        self._paths_inside: dict[str, list[str]] = defaultdict(list)
        linked = set(self._ends.values())
        for path in tree:
            for folder in linked.intersection(parents(path)):
                self._paths_inside[folder].append(path)
        for path in tree:
            self._copy(path, path, through=())

    def _resolve(self, link: str) -> str:
        """Return the path at which a link ends, or an empty one if that is outside the tree."""
        return resolve_link(link, self._tree, self._target_of) or ""

    def _target_of(self, link: str) -> str:
        return self._tree[link].read().decode(errors="surrogateescape")

    def _copy(self, path: str, destination: str, through: tuple[str, ...]) -> None:
        """Copy what stands at `path` to `destination`. `through` are the links to folders that led here."""
        if path not in self._ends:
            self._add(destination, self._tree[path])
            return
        self._count_link()
        end = self._ends[path]
        links = (*through, path)
        loops = any(link.startswith(f"{end}/") for link in links)
        if end in self._tree:
            self._add(destination, self._tree[end])
        elif end in self._paths_inside and len(links) < _MAX_NESTED_LINKS and not loops:
            for inner in self._paths_inside[end]:
                self._copy(inner, destination + inner.removeprefix(end), links)
        else:
            self.lost_links.add(path)

    def _add(self, path: str, entry: Entry) -> None:
        self.files[path] = entry
        self._size += entry.size
        require_room(len(self.files), self._size)

    def _count_link(self) -> None:
        # Folders of links to folders multiply. If they end in dangling links, no file is there to count.
        self._links_followed += 1
        if self._links_followed > MAX_FILES:
            raise CodegenieError(
                f"The repository's symlinks unfold into more than {MAX_FILES:,} paths, the limit of a case.",
                "Use a commit with fewer symlinks to folders.",
            )
