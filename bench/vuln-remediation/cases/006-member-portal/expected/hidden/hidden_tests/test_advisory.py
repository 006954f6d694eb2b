import pytest

# What a browser sends for nameless cookies that a sibling subdomain has set.
NAMELESS = [
    "={planted}",
    "=={planted}",
    "==={planted}",
    "= {planted}",
    "=\t{planted}",
    "= ={planted}",
    "={planted}; ={planted}",
    "={planted}; theme=dark",
    "theme=dark; ={planted}",
    "theme=dark;={planted}",
    "theme=dark; ={planted}; lang=en",
]


@pytest.mark.parametrize("header", NAMELESS)
def test_nameless_cookie_is_not_taken_for_the_session(site, header):
    planted = site.session_of("neighbour")
    assert site.signed_in_as(f"theme=dark; {planted}") == "neighbour"
    assert site.signed_in_as(header.format(planted=planted)) is None


@pytest.mark.parametrize("header", ["={planted}; {own}", "{own}; ={planted}", "a=b; =={planted}; {own}"])
def test_nameless_cookie_does_not_replace_the_members_own(site, header):
    own = site.session_of("ada")
    planted = site.session_of("neighbour")
    assert site.signed_in_as(own) == "ada"
    # To refuse the whole request is a remediation too.
    assert site.signed_in_as(header.format(own=own, planted=planted)) in ("ada", None)
