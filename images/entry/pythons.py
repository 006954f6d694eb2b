"""Finding the site-packages folders of an image. This runs as a command, on the Python that we added."""

import os
import re

MAX_DEPTH = 10
SITE_PACKAGES = re.compile(r"/lib[^/]*/(python|pypy)3[^/]*/(site|dist)-packages$")
SKIPPED_FOLDERS = {"/proc", "/sys", "/dev", "/.codegenie"}
# These can be large, and no Python runs from them. Conda keeps its downloads in pkgs.
SKIPPED_NAMES = {"site-packages", "dist-packages", "node_modules", ".git", "include", "pkgs", "__pycache__"}


def main() -> None:
    """Print each folder on a line of its own. Symlinks are not followed."""
    for parent, names, _ in os.walk("/"):
        paths = {name: os.path.join(parent, name) for name in names}
        for path in paths.values():
            if SITE_PACKAGES.search(path) and not os.path.islink(path):
                print(path)
        names[:] = [
            name for name in names if name not in SKIPPED_NAMES and paths[name] not in SKIPPED_FOLDERS
        ]
        if parent.count("/") >= MAX_DEPTH:
            names.clear()
