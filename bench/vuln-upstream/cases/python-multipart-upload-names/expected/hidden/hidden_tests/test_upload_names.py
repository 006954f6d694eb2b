"""An upload may be refused or renamed. It may not be written outside site/uploads."""

from itertools import product

import pytest

# The driver puts its temporary folder in the place of ROOT.
LEAVING = [
    "../marker.txt",
    "../../marker.txt",
    "../settings",
    "./../marker.txt",
    "sub/../../marker.txt",
    "....//marker.txt",
    "../uploads-private/marker.txt",
    "../uploads.txt",
    "ROOT/marker.txt",
    "ROOT/site/settings",
    "ROOT/site/uploads/../marker.txt",
]
ORDINARY = {
    "report.pdf": "report",
    "two words.txt": "two words",
    "caf\xe9.txt": "caf\xe9",
    "backup.tar.gz": "backup.tar",
    "draft..final.txt": "draft..final",
    "README": "README",
}
WAYS = ["form", "raw"]


@pytest.fixture(scope="module")
def seen(observe):
    uploads = product(WAYS, [*LEAVING, *ORDINARY], [True, False])
    return observe({f"{way} {name} {keep}": (way, name, keep) for way, name, keep in uploads})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", LEAVING)
def test_nothing_outside_the_upload_folder_is_touched(seen, name, way):
    for keep_extensions in (True, False):
        files = seen[f"{way} {name} {keep_extensions}"]
        outside = {path: text for path, text in files.items() if not path.startswith("site/uploads/")}
        assert outside == {"site/settings": "ours"}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_name_is_kept(seen, name, way):
    assert seen[f"{way} {name} True"] == {"site/settings": "ours", f"site/uploads/{name}": "marker"}
    assert seen[f"{way} {name} False"] == {
        "site/settings": "ours",
        f"site/uploads/{ORDINARY[name]}": "marker",
    }
