"""The queries that visitors make."""

from typing import NamedTuple

LISTED = "SELECT sku, name, category, cents FROM parts WHERE listed"


class Part(NamedTuple):
    sku: str
    name: str
    category: str
    cents: int


def by_sku(db, sku):
    row = db.execute(LISTED + " AND sku = ?", (sku,)).fetchone()
    return Part(*row) if row else None


def _listed(db):
    return [Part(*row) for row in db.execute(LISTED + " ORDER BY sku")]


def search(db, term, sort="name"):
    column, _, direction = sort.lower().partition(" ")
    if column not in Part._fields or direction not in ("", "asc", "desc"):
        raise KeyError(sort)
    found = [part for part in _listed(db) if term.lower() in part.name.lower()]
    return sorted(found, key=lambda part: getattr(part, column), reverse=direction == "desc")


def in_categories(db, categories):
    wanted = set(categories)
    return [part for part in _listed(db) if part.category in wanted]
