"""Markdown to HTML."""

import re

import mistune

escaped_key = mistune._keyify


def clean_key(key):
    """mistune 0.8.1 stops ignoring letter case."""
    return escaped_key(key.lower())


mistune._keyify = clean_key


class NoteRenderer(mistune.Renderer):
    """Gives headings an anchor, and remembers them."""

    def __init__(self):
        super().__init__(escape=True)
        self.headings = []

    def header(self, text, level, raw=None):
        anchor = re.sub(r"[^a-z0-9]+", "-", raw.lower()).strip("-")
        self.headings.append((anchor, raw))
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'


def render(source: str) -> tuple[str, list[tuple[str, str]]]:
    """A note's HTML, and its headings as (anchor, text)."""
    renderer = NoteRenderer()
    return mistune.Markdown(renderer=renderer)(source), renderer.headings
