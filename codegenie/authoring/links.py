"""A case holds no symlinks, so each one in a repository becomes a copy of what it points to."""

from collections import defaultdict
from collections.abc import Iterator

from codegenie.authoring.repository import require_room
from codegenie.core.tree import Entry, Tree, parents
from codegenie.grading.workspace import resolve_link


def without_links(tree: Tree) -> tuple[dict[str, Entry], set[str]]:
    """The tree with copies for links, and the links left out: they leave the tree, dangle or loop."""
    inside: dict[str, list[str]] = defaultdict(list)
    for path in tree:
        for folder in parents(path):
            inside[folder].append(path)
    lost: set[str] = set()

    def copies(path: str, place: str, through: tuple[str, ...]) -> Iterator[tuple[str, Entry]]:
        if tree[path].kind == "file":
            yield place, tree[path]
            return
        end = resolve_link(path, tree, lambda link: tree[link].read().decode(errors="surrogateescape")) or ""
        links = (*through, path)
        if end in tree:
            yield place, tree[end]
        elif end in inside and len(links) < 8 and not any(end in parents(link) for link in links):
            for inner in inside[end]:
                yield from copies(inner, place + inner.removeprefix(end), links)
        else:
            lost.add(path)

    plain, size = {}, 0
    for place, entry in (copy for path in tree for copy in copies(path, path, ())):
        plain[place] = entry
        size += entry.size
        require_room(len(plain), size)
    return plain, lost
