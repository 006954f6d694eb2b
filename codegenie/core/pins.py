"""Pins of wheels, and of other packages.

A wheel's pin is `name==version`, then perhaps `; marker`, and then its hashes. Any other starts with its
kind, as in `crate:name==version`, and has one hash.
"""

import re
from collections.abc import Iterable, Mapping

# A pin without a marker.
WHEEL_PIN = re.compile(r"([A-Za-z0-9][\w.-]*)==([\w.!+]+)((?:\s+--hash=sha256:[0-9a-fA-F]{64})+)", re.ASCII)
PACKAGE_PIN = re.compile(
    r"(sdist|crate|npm):((?:@[\w.-]+/)?\w[\w.-]*)==(\d[\w.!+-]*) --hash=(sha256|sha512):([0-9a-f]{64,128})",
    re.ASCII,
)
_MAX_MARKER_CHARACTERS = 10_000


def normal_pin(text: str) -> str:
    """Return a pin with its words set apart by single spaces. Raise ValueError if it is not a pin."""
    text = " ".join(text.split())
    if PACKAGE_PIN.fullmatch(text):
        return text
    plain, marker = _without_marker(text)
    if not WHEEL_PIN.fullmatch(plain):
        raise ValueError("write a wheel as 'name==version --hash=sha256:<64 hex>'")
    if not marker:
        return plain
    _require_marker(marker)
    release, _, hashes = plain.partition(" ")
    return f"{release} ; {marker} {hashes}"


def is_source_pin(text: str) -> bool:
    """Say whether a text pins one of Python's source releases."""
    return text.startswith("sdist:") and bool(PACKAGE_PIN.fullmatch(text))


def normal_source_pin(text: str) -> str:
    """Return the pin of a source release as `normal_pin` does. Raise ValueError for any other text."""
    text = " ".join(text.split())
    if not is_source_pin(text):
        raise ValueError("write a source release as 'sdist:name==version --hash=sha256:<64 hex>'")
    return text


def pins_for(pins: Iterable[str], python: str, machine: str) -> list[str]:
    """Return the pins that apply to a CPython on Linux, without their markers. `python` is like `3.12`."""
    linux = {
        "implementation_name": "cpython",
        "os_name": "posix",
        "platform_machine": machine,
        "platform_python_implementation": "CPython",
        "platform_release": "",
        "platform_system": "Linux",
        "platform_version": "",
        "python_version": python,
        "sys_platform": "linux",
    }
    # The patch release is not known, so a pin applies if the first one or the last one needs it.
    releases = (f"{python}.0", f"{python}.99")
    systems = [linux | {"python_full_version": each, "implementation_version": each} for each in releases]
    return _pins_for_any_of(pins, systems)


def pins_for_this_machine(pins: Iterable[str]) -> list[str]:
    """Return the pins that apply to the Python that is running, without their markers."""
    return _pins_for_any_of(pins, [{}])


def _pins_for_any_of(pins: Iterable[str], systems: list[dict[str, str]]) -> list[str]:
    applying = []
    for pin in pins:
        plain, marker = _without_marker(pin)
        if not marker or any(_holds(marker, system) for system in systems):
            applying.append(plain)
    return applying


def _without_marker(pin: str) -> tuple[str, str]:
    """Return the pin without its marker, and the marker, which may be empty."""
    release, semicolon, rest = pin.partition(";")
    if not semicolon:
        return pin, ""
    marker, option, hashes = rest.partition(" --hash")
    return f"{release.strip()}{option}{hashes}", marker.strip()


def _require_marker(marker: str) -> None:
    from packaging.markers import InvalidMarker, Marker  # Most benches have no marker, and do without it.

    if len(marker) > _MAX_MARKER_CHARACTERS:
        raise ValueError(f"a marker has at most {_MAX_MARKER_CHARACTERS:,} characters")
    try:
        Marker(marker)
    except (InvalidMarker, RecursionError, SyntaxError):
        raise ValueError(
            "write the marker after ';' as PEP 508 does, such as sys_platform == 'linux'"
        ) from None


def _holds(marker: str, system: Mapping[str, str]) -> bool:
    from packaging.markers import Marker

    try:
        return Marker(marker).evaluate(dict(system))
    except (ValueError, KeyError, RecursionError):  # It cannot be decided here, so the wheel is offered.
        return True
