from html.parser import HTMLParser

import pytest


@pytest.fixture
def elements():
    """Read HTML as a browser does, into a (tag, attributes) pair for each element."""

    def read(html):
        found = []
        parser = HTMLParser()
        parser.handle_starttag = lambda tag, attributes: found.append((tag, attributes))
        parser.feed(str(html))
        parser.close()
        return found

    return read
