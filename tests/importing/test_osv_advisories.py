"""Reading OSV records, and choosing the releases and the tests that they mean."""

import json
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from codegenie.benches.drafts import tree_of
from codegenie.importing.osv.advisories import Advisory, read_advisory
from codegenie.importing.osv.changes import Change, Changes
from codegenie.importing.osv.releases import Package, Release
from codegenie.importing.osv.relevance import MAX_FUNCTIONS_TO_CHOOSE_FROM, functions_about
from codegenie.importing.source import Skip
from codegenie.mining.python.functions import Function
from tests.importing.shelf import advisory

RECORD = advisory(
    fixed="1.10", aliases=["CVE-2024-1"], withdrawn=None, database_specific={"cwe_ids": ["CWE-22"]}
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.JSON", b"\xef\xbb\xbf" + json.dumps(RECORD, indent=1).replace("\n", "\r\n").encode()),
        ("a.yml", yaml.safe_dump(RECORD).encode()),
        ("a.yaml", yaml.safe_dump(RECORD).replace("'1.10'", "1.10").replace("\n", "\r\n").encode()),
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "clean.json").write_text(json.dumps(RECORD))
    read = read_advisory(tmp_path / name)
    assert read == read_advisory(tmp_path / "clean.json")
    assert (read.withdrawn, read.spans()[0].fixed) == (None, Version("1.10"))


def around(events, versions):
    record = advisory()
    record["affected"][0]["ranges"] = [
        {"type": "GIT", "events": [{"introduced": "0"}, {"fixed": "1234567"}]},
        {"type": "ECOSYSTEM", "events": [dict([event.split()]) for event in events]},
    ]
    releases = {Version(each): Release(Version(each), "", datetime.now(UTC)) for each in versions.split()}
    pair = Package("shelf", releases).around_the_fix(Advisory.model_validate(record).spans())
    return [str(release.version) for release in pair]


@pytest.mark.parametrize(
    ("events", "versions", "chosen"),
    [
        (["introduced 0", "fixed 1.10"], "1.2 1.9 1.10rc1 1.10 2.0", ["1.9", "1.10"]),
        (
            ["introduced 2.0", "fixed 2.0.6", "introduced 0", "fixed 1.5.3"],
            "1.5.2 1.5.3 2.0.5 2.0.6",
            ["2.0.5", "2.0.6"],
        ),
        (
            ["fixed 2.2", "fixed 1.5.3", "introduced 0", "introduced 2.0"],
            "1.5.2 1.5.3 2.1 2.2",
            ["1.5.2", "1.5.3"],
        ),
        (["introduced 0", "fixed 1.1", "introduced 2.0", "fixed 2.0.1"], "1.0 1.1 1.2 2.0.1", ["1.0", "1.1"]),
        (["introduced 0", "fixed not-a-version", "fixed 1.1"], "1.0 1.1.0", ["1.0", "1.1.0"]),
    ],
)
def test_the_last_affected_release_and_its_fix_are_chosen(events, versions, chosen):
    assert around(events, versions) == chosen


@given(
    st.integers(1, 30).flatmap(
        lambda count: st.tuples(st.just(count), st.sets(st.integers(0, count - 1), min_size=1, max_size=4))
    )
)
def test_exactly_the_needed_changes_are_kept(drawn):
    count, needed = drawn
    changes = Changes(None, tuple(Change(str(number)) for number in range(count)))
    kept = changes.fewest(lambda some: needed <= {int(change.path) for change in some.chosen})
    assert [int(change.path) for change in kept.chosen] == sorted(needed)


def test_the_search_for_the_fix_has_an_end():
    changes = Changes(None, tuple(Change(str(number)) for number in range(200)))
    with pytest.raises(Skip, match="80 trials"):
        changes.fewest(lambda some: len(some.chosen) == 200)


def chosen_among(new_tests, old_names=()):
    old = "".join(f"def {name}():\n    pass\n" for name in old_names)
    new = old + "".join(f"def {name}():\n    assert 1  # {remark}\n" for name, remark in new_tests.items())
    deciding = [Function("test_a.py", (), name) for name in [*old_names, *new_tests]]
    record = Advisory.model_validate(advisory(aliases=["CVE-2024-1"]))
    found = functions_about(record, deciding, tree_of({"test_a.py": old}), tree_of({"test_a.py": new}))
    return [function.name for function in found]


def test_tests_that_name_the_advisory_are_preferred_to_those_with_its_words():
    assert chosen_among({"test_traversal": "", "test_one": "CVE-2024-1", "test_cve_2024_1": ""}) == [
        "test_one",
        "test_cve_2024_1",
    ]
    assert chosen_among({"test_traversal": "", "test_colours": ""}, ["test_old_traversal"]) == [
        "test_traversal"
    ]


@pytest.mark.parametrize(
    ("new_tests", "old_names"),
    [
        ({"test_colours": "CVE-2024-12"}, []),
        ({"test_the_colours": ""}, []),
        ({"test_book_colours": ""}, ["test_book_a", "test_book_b", "test_books_c"]),
        ({f"test_traversal_{number}": "" for number in range(MAX_FUNCTIONS_TO_CHOOSE_FROM + 1)}, []),
    ],
)
def test_a_test_is_not_taken_for_the_flaws_on_weak_signs(new_tests, old_names):
    with pytest.raises(Skip, match="nothing shows which"):
        chosen_among(new_tests, old_names)
