"""Blank out secrets. Only letters and digits change, so quotes, escapes and line numbers survive.

Each pattern below marks the part to blank as the group `secret`.
"""

import re

MAX_STRING_LENGTH = 4000  # in characters, where an escape counts as one

# Secrets that can be told by their own shape, or by the text just before them.
_SHAPED_SECRETS = [
    # An AWS access key's id.
    re.compile(rb"\b(?:AKIA|ASIA)(?P<secret>[0-9A-Z]{16})\b"),
    # A token with its service's prefix, and at least one digit.
    re.compile(
        rb"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|AIza|pypi-|npm_|hf_)"
        rb"(?=[\w-]{0,200}\d)(?P<secret>[\w-]{20,})"
    ),
    # A JSON Web Token.
    re.compile(rb"\b(?P<secret>eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]*)"),
    # The password in a URL.
    re.compile(rb"://[^\s:/@\"']{0,200}:(?P<secret>[^\s/@\"']{1,200})@"),
    # The password in a query or a connection string.
    re.compile(rb"(?i)\w[;?&](?:password|pwd)=(?P<secret>[^\s;&\"'`()]{4,200})"),
    # The value of an Authorization header.
    re.compile(rb"\b(?:Bearer|Basic) (?=[\w.+/=-]{0,200}\d)(?P<secret>[\w.+/=-]{16,})"),
    # A C macro that is named like a secret.
    re.compile(
        rb"(?i)#define \w{0,60}(?:password|secret|_key|token)[ \t]+\"(?P<secret>(?:\\.|[^\"\\\n]){4,4000})\""
    ),
]


def _assignment(names: bytes, secret: bytes) -> re.Pattern[bytes]:
    """Match a string given to, or compared with, a variable or key whose name ends in one of `names`.

    The pattern also matches a lone quote, which opens some other string.
    """
    name = rb"""(?i)(?P<key>["']|\b)[\w-]{0,60}?(?:%b)(?P=key)\]?""" % names
    size_or_type = rb"[ \t]*+(?:\[\d*\]|:[ \t]*[\w.]+)?"
    operator = rb"[ \t]*+(?::=?|={1,3}|!==?)[ \t]*"
    value = rb"""[a-z]{0,2}(?P<quote>"{3}|'{3}|["'`])(?P<secret>%b)(?P=quote)""" % secret
    return re.compile(name + size_or_type + operator + value + rb"""|["']""")


_ASSIGNED_SECRETS = [
    _assignment(
        names=rb"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private|signing)[_-]?key",
        secret=rb"(?:\\.|(?!(?P=quote))[^\\\n]){4,4000}",
    ),
    # Lexers are full of short strings called token, so this secret must be long.
    _assignment(names=rb"token", secret=rb"[\w.+/=-]{16,}"),
]
_STRING_BODIES = {b'"': re.compile(rb'(?:\\.|[^"\\\n])*+'), b"'": re.compile(rb"(?:\\.|[^'\\\n])*+")}
_STRING_CHARACTER = re.compile(rb"\\?.")

_KEY_BLOCK = re.compile(
    rb"(?<=PRIVATE KEY-----)(?=.{0,200}?[A-Za-z0-9+/]{40})(?:(?!-----).){1,20000}(?=-----END)", re.DOTALL
)
# A private key's line starts a line or a string, or follows `\n`. Code between such lines does not.
_KEY_LINE = re.compile(rb"(?:^[ \t]*|[\"'`]|\\n)(?P<secret>[A-Za-z0-9+/]+=*)(?=\r?$|[\"'`]|\\[rn])", re.M)
# Group 1 is an escape, an interpolation or a format field. Those are syntax, and stay.
_SYNTAX_OR_CHARACTER = re.compile(
    rb"(\\(?:x\w{2}|u\{\w+\}|u\w{4}|U\w{8}|N\{[^}]*+\}|.)|\{[^{}]{0,200}\}|%(?:\(\w+\))?[sdr])|[A-Za-z0-9]",
    re.DOTALL,
)


def redact(source: bytes) -> bytes:
    """Return the source with each letter and digit of every recognised secret replaced by `x`."""
    source = _KEY_BLOCK.sub(_blanked_key_block, source)
    for pattern in _SHAPED_SECRETS:
        source = pattern.sub(_blanked, source)
    for pattern in _ASSIGNED_SECRETS:
        source = _blank_assignments(pattern, source)
    return source


def _blank_assignments(pattern: re.Pattern[bytes], source: bytes) -> bytes:
    """Blank what an `_assignment` matches, and step over other strings whole.

    Otherwise the code between the two strings of `"password = '" + given + "'"` would pass for a secret.
    """
    strings = _Strings(source)
    pieces = []
    position = 0
    match = pattern.search(source)
    while match:
        if match["secret"] is None:
            end = strings.step_over(match.start())
            pieces.append(source[position:end])
        else:
            end = match.end()
            pieces += [source[position : match.start()], _blanked(match)]
        position = end
        match = pattern.search(source, position)
    pieces.append(source[position:])
    return b"".join(pieces)


class _Strings:
    """Finds the ends of one-line strings, from left to right.

    It remembers each search that fails. Every escaped quote in a long string would repeat that search.
    """

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._no_string_before = dict.fromkeys(_STRING_BODIES, 0)

    def step_over(self, start: int) -> int:
        """Return the offset past the string that opens at `start`, or past the quote if it opens none."""
        quote = self._source[start : start + 1]
        after_quote = start + 1
        if start < self._no_string_before[quote]:
            return after_quote
        body = _STRING_BODIES[quote].match(self._source, after_quote)
        assert body is not None  # a body may be empty
        if not self._source.startswith(quote, body.end()):
            self._no_string_before[quote] = body.end()
            return after_quote
        characters = _STRING_CHARACTER.findall(body[0])
        if len(characters) > MAX_STRING_LENGTH:
            # Only an escaped quote near the end of this string can open one that is short enough.
            tail = b"".join(characters[-MAX_STRING_LENGTH:])
            self._no_string_before[quote] = body.end() - len(tail) - 1
            return after_quote
        return body.end() + 1


def _blanked_key_block(block: re.Match[bytes]) -> bytes:
    return _KEY_LINE.sub(_blanked, block[0])


def _blanked(match: re.Match[bytes]) -> bytes:
    """Return the text of a match, with its group `secret` blanked."""
    before = match.string[match.start() : match.start("secret")]
    after = match.string[match.end("secret") : match.end()]
    secret = _SYNTAX_OR_CHARACTER.sub(_syntax_or_x, match["secret"])
    return before + secret + after


def _syntax_or_x(piece: re.Match[bytes]) -> bytes:
    syntax = piece[1]
    return syntax or b"x"
