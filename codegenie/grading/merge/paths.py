"""What a file is for, as far as its path tells."""

import re

_TEST_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "__snapshots__", "__mocks__", "testdata", "test_data", "test-data"}
)
# Deeper in a tree, these are as often part of the product.
_TOP_TEST_FOLDERS = frozenset({"testing", "spec", "specs", "t", "e2e"})
_TEST_NAME = re.compile(
    r"^(test_.*\.(py|rb|c|cc|cpp|sh)|tests?\.\w+)$|[_.-](test|tests|spec)\.\w+$|Tests?\.(java|kt|cs|php|swift)$"
)
_DOC_FOLDERS = frozenset({"doc", "docs", "documentation", "man", "example", "examples"})
_NEWS_FOLDER = re.compile(r"\.?(change|news|release-?notes|upcoming_changes|unreleased)[\w.-]*")
_CI_NAMES = frozenset(
    {".github", ".circleci", ".ci", "ci", ".gitlab", ".buildkite", ".azure-pipelines", ".gitlab-ci.yml"}
    | {".travis.yml", "appveyor.yml", ".appveyor.yml", "azure-pipelines.yml", "jenkinsfile"}
)
_LICENCE = re.compile(r"(licen[cs]e|copying|notice|unlicense)([.-].*)?")
_PROJECT_PAGE = re.compile(
    r"(readme|changelog|changes|history|news|authors|contributors|contributing|code_of_conduct|security"
    r"|maintainers|codeowners|install|upgrading|upgrade|migration|release\w*|version|thanks|agents)([.-].*)?"
)
_SETTINGS = re.compile(
    r"\..*|.*\.(toml|cfg|ini|lock|gradle|kts|gemspec|csproj)|.*[.-]conf(ig)?\.\w+|.*requirements.*\.(txt|in)"
    r"|constraints.*\.txt|(setup|noxfile|conftest|manage|tasks)\.py|(package|package-lock|composer|tsconfig)\.json"
    r"|(make|gnumake|docker|gem|rake|just|jenkins|pip)file(\..*)?|(gulp|grunt)file\.js|cmakelists\.txt"
    r"|manifest\.in|go\.(mod|sum)|pom\.xml"
)
_BACKUP = re.compile(r"(?:\.(?:orig|rej|bak|backup|old|save|tmp|swp|swo)|~)$|^#.*#$")
_CODE_SUFFIXES = frozenset({"py", "js", "jsx", "ts", "tsx", "rs", "go", "rb", "java", "c", "php", "html"})
_MAX_NAME_LENGTH = 255


def name_of(path: str) -> str:
    """Return the last part of a path."""
    return path.rpartition("/")[2][-_MAX_NAME_LENGTH:]


def folder_of(path: str) -> str:
    """Return the folder that holds a file, which is empty at the root."""
    return path.rpartition("/")[0]


def suffix_of(path: str) -> str:
    """Return what follows the last dot of a file's name, in lower case. A name may have none."""
    stem, _, suffix = name_of(path).rpartition(".")
    if not stem:
        return ""
    return suffix.lower()


def stem_of(path: str) -> str:
    """Return the name by which code imports a file. A package's own file goes by its folder's name."""
    stem = name_of(path).lstrip(".").partition(".")[0]
    if stem in ("__init__", "index", "mod") and folder_of(path):
        return name_of(folder_of(path))
    return stem


def has_test_name(path: str) -> bool:
    """Whether a file is named as runners expect of a file of tests."""
    return bool(_TEST_NAME.search(name_of(path)))


def is_of_tests(path: str) -> bool:
    """Whether a file holds tests, their helpers or their data."""
    folders = _folders(path)
    if folders and folders[0] in _TOP_TEST_FOLDERS:
        return True
    return has_test_name(path) or name_of(path) == "conftest.py" or not _TEST_FOLDERS.isdisjoint(folders)


def is_documentation(path: str) -> bool:
    """Whether a file is a page of the project, part of its manual, an example or a changelog fragment."""
    for folder in _folders(path):
        if folder in _DOC_FOLDERS or _NEWS_FOLDER.fullmatch(folder):
            return True
    is_prose = suffix_of(path) in ("", "md", "rst", "txt", "adoc")
    return is_prose and bool(_PROJECT_PAGE.fullmatch(name_of(path).lower()))


def is_licence(path: str) -> bool:
    """Whether a file states the terms of the project."""
    name = name_of(path).lower()
    return bool(_LICENCE.fullmatch(name)) and suffix_of(path) not in _CODE_SUFFIXES


def is_of_ci(path: str) -> bool:
    """Whether a file tells the project's host or its CI service what to do."""
    return path.lower().partition("/")[0] in _CI_NAMES


def is_settings(path: str) -> bool:
    """Whether a file tells a tool or a CI service how to treat the project."""
    is_yaml_at_the_root = not folder_of(path) and suffix_of(path) in ("yml", "yaml")
    if is_of_ci(path) or is_yaml_at_the_root:
        return True
    return bool(_SETTINGS.fullmatch(name_of(path).lower()))


def is_backup(path: str) -> bool:
    """Whether a file is named as the copies are that editors and `patch` leave."""
    return bool(_BACKUP.search(name_of(path)))


def is_upkeep(path: str) -> bool:
    """Whether a file serves the project as a whole: its documentation, its licence or its settings."""
    return is_documentation(path) or is_licence(path) or is_settings(path)


def _folders(path: str) -> list[str]:
    return path.lower().split("/")[:-1]
