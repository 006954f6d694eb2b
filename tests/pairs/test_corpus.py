import re
from collections import Counter

import pytest

from codegenie.pairs.catalog import load_catalog, select
from codegenie.pairs.gather import gather
from codegenie.pairs.models import MECHANISMS
from codegenie.pairs.rubric.labels import mentions
from codegenie.sandbox.assets import SHIPPED
from tests.pairs.support import write

CORPUS = SHIPPED / "bench" / "pairs"
TELLS = re.compile(rb"vulnerab|insecure|unsafe|exploit|\bfixed\b|patched|cwe-|cve-|nosec|noqa", re.IGNORECASE)


@pytest.fixture(scope="module")
def synthetic():
    return gather(select(CORPUS, "synthetic"), pointers=False)[0]


def assert_fair(sides):
    assert sides.files["vulnerable"].keys() == sides.files["fixed"].keys()
    for labels in sides.labels.values():
        assert not labels.parse_failed, sides.listed.key
        assert all(target.spans for target in labels.targets), sides.listed.key
    for target in sides.labels["vulnerable"].targets:
        if target.sink:
            assert mentions(body(sides, "vulnerable"), target.sink), sides.listed.key
    assert sides.listed.pair.known_limit or body(sides, "vulnerable") != body(sides, "fixed"), (
        sides.listed.key
    )


def body(sides, side):
    [span] = sides.labels[side].targets[0].spans
    return b"\n".join(sides.files[side][span.path].split(b"\n")[span.first - 1 : span.last])


def test_the_vendored_slice_covers_every_language_and_mechanism(synthetic):
    pairs = [sides.listed.pair for sides in synthetic]
    languages = Counter(sides.language for sides in synthetic)
    assert len(pairs) >= 40
    assert len(languages) == 6 and min(languages.values()) >= 5
    assert {row.mechanism for pair in pairs for row in pair.expected} == set(MECHANISMS)
    assert 2 * sum(pair.split == "holdout" for pair in pairs) == len(pairs)
    assert {(pair.provenance, pair.review_tier) for pair in pairs} == {("synthetic", "seeded")}


def test_every_vendored_label_resolves_and_no_file_tells_its_side(synthetic):
    for sides in synthetic:
        assert_fair(sides)
        for files in sides.files.values():
            assert not [path for path, data in files.items() if TELLS.search(path.encode() + data)]


def test_the_pointer_slice_holds_no_upstream_code():
    pairs = [listed.pair for listed in select(CORPUS, "advisories")]
    assert len(pairs) >= 15
    assert {(p.vendored, p.provenance, p.review_tier) for p in pairs} == {(False, "human", "advisory")}
    assert [path.name for path in (CORPUS / "advisories").iterdir()] == ["catalog.toml"]


@pytest.mark.nightly
def test_every_pointer_harvests_to_valid_python_that_the_fix_changes():
    ready, left_out = gather(select(CORPUS, "advisories"), pointers=True)
    assert left_out == []
    for sides in ready:
        assert_fair(sides)
        assert body(sides, "vulnerable") != body(sides, "fixed")
        for files in sides.files.values():
            [(path, data)] = files.items()
            compile(data, path, "exec")
            assert b"CVE-" not in data


def test_the_manual_gives_the_vocabulary_and_its_examples_load(tmp_path):
    manual = (SHIPPED / "docs/pairs.md").read_text(encoding="utf-8")
    assert [name for name, meaning in MECHANISMS.items() if f"| `{name}` | {meaning} |" not in manual] == []
    examples = [block for block in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL) if "[[pair]]" in block]
    assert [len(load_catalog(write(tmp_path / "catalog.toml", block))) for block in examples] == [1, 1]
