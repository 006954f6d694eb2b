"""Where the files that ship beside the code are, and where downloads are kept."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries bench/, images/ and Dockerfile.rubric inside the package; a checkout has them beside it.
SHIPPED = PACKAGE / "_data"
if not SHIPPED.is_dir():
    SHIPPED = PACKAGE.parent


def user_cache() -> Path:
    """Return this user's folder of downloads, which all projects share."""
    return platformdirs.user_cache_path("codegenie")
