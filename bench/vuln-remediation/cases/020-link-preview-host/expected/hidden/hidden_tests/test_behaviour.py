from contextlib import suppress

import pytest
from unfurl.policy import Refused

SHORT = "https://go.example.org/short"
STORY = "https://news.example.org/story"
ICON_LOOKUP = "https://icons.example.net/lookup?site=news.example.org"

# Each text is long enough for its encoding to be recognised.
RUSSIAN = (
    "Новости нашего города",
    "Сегодня в городе открылась новая библиотека. Жители района давно ждали этого события, "
    "и уже утром перед входом собралась очередь.",
)
JAPANESE = (
    "今日のニュース",
    "本日、町に新しい図書館が開館しました。地域の住民はこの日を長い間待っていました。朝から入口には行列ができました。",
)


def page(title, text=""):
    return f"<html><head><title>{title}</title></head><body><p>{text}</p></body></html>"


@pytest.mark.parametrize(
    "link",
    [
        "http://news.example.org:8080/story?id=7&lang=en",
        "https://news.example.org//archive//story",
        "https://archive.example.org/2026/https://news.example.org/story",
        "https://news.example.org/@ada/a%20b",
        "https://[2001:db8::1]/story",
    ],
)
def test_unusual_link_is_fetched_as_it_is(previewer, web, link):
    web.serve(link, content=b"<title>Found</title>")
    card = previewer.card(link)
    assert (card["url"], card["title"]) == (link, "Found")


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirect_to_another_site_is_followed(previewer, web, status):
    web.redirect(SHORT, STORY, status)
    web.serve(ICON_LOOKUP, content=b"png")
    assert previewer.card(SHORT) == {"url": STORY, "title": "Story", "icon": b"png"}


def test_chain_of_four_redirects_is_followed(previewer, web):
    for hop in range(4):
        web.redirect(f"https://go.example.org/{hop}", f"/{hop + 1}")
    assert previewer.card("https://go.example.org/0")["url"] == "https://go.example.org/4"


def test_redirect_loop_is_refused(previewer, web):
    web.redirect(SHORT, "/short")
    with pytest.raises(Refused):
        previewer.card(SHORT)
    assert set(web.addresses) == {SHORT}


@pytest.mark.parametrize(
    "target",
    ["http://wiki.internal/secrets", "https://user@Printer.LOCAL:631/", "//localhost/", "ftp://example.org/"],
)
def test_redirect_to_a_refused_address_is_not_followed(previewer, web, target):
    web.redirect(SHORT, target)
    with pytest.raises(Refused):
        previewer.card(SHORT)
    assert web.hosts == ["go.example.org"]


@pytest.mark.parametrize("link", ["https://reader:pw@news.example.org/story", SHORT])
def test_credentials_are_not_sent(previewer, web, link):
    web.redirect(SHORT, "https://reader:pw@news.example.org/story")
    assert previewer.card(link)["url"] == STORY
    assert set(web.authorizations) == {None}


@pytest.mark.parametrize("status", [403, 404, 500, 503])
def test_error_page_is_refused(previewer, web, status):
    web.serve(STORY, status, b"<title>Sorry</title>")
    with pytest.raises(Refused):
        previewer.card(STORY)
    assert web.addresses[0] == STORY


def test_page_of_choices_has_a_card(previewer, web):
    web.serve(STORY, 300, b"<title>Choose a language</title>")
    card = previewer.card(STORY)
    assert (card["url"], card["title"]) == (STORY, "Choose a language")


@pytest.mark.parametrize("status", [301, 302, 304, 307])
def test_redirect_that_leads_nowhere_gives_a_card_or_is_refused(previewer, web, status):
    web.serve(STORY, status)
    with suppress(Refused):
        assert previewer.card(STORY)["url"] == STORY
    assert web.addresses[0] == STORY


@pytest.mark.parametrize(
    ("words", "encoding"),
    [(RUSSIAN, "utf-8"), (RUSSIAN, "cp1251"), (RUSSIAN, "koi8-r"), (JAPANESE, "shift_jis")],
    ids=["utf-8", "cp1251", "koi8-r", "shift_jis"],
)
@pytest.mark.parametrize("content_type", ["text/html", "text/html; charset=unknown"])
def test_title_is_read_without_a_usable_charset(previewer, web, words, encoding, content_type):
    title, text = words
    web.serve(STORY, content=page(title, text).encode(encoding), headers={"content-type": content_type})
    assert previewer.card(STORY)["title"] == title


@pytest.mark.parametrize(("title", "charset"), [("5 €", "iso-8859-15"), ("Łódź", "iso-8859-2")])
def test_declared_charset_is_believed(previewer, web, title, charset):
    headers = {"content-type": f"text/html; charset={charset}"}
    web.serve(STORY, content=page(title).encode(charset), headers=headers)
    assert previewer.card(STORY)["title"] == title


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4], ids=["empty", "binary"])
def test_link_to_something_that_is_no_text_has_an_empty_title(previewer, web, content):
    web.serve(STORY, content=content)
    card = previewer.card(STORY)
    assert (card["url"], card["title"]) == (STORY, "")


def test_icon_service_may_redirect(previewer, web):
    web.redirect(ICON_LOOKUP, "https://cdn.example.net/icon.png")
    web.serve("https://cdn.example.net/icon.png", content=b"png")
    assert previewer.card(STORY)["icon"] == b"png"


def test_card_does_without_a_missing_icon(previewer, web):
    web.serve(ICON_LOOKUP, 404, b"no such icon")
    assert previewer.card(STORY) == {"url": STORY, "title": "Story", "icon": None}


def test_card_does_without_an_icon_that_cannot_be_fetched(previewer, web):
    web.redirect(ICON_LOOKUP, ICON_LOOKUP)
    assert previewer.card(STORY) == {"url": STORY, "title": "Story", "icon": None}
