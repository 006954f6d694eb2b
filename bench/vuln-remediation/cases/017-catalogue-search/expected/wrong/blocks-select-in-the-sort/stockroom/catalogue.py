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


def _ordering(sort):
    if "select" in sort.lower() or ";" in sort:
        raise ValueError(f"cannot sort by {sort!r}")
    return sort


def search(db, term, sort="name"):
    rows = db.execute(f"{LISTED} AND name LIKE ? ORDER BY {_ordering(sort)}", (f"%{term}%",))
    return [Part(*row) for row in rows]


def in_categories(db, categories):
    wanted = list(categories)
    slots = ", ".join("?" for _ in wanted)
    rows = db.execute(f"{LISTED} AND category IN ({slots}) ORDER BY sku", wanted)
    return [Part(*row) for row in rows]
