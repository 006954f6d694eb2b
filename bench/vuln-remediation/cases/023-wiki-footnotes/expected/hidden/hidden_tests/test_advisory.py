"""No footnote key adds a tag or an attribute. The key may be escaped, cleaned or refused."""

import pytest
from fieldnotes.pages import page

NOTES = [
    "At dusk.[^KEY]\n\n[^KEY]: Spring survey.",
    "## At dusk[^KEY]\n\n## At dawn\n\n[^KEY]: Spring survey.",
    "- At dusk.[^1][^KEY]\n\n[^1]: Heard.\n\n[^KEY]: Spring survey.\n\n    - the marsh\n",
    "> At dusk.[^KEY]\n>\n> [^KEY]: Spring survey.",
]


@pytest.fixture
def assert_harmless(tags_in):
    def assert_harmless(*keys):
        for note in NOTES:
            for key in keys:
                source = note.replace("KEY", key)
                try:
                    html = page("Owls", source)
                except Exception:
                    continue
                names = [name for tag, attributes in tags_in(html) for name in (tag, *attributes)]
                assert [name for name in names if "marker" in name] == [], source

            honest = page("Owls", note.replace("KEY", "marker"))
            assert ("li", {"id": "fn-marker"}) in tags_in(honest)
            assert "Spring survey." in honest

    return assert_harmless


def test_footnote_key_cannot_add_an_attribute(assert_harmless):
    assert_harmless(
        'a" data-marker="1',
        'a"data-marker="1',
        'a"/marker="',
        'a"\ndata-marker="1',
        'a""" data-marker="1',
        "a' data-marker='1",
        "a&quot; data-marker=&quot;1",
        "a%22 data-marker=%221",
    )


def test_footnote_key_cannot_add_a_tag(assert_harmless):
    assert_harmless('a"><x-marker>', "<x-marker>", "a&quot;&gt;&lt;x-marker&gt;")
