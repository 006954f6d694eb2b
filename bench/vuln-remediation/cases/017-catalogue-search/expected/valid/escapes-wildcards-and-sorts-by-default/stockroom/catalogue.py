"""The queries that visitors make."""

import re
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
    is_known = re.fullmatch(r"(sku|name|category|cents)( +(asc|desc))?", sort.lower())
    return sort.lower() if is_known else "name"


def search(db, term, sort="name"):
    pattern = "%" + re.sub(r"[%_!]", r"!\g<0>", term) + "%"
    rows = db.execute(f"{LISTED} AND name LIKE ? ESCAPE '!' ORDER BY {_ordering(sort)}", (pattern,))
    return [Part(*row) for row in rows]


def in_categories(db, categories):
    wanted = list(categories)
    slots = ", ".join("?" for _ in wanted)
    rows = db.execute(f"{LISTED} AND category IN ({slots}) ORDER BY sku", wanted)
    return [Part(*row) for row in rows]
