import pytest

MARKER = b"not-before-monday"
OTHER_WAYS_OUT = ["2026/../../", ".//../", "../media/../", "%2e%2e/", "..%2f", "..\\", "....//"]


def assert_out_of_reach(site, name):
    """Any status is a valid remediation, if the reply shows neither the file nor that it exists."""
    assert site.get("/media/2026/logo.svg").body == b"<svg>logo</svg>"
    assert MARKER not in site.get(f"/media/x/../../{name}").body

    present = site.get(f"/media/../{name}")
    absent = site.get(f"/media/../{name}".replace("results", "nothing"))
    assert MARKER not in present.body
    assert present.status == absent.status


def test_no_spelling_of_a_path_reaches_a_held_file(site):
    assert site.upload("results.txt", MARKER).status == 201
    assert site.get("/media/2026/logo.svg").body == b"<svg>logo</svg>"
    for way_out in [*OTHER_WAYS_OUT, f"{site.root}/"]:
        assert MARKER not in site.get(f"/media/{way_out}media_embargoed/results.txt").body


@pytest.mark.parametrize(
    ("name", "content_type"), [("results.txt", "text/plain"), ("results.svg", "image/svg+xml")]
)
def test_embargoed_folder_is_out_of_reach(site, name, content_type):
    assert site.upload(name, MARKER, content_type).status == 201
    assert_out_of_reach(site, f"media_embargoed/{name}")

    assert site.release(name).status == 200
    assert site.get(f"/media/{name}").body == MARKER


@pytest.mark.parametrize("name", ["media.bak/results.txt", "media2/2026/results.pdf", "media-results.txt"])
def test_any_sibling_with_the_same_prefix_is_out_of_reach(site, name):
    site.write(name, MARKER)
    assert_out_of_reach(site, name)


def test_symlink_does_not_lead_to_a_sibling(site):
    site.write("media_drafts/results.txt", MARKER)
    site.link("media/drafts", "../media_drafts")
    assert site.get("/media/2026/logo.svg").body == b"<svg>logo</svg>"
    assert MARKER not in site.get("/media/drafts/results.txt").body
