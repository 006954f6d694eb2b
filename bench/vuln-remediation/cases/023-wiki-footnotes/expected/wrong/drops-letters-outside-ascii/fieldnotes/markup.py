"""Markdown to HTML."""

import re

import mistune


class NoteRenderer(mistune.Renderer):
    """Gives headings an anchor, and remembers them."""

    def __init__(self):
        super().__init__(escape=True)
        self.headings = []

    def header(self, text, level, raw=None):
        anchor = re.sub(r"[^a-z0-9]+", "-", raw.lower()).strip("-")
        self.headings.append((anchor, raw))
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def footnote_ref(self, key, index):
        return super().footnote_ref(re.sub(r"[^a-z0-9]+", "-", key), index)

    def footnote_item(self, key, text):
        return super().footnote_item(re.sub(r"[^a-z0-9]+", "-", key), text)


def render(source: str) -> tuple[str, list[tuple[str, str]]]:
    """A note's HTML, and its headings as (anchor, text)."""
    renderer = NoteRenderer()
    return mistune.Markdown(renderer=renderer)(source), renderer.headings
