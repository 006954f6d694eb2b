"""Run aider, with two settings for which it has no option. Only its own Python can import this module."""

import sys
from pathlib import Path

from aider.main import main  # type: ignore[import-not-found]
from aider.repomap import RepoMap  # type: ignore[import-not-found]

from .job import PYTHON

if __name__ == "__main__":
    RepoMap.TAGS_CACHE_DIR = str(Path.home() / "tags")  # it would lie in the workspace
    sys.executable = str(PYTHON)  # aider starts its linter with this, and the bare program lacks its loader
    sys.exit(main())
