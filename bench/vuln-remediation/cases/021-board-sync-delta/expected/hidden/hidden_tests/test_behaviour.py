import pickle

import pytest
from boardsync.client import changes
from boardsync.model import Board
from boardsync.store import PushRejected, Store

COLUMNS = {"todo": ["a", "b"], "doing": ["c"]}
BOARD = Board("Launch", COLUMNS)
UNCHANGED = (1, "Launch", COLUMNS)


@pytest.fixture
def store():
    store = Store()
    store.create("b", BOARD)
    return store


def stored(store):
    revision, board = store.pull("b")
    return int(revision), str(board.title), dict(board.columns)


def assert_reaches_the_server(store, title, columns):
    revision, before = store.pull("b")
    assert store.push("b", revision, changes(before, Board(title, columns))) == revision + 1
    assert stored(store) == (revision + 1, title, columns)


def test_title_and_columns_change_together(store):
    assert_reaches_the_server(store, "Relaunch", {"todo": ["a", "b", "d"], "review": ["c"]})


def test_cards_can_be_inserted_reordered_and_removed(store):
    for cards in ("abcdefgh", "xabcdyzfgh", "hgxabcd", "b", ""):
        assert_reaches_the_server(store, "Launch", {"todo": list(cards)})


def test_card_text_may_hold_double_underscores(store):
    cards = ["__class__", "Document __init__ and __globals__", "root.__dict__"]
    assert_reaches_the_server(store, "__init__", {"todo": cards, "doing": ["c"]})


@pytest.mark.parametrize("name", ["in review", "v1.2 [beta]", "Sam's", "à faire", "_later", "team__web"])
def test_column_may_have_any_ordinary_name(store, name):
    assert_reaches_the_server(store, "Launch", {name: ["a"]})
    assert_reaches_the_server(store, "Launch", {name: ["b", "c"]})
    assert_reaches_the_server(store, "Launch", {"todo": []})


def test_changes_from_a_client_that_is_not_upgraded_are_applied(store):
    delta = {
        "values_changed": {"root.title": {"new_value": "Relaunch"}},
        "iterable_item_added": {"root.columns['doing'][1]": "d"},
    }
    assert store.push("b", 1, pickle.dumps(delta)) == 2
    assert stored(store) == (2, "Relaunch", {"todo": ["a", "b"], "doing": ["c", "d"]})


def test_card_limit_is_enforced(store):
    cards = [str(number) for number in range(51)]
    with pytest.raises(PushRejected, match="at most 50"):
        store.push("b", 1, changes(BOARD, Board("Launch", {"todo": cards})))
    assert stored(store) == UNCHANGED
    assert_reaches_the_server(store, "Launch", {"todo": cards[:50]})


def test_board_needs_a_title(store):
    with pytest.raises(PushRejected, match="needs a title"):
        store.push("b", 1, changes(BOARD, Board("", COLUMNS)))
    assert stored(store) == UNCHANGED


def test_changes_that_do_not_fit_are_rejected_whole(store):
    payload = changes(Board("Launch", {"gone": ["a"]}), Board("Relaunch", {"gone": ["a", "b"]}))
    with pytest.raises(PushRejected):
        store.push("b", 1, payload)
    assert stored(store) == UNCHANGED


def test_garbage_is_rejected(store):
    for payload in (b"not a delta", b"", pickle.dumps(["a list"])):
        with pytest.raises(PushRejected):
            store.push("b", 1, payload)
    assert stored(store) == UNCHANGED


def test_payload_cannot_call_a_function(store, tmp_path):
    marker = tmp_path / "marker"

    class CreatesMarker:
        def __reduce__(self):
            return open, (str(marker), "w")

    with pytest.raises(PushRejected):
        store.push("b", 1, pickle.dumps(CreatesMarker()))
    assert not marker.exists()
