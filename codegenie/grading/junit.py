"""Reading a JUnit XML report, and deciding whether it is positive evidence."""

from collections.abc import Iterable, Mapping
from itertools import product
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

MAX_REPORT_BYTES = 16 * 2**20
OUTCOMES = ("passed", "skipped", "failed", "error")  # from best to worst

# The parser copies a namespace into the name of every element, so a long one would cost the host hours.
MAX_NAMESPACE_LENGTH = 200

_OUTCOME_BY_TAG = {
    "skipped": "skipped",
    "failure": "failed",
    "flakyFailure": "failed",
    "rerunFailure": "failed",
    "error": "error",
    "flakyError": "error",
    "rerunError": "error",
}
_OUTCOME_BY_STATUS = {
    **dict.fromkeys(("notrun", "skipped", "skip", "disabled", "ignored", "pending", "todo"), "skipped"),
    **dict.fromkeys(("failed", "fail", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}
# The worst comes first, since only one of them is reported.
_WORDS_FOR_OUTCOME = {"error": "had an error", "failed": "failed", "skipped": "skipped or expected to fail"}


class UnreadableReport(Exception):
    """The bytes are not a JUnit report."""


def read_report(content: bytes) -> dict[str, str]:
    """Read each test's outcome, by `classname::name`. Where a test is reported twice, the worse counts."""
    root = _parse(content)
    if _tag(root) not in ("testsuites", "testsuite"):
        raise UnreadableReport(f"its root element is <{_tag(root)[:40]}>")
    tests: dict[str, str] = {}
    for test in _elements(root, "testcase"):
        name = full_name(test.get("classname", ""), test.get("name", ""))
        by_status = _OUTCOME_BY_STATUS.get(test.get("status", "").lower(), "passed")
        by_children = [_OUTCOME_BY_TAG.get(_tag(child), "passed") for child in test]
        tests[name] = worst([tests.get(name, "passed"), by_status, *by_children])
    for suite in _elements(root, "testsuite"):
        faults = [_OUTCOME_BY_TAG[_tag(child)] for child in suite if _tag(child) in ("error", "failure")]
        if faults:
            tests[f"{suite.get('name', '')}::(the suite itself)"] = worst(faults)
    return tests


def full_name(group: str, name: str) -> str:
    """Name a test as `classname::name`, or by whichever of the two it has."""
    if group and name:
        return f"{group}::{name}"
    return group or name


def worst(outcomes: Iterable[str]) -> str:
    """Return the outcome that counts among several."""
    return max(outcomes, key=OUTCOMES.index)


def shortfall(tests: Mapping[str, str], expect: Iterable[str]) -> str | None:
    """Say why these outcomes are not positive evidence, or return None if they are."""
    for bad_outcome, words in _WORDS_FOR_OUTCOME.items():
        names = [test.rpartition("::")[2] for test, outcome in tests.items() if outcome == bad_outcome]
        if names:
            return f"{len(names)} of {len(tests)} tests {words}: {', '.join(names[:3])}"
    if not tests:
        return "the report holds no test"
    known: set[str] = set()
    for test in tests:
        known |= _aliases(test)
    missing = [name for name in expect if name not in known]
    if missing:
        return f"expected tests did not run: {', '.join(missing[:3])}"
    return None


def _parse(content: bytes) -> Element:
    parser = DefusedXMLParser(forbid_dtd=True)
    parser.parser.StartNamespaceDeclHandler = _check_namespace
    try:
        parser.feed(content)
        root: Element = parser.close()
    except (ParseError, DefusedXmlException, ValueError, LookupError) as cause:
        raise UnreadableReport(str(cause)) from cause
    return root


def _check_namespace(prefix: str | None, namespace: str | None) -> None:
    if namespace and len(namespace) > MAX_NAMESPACE_LENGTH:
        raise UnreadableReport(f"it declares a namespace of more than {MAX_NAMESPACE_LENGTH} characters")


def _aliases(test: str) -> set[str]:
    """A test answers to its name alone or after its class, with or without its parameters."""
    group, separator, name = test.partition("::")
    if not separator:
        group, name = "", test
    bare_names = {name, name.partition("[")[0]}
    groups = {group, group.rpartition(".")[2]} - {""}
    aliases = set(bare_names)
    for prefix, joint, bare_name in product(groups, ("::", "."), bare_names):
        aliases.add(f"{prefix}{joint}{bare_name}")
    return aliases


def _elements(root: Element, tag: str) -> list[Element]:
    return [element for element in root.iter() if _tag(element) == tag]


def _tag(element: Element) -> str:
    """Return an element's name without its namespace."""
    return element.tag.rpartition("}")[2]
