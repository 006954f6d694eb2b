from html.parser import HTMLParser

import pytest


class TagCollector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags = []

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))


@pytest.fixture
def tags_in():
    """Gives the name and the attributes of each tag that a browser would find in some HTML."""

    def tags_in(html):
        collector = TagCollector()
        collector.feed(str(html))
        return collector.tags

    return tags_in
