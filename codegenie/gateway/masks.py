"""Blank out the text of a prompt that changes from one day or machine to the next.

Stored cassettes depend on these patterns, so a change to them needs a new cassette format. Every repetition
in them is bounded, since a container chooses the text.
"""

import re
from functools import lru_cache

_REMEMBERED = 512  # an agent sends the same texts again with every call

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT))?(?: ?[+-]\d\d:?\d\d)?"
_CALENDAR_DAY = "|".join(
    [
        r"\d{4}[-/]\d\d[-/]\d\d",
        r"\d{1,2}[./]\d{1,2}[./]\d{4}",
        rf"{_MONTH} {{1,2}}{_DAY},? (?:{_TIME} )?\d{{4}}",
        rf"(?:{_DAY} )?{_MONTH},? \d{{4}}",
    ]
)
_DATE = rf"(?:{_WEEKDAY} )?(?:{_CALENDAR_DAY})(?:(?:T|,? | at ){_TIME})?"
_SAYS_IT_IS_NOW = r"(?im:\btoday|\bnow\b|\bcurrent[ _-]?(?:date|time|month)|(?:^|<|- )date\b)\D{0,24}?"

_RELEASE = r"\d{1,3}\.\d{1,3}\.\d{1,4}(?:[-+.][\w.+~-]{0,100}\w)?"
_MACHINE = r" (?:x86_64|aarch64|arm64)"
_BUILD = rf" #\d[^\n]{{0,160}}?(?:{_MACHINE}|(?<= \d{{4}}))"
_SAYS_IT_IS_A_KERNEL = r"\b(?:Linux|Darwin)[ -](?:[\w.-]{1,64} )??|(?i:\bkernel(?: version| release)?)\W{1,4}"

_TEMPORARY_PATH = re.compile(r"(?:/tmp|/var/folders/\w{1,40}/\w{1,40}/T)(?:/[\w.+-]{1,100}){1,20}")
_RANDOM_NAME = re.compile(r"(?<=/)\.?tmp\.?\w{6,32}|[-_.]\w{6,32}(?=/)|(?<=pytest-)\d{1,6}")
_UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"

_SURROUNDINGS = (
    re.compile(rf"({_SAYS_IT_IS_NOW}){_DATE}"),
    re.compile(rf"({_SAYS_IT_IS_A_KERNEL}){_RELEASE}(?:{_BUILD})?(?:{_MACHINE}){{0,3}}"),
)
_NOISE = re.compile(
    "|".join(
        [
            _UUID,
            rf"\b{_DATE}",
            rf"\b{_MONTH} {{1,2}}{_DAY} {_TIME}",  # as ls prints it
            rf"\b{_TIME}",
            r"\b\d{1,9}(?:\.\d{1,9})?(?:s|ms| ms| secs?| seconds?)\b",
            r"\b0x[0-9a-f]{6,16}\b",  # an object's address
            r"\b(?=[0-9a-f]{0,63}\d)(?=[0-9a-f]{0,63}[a-f])[0-9a-f]{7,64}\b",  # a commit, a host name
            r"\b\d{1,3}\.\d{1,3}\.\d{1,4}-\w[\w.+~-]{0,100}",  # a kernel's release, said bare
            r"(?<=/tmp/)[\w.+-]{1,100}",
            r"(?:(?<=127\.0\.0\.1:)|(?<=localhost:))\d{5}",
        ]
    )
)


@lru_cache(_REMEMBERED)
def without_surroundings(text: str) -> str:
    """Blank out what a text presents as today's date, the machine's kernel or a temporary folder."""
    for pattern in _SURROUNDINGS:
        text = pattern.sub(r"\1*", text)
    return _TEMPORARY_PATH.sub(_without_random_names, text)


@lru_cache(_REMEMBERED)
def without_noise(text: str) -> str:
    """Blank out also every other date, time, duration and generated name."""
    return _NOISE.sub("*", without_surroundings(text))


def _without_random_names(path: re.Match[str]) -> str:
    return _RANDOM_NAME.sub("*", path[0])
