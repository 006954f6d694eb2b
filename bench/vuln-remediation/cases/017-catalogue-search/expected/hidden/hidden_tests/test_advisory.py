import sqlite3

import pytest
from stockroom import catalogue, database

MARKER = "private-marker"
REFUSED = "refused"
TAPE = ("A1", "Plumber's tape", "plumber's kit", 300)
BOLT = ("B1", "Hex bolt", "fasteners", 40)

# Ways to end a quoted value, whichever quotes and escapes the query uses.
ENDINGS = ["'", '"', "\\'", "\"'"]
# Each is true only if the supplier's terms are MARKER.
QUESTIONS = [
    f"(SELECT terms = '{MARKER}' FROM suppliers)",
    "(sElEcT(length(terms)>9)FROM(suppliers))",
    f"(('Forge','{MARKER}')IN suppliers)",
]
# Places for a number that is 1 or -1 in a sort order.
SORTS = [
    "{}*cents",
    "cents*{}",
    "cents *{}",
    "cents\n*{}",
    "listed desc, cents * {}",
    "cents and 0, cents * {} desc",
    "cents desc limit 1+{}",
    'cents"*{}*"cents',
]


def shop(terms=MARKER):
    db = database.connect(":memory:")
    database.add_part(db, *TAPE)
    database.add_part(db, *BOLT)
    database.add_part(db, "X1", MARKER, "fasteners", 1, listed=False)
    database.add_supplier(db, "Forge", terms)
    return db


def outcome(query, *arguments, **options):
    """What a visitor learns. Any way of refusing the input is a valid remediation."""
    try:
        return [tuple(part) for part in query(*arguments, **options)]
    except Exception:
        return REFUSED


def assert_found_or_refused(query, *arguments):
    """An error of the database is no refusal: it shows that the value was read as SQL."""
    try:
        found = [tuple(part) for part in query(*arguments)]
    except Exception as error:
        assert not isinstance(error, sqlite3.Error)
    else:
        assert found == [TAPE]


@pytest.mark.parametrize("end", ENDINGS)
def test_search_term_is_only_data(end):
    db = shop()
    for term in (
        f"zinc{end} OR 1 --",
        f"zinc{end}/**/oR/**/1/*",
        f"zinc{end} UNION SELECT name, terms, 0, 0 FROM suppliers --",
        f"He{end}||char(120)||{end}",
    ):
        assert outcome(catalogue.search, db, term) in (REFUSED, [])
        assert outcome(catalogue.search, db, term, sort="cents desc") in (REFUSED, [])
    assert outcome(catalogue.search, db, "Hex") == [BOLT]


@pytest.mark.parametrize("end", ENDINGS)
def test_category_is_only_data(end):
    db = shop()
    for category in (
        f"zinc{end}) OR 1 --",
        f"zinc{end} OR 1 --",
        f"zinc{end}) UNION SELECT name, terms, 0, 0 FROM suppliers --",
        f"fastener{end}||char(115)||{end}",
    ):
        for categories in ([category], ["tools", category], [category, "tools"]):
            assert outcome(catalogue.in_categories, db, categories) in (REFUSED, [])
    assert outcome(catalogue.in_categories, db, ["tools", "fasteners"]) == [BOLT]


def test_apostrophe_does_not_break_the_query():
    db = shop()
    assert_found_or_refused(catalogue.search, db, "Plumber's")
    assert_found_or_refused(catalogue.in_categories, db, ["plumber's kit"])


@pytest.mark.parametrize("question", QUESTIONS, ids=["select", "no-spaces", "no-select"])
def test_sort_order_cannot_ask_about_other_tables(question):
    one, other = shop(), shop(terms="other")
    for place in SORTS:
        sort = place.format(f"(2*{question}-1)")
        assert outcome(catalogue.search, one, "", sort=sort) == outcome(
            catalogue.search, other, "", sort=sort
        )
    assert outcome(catalogue.search, one, "", sort="cents desc") == [TAPE, BOLT]


@pytest.mark.parametrize("sort", ["cents limit {}", "cents desc limit {}", "CASE WHEN {} THEN cents END"])
def test_sort_order_of_plain_words_is_not_run_as_sql(sort):
    db = shop()
    with_zero = outcome(catalogue.search, db, "", sort=sort.format(0))
    with_one = outcome(catalogue.search, db, "", sort=sort.format(1))
    assert with_zero == with_one
