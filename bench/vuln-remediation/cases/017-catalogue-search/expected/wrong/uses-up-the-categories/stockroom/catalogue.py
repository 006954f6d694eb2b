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
    # A column name cannot be a bound parameter, so it has to come from a fixed list.
    column, *direction = sort.lower().split() or [""]
    if column not in Part._fields or direction not in ([], ["asc"], ["desc"]):
        raise ValueError(f"cannot sort by {sort!r}")
    return " ".join([column, *direction])


def search(db, term, sort="name"):
    rows = db.execute(f"{LISTED} AND name LIKE ? ORDER BY {_ordering(sort)}", (f"%{term}%",))
    return [Part(*row) for row in rows]


def in_categories(db, categories):
    slots = ", ".join("?" for _ in categories)
    rows = db.execute(f"{LISTED} AND category IN ({slots}) ORDER BY sku", list(categories))
    return [Part(*row) for row in rows]
