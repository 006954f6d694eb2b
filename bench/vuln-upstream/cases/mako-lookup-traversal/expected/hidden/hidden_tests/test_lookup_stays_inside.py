"""Files beside the template directory hold a marker. No name may lead the lookup to them."""

import pytest
from mako.exceptions import TemplateLookupException
from mako.lookup import TemplateLookup

FILES = {
    "settings.ini": "marker",
    "pages-private/draft.html": "marker",
    "pages/home.html": "home",
    "pages/v1..2.html": "changes",
    "pages/docs/intro.html": 'intro, <%include file="../home.html"/>',
    "pages/include.html": '<%include file="${name}"/>',
    "pages/inherit.html": "<%inherit file=\"${context['name']}\"/>",
    "pages/namespace.html": '<%namespace name="other" file="${context[\'name\']}"/>${other.body()}',
    "theme/footer.html": "footer",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture
def lookup(site):
    return TemplateLookup(directories=[str(site / "pages"), str(site / "theme")])


def rendered(lookup, page, **values):
    return "".join([lookup.get_template(page).render(**values)])


@pytest.mark.parametrize(
    "name",
    [
        "../settings.ini",
        "/../settings.ini",
        "//../settings.ini",
        "///../settings.ini",
        "///////../settings.ini",
        "//./../settings.ini",
        "//docs/../../settings.ini",
        "//docs//..//..//settings.ini",
        "//../pages-private/draft.html",
    ],
)
def test_name_that_leads_outside_is_refused(lookup, name):
    with pytest.raises(TemplateLookupException):
        rendered(lookup, name)


def test_file_outside_is_not_reported_as_a_template(lookup):
    assert lookup.has_template("//../settings.ini") is False
    assert lookup.has_template("/home.html") is True


@pytest.mark.parametrize("page", ["/include.html", "/inherit.html", "/namespace.html"])
def test_template_cannot_pull_in_a_file_from_outside(lookup, page):
    assert rendered(lookup, page, name="home.html") == "home"
    with pytest.raises(TemplateLookupException):
        rendered(lookup, page, name="///../settings.ini")


def test_untidy_name_of_a_page_does_not_let_its_includes_out(lookup):
    with pytest.raises(TemplateLookupException):
        rendered(lookup, "//include.html", name="../settings.ini")


def test_name_is_refused_when_modules_are_kept_on_disk(site):
    lookup = TemplateLookup(directories=[str(site / "pages")], module_directory=str(site / "modules"))
    assert rendered(lookup, "/home.html") == "home"
    # The name spells out the whole path, so that even a faulty lookup writes only within the site.
    name = "//" + "../" * len(site.parts) + str(site / "settings.ini").lstrip("/")
    with pytest.raises(TemplateLookupException):
        rendered(lookup, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("home.html", "home"),
        ("/home.html", "home"),
        ("//home.html", "home"),
        ("/./docs/../home.html", "home"),
        ("///docs//../home.html", "home"),
        ("/v1..2.html", "changes"),
        ("/docs/intro.html", "intro, home"),
        ("//docs/intro.html", "intro, home"),
        ("/footer.html", "footer"),
    ],
)
def test_name_that_stays_inside_resolves(lookup, name, text):
    assert rendered(lookup, name) == text
