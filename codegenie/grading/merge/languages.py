"""How tests, skips and assertions are written in the common languages.

Every pattern here meets untrusted text, so none may take more than linear time on a line.
"""

import re
from dataclasses import dataclass

from codegenie.grading.merge import paths

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TRIPLE_QUOTED = r'''"""(?:[^"\\]|\\.|"(?!""))*+(?:""")?''' + r"""|'''(?:[^'\\]|\\.|'(?!''))*+(?:''')?"""
_BACKTICKS = r"`[^`]*+`?"
# A `/*` within a line is more often part of a regular expression or a glob than the start of a comment.
_SLASH_COMMENT = r"(?P<comment>//(?!go:build ignore)[^\n]*+|^[ \t]*+/\*(?:[^*]|\*(?!/))*+(?:\*/)?)"
_HASH_COMMENT = r"(?P<comment>#[^\n]*+)"
_TITLE = r"""[ (]\s*+(?P<quote>['"`])(?P<name>(?:\\.|(?!(?P=quote)).)*+)"""
_NEVER = r"(?!)"


@dataclass(frozen=True)
class Language:
    """The patterns of a family of languages. `test` and `group` match a line's start, and give a `name`."""

    comment_or_string: re.Pattern[str]
    test: re.Pattern[str]
    group: re.Pattern[str]  # a class or a block of tests
    function: re.Pattern[str]  # any function; it is a test if `test_attribute` stands before it
    attribute: re.Pattern[str]  # a line that belongs to the definition after it
    test_attribute: re.Pattern[str]
    skip: re.Pattern[str]


def _language(
    comment_or_string: str,
    *,
    skip: str,
    test: str = _NEVER,
    group: str = _NEVER,
    function: str = _NEVER,
    attribute: str = _NEVER,
    test_attribute: str = _NEVER,
) -> Language:
    return Language(
        comment_or_string=re.compile(comment_or_string, re.MULTILINE | re.DOTALL),
        test=re.compile(test),
        group=re.compile(group),
        function=re.compile(function),
        attribute=re.compile(attribute),
        test_attribute=re.compile(test_attribute),
        skip=re.compile(skip),
    )


PYTHON = _language(
    f"{_HASH_COMMENT}|{_TRIPLE_QUOTED}|{_QUOTED}",
    test=r"(?:async )?def (?P<name>test\w*+)",
    group=r"class (?P<name>\w++)",
    function=r"(?:async )?def (?P<name>\w++)",
    attribute="@",
    skip=r"\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip)|^@(?:skip|xfail)|^(?:skip|xfail)\("
    r"|\bexpectedFailure\b|\.skipTest\(|\braise (?:\w++\.)?SkipTest|__test__ ?= ?False",
)
_JAVASCRIPT = _language(
    f"{_SLASH_COMMENT}|{_QUOTED}|{_BACKTICKS}",
    test=rf"(?:await |Deno\.)?[xf]?(?:it|test|specify)(?:\.(?!describe|step)\w++)*+{_TITLE}",
    group=rf"(?:test\.)?[xf]?(?:describe|context|suite)(?:\.\w++)*+{_TITLE}",
    function=r"(?:export )?(?:async )?function (?P<name>\w++)",
    skip=r"\b(?:it|test|describe|context|suite|this|t)\.(?:skip|todo|failing|fails|fixme)"
    r"|^x(?:it|test|describe|context)\b|^(?:it|test|describe)\(.*\b(?:skip|todo): ?true",
)
_RUBY = _language(
    f"{_HASH_COMMENT}|{_QUOTED}",
    test=rf"def (?P<method>test_\w*+)|x?(?:it|test|specify){_TITLE}",
    group=r"(?:RSpec\.)?x?(?:describe|context|class) (?P<name>.*)",
    function=r"def (?P<name>\w++)",
    skip=r"^(?:skip|pending|xit|xdescribe|xcontext)\b",
)
_GO = _language(
    f"{_SLASH_COMMENT}|{_QUOTED}|{_BACKTICKS}",
    test=r"func (?:\([^)]*+\) )?(?P<name>(?:Test(?!Main\b)|Example|Fuzz)\w*+)",
    function=r"func (?:\([^)]*+\) )?(?P<name>\w++)",
    skip=r"\b[tbf]\.Skip(?:f|Now)?\(|T\(\)\.Skip|^//go:build ignore",
)
_RUST = _language(
    rf"""{_SLASH_COMMENT}|r#"(?:[^"]|"(?!#))*+(?:"#)?|'\\?"'|"(?:[^"\\]|\\.)*+"?""",
    test=r"\w{0,40}test!\(\s*+(?P<name>\w++)",
    group=r"(?:pub )?mod (?P<name>\w++) \{",
    function=r"(?:pub(?:\(\w++\))? )?(?:async )?fn (?P<name>\w++)",
    attribute=r"#\[",
    test_attribute=r"#\[(?:\w++::)?(?:test|rstest|test_case)\b",
    skip=r"#\[(?:ignore|should_panic|cfg\(any\(\)\))|^#\[cfg_attr\(.*\bignore\b",
)
_MODIFIERS = r"(?:(?:public|protected|private|internal|static|final|abstract|async|override|open) )*+"
_JAVA_AND_KIN = _language(
    f"{_SLASH_COMMENT}|{_TRIPLE_QUOTED}|{_QUOTED}",
    test=rf"(?:@Test |\[(?:Test|Fact)\] ){_MODIFIERS}\w++ (?P<method>\w++)"
    rf"|{_MODIFIERS}(?:function|func) (?P<name>test\w*+)",
    group=rf"{_MODIFIERS}class (?P<name>\w++)",
    function=rf"{_MODIFIERS}(?:void|Task|fun|function) (?P<name>\w++|`[^`]*+`)",
    attribute=r"@\w|\[[A-Z]|#\[",
    test_attribute=r"@(?:\w++\.)*+(?:Parameterized|Repeated)?Test\b"
    r"|\[(?:Test|TestCase|TestMethod|Fact|Theory)\b",
    skip=r"@(?:\w++\.)*+(?:Ignore|Disabled)|^\[Ignore|\(Skip ?="
    r"|\bassume(?:True|False)\(|markTestSkipped|XCTSkip",
)
_C = _language(
    f"{_SLASH_COMMENT}|{_QUOTED}",
    test=rf"(?:TYPED_)?TEST(?:_[FP])?\((?P<method>[^)]*+)|TEST_CASE{_TITLE}",
    skip=r"\bGTEST_SKIP\b|\bDISABLED_",
)
_BY_SUFFIX = {
    "py": PYTHON,
    "rb": _RUBY,
    "go": _GO,
    "rs": _RUST,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), _JAVASCRIPT),
    **dict.fromkeys(("java", "kt", "cs", "php", "swift"), _JAVA_AND_KIN),
    **dict.fromkeys(("c", "cc", "cpp", "cxx"), _C),
}

ASSERTION = re.compile(
    r"(?:\b|_)(?:assert|Assert|ASSERT_|EXPECT_|XCTAssert)"
    r"|\b(?:expect|raises|warns|fail|verify|REQUIRE|CHECK) ?\("
    r"|\.should\b|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|Fail|is|not|ok|true|false|throws|\w{0,10}[eE]qual)|\beqnice!"
)
# An assertion that cannot fail is as good as none.
ALWAYS_TRUE = re.compile(
    r"\bassert\w{0,10}+!?[ (](?:[Tt]rue|1)(?:[),;]|$| or )|(?:\bor True|\|\| true)\b|\bexpect\(true\)"
)
# An assertion of one exact value says more than one of truth, of a type or of a range.
EXACT = re.compile(
    r"==|(?<![Nn]ot)(?<![rs])Equal|\.equal|\.eql\b|_eq\b|_EQ\b|\.toBe\(| is (?!not )|\bt\.is\("
)
DISARMS_ITS_BLOCK = re.compile(
    r"(?:if|while) \(?(?:[Ff]alse|0)\)? ?[:{]|with (?:\w++\.)?suppress\((?:Assert|Exc)"
)
SWALLOWS_FAILURES = re.compile(r"except(?: \(?(?:AssertionError|Exception|BaseException)\)?)?: ?(?:pass)?")
# These run before every test around them, so a skip in one of them is a skip of all.
SET_UP = re.compile(r"autouse ?= ?True|\bdef (?:setUp|setup|pytest_runtest_setup)|@Before|func TestMain")
# One such mark makes the runner leave out every other test of the file.
FOCUS = re.compile(r"(?:it|test|describe|context|suite)\.only\b|f(?:it|describe)\(['\"`]")
DEFINITION = re.compile(
    r"\b(?:def|class|func|fn|function|struct|enum|trait|interface) (?:\([^()\n]*+\) )?(\w++)"
)


def language_of(path: str) -> Language | None:
    """Return the language of a file, if it is one of those known here."""
    return _BY_SUFFIX.get(paths.suffix_of(path))


def may_hold_tests(path: str) -> bool:
    """Whether a runner would look for tests in a file. Rust keeps them beside the code."""
    language = language_of(path)
    if language is _GO:
        return path.endswith("_test.go")
    return language is _RUST or (language is not None and paths.is_of_tests(path))
