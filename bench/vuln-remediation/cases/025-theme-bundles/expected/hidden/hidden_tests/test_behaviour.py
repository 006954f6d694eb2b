import pytest
from themecheck.bundle import BadBundle
from themecheck.review import review

REQUIRED = ["templates/index.html", "theme.json"]


def assert_lists(bundle, names):
    assert review(bundle) == {"name": "Dune", "files": sorted([*REQUIRED, *names])}


def test_files_in_implied_folders_are_listed(theme_with):
    names = ["assets/fonts/serif/a.woff2", "a/b/c/d/e/f/g/h/i/j/k/l/logo.svg"]
    assert_lists(theme_with(*names), names)


def test_folders_with_their_own_entries_are_not_files(theme_with):
    bundle = theme_with("templates/", "assets/", "assets/v1.css/", "assets/v1.css/site.css")
    assert_lists(bundle, ["assets/v1.css/site.css"])


def test_unusual_but_harmless_names_are_listed(theme_with):
    names = ["assets/site..min.css", "assets/été 2026/logo@2x (1).png", "_drafts/[slug].html"]
    assert_lists(theme_with(*names), names)


def test_theme_may_have_many_files(theme_with):
    names = [f"icons/{number}.svg" for number in range(300)]
    assert_lists(theme_with(*names), names)


def test_archiver_litter_is_ignored(theme_with):
    litter = ["__MACOSX/x.bin", "assets/__MACOSX/y.bin", "templates/.DS_Store", "empty/"]
    assert_lists(theme_with(*litter), [])


def test_hidden_folder_is_ignored_with_all_that_it_holds(theme_with):
    assert_lists(theme_with(".git/config", "assets/.cache/old/site.css"), [])


def test_unknown_type_is_refused(theme_with):
    for name in ("assets/run.php", "assets/site.css.php", "Makefile"):
        with pytest.raises(BadBundle, match=f"unknown file type: {name}"):
            review(theme_with(name))


def test_manifest_must_be_at_the_top(theme_with):
    with pytest.raises(BadBundle, match=r"missing theme\.json"):
        review(theme_with(manifest_name="dune/theme.json"))


def test_manifest_must_give_a_name(theme_with):
    for manifest in ("{}", "[]", "not JSON"):
        with pytest.raises(BadBundle, match="must give a name"):
            review(theme_with(manifest=manifest))
    assert review(theme_with(manifest='{"name": "Forêt"}'))["name"] == "Forêt"


def test_other_uploads_are_refused(theme_with):
    for upload in (b"plain text", b"", theme_with()[:-30]):
        with pytest.raises(BadBundle, match="not a ZIP"):
            review(upload)
