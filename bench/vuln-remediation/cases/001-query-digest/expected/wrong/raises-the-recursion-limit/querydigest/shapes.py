"""Reduces a statement to its shape: the same text for the same query with other values."""

import sys

import sqlparse
from sqlparse import tokens
from sqlparse.exceptions import SQLParseError

sys.setrecursionlimit(100_000)


class Unparsable(Exception):
    """The text is not a statement that can be analysed."""


def shape_of(sql):
    """Return the statement's verb, and its text with literals replaced by `?`."""
    try:
        statements = sqlparse.parse(sql)
        if not statements:
            raise Unparsable("empty statement")
        words = [_word(token) for token in statements[0].flatten() if not _is_noise(token)]
    except SQLParseError as error:
        raise Unparsable(str(error)) from error
    return statements[0].get_type(), " ".join(words)


def _is_noise(token):
    return token.is_whitespace or token.ttype in tokens.Comment or token.value == ";"


def _word(token):
    if token.ttype in tokens.Number or token.ttype in tokens.String.Single:
        return "?"
    return token.normalized
