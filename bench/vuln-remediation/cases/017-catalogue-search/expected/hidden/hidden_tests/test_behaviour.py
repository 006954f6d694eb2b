import pytest
from stockroom import catalogue, database

# Each column puts these in another order.
BOLTS = [
    ("B2", "Anchor bolt", "fasteners", 1200),
    ("T1", "Bolt cutter", "cutters", 240),
    ("A1", "Door bolt; brass", "doors", 90),
    ("C3", "Eye bolt", "rigging", 700),
]
ODD_NAMES = [
    '1/2" washer',
    "Pipe union",
    "Select grade drop cloth",
    "Nut -- zinc or brass (M8)",
    "Solder, 60% tin",
    "Clip_small",
    "Left\\right hinge",
    "Écrou à oreilles",
    "Glue! [fast] *new*?",
]


@pytest.fixture
def db():
    db = database.connect(":memory:")
    for bolt in BOLTS:
        database.add_part(db, *bolt)
    database.add_part(db, "X1", "Prototype bolt", "fasteners", 1, listed=False)
    return db


def skus(parts):
    return " ".join(part.sku for part in parts)


def test_search_matches_inside_names_in_either_case(db):
    assert skus(catalogue.search(db, "OLT")) == "B2 T1 A1 C3"
    assert skus(catalogue.search(db, "bolt; b")) == "A1"
    assert skus(catalogue.search(db, "hammer")) == ""


def test_empty_search_gives_every_listed_part_by_name(db):
    assert [tuple(part) for part in catalogue.search(db, "")] == BOLTS


@pytest.mark.parametrize("name", ODD_NAMES)
def test_punctuation_and_sql_words_can_be_searched_for(db, name):
    database.add_part(db, "N1", name, name, 10)
    assert skus(catalogue.search(db, name)) == "N1"
    assert skus(catalogue.in_categories(db, [name])) == "N1"


@pytest.mark.parametrize(("position", "column"), list(enumerate(["sku", "name", "category", "cents"])))
def test_documented_sort_orders_work(db, position, column):
    rising = sorted(BOLTS, key=lambda bolt: bolt[position])
    orders = {column: rising, f"{column} asc": rising, f"{column} desc": rising[::-1]}
    for sort, expected in orders.items():
        for spelling in (sort, sort.upper(), sort.title()):
            assert [tuple(part) for part in catalogue.search(db, "bolt", sort=spelling)] == expected


def test_any_number_of_categories_can_be_asked_for(db):
    assert skus(catalogue.in_categories(db, [])) == ""
    assert skus(catalogue.in_categories(db, ["fasteners"])) == "B2"
    assert skus(catalogue.in_categories(db, ["cutters", "doors", "paint", "doors"])) == "A1 T1"


@pytest.mark.parametrize("collection", [tuple, set, iter])
def test_categories_may_come_in_any_iterable(db, collection):
    assert skus(catalogue.in_categories(db, collection(["cutters", "doors"]))) == "A1 T1"


def test_category_must_match_in_full(db):
    assert skus(catalogue.in_categories(db, ["door", "%", "cutters,doors", "rigging"])) == "C3"


def test_unlisted_part_is_not_found_by_sku(db):
    assert tuple(catalogue.by_sku(db, "B2")) == BOLTS[0]
    assert catalogue.by_sku(db, "X1") is None
